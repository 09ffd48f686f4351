//! Calls of the built-in functions.

use worldscript_bytecode::{Limit, Mistake, Op, Operator, Reg, StateId};
use worldscript_grammar::ast::{Argument, Call, Direction, Expr, ExprKind};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::{BuiltinState, Function, Level, fold};

use super::meeting::{Loose, Value};
use super::{Context, Lowering};
use crate::diagnostics::{Checked, stray_arrow, wrong_arguments, wrong_length};
use crate::index::Meaning;
use crate::names::Symbol;

/// One of the values that `距离` pairs, with its loose operands set aside until its partner is known.
type Coordinate = (Value, Vec<Loose>);

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a Call<'a>, start: Value) -> Checked<Value> {
        let function = self.function(call, start.span)?;
        let argument = |at: usize| &call.arguments[at].value;
        let all = call.arguments.iter().map(|argument| &argument.value);
        let op = match function {
            Function::Fuse => return self.fuse(call.arguments, start),
            Function::Saturate => return self.saturate(call.arguments, start.span),
            Function::Greatest => return self.extreme(Operator::Greatest, call.arguments),
            Function::Least => return self.extreme(Operator::Least, call.arguments),
            Function::Absolute => {
                let operand = self.value(argument(0))?;
                return Ok(self.altered(Op::Absolute(operand.reg), operand, start.span));
            }
            Function::Smooth => {
                let (operand, ticks) = (self.value(argument(0))?, self.window(argument(1))?);
                return Ok(Value { reg: self.emit(Op::Smooth(operand.reg, ticks)), span: start.span, ..operand });
            }
            Function::Previous => {
                let (field, place) = self.field_itself(argument(0))?;
                let ticks = call.arguments.get(1).map_or(Ok(1), |ticks| self.window(&ticks.value))?;
                return Ok(self.reading(Op::Past(place, ticks), field, place.field, start));
            }
            Function::Normalise => {
                let (operands, all) = self.bounded(call.arguments)?;
                self.close(all)?;
                Op::Normalise(operands)
            }
            Function::Distance | Function::Similarity => {
                Op::Distance { pairs: self.pairs(argument(0), argument(1))?, similar: function == Function::Similarity }
            }
            Function::All => Op::All(self.parts(all)?),
            Function::FalseAlarmRate => self.error_rate(Mistake::FalseAlarm, call.arguments)?,
            Function::MissRate => self.error_rate(Mistake::Miss, call.arguments)?,
            Function::Query => {
                let kind = self.compiler.text_in(argument(0))?;
                self.compiler.queries.push((kind, argument(0).span));
                let level =
                    call.arguments.get(1).map_or(Ok(Level::Low), |level| self.compiler.level_in(&level.value))?;
                Op::Query(self.label(kind), level)
            }
            Function::Score => Op::Score(self.label(self.compiler.text_in(argument(0))?)),
        };
        Ok(self.degree(op, start))
    }

    /// Finds the function, and checks the form of its arguments.
    fn function(&self, call: &Call, span: Span) -> Checked<Function> {
        let source = self.compiler.source;
        let mut words = call.function.words(source).rev();
        let name = words.next().map_or(call.function.span, |word| word.span);
        let Some(function) = Function::from_name(name.text(source)) else {
            return Err(self.compiler.unknown_word::<Function>(name, message!("function", "函数")));
        };
        self.compiler.bind_word(name, function);
        let owner = words.next().inspect(|owner| self.compiler.bind_any::<BuiltinState>(owner.span));
        let owner = owner.map(|owner| BuiltinState::from_name(owner.text(source)));
        if owner.is_some_and(|owner| owner.is_none() || owner != function.owner()) || words.next().is_some() {
            let name = name.text(source);
            return Err(self.compiler.expected(call.function.span, message!("`{name}`", " `{name}`")));
        }
        if !function.arity().contains(&call.arguments.len()) {
            let (chinese, english) = function.signature();
            let signature = message!("{english}", "{chinese}");
            return Err(wrong_arguments(span, call.function.text(source), call.arguments.len(), signature));
        }
        match call.arguments.iter().find(|argument| argument.direction.is_some()) {
            Some(marked) if function != Function::Fuse => Err(stray_arrow(marked.value.span)),
            _ => Ok(function),
        }
    }

    fn window(&self, ticks: &Expr) -> Checked<u32> {
        if let ExprKind::Number(count) = ticks.kind {
            self.compiler.keep_to(Limit::Window, count as u64, ticks.span)?;
        }
        self.compiler.whole_expr(ticks, 1..=self.compiler.options.limits.window)
    }

    fn fuse(&mut self, arguments: &'a [Argument<'a>], start: Value) -> Checked<Value> {
        let regs = self.parts(arguments.iter().map(|argument| &argument.value))?;
        let inverted = arguments.iter().map(|argument| argument.direction == Some(Direction::Down));
        let fusion = self.degree(Op::Fuse(regs.into_iter().zip(inverted).collect()), start);
        self.offer_weights(fusion.reg, matches!(self.context, Context::Derivation(_)));
        Ok(fusion)
    }

    /// Lowers `x, low, high`, and says what is known of the three together.
    fn bounded(&mut self, arguments: &'a [Argument<'a>]) -> Checked<([Reg; 3], Value)> {
        let value = self.value(&arguments[0].value)?;
        let low = self.value(&arguments[1].value)?;
        let two = self.meet(value, low)?;
        let high = self.value(&arguments[2].value)?;
        Ok(([value.reg, low.reg, high.reg], self.meet(two, high)?))
    }

    fn saturate(&mut self, arguments: &'a [Argument<'a>], span: Span) -> Checked<Value> {
        let (operands @ [_, low, high], all) = self.bounded(arguments)?;
        self.check_ends(low, high, arguments[1].value.span.to(arguments[2].value.span))?;
        let is_fraction = |end| self.constant_in(end).is_some_and(|end| (0.0..=1.0).contains(&end));
        let wide = all.wide.filter(|_| !(is_fraction(low) && is_fraction(high)));
        Ok(self.altered(Op::Saturate(operands), Value { wide, ..all }, span))
    }

    /// Halves the list at each level, so that a long one does not make tall code.
    fn extreme(&mut self, operator: Operator, arguments: &'a [Argument<'a>]) -> Checked<Value> {
        if let [only] = arguments {
            return self.value(&only.value);
        }
        let (left, right) = arguments.split_at(arguments.len().div_ceil(2));
        let (left, right) = (self.extreme(operator, left)?, self.extreme(operator, right)?);
        let both = self.meet(left, right)?;
        Ok(self.altered(Op::Arithmetic(operator, left.reg, right.reg), both, both.span))
    }

    fn error_rate(&mut self, mistake: Mistake, arguments: &'a [Argument<'a>]) -> Checked<Op> {
        let (compiler, name) = (&*self.compiler, &arguments[0].value);
        let bare = compiler.names.events.get(&*fold(name.span.text(compiler.source))).copied();
        bare.inspect(|&event| compiler.bind(name.span, Meaning::Event(event)));
        let prefixed = || match name.kind {
            ExprKind::Name(path) => compiler.find(path, None).ok().flatten(),
            _ => None,
        };
        let Some(Symbol::Event(event)) = bare.map(Symbol::Event).or_else(prefixed) else {
            return Err(compiler.unknown_event(name.span));
        };
        let (event, actual) = (self.event(event), self.whole_value(&arguments[1].value)?);
        Ok(Op::ErrorRate { mistake, event, actual, ticks: self.window(&arguments[2].value)? })
    }

    fn pairs(&mut self, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Checked<Box<[(Reg, Reg)]>> {
        let (firsts, seconds) = (self.coordinates(left)?, self.coordinates(right)?);
        if firsts.len() != seconds.len() {
            let each = message!("value of the first argument", "第一个参数中的值");
            return Err(wrong_length(right.span, seconds.len(), firsts.len(), each));
        }
        let pair = |(first, second)| Ok((self.normalised(&first, &second)?, self.normalised(&second, &first)?));
        firsts.into_iter().zip(seconds).map(pair).collect()
    }

    /// The values of a state, a vector or a single expression.
    fn coordinates(&mut self, expr: &'a Expr<'a>) -> Checked<Vec<Coordinate>> {
        let items = match expr.kind {
            ExprKind::Vector(vector) => vector.items,
            ExprKind::Name(path) if self.compiler.find(path, self.tracked())?.is_none() => {
                self.compiler.bind_owner(path.span);
                let state = self.compiler.find_state(path.text(self.compiler.source));
                return self.state_coordinates(state.ok_or_else(|| self.compiler.unknown_name(path))?, expr.span);
            }
            _ => std::slice::from_ref(expr),
        };
        let lower = |item| self.value(item).map(|value| (value, self.loose.split_off(value.first_loose)));
        items.iter().map(lower).collect()
    }

    fn state_coordinates(&mut self, state: StateId, span: Span) -> Checked<Vec<Coordinate>> {
        let fields = self.compiler.members(state);
        self.compiler.grow(fields.len(), span)?;
        let read = |field| {
            let place = self.place(field, None, span)?;
            Ok((self.reading(Op::Field(place), field, place.field, Value::new(span, self.loose.len())), Vec::new()))
        };
        fields.map(read).collect()
    }

    /// A number that is paired with a field is on that field's scale, and has to be normalised as the field will be.
    fn normalised(&mut self, (value, loose): &Coordinate, (partner, _): &Coordinate) -> Checked<Reg> {
        self.loose.extend(loose);
        let is_plain = !value.on_scale && !self.code[value.reg.index()].is_degree();
        let Some(field) = value.field.or(partner.field).filter(|_| is_plain) else {
            return self.close(*value).map(|()| value.reg);
        };
        self.settle(*value, field)?;
        self.check_compared(*partner, *value)?;
        let scale = *self.compiler.image.scale(field);
        if (scale.low, scale.high) == (0.0, 1.0) {
            return Ok(value.reg);
        }
        let (low, high) = (self.constant(scale.low.into()), self.constant(scale.high.into()));
        Ok(self.emit(Op::Normalise([value.reg, low, high])))
    }
}
