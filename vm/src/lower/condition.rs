//! Comparisons and what joins them.
//!
//! Nearly every condition is a row of *ramps*, each added to those before it or compared with them. `x > c`, `x <= c`,
//! a bare value and the negation of each all rise in a straight line from 0 to a weight. They differ only in numbers,
//! so rules of all these kinds share batches.

use smallvec::{SmallVec, smallvec};
use worldscript_bytecode::{Basis, Comparator, Op, Operator, Reg, Softness};
use worldscript_lanes::{Join, Opcode, Val};

use super::Lowering;
use super::cursor::Cursor;
use super::ramps::{Ramp, Term, Terms};
use crate::key::{Key, OfCode};

impl Lowering<'_> {
    /// A register as a number in \[0,1\].
    pub(super) fn degree(&mut self, code: &Cursor, reg: Reg) -> Val {
        if code.op(reg).is_degree() { self.value(code, reg) } else { self.condition(code, reg) }
    }

    pub(super) fn condition(&mut self, code: &Cursor, reg: Reg) -> Val {
        let terms = self.terms(code, reg, false);
        self.climb(&terms)
    }

    /// Ramps that make a register's degree, or 1 minus that.
    pub(super) fn terms(&mut self, code: &Cursor, reg: Reg, negated: bool) -> Terms {
        let alike = |parts: &'_ [Reg]| parts.iter().map(|&part| (part, negated)).collect();
        let [any, all] = if negated { [Join::Min, Join::Max] } else { [Join::Max, Join::Min] };
        let terms = match *code.op(reg) {
            Op::Not(inner) => self.part(code, inner, !negated),
            Op::Chain(ref parts) => self.joined(code, reg, Join::Sum, alike(parts)),
            Op::Any(ref parts) => self.joined(code, reg, any, alike(parts)),
            Op::All(ref parts) => self.joined(code, reg, all, alike(parts)),
            Op::Fuse(ref parts) => {
                self.joined(code, reg, Join::Sum, parts.iter().map(|&(part, falls)| (part, falls != negated)).collect())
            }
            Op::Within { operands, outside, softness } => self.within(code, operands, softness, outside == negated),
            _ => self.ramp(code, reg, negated).alone(),
        };
        if code.is_traced {
            let degree = self.climb(&terms);
            let degree = self.complement_if(negated, degree);
            self.keep(code.key(OfCode::Degree(reg)), degree);
        }
        terms
    }

    fn part(&mut self, code: &Cursor, reg: Reg, negated: bool) -> Terms {
        if !code.nodes[reg.index()].is_cut() || self.fault.is_some() {
            return self.terms(code, reg, negated);
        }
        let degree = self.aside(None, |this| {
            let terms = this.terms(code, reg, negated);
            this.climb(&terms)
        });
        Ramp::of(self.val(degree)).alone()
    }

    /// The parts of `reg`, each with whether it counts negated, in one row. A row has no brackets, so only its first part
    /// may have other joins. Any more such parts are worked out beforehand.
    fn joined(&mut self, code: &Cursor, reg: Reg, join: Join, parts: SmallVec<[(Reg, bool); 4]>) -> Terms {
        let mut order: SmallVec<[usize; 4]> = (0..parts.len()).collect();
        order.sort_by_key(|&nth| code.nodes[parts[nth].0.index()].class());
        let (mut row, mut leader) = (Terms::new(), None);
        for nth in order {
            let mut terms = self.part(code, parts[nth].0, parts[nth].1);
            let mut leads = terms[1..].iter().any(|term| term.join != join);
            if leads && leader.is_some() {
                (terms, leads) = (Ramp::of(self.climb(&terms)).alone(), false);
            }
            if join == Join::Sum {
                let weight = code.weight(reg, nth, parts.len());
                terms.iter_mut().for_each(|it| it.weight = self.calculate([it.weight, weight], |[a, b, _]| a * b));
            }
            terms[0].join = join;
            if leads { leader = Some(terms) } else { row.extend_from_slice(&terms) }
        }
        row.insert_from_slice(0, &leader.unwrap_or_default());
        row[0].join = Join::Sum;
        row
    }

    fn ramp(&mut self, code: &Cursor, reg: Reg, negated: bool) -> Ramp {
        use Comparator::*;
        // `a >= b` is `非 a < b`, so one rising ramp and one falling serve all four comparators.
        let (ramp, inverted) = match *code.op(reg) {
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
        self.negated_if(inverted != negated, ramp)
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

    /// `x` between two bounds, or with `inside` false beyond either.
    fn within(&mut self, code: &Cursor, [x, low, high]: [Reg; 3], softness: Softness, inside: bool) -> Terms {
        let (x, reference) = (self.halves(code, x), code.reference(softness));
        let [from, to] = [(low, self.minus(reference)), (high, reference)].map(|(bound, rise)| {
            let beyond = match (code.constant(bound), x) {
                (Some(foot), (None, x)) => Ramp { x, foot, rise },
                _ => {
                    let bound = self.halves(code, bound);
                    Ramp { x: self.difference(x, bound), foot: 0.0.into(), rise }
                }
            };
            self.negated_if(inside, beyond).alone()[0]
        });
        smallvec![from, Term { join: if inside { Join::Min } else { Join::Max }, ..to }]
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
}
