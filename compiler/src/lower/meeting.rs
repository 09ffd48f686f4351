//! Scales and units: what happens where two values are added, subtracted or compared.
//!
//! A literal such as `40%` is lowered before the field that it meets may have been seen (`40% > 湿度`), so it stays
//! *loose* until it meets one, or until it is clear that it never will.

use worldscript_bytecode::{Basis, FieldId, Op, ParameterId, Reg};
use worldscript_grammar::Span;

use super::Lowering;
use crate::diagnostics::*;
use crate::literal::{Literal, Suffix, is_beyond_fractions, show};

/// An expression that has been lowered, and what is known of it.
#[derive(Clone, Copy)]
pub struct Value {
    pub reg: Reg,
    pub span: Span,
    /// Where its loose operands start among all of them.
    pub first_loose: usize,
    /// The field whose unit it has.
    pub field: Option<FieldId>,
    /// Whether it stays within that field's range.
    pub on_scale: bool,
    /// Where a comparison would get `R`, from its leftmost field.
    pub basis: Option<Basis>,
    /// A field or counter in it whose scale reaches outside \[0,1\].
    pub wide: Option<Span>,
    /// Whether it is computed from a counter.
    pub counts: bool,
}

#[derive(Clone, Copy)]
pub enum Loose {
    Literal(Reg, Literal),
    Parameter(ParameterId, Span),
}

impl Value {
    pub fn new(span: Span, first_loose: usize) -> Self {
        Self { reg: Reg(0), span, first_loose, field: None, on_scale: false, basis: None, wide: None, counts: false }
    }

    /// What is known of any operation on this and the value to its right.
    fn with(self, right: Self) -> Self {
        Self {
            span: self.span.to(right.span),
            field: self.field.or(right.field),
            on_scale: false,
            basis: self.basis.or(right.basis),
            wide: self.wide.or(right.wide),
            counts: self.counts || right.counts,
            ..self
        }
    }
}

impl Lowering<'_, '_> {
    /// Two values that must be of one unit.
    pub(super) fn meet(&mut self, left: Value, right: Value) -> Checked<Value> {
        let mut both = left.with(right);
        if let (Some(first), Some(second)) = (left.field, right.field) {
            self.check_units(first, second, both.span)?;
            if self.compiler.unit_of(first).is_none() && self.compiler.unit_of(second).is_some() {
                both.field = right.field;
            }
        }
        both.field.map_or(Ok(()), |field| self.settle(both, field))?;
        Ok(both)
    }

    /// Two values of any units, which give one of none.
    pub(super) fn product(&mut self, left: Value, right: Value) -> Checked<Value> {
        self.close(left)?;
        Ok(Value { field: None, ..left.with(right) })
    }

    /// A value that is added to a field or subtracted from it.
    pub(super) fn add_to(&mut self, field: FieldId, amount: Value, action: Span) -> Checked<()> {
        amount.field.map_or(Ok(()), |other| self.check_units(field, other, action))?;
        self.settle(amount, field)
    }

    /// A value that a field is derived from or set to.
    pub(super) fn assign(&mut self, field: FieldId, value: Value) -> Checked<()> {
        value.field.map_or(Ok(()), |other| self.check_ranges(field, other, value.span))?;
        if let Some(source) = value.wide.filter(|_| !self.compiler.image.scale(field).ranged) {
            return Err(wider_source(source, self.compiler.field_name(field), source.text(self.compiler.source)));
        }
        self.settle(value, field)?;
        self.check_constant(value, field)
    }

    pub(super) fn check_compared(&mut self, reading: Value, other: Value) -> Checked<()> {
        let Some(field) = reading.field.filter(|_| reading.on_scale) else { return Ok(()) };
        if let Op::Parameter(at) = self.code[other.reg.index()] {
            let (id, scale) = (ParameterId(self.refs[at.index()]), self.compiler.image.scale(field));
            if !(scale.low..=scale.high).contains(&self.compiler.image.parameters[id.index()].value) {
                self.doubt_parameter(id, other.span, field);
            }
        }
        self.check_constant(other, field)
    }

    fn check_constant(&self, value: Value, field: FieldId) -> Checked<()> {
        let constant = self.constant_in(value.reg);
        constant.map_or(Ok(()), |constant| self.compiler.check_on_scale(constant, value.span, field).map(drop))
    }

    pub(super) fn check_ends(&self, low: Reg, high: Reg, span: Span) -> Checked<()> {
        match (self.constant_in(low), self.constant_in(high)) {
            (Some(low), Some(high)) if low > high => Err(empty_range(span, span.text(self.compiler.source))),
            _ => Ok(()),
        }
    }

    pub(super) fn constant_in(&self, reg: Reg) -> Option<f64> {
        match self.code[reg.index()] {
            Op::Number(at) => Some(self.numbers[at.index()]),
            Op::WideNumber(at) => Some(self.numbers[at.index()..][..2].iter().sum()),
            _ => None,
        }
    }

    /// Puts a value's loose operands on the scale of the field that it meets.
    pub(super) fn settle(&mut self, value: Value, field: FieldId) -> Checked<()> {
        for at in value.first_loose..self.loose.len() {
            match self.loose[at] {
                Loose::Literal(reg, literal) => {
                    if let Op::Number(number) = self.code[reg.index()] {
                        self.numbers[number.index()] = self.compiler.beside(literal, field)?;
                    }
                }
                Loose::Parameter(id, span) => {
                    let scale = *self.compiler.image.scale(field);
                    let widest = &mut self.compiler.image.parameters[id.index()].span;
                    *widest = widest.max(scale.span());
                    if is_beyond_fractions(&scale) && self.compiler.names.percentages.binary_search(&id).is_ok() {
                        self.doubt_parameter(id, span, field);
                    }
                }
            }
        }
        self.loose.truncate(value.first_loose);
        Ok(())
    }

    /// Ends the wait of the loose operands from this value on. A unit must still be one that some field has.
    pub(super) fn close(&mut self, value: Value) -> Checked<()> {
        let compiler = &*self.compiler;
        for loose in self.loose.drain(value.first_loose..) {
            if let Loose::Literal(_, Literal { span, suffix: Suffix::Unit(unit), .. }) = loose
                && !compiler.names.ranged_units.contains(&compiler.unit_key(unit))
            {
                return Err(foreign_unit(span, span.text(compiler.source), unit.text(compiler.source)));
            }
        }
        Ok(())
    }

    fn doubt_parameter(&mut self, id: ParameterId, span: Span, field: FieldId) {
        let compiler = &mut *self.compiler;
        let (value, scale) = (compiler.image.parameters[id.index()].value, compiler.image.scale(field));
        let name = span.text(compiler.source);
        compiler.report.add(parameter_off_scale(span, name, value, compiler.field_name(field), show(scale)));
    }

    fn check_units(&mut self, first: FieldId, second: FieldId, span: Span) -> Checked<()> {
        let compiler = &mut *self.compiler;
        let units = [first, second].map(|field| compiler.unit_of(field));
        if matches!(units, [Some(one), Some(other)] if one != other) {
            compiler.unit_clashes.push(compiler.quote(span));
            let unit = |field| compiler.image.scale(field).unit.map_or("", |unit| compiler.image.text(unit));
            let (one, other) = (compiler.field_name(first), compiler.field_name(second));
            compiler.report.add(unit_clash(span, one, unit(first), other, unit(second)));
        }
        self.check_ranges(first, second, span)
    }

    fn check_ranges(&self, first: FieldId, second: FieldId, span: Span) -> Checked<()> {
        let compiler = &*self.compiler;
        let (ranged, unranged) = match [first, second].map(|field| compiler.image.scale(field).ranged) {
            _ if compiler.unit_of(first).is_none() || compiler.unit_of(first) != compiler.unit_of(second) => {
                return Ok(());
            }
            [true, false] => (first, second),
            [false, true] => (second, first),
            _ => return Ok(()),
        };
        let scale = show(compiler.image.scale(ranged));
        Err(half_ranged(span, compiler.field_name(ranged), compiler.field_name(unranged), scale))
    }
}
