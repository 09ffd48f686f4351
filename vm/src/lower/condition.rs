//! Conditions and what joins them.
//!
//! Nearly every condition is a row of *ramps*, each added to those before it or compared with them. `x > c`, `x <= c`,
//! a bare value and the negation of each all rise in a straight line from 0 to a weight. They differ only in numbers,
//! so rules of all these kinds share batches.

use smallvec::SmallVec;
use worldscript_bytecode::{Curve, Instruction, Op, Reg};
use worldscript_lanes::{Join, Val};

use super::expression::Expressions;
use super::ramps::{self, Ramp, Term, Terms};
use crate::key::OfCode;

impl Expressions<'_, '_> {
    /// A register as a number in \[0,1\].
    pub fn degree(&mut self, reg: Reg) -> Val {
        if self.code.row.shape.op(reg).spec().is_degree() { self.value(reg) } else { self.condition(reg) }
    }

    pub fn condition(&mut self, reg: Reg) -> Val {
        self.negated_if(reg, false)
    }

    fn negated_if(&mut self, reg: Reg, negated: bool) -> Val {
        let mut row = Terms::new();
        self.add_terms(reg, negated, &mut row);
        ramps::evaluate(self.b, &row)
    }

    /// Adds the ramps that make a register's degree, or 1 minus that.
    pub fn add_terms(&mut self, reg: Reg, negated: bool, row: &mut Terms) {
        let (Instruction { op, operands }, start) = (self.code.row.shape.instruction(reg), row.len());
        let [any, all] = if negated { [Join::Min, Join::Max] } else { [Join::Max, Join::Min] };
        match *op {
            Op::Not => self.part(operands[0], !negated, row),
            // What stops a rule is no part of its strength.
            Op::Until => self.part(operands[0], negated, row),
            Op::Chain | Op::Fuse(_) => self.joined(reg, Join::Sum, negated, row),
            Op::Any => self.joined(reg, any, negated, row),
            Op::All => self.joined(reg, all, negated, row),
            Op::Compare(comparator, softness) => match comparator.curve() {
                (Curve::Ramps(directions), inverted) => {
                    self.beyond(reg, directions, softness, inverted != negated, row)
                }
                (Curve::Peak, _) => row.push(self.bare(reg, negated)),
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
            | Op::Similarity => row.push(self.bare(reg, negated)),
        }
        if self.code.is_traced {
            let degree = ramps::evaluate(self.b, &row[start..]);
            let degree = self.b.complement_if(negated, degree);
            self.b.keep(self.code.key(OfCode::Degree(reg)), degree);
        }
    }

    /// A part that the analysis has cut off becomes a job of its own.
    #[inline(always)]
    fn part(&mut self, reg: Reg, negated: bool, row: &mut Terms) {
        let code = self.code;
        if !code.node(reg).is_cut || self.watches_faults {
            return self.add_terms(reg, negated, row);
        }
        let degree = self.b.aside(None, |b| Expressions::new(b, code).negated_if(reg, negated));
        // The ramps of parts all have the same numbers, and their replicas need no crossings.
        row.push(Ramp::of(self.b.load_apart(degree)).alone());
    }

    /// The operands of `reg` in one row. A row has no brackets, so only its first part may have other joins. Any more
    /// such parts are worked out beforehand.
    fn joined(&mut self, reg: Reg, join: Join, negated: bool, row: &mut Terms) {
        let Instruction { op, operands } = self.code.row.shape.instruction(reg);
        // Each is a class above a position, so equal classes keep their order.
        let mut order = SmallVec::<[_; 8]>::new();
        operands.iter().zip(0..).for_each(|(part, nth)| order.push(u64::from(self.code.node(*part).class) << 32 | nth));
        order.sort_unstable();
        let (start, mut has_leader) = (row.len(), false);
        for nth in order.iter().map(|&ranked| ranked as u32) {
            let first = row.len();
            self.part(operands[nth as usize], op.spec().is_inverted(nth as usize) != negated, row);
            let mut leads = row[first + 1..].iter().any(|term| term.join != join);
            if leads && std::mem::replace(&mut has_leader, true) {
                (row[first], leads) = (Ramp::of(ramps::evaluate(self.b, &row[first..])).alone(), false);
                row.truncate(first + 1);
            }
            let terms = &mut row[first..];
            if join == Join::Sum {
                let weight = self.code.weight(reg, nth);
                terms.iter_mut().for_each(|it| it.weight = self.b.calculate([it.weight, weight], |_, [a, b, _]| a * b));
            }
            terms[0].join = join;
            if leads {
                row[start..].rotate_left(first - start);
            }
        }
        row[start].join = Join::Sum;
    }

    /// A value by itself: it rises over its field's scale, or else from 0 to 1.
    fn bare(&mut self, reg: Reg, negated: bool) -> Term {
        let extent = self.code.row.shape.scale_of(reg).map(|at| self.b.cx.extent(self.code.field(at)));
        let (foot, rise) = extent.map_or((0.0, 1.0), |extent| (extent.low, extent.span));
        Ramp { x: self.value(reg), foot: foot.into(), rise: rise.into() }.negated_if(self.b, negated).alone()
    }
}
