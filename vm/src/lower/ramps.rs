//! Rows of ramps, and the numbers with which the machine evaluates them.

use smallvec::SmallVec;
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
pub(super) type Terms = SmallVec<[Term; 2 * MOST_RAMPS]>;

/// The operands of an instruction before its ramps, `#joins` among them.
const MOST_LEADING: usize = 3;

impl Ramp {
    /// A degree itself.
    pub fn of(x: Val) -> Self {
        Self { x, foot: 0.0.into(), rise: 1.0.into() }
    }

    pub fn alone(self) -> Term {
        Term { join: Join::Sum, ramp: self, weight: 1.0.into() }
    }

    /// 1 minus a ramp is the ramp that starts at its top and runs back.
    #[inline(always)]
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
    #[inline(always)]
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
    evaluate_with(b, Opcode::Ramps, [], terms)
}

/// For an instruction that takes `head` before its ramps.
pub(super) fn evaluate_with<const N: usize>(b: &mut Builder, opcode: Opcode, head: [Val; N], terms: &[Term]) -> Val {
    let mut operands = [Val::immediate(0); MOST_LEADING + 4 * MOST_RAMPS];
    let (mut count, mut joins, mut height) = (0, 0, Number::from(0.0));
    let mut weights = SmallVec::new();
    round_off(b, terms, &mut weights);
    for &Term { join, ramp, .. } in terms {
        if count == MOST_RAMPS {
            operands[N] = Val::immediate(std::mem::take(&mut joins));
            let so_far = Ramp::of(b.op(Opcode::Ramps, &operands[N..][..1 + 4 * count]));
            operands[N + 1..].as_chunks_mut().0[0] = so_far.operands(b, 1.0.into());
            count = 1;
        }
        joins |= join.at(count);
        let own = (join == Join::Sum).then(|| weights.pop()).flatten();
        operands[N + 1..].as_chunks_mut().0[count] = ramp.operands(b, own.unwrap_or(height));
        height = own.map_or(height, |weight| plus(b, height, weight));
        count += 1;
    }
    operands[..N].copy_from_slice(&head);
    operands[N] = Val::immediate(joins);
    b.op(opcode, &operands[..N + 1 + 4 * count])
}

/// Lists the weights of the summands, the last first. Once rounded they need not sum to 1, yet a condition that wholly
/// holds must give exactly that. So the last weight above 0 takes up the difference.
#[inline(always)]
fn round_off(b: &mut Builder, terms: &[Term], weights: &mut SmallVec<[Number; MOST_RAMPS]>) {
    let summands = terms.iter().filter(|term| term.join == Join::Sum).map(|term| term.weight);
    let (mut sums, mut sum) = (SmallVec::<[_; MOST_RAMPS]>::new(), Number::from(0.0));
    for weight in summands {
        sums.push([sum, weight]);
        sum = plus(b, sum, weight);
    }
    let mut later = Number::from(0.0);
    for &[before, weight] in sums.iter().rev() {
        weights.push(b.calculate([before, weight, later], |precision, [before, weight, later]| {
            let takes_up = weight > 0.0 && later == 0.0 && precision.round(before + weight) != 1.0;
            if takes_up { (1.0 - before).max(0.0) } else { weight + 0.0 }
        }));
        later = plus(b, later, weight);
    }
}

#[inline(always)]
fn plus(b: &mut Builder, one: Number, other: Number) -> Number {
    b.calculate([one, other], |_, [one, other, _]| one + other)
}
