//! Changes to fields, in all their word orders.

use worldscript_bytecode::{Action, Direction, FieldId, Modification, Op, Reg, Timing, Verb, decimal};
use worldscript_grammar::ast::{self, Expr, ExprKind, Operator, Path, Target};
use worldscript_grammar::{Span, message, phrase};
use worldscript_stdlib::LARGEST;

use super::Lowering;
use crate::diagnostics::{Checked, contradiction, not_modifiable, unbound_phrase};
use crate::links::origin;
use crate::literal::{Literal, Suffix};

/// The share of its span by which `x上升` moves a field.
const DEFAULT_STEP: f64 = 0.1;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn modification(
        &mut self,
        change: &'a ast::Modification<'a>,
        timing: Timing,
        span: Span,
    ) -> Checked<Action> {
        let (name, instance) = match change.target {
            Target::Name(path) => (path, None),
            Target::Instance(instance) => (instance.field, Some(instance.index.value)),
        };
        let (field, verb) = self.target(change, name)?;
        if let Some(origin) = origin(self.compiler.image.field(field).role) {
            return Err(not_modifiable(name.span, self.compiler.field_name(field), origin));
        }
        let target = self.place(field, instance, name.span)?;
        let promised = match verb {
            Some(ast::Verb::Raise) => Some(Direction::Up),
            Some(ast::Verb::Lower) => Some(Direction::Down),
            Some(ast::Verb::Set) | None => None,
        };
        let (verb, amount) = match (&change.amount, change.operator) {
            (None, _) => self.default_step(field, promised.unwrap_or(Direction::Up), span),
            (Some(amount), Some(Operator::Times)) => self.factor(amount, promised, span)?,
            (Some(amount), _) if verb == Some(ast::Verb::Set) => {
                let value = self.value(amount)?;
                self.add_to(field, value, span)?;
                self.assign(field, value)?;
                (Verb::Set, value.reg)
            }
            (Some(amount), sign) => self.step(field, amount, promised, sign, span)?,
        };
        Ok(Action::Modify(Modification { target, verb, amount, timing }))
    }

    /// The field and the verb, which may have run into the field's name.
    fn target(&mut self, change: &ast::Modification, name: Path) -> Checked<(FieldId, Option<ast::Verb>)> {
        let complete = change.verb.is_some() || change.operator.is_some();
        let whole = self.find_target(change.target, name)?;
        if let Some(field) = whole.filter(|_| complete) {
            if self.compiler.options.verbose
                && matches!((change.target, self.compiler.find(name, self.tracked())), (Target::Name(_), Ok(None)))
            {
                self.note_binding(name.span, |compiler| {
                    let field = compiler.field_name(field);
                    message!("`{field}`", " `{field}`")
                });
            }
            return Ok((field, change.verb));
        }
        let splits =
            (change.verb.is_none() && whole.is_none()).then(|| phrase::modifications(self.compiler.source, name));
        for reading in splits.into_iter().flatten().filter(|reading| reading.verb.is_some()) {
            let Some(field) = self.find_target(change.target, reading.field)? else { continue };
            if reading.ahead {
                self.check_ahead(name.span)?;
            }
            self.note_binding(name.span, |compiler| match compiler.field_name(field) {
                field if reading.verb == Some(ast::Verb::Raise) => message!("raising `{field}`", "提升 `{field}`"),
                field => message!("lowering `{field}`", "降低 `{field}`"),
            });
            return Ok((field, reading.verb));
        }
        let as_a_name = complete.then(|| match change.target {
            Target::Name(path) => self.compiler.resolve_field(path, self.tracked()).err(),
            Target::Instance(instance) => self.instance(instance, name).err(),
        });
        Err(as_a_name.flatten().unwrap_or_else(|| unbound_phrase(name.span, name.text(self.compiler.source))))
    }

    fn find_target(&mut self, target: Target, name: Path) -> Checked<Option<FieldId>> {
        let Target::Instance(instance) = target else { return self.compiler.find_joined(name, self.tracked()) };
        let state = self.compiler.resolve_state(instance.state)?;
        let exists = self.compiler.member(state, name.text(self.compiler.source)).is_some();
        exists.then(|| self.instance(instance, name)).transpose()
    }

    fn default_step(&mut self, field: FieldId, direction: Direction, span: Span) -> (Verb, Reg) {
        let step = (DEFAULT_STEP * decimal(self.compiler.image.scale(field).span())).min(LARGEST);
        self.note_binding(span, |compiler| {
            let (field, step) = (compiler.field_name(field), step as f32);
            message!("a step of {step}, a tenth of the span of `{field}`", "修改 {step}，即 `{field}` 范围的十分之一")
        });
        (Verb::Add(direction), self.constant(step))
    }

    fn factor(&mut self, amount: &'a Expr<'a>, promised: Option<Direction>, span: Span) -> Checked<(Verb, Reg)> {
        let factor = self.whole_value(amount)?;
        let contradicts = self.constant_in(factor).is_some_and(|factor| match promised {
            Some(Direction::Up) => factor < 1.0,
            Some(Direction::Down) => !(0.0..=1.0).contains(&factor),
            None => false,
        });
        if contradicts {
            return Err(contradiction(span, span.text(self.compiler.source)));
        }
        Ok((Verb::Multiply(promised), factor))
    }

    fn step(
        &mut self,
        field: FieldId,
        amount: &'a Expr<'a>,
        promised: Option<Direction>,
        sign: Option<Operator>,
        span: Span,
    ) -> Checked<(Verb, Reg)> {
        let signed = sign.map(|sign| if sign == Operator::Minus { Direction::Down } else { Direction::Up });
        let mut direction = signed.or(promised).unwrap_or(Direction::Up);
        if let (ExprKind::Percent(digits), Direction::Down) = (amount.kind, direction) {
            // So that an unclear `降低 x 20%` is offered `×0.8` and `-20`.
            self.compiler.beside(Literal { span: amount.span, digits: -digits, suffix: Suffix::Percent }, field)?;
        }
        let value = self.value(amount)?;
        self.add_to(field, value, span)?;
        // The slot holds the amount without its sign.
        if let Op::Number(at) = self.code[value.reg.index()] {
            let number = &mut self.numbers[at.index()];
            if *number < 0.0 {
                direction = signed.map_or(Direction::Down, Direction::opposite);
            }
            *number = number.abs();
        }
        if promised.is_some_and(|promised| promised != direction) {
            return Err(contradiction(span, span.text(self.compiler.source)));
        }
        Ok((Verb::Add(direction), value.reg))
    }
}
