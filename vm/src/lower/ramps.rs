//! Rows of ramps, and the numbers with which the machine evaluates them.

use smallvec::{SmallVec, smallvec};
use worldscript_lanes::{Join, MOST_RAMPS, Opcode, Val};

use super::Builder;
use super::template::Number;

/// A degree that is 0 where `x` is `foot` and 1 where it is `foot + rise`. A rise of ±0 makes a step in that direction.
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

    /// 1 minus a ramp is the ramp that starts at its top and runs back.
    pub fn negated_if(self, b: &mut Builder, negated: bool) -> Self {
        if !negated {
            return self;
        }
        let top = b.calculate([self.foot, self.rise], |precision, [foot, rise, _]| match rise.is_sign_positive() {
            true => (foot + rise).max(precision.next_up(foot)),
            false => (foot + rise).min(precision.next_down(foot)),
        });
        let rise = b.calculate(
            [self.foot, top, self.rise],
            |_, [foot, top, rise]| if rise == 0.0 { -rise } else { foot - top },
        );
        Self { x: self.x, foot: top, rise }
    }

    /// `x`, the foot, the slope and the top.
    fn operands(self, b: &mut Builder, weight: Number) -> [Val; 4] {
        // From `x` to the foot, and steep enough that rounding never leaves the top of the ramp short of the weight.
        let slope = b.calculate([self.rise, weight], |precision, [rise, weight, _]| {
            let (run, slope) = (rise.abs(), precision.round(weight / rise.abs()));
            let slope = if precision.round(slope * run) < weight { precision.next_up(slope) } else { slope };
            slope.min(precision.greatest()).copysign(-rise)
        });
        [self.x, b.load(self.foot), b.load(slope), b.load(weight)]
    }
}

pub(super) fn evaluate(b: &mut Builder, terms: &[Term]) -> Val {
    evaluate_with(b, Opcode::Ramps, &[], terms)
}

/// For an instruction that takes `head` before its ramps.
pub(super) fn evaluate_with(b: &mut Builder, opcode: Opcode, head: &[Val], terms: &[Term]) -> Val {
    let mut terms = Terms::from_slice(terms);
    round_off(b, &mut terms);
    let (mut ramps, mut joins, mut height) = (Operands::new(), 0, Number::from(0.0));
    for Term { join, ramp, weight } in terms {
        if ramps.len() == 4 * MOST_RAMPS {
            ramps.insert(0, Val::immediate(std::mem::take(&mut joins)));
            let so_far = Ramp::of(b.op(Opcode::Ramps, &ramps));
            ramps = Operands::from_slice(&so_far.operands(b, 1.0.into()));
        }
        joins |= join.at(ramps.len() / 4);
        ramps.extend_from_slice(&ramp.operands(b, if join == Join::Sum { weight } else { height }));
        if join == Join::Sum {
            height = plus(b, height, weight);
        }
    }
    ramps.insert(0, Val::immediate(joins));
    ramps.insert_from_slice(0, head);
    b.op(opcode, &ramps)
}

/// Rounded weights need not sum to 1, yet a condition that wholly holds must give exactly that. So the last weight
/// above 0 takes up the difference.
fn round_off(b: &mut Builder, terms: &mut [Term]) {
    let (mut weights, mut sum) = (SmallVec::<[_; MOST_RAMPS]>::new(), Number::from(0.0));
    for Term { weight, .. } in terms.iter_mut().filter(|term| term.join == Join::Sum) {
        let next = plus(b, sum, *weight);
        weights.push((std::mem::replace(&mut sum, next), weight));
    }
    let mut later = Number::from(0.0);
    for (before, weight) in weights.into_iter().rev() {
        let rounded = b.calculate([before, *weight, later], |precision, [before, weight, later]| {
            let takes_up = weight > 0.0 && later == 0.0 && precision.round(before + weight) != 1.0;
            if takes_up { (1.0 - before).max(0.0) } else { weight + 0.0 }
        });
        later = plus(b, later, std::mem::replace(weight, rounded));
    }
}

fn plus(b: &mut Builder, one: Number, other: Number) -> Number {
    b.calculate([one, other], |_, [one, other, _]| one + other)
}
