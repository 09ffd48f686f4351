//! Conditions and what joins them.
//!
//! Nearly every condition is a row of *ramps*, each added to those before it or compared with them. `x > c`, `x <= c`,
//! a bare value and the negation of each all rise in a straight line from 0 to a weight. They differ only in numbers,
//! so rules of all these kinds share batches.

use smallvec::SmallVec;
use worldscript_bytecode::{Curve, Instruction, Op, Reg};
use worldscript_lanes::{Join, Val};

use super::expression::Expressions;
use super::ramps::{self, Ramp, Terms};
use crate::key::OfCode;

impl Expressions<'_, '_> {
    /// A register as a number in \[0,1\].
    pub fn degree(&mut self, reg: Reg) -> Val {
        if self.code.row.shape.op(reg).spec().is_degree() { self.value(reg) } else { self.condition(reg) }
    }

    pub fn condition(&mut self, reg: Reg) -> Val {
        let terms = self.terms(reg, false);
        ramps::evaluate(self.b, &terms)
    }

    /// Ramps that make a register's degree, or 1 minus that.
    pub fn terms(&mut self, reg: Reg, negated: bool) -> Terms {
        let Instruction { op, operands } = self.code.row.shape.instruction(reg);
        let [any, all] = if negated { [Join::Min, Join::Max] } else { [Join::Max, Join::Min] };
        let terms = match *op {
            Op::Not => self.part(operands[0], !negated),
            // What stops a rule is no part of its strength.
            Op::Until => self.part(operands[0], negated),
            Op::Chain | Op::Fuse(_) => self.joined(reg, Join::Sum, negated),
            Op::Any => self.joined(reg, any, negated),
            Op::All => self.joined(reg, all, negated),
            Op::Compare(comparator, softness) => match comparator.curve() {
                (Curve::Ramps(directions), inverted) => self.beyond(reg, directions, softness, inverted != negated),
                (Curve::Peak, _) => self.bare(reg, negated),
            },
            Op::Always
            | Op::Number(_)
            | Op::Parameter(_)
            | Op::Field(_)
            | Op::Gauge(_)
            | Op::Event(_)
            | Op::Trend(..)
            | Op::Forecast(..)
            | Op::Past(..)
            | Op::Smooth(_)
            | Op::Rolling(..)
            | Op::Age(_)
            | Op::Count(_)
            | Op::Neighbours(..)
            | Op::NeighbourCount
            | Op::Coordinate(..)
            | Op::Pi
            | Op::Choose
            | Op::Curve
            | Op::Draw(_)
            | Op::ErrorRate(..)
            | Op::Query(..)
            | Op::Score(_)
            | Op::Math(_)
            | Op::Distance
            | Op::Similarity => self.bare(reg, negated),
        };
        if self.code.is_traced {
            let degree = ramps::evaluate(self.b, &terms);
            let degree = self.b.complement_if(negated, degree);
            self.b.keep(self.code.key(OfCode::Degree(reg)), degree);
        }
        terms
    }

    /// A part that the analysis has cut off becomes a job of its own.
    fn part(&mut self, reg: Reg, negated: bool) -> Terms {
        let code = self.code;
        if !self.b.cx.analysis.classes.of(code.row.shape_id)[reg.index()].is_cut() || self.watches_faults {
            return self.terms(reg, negated);
        }
        let degree = self.b.aside(None, |b| {
            let terms = Expressions::new(b, code).terms(reg, negated);
            ramps::evaluate(b, &terms)
        });
        // The ramps of parts all have the same numbers, and their replicas need no crossings.
        Ramp::of(self.b.load_apart(degree)).alone()
    }

    /// The operands of `reg` in one row. A row has no brackets, so only its first part may have other joins. Any more
    /// such parts are worked out beforehand.
    fn joined(&mut self, reg: Reg, join: Join, negated: bool) -> Terms {
        let Instruction { op, operands } = self.code.row.shape.instruction(reg);
        let classes = self.b.cx.analysis.classes.of(self.code.row.shape_id);
        let mut order: SmallVec<[usize; 4]> = (0..operands.len()).collect();
        order.sort_by_key(|&nth| classes[operands[nth].index()].class());
        let (mut row, mut leader) = (Terms::new(), None);
        for nth in order {
            let mut terms = self.part(operands[nth], op.spec().is_inverted(nth) != negated);
            let mut leads = terms[1..].iter().any(|term| term.join != join);
            if leads && leader.is_some() {
                (terms, leads) = (Ramp::of(ramps::evaluate(self.b, &terms)).alone(), false);
            }
            if join == Join::Sum {
                let weight = self.code.weight(reg, nth as u32);
                terms.iter_mut().for_each(|it| it.weight = self.b.calculate([it.weight, weight], |_, [a, b, _]| a * b));
            }
            terms[0].join = join;
            if leads { leader = Some(terms) } else { row.extend_from_slice(&terms) }
        }
        row.insert_from_slice(0, &leader.unwrap_or_default());
        row[0].join = Join::Sum;
        row
    }

    /// A value by itself: it rises over its field's scale, or else from 0 to 1.
    fn bare(&mut self, reg: Reg, negated: bool) -> Terms {
        let extent = self.code.row.shape.scale_of(reg).map(|at| self.b.cx.extent(self.code.field(at)));
        let (foot, rise) = extent.map_or((0.0, 1.0), |extent| (extent.low, extent.span));
        Ramp { x: self.value(reg), foot: foot.into(), rise: rise.into() }.negated_if(self.b, negated).alone()
    }
}
