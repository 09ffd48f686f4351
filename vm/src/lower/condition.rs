//! Comparisons and what joins them.
//!
//! Nearly every condition is a sum of *ramps*: `x > c`, `x <= c`, a bare value and the negation of each all rise in a
//! straight line from 0 to a weight. They differ only in numbers, so rules of all these kinds share batches.

use smallvec::SmallVec;
use worldscript_bytecode::{Basis, Comparator, Op, Operator, Reg, Softness};
use worldscript_lanes::{MOST_RAMPS, Opcode, Val};

use super::Lowering;
use super::cursor::Cursor;
use crate::key::{Key, OfCode};

/// A degree that is 0 where `x` is `foot` and 1 where it is `foot + rise`.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    x: Val,
    foot: f32,
    rise: f32,
}

/// The operands of up to [`MOST_RAMPS`] weighted ramps.
pub(super) type Terms = SmallVec<[Val; 4 * MOST_RAMPS]>;

impl Ramp {
    fn negated_if(self, negated: bool) -> Self {
        if !negated {
            return self;
        }
        let top = self.foot + self.rise;
        let top = if self.rise > 0.0 { top.max(self.foot.next_up()) } else { top.min(self.foot.next_down()) };
        Self { x: self.x, foot: top, rise: self.foot - top }
    }

    /// As the machine takes it, from `x` to the foot. Steep enough that rounding never leaves the top of the ramp short of the weight.
    fn slope(self, weight: f32) -> f32 {
        let (run, slope) = (self.rise.abs(), weight / self.rise.abs());
        (if slope * run < weight { slope.next_up() } else { slope }).min(f32::MAX).copysign(-self.rise)
    }
}

impl Lowering<'_> {
    /// A register as a number in \[0,1\].
    pub(super) fn degree(&mut self, code: &Cursor, reg: Reg) -> Val {
        if code.op(reg).is_degree() { self.value(code, reg) } else { self.sum_of_ramps(code, reg) }
    }

    pub(super) fn sum_of_ramps(&mut self, code: &Cursor, reg: Reg) -> Val {
        let terms = self.terms(code, reg);
        self.sum_of(&terms)
    }

    fn sum_of(&mut self, terms: &[Val]) -> Val {
        self.job.op(Opcode::Ramps, &[&[Val::immediate(0)], terms].concat())
    }

    /// Ramps that add up to a register's degree.
    pub(super) fn terms(&mut self, code: &Cursor, reg: Reg) -> Terms {
        let mut parts: SmallVec<[(Reg, bool, f32); MOST_RAMPS]> = match code.op(reg) {
            Op::Chain(parts) => parts.iter().map(|&part| (part, false, 0.0)).collect(),
            Op::Fuse(parts) => parts.iter().map(|&(part, inverted)| (part, inverted, 0.0)).collect(),
            _ => smallvec::smallvec![(reg, false, 0.0)],
        };
        let count = parts.len();
        parts.iter_mut().enumerate().for_each(|(index, part)| part.2 = code.weight(reg, index, count));
        parts.sort_by_key(|part| code.nodes[part.0.index()].class);
        // Rounded weights need not sum to 1, yet a condition that wholly holds must give exactly that.
        if let Some(last) = parts.iter().rposition(|part| part.2 > 0.0) {
            let before: f32 = parts[..last].iter().map(|part| part.2).sum();
            if before + parts[last].2 != 1.0 {
                parts[last].2 = (1.0 - before).max(0.0);
            }
        }

        let mut terms = Terms::new();
        for (part, negated, weight) in parts {
            if terms.len() == 4 * MOST_RAMPS {
                let so_far = self.sum_of(&terms);
                terms = Terms::from_slice(&self.term(Ramp { x: so_far, foot: 0.0, rise: 1.0 }, 1.0));
            }
            let ramp = self.ramp(code, part, negated);
            terms.extend_from_slice(&self.term(ramp, weight));
        }
        terms
    }

    fn term(&mut self, ramp: Ramp, weight: f32) -> [Val; 4] {
        [ramp.x, self.job.number(ramp.foot), self.job.number(ramp.slope(weight)), self.job.number(weight + 0.0)]
    }

    fn climb(&mut self, ramp: Ramp) -> Val {
        let term = self.term(ramp, 1.0);
        self.sum_of(&term)
    }

    fn ramp(&mut self, code: &Cursor, reg: Reg, negated: bool) -> Ramp {
        use Comparator::*;
        // `a >= b` is `非 a < b`, so one rising ramp and one falling serve all four comparators.
        let (ramp, inverted) = match *code.op(reg) {
            Op::Not(inner) if !code.is_traced => return self.ramp(code, inner, !negated),
            Op::Not(inner) => {
                let ramp = self.ramp(code, inner, !negated);
                self.trace(code, reg, ramp.negated_if(negated));
                return ramp;
            }
            Op::Compare(comparator @ (Above | AtMost), a, b, softness) => {
                (self.excess(code, a, b, softness), comparator == AtMost)
            }
            Op::Compare(comparator @ (Below | AtLeast), a, b, softness) => {
                let above = self.excess(code, a, b, softness);
                (Ramp { rise: -above.rise, ..above }, comparator == AtLeast)
            }
            _ => {
                let scale =
                    code.row.shape.scale_of(reg).map(|at| self.program.scale(self.program.field_at(&code.row, at)));
                let (foot, rise) = scale.map_or((0.0, 1.0), |scale| (scale.low, scale.span()));
                (Ramp { x: self.value(code, reg), foot, rise }, false)
            }
        };
        if code.is_traced {
            self.trace(code, reg, ramp.negated_if(inverted));
        }
        ramp.negated_if(inverted != negated)
    }

    fn trace(&mut self, code: &Cursor, reg: Reg, ramp: Ramp) {
        let degree = self.climb(ramp);
        self.store(code.key(OfCode::Degree(reg)), degree);
    }

    /// `a > b`.
    fn excess(&mut self, code: &Cursor, a: Reg, b: Reg, softness: Softness) -> Ramp {
        let rise = code.reference(softness);
        match (code.constant(a), code.constant(b), softness.basis == Basis::Counter) {
            (_, Some(foot), false) => Ramp { x: self.value(code, a), foot, rise },
            (Some(foot), None, false) => Ramp { x: self.value(code, b), foot, rise: -rise },
            _ => {
                let (a, b) = (self.halves(code, a), self.halves(code, b));
                Ramp { x: self.difference(a, b), foot: 0.0, rise }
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
        let [from, to] = [(low, -reference), (high, reference)].map(|(bound, rise)| {
            let beyond = match (code.constant(bound), x) {
                (Some(foot), (None, x)) => Ramp { x, foot, rise },
                _ => {
                    let bound = self.halves(code, bound);
                    Ramp { x: self.difference(x, bound), foot: 0.0, rise }
                }
            };
            self.climb(beyond.negated_if(true))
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
        parts.sort_by_key(|part| code.nodes[part.index()].class);
        let extreme = parts.into_iter().fold(None, |so_far, part| {
            let degree = self.degree(code, part);
            Some(so_far.map_or(degree, |so_far| self.job.op(opcode, &[so_far, degree])))
        });
        extreme.expect("the verifier wants a part")
    }
}
