//! Expressions and conditions. Walks recurse, since the parser has bounded the height of the tree.

use worldscript_bytecode::{
    Basis, Comparator, FieldId, Num, Op, Operator, Place, Ref, RefKind, Reg, Softness, TrackId, split,
};
use worldscript_grammar::ast::{self, ArithmeticOperator, Expr, ExprKind, Instance, Path};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::Projection;

use super::meeting::{Loose, Value};
use super::{Context, Lowering};
use crate::diagnostics::{Checked, instance_trend, no_such_instance};
use crate::index::Meaning;
use crate::literal::{Literal, Suffix};
use crate::names::Symbol;

impl<'a> Lowering<'_, 'a> {
    /// A value that meets nothing more.
    pub(super) fn whole_value(&mut self, expr: &'a Expr<'a>) -> Checked<Reg> {
        let value = self.value(expr)?;
        self.close(value)?;
        Ok(value.reg)
    }

    pub(super) fn value(&mut self, expr: &'a Expr<'a>) -> Checked<Value> {
        let start = Value::new(expr.span, self.loose.len());
        self.depth += 1;
        let value = self.node(expr, start);
        self.depth -= 1;
        value
    }

    /// `start` knows where the expression is and nothing else.
    fn node(&mut self, expr: &'a Expr<'a>, start: Value) -> Checked<Value> {
        match expr.kind {
            ExprKind::Number(number) => Ok(Value { reg: self.constant(number), ..start }),
            ExprKind::Percent(_) | ExprKind::Quantity(_) => {
                Ok(self.literal(self.compiler.require_literal(expr)?, start))
            }
            ExprKind::Name(path) => self.name(path, start),
            ExprKind::Instance(instance) => {
                let field = self.instance(instance, instance.field)?;
                let place = self.place(field, Some(instance.index.value), expr.span)?;
                Ok(self.reading(Op::Field(place), field, place.field, start))
            }
            ExprKind::Call(call) => self.call(call, start),
            ExprKind::Negate(operand) => {
                let operand = self.value(operand)?;
                Ok(self.altered(Op::Negate(operand.reg), operand, expr.span))
            }
            ExprKind::Arithmetic(arithmetic) => self.arithmetic(arithmetic, start),
            ExprKind::Comparison(comparison) => {
                let ([left, right], softness) = self.compare(&comparison.left, [&comparison.right])?;
                Ok(self.degree(Op::Compare(comparator(comparison.comparator), left, right, softness), start))
            }
            ExprKind::Within(within) => {
                let ends = [&within.interval.low, &within.interval.high];
                let (operands, softness) = self.compare(&within.value, ends)?;
                self.check_ends(operands[1], operands[2], within.interval.span)?;
                Ok(self.degree(Op::Within { operands, outside: within.negated, softness }, start))
            }
            ExprKind::Not(operand) => {
                let operand = self.whole_value(operand)?;
                Ok(self.degree(Op::Not(operand), start))
            }
            ExprKind::And(chain) => {
                let parts = self.parts(chain.operands.iter())?;
                let chain = self.degree(Op::Chain(parts), start);
                self.offer_weights(chain.reg, self.context == Context::Condition);
                Ok(chain)
            }
            ExprKind::Or(chain) => {
                let parts = self.parts(chain.operands.iter())?;
                Ok(self.degree(Op::Any(parts), start))
            }
            ExprKind::Text(_) | ExprKind::Vector(_) | ExprKind::Interval(_) => Err(self
                .compiler
                .expected(expr.span, message!("one number, name or expression", "单个数字、名称或表达式"))),
        }
    }

    pub(super) fn parts(&mut self, parts: impl ExactSizeIterator<Item = &'a Expr<'a>>) -> Checked<Box<[Reg]>> {
        let mut regs = Vec::with_capacity(parts.len());
        for part in parts {
            regs.push(self.whole_value(part)?);
        }
        Ok(regs.into())
    }

    /// The weight slots go to the outermost of those offered, and of those to the leftmost.
    pub(super) fn offer_weights(&mut self, reg: Reg, eligible: bool) {
        if eligible && self.outermost.is_none_or(|(depth, _)| self.depth < depth) {
            self.outermost = Some((self.depth, reg));
        }
    }

    pub(super) fn constant(&mut self, value: f64) -> Reg {
        let number = self.number(value);
        self.emit(Op::Number(number))
    }

    fn literal(&mut self, literal: Literal, start: Value) -> Value {
        let reg = self.constant(literal.alone());
        if literal.suffix != Suffix::None {
            self.loose.push(Loose::Literal(reg, literal));
        }
        Value { reg, ..start }
    }

    fn name(&mut self, path: Path, start: Value) -> Checked<Value> {
        Ok(match self.compiler.resolve(path, self.tracked())? {
            Symbol::Field(field) => match self.own_forecast(field) {
                Some((track, horizon)) => {
                    self.note_binding(path.span, |compiler| {
                        let field = compiler.field_name(field);
                        message!(
                            "`{field}` as predicted {horizon} Ticks ahead",
                            " `{field}` 在 {horizon} 个 Tick 后的预测值"
                        )
                    });
                    let track = self.track(track, path.span)?;
                    self.reading(Op::Forecast(track, horizon), field, track, start)
                }
                None => {
                    let place = self.place(field, None, path.span)?;
                    self.reading(Op::Field(place), field, place.field, start)
                }
            },
            Symbol::Trend(field, projection) => self.trend(field, projection, start)?,
            Symbol::Parameter(id) => {
                let parameter = self.named(RefKind::Parameter, id.0, self.compiler.image.parameters[id.index()].name);
                self.loose.push(Loose::Parameter(id, path.span));
                Value { reg: self.emit(Op::Parameter(parameter)), ..start }
            }
            Symbol::Event(event) => {
                let event = self.event(event);
                Value { reg: self.emit(Op::Event(event)), ..start }
            }
            Symbol::Gauge(gauge) if gauge.is_counter() => {
                let reg = self.emit(Op::Gauge(gauge));
                Value { reg, basis: Some(Basis::Counter), wide: Some(path.span), counts: true, ..start }
            }
            Symbol::Gauge(gauge) => self.degree(Op::Gauge(gauge), start),
            Symbol::Level(value) => Value { reg: self.constant(value.into()), ..start },
            Symbol::Always => Value { reg: self.emit(Op::Always), ..start },
        })
    }

    fn own_forecast(&self, field: FieldId) -> Option<(TrackId, u32)> {
        self.forecast.filter(|_| self.tracked() == Some(field))
    }

    fn trend(&mut self, field: FieldId, projection: Projection, start: Value) -> Checked<Value> {
        let own = self.own_forecast(field).map(|(track, _)| Ok(track));
        let track = self.track(own.unwrap_or_else(|| self.compiler.track_of(field, start.span))?, start.span)?;
        let op = Op::Trend(track, projection);
        Ok(match projection {
            Projection::Prediction => self.reading(op, field, track, start),
            Projection::Rate | Projection::Acceleration => {
                Value { basis: Some(Basis::Slope(track)), on_scale: false, ..self.reading(op, field, track, start) }
            }
            Projection::Confidence | Projection::Turn => self.degree(op, start),
        })
    }

    /// The field of `单车[17].车速`, which is `name`.
    pub(super) fn instance(&self, instance: &Instance, name: Path) -> Checked<FieldId> {
        let compiler = &*self.compiler;
        let state = compiler.resolve_state(instance.state)?;
        let count = compiler.image.states[state.index()].population.map_or(1, |population| population.count);
        if instance.index.value >= count {
            let state = compiler.state_name(state);
            return Err(no_such_instance(instance.index.span, state, instance.index.value, count - 1));
        }
        let field = compiler.member(state, name.text(compiler.source));
        field.inspect(|&field| compiler.bind(name.span, Meaning::Field(field))).ok_or_else(|| {
            match compiler.split_trend(name) {
                Some((field, _)) => {
                    let (state, field) = (compiler.state_name(state), field.text(compiler.source));
                    instance_trend(name.span, format!("{state}[{}].{field}", instance.index.value))
                }
                None => compiler.unknown_member(state, name.span),
            }
        })
    }

    /// A field's place, when it is named for what it is and not for its present value.
    pub(super) fn field_itself(&mut self, expr: &Expr) -> Checked<(FieldId, Place)> {
        let (field, instance) = match expr.kind {
            ExprKind::Name(path) => (self.compiler.resolve_field(path, self.tracked())?, None),
            ExprKind::Instance(instance) => (self.instance(instance, instance.field)?, Some(instance.index.value)),
            _ => return Err(self.compiler.expected(expr.span, message!("a field", "一个字段"))),
        };
        Ok((field, self.place(field, instance, expr.span)?))
    }

    /// A value on a field's own scale. `at` refers to the field or its Track.
    pub(super) fn reading(&mut self, op: Op, field: FieldId, at: Ref, start: Value) -> Value {
        let scale = self.compiler.image.scale(field);
        let wide = (scale.low < 0.0 || scale.high > 1.0).then_some(start.span);
        Value { reg: self.emit(op), field: Some(field), on_scale: true, basis: Some(Basis::Span(at)), wide, ..start }
    }

    /// A value that is in \[0,1\] by its nature.
    pub(super) fn degree(&mut self, op: Op, start: Value) -> Value {
        Value { reg: self.emit(op), basis: Some(Basis::Unit), ..start }
    }

    /// A value in the unit of another, which may have left its scale.
    pub(super) fn altered(&mut self, op: Op, from: Value, span: Span) -> Value {
        Value { reg: self.emit(op), span, on_scale: false, ..from }
    }

    fn arithmetic(&mut self, arithmetic: &'a ast::Arithmetic<'a>, start: Value) -> Checked<Value> {
        let (left, right) = (self.value(&arithmetic.left)?, self.value(&arithmetic.right)?);
        let (operator, result) = match arithmetic.operator {
            ArithmeticOperator::Add => (Operator::Add, self.meet(left, right)?),
            ArithmeticOperator::Subtract => (Operator::Subtract, self.meet(left, right)?),
            ArithmeticOperator::Multiply => (Operator::Multiply, self.product(left, right)?),
            ArithmeticOperator::Divide => (Operator::Divide, Value { wide: None, ..self.product(left, right)? }),
            ArithmeticOperator::Power => (Operator::Power, self.product(left, right)?),
        };
        Ok(self.altered(Op::Arithmetic(operator, left.reg, right.reg), result, start.span))
    }

    /// Lowers the `ALL` operands of a comparison: the left one, and the rest.
    fn compare<const REST: usize, const ALL: usize>(
        &mut self,
        left: &'a Expr<'a>,
        rest: [&'a Expr<'a>; REST],
    ) -> Checked<([Reg; ALL], Softness)> {
        let first = (self.code.len(), self.numbers.len());
        let left = self.value(left)?;
        let ordinal = (self.context == Context::Condition).then_some(self.compared.len() as u32);
        self.compared.extend(ordinal.map(|_| None));

        let (mut all, mut operands) = (left, [left; ALL]);
        for (operand, expr) in operands[1..].iter_mut().zip(rest) {
            *operand = self.value(expr)?;
            all = self.meet(all, *operand)?;
        }
        self.close(all)?;
        for &right in &operands[1..] {
            self.check_compared(left, right)?;
            self.check_compared(right, left)?;
        }
        let operands = operands.map(|operand| operand.reg);
        if all.counts {
            self.widen(&operands, first);
        }
        if let Some(ordinal) = ordinal {
            self.compared[ordinal as usize] = all.field;
        }
        Ok((operands, Softness { ordinal, basis: all.basis.unwrap_or(Basis::Unit) }))
    }

    /// Gives two numbers to each literal that meets a counter. The code from `first` on holds all that must move up.
    fn widen(&mut self, operands: &[Reg], (first_op, first_number): (usize, usize)) {
        let mut meets_counter = vec![false; self.code.len() - first_op];
        let mut pending = operands.to_vec();
        while let Some(reg) = pending.pop() {
            meets_counter[reg.index() - first_op] = true;
            pending
                .extend(Some(&self.code[reg.index()]).filter(|op| !op.is_degree()).into_iter().flat_map(Op::operands));
        }
        let old = self.numbers.split_off(first_number);
        for (op, meets_counter) in self.code[first_op..].iter_mut().zip(meets_counter) {
            let (value, wide) = match *op {
                Op::Number(at) => (old[at.index() - first_number], meets_counter),
                Op::WideNumber(at) => (old[at.index() - first_number..][..2].iter().sum(), true),
                _ => continue,
            };
            let at = Num(self.numbers.len() as u32);
            if wide {
                *op = Op::WideNumber(at);
                self.numbers.extend(split(value).map(f64::from));
            } else {
                *op = Op::Number(at);
                self.numbers.push(value);
            }
        }
    }
}

fn comparator(written: ast::Comparator) -> Comparator {
    match written {
        ast::Comparator::Greater => Comparator::Above,
        ast::Comparator::GreaterOrEqual => Comparator::AtLeast,
        ast::Comparator::Less => Comparator::Below,
        ast::Comparator::LessOrEqual => Comparator::AtMost,
        ast::Comparator::Equal => Comparator::Equal,
        ast::Comparator::NotEqual => Comparator::Unequal,
    }
}
