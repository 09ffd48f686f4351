//! Comparisons, graded and sharp.
//!
//! A patch may turn one kind into the other, and changes only numbers. So both have the same code: a sharp comparison
//! is a ramp too steep for any number to lie on, whose foot has moved by the distance within which sides are equal.

use worldscript_bytecode::{Direction, Instruction, Op, Reg, Softness, taper};
use worldscript_lanes::{Join, Val};
use worldscript_stdlib::{LARGEST, Math};

use super::expression::Expressions;
use super::ramps::{Ramp, Term, Terms};
use super::template::{Formula, Number};
use crate::analysis::folds_limits;
use crate::key::{Key, OfField};

/// The `R` of a comparison at one of its bounds.
struct Width {
    /// With the sign of the direction in which its ramp rises.
    reference: Number,
    /// What multiplies that, where a parameter that is a variable tapers it.
    taper: Option<Val>,
}

impl Expressions<'_, '_> {
    /// [`Curve::Ramps`](worldscript_bytecode::Curve::Ramps): how far the first operand is beyond any of the others,
    /// each in its direction.
    pub(super) fn beyond(
        &mut self,
        reg: Reg,
        directions: &[Direction],
        softness: Softness,
        negated: bool,
        row: &mut Terms,
    ) {
        let operands = self.code.row.shape.operands(reg);
        // An explanation shows the sides that are folded too.
        for &side in operands.iter().filter(|_| self.code.is_traced) {
            if self.limit(side, softness).is_some() {
                self.value(side);
            }
        }
        if let (&[number, x], &[direction]) = (operands, directions)
            && let Some(limit) = self.limit(number, softness)
            && self.limit(x, softness).is_none()
        {
            // `0.5 < x` is `x > 0.5`, which needs no subtraction.
            let (x, width) = (self.value(x), self.width(reg, 0, softness, direction.opposite()));
            let (x, limit) = self.excess(x, Ok(limit), &width);
            return row.push(self.ramp(x, limit, width.reference).negated_if(self.b, negated).alone());
        }
        let (mut x, first) = (self.value(operands[0]), row.len());
        for (nth, (&bound, &direction)) in operands[1..].iter().zip(directions).enumerate() {
            // A ramp that has a read to itself can have a replica of its own.
            if let (1.., None, &Op::Field(place)) = (nth, self.b.scope(), self.code.row.shape.op(operands[0])) {
                x = self.code.read(self.b, place, OfField::Value);
            }
            let width = self.width(reg, nth, softness, direction);
            let bound = self.limit(bound, softness).ok_or(bound);
            let (x, limit) = self.excess(x, bound, &width);
            let ramp = self.ramp(x, limit, width.reference).negated_if(self.b, negated);
            row.push(Term { join: if negated { Join::Min } else { Join::Max }, ramp, weight: 1.0.into() });
        }
        row[first].join = Join::Sum;
    }

    /// [`Curve::Peak`](worldscript_bytecode::Curve::Peak).
    pub(super) fn peak(&mut self, reg: Reg, softness: Softness) -> Val {
        let [a, b] = [0, 1].map(|nth| self.value(self.code.row.shape.operands(reg)[nth]));
        if softness.is_exact() {
            return self.b.same(a, b);
        }
        let width = self.width(reg, 0, softness, Direction::Up);
        let (closeness, reference) = (self.closeness(&width), self.b.load(width.reference));
        let reference = width.taper.map_or(reference, |taper| self.b.mul(reference, taper));
        self.b.peak(a, b, closeness, reference)
    }

    /// The number that a side is, if that can be the foot of a ramp.
    #[inline(always)]
    fn limit(&mut self, side: Reg, softness: Softness) -> Option<Number> {
        match self.code.row.shape.op(side) {
            &Op::Number(at) => Some(self.code.number(at)),
            _ if folds_limits(softness) => self.folded(side),
            _ => None,
        }
    }

    /// Constant folding, for sums and products of numbers and parameters. A patch of those lowers the comparison again.
    fn folded(&mut self, reg: Reg) -> Option<Number> {
        let Instruction { op, operands } = self.code.row.shape.instruction(reg);
        let formula: Formula = match op {
            Op::Math(Math::Negate) => |_, [a, ..]| 0.0 - a,
            Op::Math(Math::Add) => |_, [a, b, _]| (a + b).clamp(-LARGEST, LARGEST),
            Op::Math(Math::Subtract) => |_, [a, b, _]| (a - b).clamp(-LARGEST, LARGEST),
            Op::Math(Math::Multiply) => |_, [a, b, _]| (a * b).clamp(-LARGEST, LARGEST),
            _ => return self.code.constant(reg),
        };
        let first = self.folded(operands[0])?;
        let second = operands.get(1).map_or(Some(first), |&second| self.folded(second))?;
        Some(self.b.calculate([first, second], formula))
    }

    #[inline(always)]
    fn width(&mut self, reg: Reg, bound: usize, softness: Softness, direction: Direction) -> Width {
        let (code, given) = (self.code, self.code.given_reference(softness));
        let reference = given.unwrap_or_else(|| code.default_reference(softness));
        let reference = self.b.calculate([reference, direction.sign().into()], |_, [size, sign, _]| size * sign);
        match code.row.shape.limit(reg, bound).map(|limit| (code.constant(limit), code.row.shape.op(limit))) {
            Some((Some(limit), _)) if given.is_none() => {
                let reference = self.b.calculate([reference, limit], |_, [whole, limit, _]| whole * taper(limit));
                Width { reference, taper: None }
            }
            Some((None, &Op::Parameter(at))) => {
                let taper = self.b.var_of_named(Key::Taper(code.row.id(at)), at, None);
                Width { reference, taper: Some(self.b.max(taper, f64::from(given.is_some()))) }
            }
            _ => Width { reference, taper: None },
        }
    }

    /// The share of the larger side within which two sides are equal.
    fn closeness(&mut self, width: &Width) -> Number {
        let reference = if width.taper.is_some() { 0.0.into() } else { width.reference };
        self.b.calculate(
            [reference],
            |precision, [reference, ..]| if reference == 0.0 { precision.closeness() } else { 0.0 },
        )
    }

    /// A value and the number that it is to be compared with, given a bound that is a number or else a register.
    #[inline(always)]
    fn excess(&mut self, x: Val, bound: Result<Number, Reg>, width: &Width) -> (Val, Number) {
        let bound = match bound {
            Ok(limit) if width.taper.is_none() => return (x, limit),
            Ok(limit) => self.b.load(limit),
            Err(reg) => self.value(reg),
        };
        let closeness = self.closeness(width);
        let difference = self.b.difference(x, bound, closeness);
        (width.taper.map_or(difference, |taper| self.b.div(difference, taper)), 0.0.into())
    }

    #[inline(always)]
    fn ramp(&mut self, x: Val, limit: Number, rise: Number) -> Ramp {
        let foot = self.b.calculate([limit, rise], |precision, [limit, rise, _]| match rise {
            0.0 => limit + (precision.closeness() * limit.abs()).max(precision.negligible()).copysign(rise),
            _ => limit,
        });
        Ramp { x, foot, rise }
    }
}
