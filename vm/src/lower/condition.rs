//! Comparisons and what joins them.
//!
//! Nearly every condition is a sum of *ramps*: `x > c`, `x <= c`, a bare value and the negation of each all rise in a
//! straight line from 0 to a weight. They differ only in numbers, so rules of all these kinds share batches.

use smallvec::SmallVec;
use worldscript_bytecode::{Basis, Comparator, Op, Operator, Reg, Softness};
use worldscript_lanes::{MOST_RAMPS, Opcode, Val};

use super::Lowering;
use super::cursor::Cursor;
use super::stencil::Number;
use crate::key::{Key, OfCode};

/// A degree that is 0 where `x` is `foot` and 1 where it is `foot + rise`.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    x: Val,
    foot: Number,
    rise: Number,
}

/// The operands of up to [`MOST_RAMPS`] weighted ramps.
pub(super) type Terms = SmallVec<[Val; 4 * MOST_RAMPS]>;

/// A register, whether it counts negated, and its weight.
type Part = (Reg, bool, Number);

impl Ramp {
    /// A degree itself.
    fn of(x: Val) -> Self {
        Self { x, foot: 0.0.into(), rise: 1.0.into() }
    }
}

impl Lowering<'_> {
    /// A register as a number in \[0,1\].
    pub(super) fn degree(&mut self, code: &Cursor, reg: Reg) -> Val {
        if code.op(reg).is_degree() { self.value(code, reg) } else { self.sum_of_ramps(code, reg) }
    }

    pub(super) fn sum_of_ramps(&mut self, code: &Cursor, reg: Reg) -> Val {
        let terms = self.terms(code, reg);
        self.job.op(Opcode::Ramps, &terms)
    }

    /// Ramps that add up to a register's degree.
    pub(super) fn terms(&mut self, code: &Cursor, reg: Reg) -> Terms {
        let part = |part, negated, index, count| (part, negated, code.weight(reg, index, count));
        let mut parts: SmallVec<[Part; MOST_RAMPS]> = match code.op(reg) {
            Op::Chain(all) => all.iter().enumerate().map(|(nth, &it)| part(it, false, nth, all.len())).collect(),
            Op::Fuse(all) => all.iter().enumerate().map(|(nth, it)| part(it.0, it.1, nth, all.len())).collect(),
            _ => return Terms::from_slice(&self.term(code, part(reg, false, 0, 1))),
        };
        parts.sort_by_key(|part| code.nodes[part.0.index()].class());
        self.round_off(&mut parts);

        let mut terms = Terms::new();
        for part in parts {
            if terms.len() == 4 * MOST_RAMPS {
                let so_far = self.job.op(Opcode::Ramps, &terms);
                terms = Terms::from_slice(&self.weighted(Ramp::of(so_far), 1.0.into()));
            }
            terms.extend_from_slice(&self.term(code, part));
        }
        terms
    }

    /// Rounded weights need not sum to 1, yet a condition that wholly holds must give exactly that. So the last weight
    /// above 0 takes up the difference.
    fn round_off(&mut self, parts: &mut [Part]) {
        let mut sums = SmallVec::<[Number; MOST_RAMPS + 1]>::from_slice(&[0.0.into()]);
        for (index, part) in parts.iter().enumerate() {
            sums.push(self.calculate([sums[index], part.2], |[before, weight, _]| before + weight));
        }
        let mut later = Number::from(0.0);
        for ((.., weight), &before) in parts.iter_mut().zip(&sums).rev() {
            let rounded = self.calculate([before, *weight, later], |[before, weight, later]| {
                let takes_up = weight > 0.0 && later == 0.0 && before + weight != 1.0;
                if takes_up { (1.0 - before).max(0.0) } else { weight + 0.0 }
            });
            later = self.calculate([later, std::mem::replace(weight, rounded)], |[later, weight, _]| later + weight);
        }
    }

    fn term(&mut self, code: &Cursor, (reg, negated, weight): Part) -> [Val; 4] {
        let ramp = self.ramp(code, reg, negated);
        self.weighted(ramp, weight)
    }

    fn weighted(&mut self, ramp: Ramp, weight: Number) -> [Val; 4] {
        // Steep enough that rounding never leaves the top of the ramp short of the weight.
        let slope = self.calculate([ramp.rise, weight], |[rise, weight, _]| {
            let (run, slope) = (rise.abs(), weight / rise.abs());
            (if slope * run < weight { slope.next_up() } else { slope }).min(f32::MAX).copysign(rise)
        });
        [ramp.x, self.val(ramp.foot), self.val(slope), self.val(weight)]
    }

    fn climb(&mut self, ramp: Ramp) -> Val {
        let term = self.weighted(ramp, 1.0.into());
        self.job.op(Opcode::Ramps, &term)
    }

    fn negated_if(&mut self, negated: bool, ramp: Ramp) -> Ramp {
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

    fn ramp(&mut self, code: &Cursor, reg: Reg, negated: bool) -> Ramp {
        use Comparator::*;
        // `a >= b` is `非 a < b`, so one rising ramp and one falling serve all four comparators.
        let (ramp, inverted) = match *code.op(reg) {
            Op::Not(inner) if !code.is_traced => return self.ramp(code, inner, !negated),
            Op::Not(inner) => {
                let ramp = self.ramp(code, inner, !negated);
                self.trace(code, reg, negated, ramp);
                return ramp;
            }
            Op::Compare(comparator @ (Above | AtMost), a, b, softness) => {
                (self.excess(code, a, b, softness), comparator == AtMost)
            }
            Op::Compare(comparator @ (Below | AtLeast), a, b, softness) => {
                let above = self.excess(code, a, b, softness);
                (Ramp { rise: self.minus(above.rise), ..above }, comparator == AtLeast)
            }
            _ => {
                let scale =
                    code.row.shape.scale_of(reg).map(|at| self.program.scale(self.program.field_at(&code.row, at)));
                let (foot, rise) = scale.map_or((0.0, 1.0), |scale| (scale.low, scale.span()));
                (Ramp { x: self.value(code, reg), foot: foot.into(), rise: rise.into() }, false)
            }
        };
        if code.is_traced {
            self.trace(code, reg, inverted, ramp);
        }
        self.negated_if(inverted != negated, ramp)
    }

    fn trace(&mut self, code: &Cursor, reg: Reg, negated: bool, ramp: Ramp) {
        let ramp = self.negated_if(negated, ramp);
        let degree = self.climb(ramp);
        self.keep(code.key(OfCode::Degree(reg)), degree);
    }

    /// `a > b`.
    fn excess(&mut self, code: &Cursor, a: Reg, b: Reg, softness: Softness) -> Ramp {
        let rise = code.reference(softness);
        match (code.constant(a), code.constant(b), softness.basis == Basis::Counter) {
            (_, Some(foot), false) => Ramp { x: self.value(code, a), foot, rise },
            (Some(foot), None, false) => Ramp { x: self.value(code, b), foot, rise: self.minus(rise) },
            _ => {
                let (a, b) = (self.halves(code, a), self.halves(code, b));
                Ramp { x: self.difference(a, b), foot: 0.0.into(), rise }
            }
        }
    }

    /// `a == b`.
    pub(super) fn closeness(&mut self, code: &Cursor, a: Reg, b: Reg, softness: Softness) -> Val {
        let (a, b) = (self.halves(code, a), self.halves(code, b));
        let difference = self.difference(a, b);
        if softness.basis == Basis::Counter {
            return self.same(difference, 0.0);
        }
        let (reference, distance) = (code.reference(softness), self.abs(difference));
        let widened = self.add(distance, reference);
        self.div(reference, widened)
    }

    pub(super) fn within(&mut self, code: &Cursor, [x, low, high]: [Reg; 3], softness: Softness) -> Val {
        let (x, reference) = (self.halves(code, x), code.reference(softness));
        let [from, to] = [(low, self.minus(reference)), (high, reference)].map(|(bound, rise)| {
            let beyond = match (code.constant(bound), x) {
                (Some(foot), (None, x)) => Ramp { x, foot, rise },
                _ => {
                    let bound = self.halves(code, bound);
                    Ramp { x: self.difference(x, bound), foot: 0.0.into(), rise }
                }
            };
            let inside = self.negated_if(true, beyond);
            self.climb(inside)
        });
        self.min(from, to)
    }

    /// A value as the sum of two floats where it involves a counter, so that it stays exact past 2²⁴.
    fn halves(&mut self, code: &Cursor, reg: Reg) -> (Option<Val>, Val) {
        match *code.op(reg) {
            Op::WideNumber(at) => (Some(self.val(code.number(at))), self.val(code.number((at.0 + 1).into()))),
            Op::Gauge(gauge) if gauge.is_counter() => {
                let [high, low] = [0, 1].map(|half| self.var(Key::Gauge(gauge, half), None));
                let (high, low) = (self.val(high), self.val(low));
                self.traced_halves(code, reg, (Some(high), low))
            }
            Op::Arithmetic(operator @ (Operator::Add | Operator::Subtract), a, b) => {
                let (a, b) = (self.halves(code, a), self.halves(code, b));
                let sum = self.join_halves(if operator == Operator::Add { Opcode::Add } else { Opcode::Sub }, a, b);
                self.traced_halves(code, reg, sum)
            }
            _ => (None, self.value(code, reg)),
        }
    }

    fn traced_halves(&mut self, code: &Cursor, reg: Reg, halves: (Option<Val>, Val)) -> (Option<Val>, Val) {
        if code.is_traced {
            let whole = self.whole(halves);
            self.keep(code.key(OfCode::Value(reg)), whole);
        }
        halves
    }

    fn join_halves(&mut self, opcode: Opcode, a: (Option<Val>, Val), b: (Option<Val>, Val)) -> (Option<Val>, Val) {
        let high = a.0.or(b.0).map(|_| {
            let [a, b] = [a.0, b.0].map(|high| high.unwrap_or_else(|| self.job.number(0.0)));
            self.job.op(opcode, &[a, b])
        });
        (high, self.job.op(opcode, &[a.1, b.1]))
    }

    fn difference(&mut self, a: (Option<Val>, Val), b: (Option<Val>, Val)) -> Val {
        let difference = self.join_halves(Opcode::Sub, a, b);
        self.whole(difference)
    }

    fn whole(&mut self, (high, low): (Option<Val>, Val)) -> Val {
        high.map_or(low, |high| self.add(high, low))
    }

    pub(super) fn count(&mut self, code: &Cursor, reg: Reg) -> Val {
        let halves = self.halves(code, reg);
        self.whole(halves)
    }

    /// `或` and `全部`.
    pub(super) fn extreme(&mut self, code: &Cursor, opcode: Opcode, parts: &[Reg]) -> Val {
        let mut parts = SmallVec::<[Reg; 4]>::from_slice(parts);
        parts.sort_by_key(|part| code.nodes[part.index()].class());
        let extreme = parts.into_iter().fold(None, |so_far, part| {
            let degree = self.degree(code, part);
            Some(so_far.map_or(degree, |so_far| self.job.op(opcode, &[so_far, degree])))
        });
        extreme.expect("the verifier wants a part")
    }
}
