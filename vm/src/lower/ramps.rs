//! Rows of ramps, and the numbers with which the machine climbs them.

use smallvec::{SmallVec, smallvec};
use worldscript_lanes::{Join, MOST_RAMPS, Opcode, Val};

use super::Lowering;
use super::stencil::Number;

/// A degree that is 0 where `x` is `foot` and 1 where it is `foot + rise`.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    pub x: Val,
    pub foot: Number,
    pub rise: Number,
}

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub join: Join,
    pub ramp: Ramp,
    /// Only a summand has its own. A ramp that is compared with those before it weighs as much as they do.
    pub weight: Number,
}

/// The first is a summand, and the summands' weights add up to about 1.
pub(super) type Terms = SmallVec<[Term; 4]>;

type Operands = SmallVec<[Val; 3 + 4 * MOST_RAMPS]>;

impl Ramp {
    /// A degree itself.
    pub fn of(x: Val) -> Self {
        Self { x, foot: 0.0.into(), rise: 1.0.into() }
    }

    pub fn alone(self) -> Terms {
        smallvec![Term { join: Join::Sum, ramp: self, weight: 1.0.into() }]
    }
}

impl Lowering<'_> {
    pub(super) fn climb(&mut self, terms: &[Term]) -> Val {
        self.climb_with(Opcode::Ramps, &[], terms)
    }

    /// For an instruction that takes `head` before its ramps.
    pub(super) fn climb_with(&mut self, opcode: Opcode, head: &[Val], terms: &[Term]) -> Val {
        let mut terms = Terms::from_slice(terms);
        self.round_off(&mut terms);
        let (mut ramps, mut joins, mut height) = (Operands::new(), 0, Number::from(0.0));
        for Term { join, ramp, weight } in terms {
            if ramps.len() == 4 * MOST_RAMPS {
                ramps.insert(0, Val::immediate(std::mem::take(&mut joins)));
                let so_far = Ramp::of(self.job.op(Opcode::Ramps, &ramps));
                ramps = Operands::from_slice(&self.weighted(so_far, 1.0.into()));
            }
            joins |= join.at(ramps.len() / 4);
            ramps.extend_from_slice(&self.weighted(ramp, if join == Join::Sum { weight } else { height }));
            if join == Join::Sum {
                height = self.plus(height, weight);
            }
        }
        ramps.insert(0, Val::immediate(joins));
        ramps.insert_from_slice(0, head);
        self.job.op(opcode, &ramps)
    }

    /// Rounded weights need not sum to 1, yet a condition that wholly holds must give exactly that. So the last weight
    /// above 0 takes up the difference.
    fn round_off(&mut self, terms: &mut [Term]) {
        let (mut weights, mut sum) = (SmallVec::<[_; MOST_RAMPS]>::new(), Number::from(0.0));
        for Term { weight, .. } in terms.iter_mut().filter(|term| term.join == Join::Sum) {
            let next = self.plus(sum, *weight);
            weights.push((std::mem::replace(&mut sum, next), weight));
        }
        let mut later = Number::from(0.0);
        for (before, weight) in weights.into_iter().rev() {
            let rounded = self.calculate([before, *weight, later], |[before, weight, later]| {
                let takes_up = weight > 0.0 && later == 0.0 && before + weight != 1.0;
                if takes_up { (1.0 - before).max(0.0) } else { weight + 0.0 }
            });
            later = self.plus(later, std::mem::replace(weight, rounded));
        }
    }

    fn weighted(&mut self, ramp: Ramp, weight: Number) -> [Val; 4] {
        // From `x` to the foot, and steep enough that rounding never leaves the top of the ramp short of the weight.
        let slope = self.calculate([ramp.rise, weight], |[rise, weight, _]| {
            let (run, slope) = (rise.abs(), weight / rise.abs());
            (if slope * run < weight { slope.next_up() } else { slope }).min(f32::MAX).copysign(-rise)
        });
        [ramp.x, self.val(ramp.foot), self.val(slope), self.val(weight)]
    }

    pub(super) fn negated_if(&mut self, negated: bool, ramp: Ramp) -> Ramp {
        if !negated {
            return ramp;
        }
        let top = self.calculate([ramp.foot, ramp.rise], |[foot, rise, _]| {
            if rise > 0.0 { (foot + rise).max(foot.next_up()) } else { (foot + rise).min(foot.next_down()) }
        });
        Ramp { x: ramp.x, foot: top, rise: self.calculate([ramp.foot, top], |[foot, top, _]| foot - top) }
    }

    pub(super) fn minus(&mut self, number: Number) -> Number {
        self.calculate([number], |[number, ..]| -number)
    }

    fn plus(&mut self, a: Number, b: Number) -> Number {
        self.calculate([a, b], |[a, b, _]| a + b)
    }
}
