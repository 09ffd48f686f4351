//! Calls of the built-in functions. Only the special forms need code of their own.

use worldscript_bytecode::{Around, Distribution, Mistake, Op, Place, Ref, RefKind};
use worldscript_grammar::ast::{Argument, Call, Direction, Expr, ExprKind, Vector};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::{BuiltinState, Function, Level, Math, SpecialForm, Statistic, Syntax, Vocabulary};

use super::Resolver;
use crate::context::Context;
use crate::diagnostics::{Checked, stray_arrow, wrong_arguments, wrong_length};
use crate::index::Meaning;
use crate::length::{Bounds, Length};
use crate::literal;
use crate::names::{Symbol, suggest};
use crate::tree::NodeId;

impl<'a> Resolver<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a Call<'a>, span: Span) -> Checked<NodeId> {
        let (cx, arguments) = (self.names.cx, call.arguments);
        let (argument, all) = (|at: usize| &arguments[at].value, arguments.iter().map(|argument| &argument.value));
        let form = match function(cx, call, span)? {
            Function::Math(math) if matches!(math.definition().syntax, Syntax::Variadic(_)) => {
                return self.variadic(math, arguments, span);
            }
            Function::Math(math) => return self.apply(span, Op::Math(math), all),
            Function::Special(form) => form,
        };
        let rolling = |statistic| move |ticks| Op::Rolling(statistic, ticks);
        match form {
            SpecialForm::Fuse => {
                let inverted = arguments.iter().map(|argument| argument.direction == Some(Direction::Down));
                let fusion = self.apply(span, Op::Fuse(inverted.collect()), all)?;
                Ok(self.offer_weights(fusion, self.tree.purpose.field().is_some()))
            }
            SpecialForm::Smooth => self.windowed(span, Op::Smooth, arguments),
            SpecialForm::Increase => self.windowed(span, rolling(Statistic::Increase), arguments),
            SpecialForm::Peak => self.windowed(span, rolling(Statistic::Peak), arguments),
            SpecialForm::Trough => self.windowed(span, rolling(Statistic::Trough), arguments),
            SpecialForm::StandardDeviation => self.windowed(span, rolling(Statistic::StandardDeviation), arguments),
            SpecialForm::Previous => {
                let place = self.field_itself(argument(0))?;
                let length = arguments.get(1).map_or(Ok(Length::ticks(1)), |ticks| self.window(&ticks.value))?;
                Ok(self.reaching(span, length, |ticks| Op::Past(place, ticks), None))
            }
            SpecialForm::Age => self.field_itself(argument(0)).map(|place| self.operation(span, Op::Age(place), [])),
            SpecialForm::Count => self.population(argument(0)).map(|state| self.operation(span, Op::Count(state), [])),
            SpecialForm::Choose => self.apply(span, Op::Choose, all),
            SpecialForm::Curve => self.curve(span, arguments),
            SpecialForm::Random => self.apply(span, Op::Draw(Distribution::Uniform), all),
            SpecialForm::Normal => self.apply(span, Op::Draw(Distribution::Normal), all),
            SpecialForm::Chance => self.apply(span, Op::Draw(Distribution::Bernoulli), all),
            SpecialForm::NeighbourSum => self.neighbours(span, Around::Sum, argument(0)),
            SpecialForm::NeighbourMean => self.neighbours(span, Around::Mean, argument(0)),
            SpecialForm::NeighbourMax => self.neighbours(span, Around::Greatest, argument(0)),
            SpecialForm::NeighbourMin => self.neighbours(span, Around::Least, argument(0)),
            SpecialForm::NeighbourCount => Ok(self.operation(span, Op::NeighbourCount, [])),
            SpecialForm::Neighbour => {
                self.neighbours(span, Around::At([self.offset(argument(1))?, self.offset(argument(2))?]), argument(0))
            }
            SpecialForm::Distance => self.paired(span, Op::Distance, argument(0), argument(1)),
            SpecialForm::Similarity => self.paired(span, Op::Similarity, argument(0), argument(1)),
            SpecialForm::All => self.apply(span, Op::All, all),
            SpecialForm::FalseAlarmRate => self.error_rate(span, Mistake::FalseAlarm, arguments),
            SpecialForm::MissRate => self.error_rate(span, Mistake::Miss, arguments),
            SpecialForm::Query => {
                let kind = self.kind(literal::text(cx, argument(0))?, argument(0).span);
                let level = arguments.get(1).map_or(Ok(Level::Low), |level| literal::level(cx, &level.value))?;
                Ok(self.operation(span, Op::Query(kind, level), []))
            }
            SpecialForm::Score => {
                let name = self.own_label(literal::text(cx, argument(0))?, argument(0).span);
                Ok(self.operation(span, Op::Score(name), []))
            }
        }
    }

    fn curve(&mut self, span: Span, arguments: &'a [Argument<'a>]) -> Checked<NodeId> {
        let wanted = || message!("a point such as `(400, 0.9)`", "一个点，如 `(400, 0.9)`");
        let points = arguments[1..].iter().map(|Argument { value, .. }| match value.kind {
            ExprKind::Vector(&Vector { items: point @ [_, _] }) => Ok(point),
            _ => Err(self.names.cx.expected(value.span, wanted())),
        });
        let points = points.collect::<Checked<Vec<_>>>()?;
        self.apply(span, Op::Curve, [&arguments[0].value].into_iter().chain(points.into_iter().flatten()))
    }

    fn window(&self, ticks: &Expr) -> Checked<Length> {
        Length::of_expr(self.names, ticks, &Bounds::window(self.names, 1))
    }

    fn windowed(&mut self, span: Span, op: impl FnOnce(u32) -> Op, arguments: &'a [Argument<'a>]) -> Checked<NodeId> {
        let operand = self.expression(&arguments[0].value)?;
        Ok(self.reaching(span, self.window(&arguments[1].value)?, op, Some(operand)))
    }

    /// Counting a population does not make the rule run over it.
    fn population(&mut self, expr: &Expr) -> Checked<Ref> {
        let (names, span) = (self.names, expr.span);
        names.cx.record(|recorder| recorder.owner(names, span));
        let state = names.state(span).filter(|state| names.image.states[state.index()].population.is_some());
        let wanted =
            || message!("a state that has instances, such as `State car ×100`", "有实例的状态，如 `State 单车 ×100`");
        Ok(self.tree.refer(RefKind::State, state.ok_or_else(|| names.cx.expected(span, wanted()))?.0, span))
    }

    /// Halves the list at each level, so that a long one does not make tall code.
    fn variadic(&mut self, math: Math, arguments: &'a [Argument<'a>], span: Span) -> Checked<NodeId> {
        let mut half = |half: &'a [Argument<'a>]| match half {
            [first, .., last] => self.variadic(math, half, first.value.span.to(last.value.span)),
            _ => self.expression(&half[0].value),
        };
        let (left, right) = arguments.split_at(arguments.len().div_ceil(2));
        let operands = [half(left)?, half(right)?];
        Ok(self.operation(span, Op::Math(math), operands))
    }

    /// A field's place, when it is named for what it is and not for its present value.
    fn field_itself(&mut self, expr: &Expr) -> Checked<Place> {
        let (field, instance) = match expr.kind {
            ExprKind::Name(path) => (self.names.resolve_field(path, self.tracked())?, None),
            ExprKind::Instance(instance) => {
                (self.names.instance(instance, instance.field)?, Some(instance.index.value))
            }
            _ => return Err(self.names.cx.expected(expr.span, message!("a field", "一个字段"))),
        };
        self.place(field, instance, expr.span)
    }

    fn error_rate(&mut self, span: Span, mistake: Mistake, arguments: &'a [Argument<'a>]) -> Checked<NodeId> {
        let (names, name) = (self.names, &arguments[0].value);
        let bare = names.symbols.event(names.cx.qualified(name.span));
        bare.inspect(|&event| {
            names.cx.record(|recorder| recorder.bind(names.cx.last_word(name.span), Meaning::Event(event)))
        });
        let prefixed =
            || if let ExprKind::Name(path) = name.kind { names.find(path, None).ok().flatten() } else { None };
        let Some(Symbol::Event(event)) = bare.map(Symbol::Event).or_else(prefixed) else {
            return Err(suggest::event(names, name.span));
        };
        let (event, actual) =
            (self.tree.refer(RefKind::Event, event.0, name.span), self.expression(&arguments[1].value)?);
        let length = self.window(&arguments[2].value)?;
        Ok(self.reaching(span, length, |ticks| Op::ErrorRate(mistake, event, ticks), Some(actual)))
    }

    fn paired(&mut self, span: Span, op: Op, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Checked<NodeId> {
        let (firsts, seconds) = (self.coordinates(left)?, self.coordinates(right)?);
        if firsts.len() != seconds.len() {
            let each = message!("value of the first argument", "第一个参数中的值");
            return Err(wrong_length(right.span, seconds.len(), firsts.len(), each));
        }
        Ok(self.operation(span, op, firsts.into_iter().zip(seconds).flat_map(<[_; 2]>::from)))
    }

    /// The values of a state, a vector or a single expression.
    fn coordinates(&mut self, expr: &'a Expr<'a>) -> Checked<Vec<NodeId>> {
        let (names, span) = (self.names, expr.span);
        match expr.kind {
            ExprKind::Vector(vector) => vector.items.iter().map(|item| self.expression(item)).collect(),
            ExprKind::Name(path) if names.find(path, self.tracked())?.is_none() => {
                names.cx.record(|recorder| recorder.owner(names, path.span));
                let state = names.state(path).ok_or_else(|| suggest::name(names, path))?;
                names.cx.grow(names.symbols.members(state).len(), span)?;
                let read =
                    |field| self.place(field, None, span).map(|place| self.operation(span, Op::Field(place), []));
                names.symbols.members(state).map(read).collect()
            }
            _ => Ok(vec![self.expression(expr)?]),
        }
    }
}

/// Finds the function, and checks the form of its arguments.
fn function(cx: &Context, call: &Call, span: Span) -> Checked<Function> {
    let mut words = cx.words(call.function).rev();
    let mut name = words.next().map_or(call.function.span, |word| word.span);
    // Only a built-in state is a word of its own before a function.
    if words.clone().next().is_some_and(|owner| BuiltinState::from_name(cx.text(owner)).is_none()) {
        name = words.by_ref().fold(name, |name, word| word.span.to(name));
    }
    let function = Function::find(cx.text(name))
        .ok_or_else(|| suggest::word::<Function>(cx, name, message!("function", "函数")))?;
    cx.record(|recorder| recorder.word(name, function));
    let owner = words.next().inspect(|owner| cx.record(|recorder| recorder.any::<BuiltinState>(cx, owner.span)));
    let owner = owner.map(|owner| BuiltinState::from_name(cx.text(owner)));
    if owner.is_some_and(|owner| owner != function.owner()) || words.next().is_some() {
        let name = cx.text(name);
        return Err(cx.expected(call.function.span, message!("`{name}`", " `{name}`")));
    }
    let (arity, [chinese, english]) = function.signature();
    if !arity.contains(&call.arguments.len()) {
        return Err(wrong_arguments(
            span,
            cx.text(call.function),
            call.arguments.len(),
            message!("{english}", "{chinese}"),
        ));
    }
    match call.arguments.iter().find(|argument| argument.direction.is_some()) {
        Some(marked) if function != Function::Special(SpecialForm::Fuse) => Err(stray_arrow(marked.value.span)),
        _ => Ok(function),
    }
}
