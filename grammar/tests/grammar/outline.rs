//! Prints a tree in prefix form, with every name folded, so that two spellings of a program print alike.

use worldscript_grammar::ast::*;
use worldscript_grammar::{Bump, Language, Limits, Span, fold, parse, parse_condition, phrase, render};

/// One line for each declaration of a program that must parse.
#[track_caller]
pub fn program(source: &str) -> String {
    let arena = Bump::new();
    let parsed = parse(source, &arena, &Limits::default());
    assert!(parsed.diagnostics.is_empty(), "{}", render(&parsed.diagnostics, "", source, Language::English, false));
    join(parsed.program.declarations, "\n", |declaration| Outline(source).declaration(declaration))
}

#[track_caller]
pub fn condition(source: &str) -> String {
    Outline(source).expr(&parse_condition(source, &Bump::new(), &Limits::default()).unwrap())
}

/// The one action of a rule.
#[track_caller]
pub fn action(source: &str) -> String {
    program(&format!("When c: {source}")).trim_start_matches("rule c {").trim_end_matches('}').to_owned()
}

fn join<T>(items: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(separator)
}

/// The parts that are there, with spaces between.
fn spaced<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn debug(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

struct Outline<'s>(&'s str);

impl Outline<'_> {
    fn name(&self, span: Span) -> String {
        fold(span.text(self.0)).into_owned()
    }

    fn text(&self, text: Text) -> String {
        debug(text.text(self.0))
    }

    fn declaration(&self, declaration: &Declaration) -> String {
        match *declaration {
            Declaration::State(state) => self.state(state),
            Declaration::Parameter(Parameter { name, value, bounds, .. }) => spaced([
                Some(format!("parameter {} = {}", self.name(name.span), self.expr(value))),
                bounds.map(|bounds| self.interval(bounds)),
            ]),
            Declaration::Rule(rule) => self.rule(rule),
            Declaration::Track(Track { field, window, items, .. }) => {
                let items = join(items, "; ", |item| match *item {
                    TrackItem::Label(analysis, label) => format!("{analysis:?} {}", self.text(label)),
                    TrackItem::Horizon(ticks) => format!("horizon {}", self.name(ticks.span())),
                    TrackItem::Prediction(rule) => self.rule(rule),
                });
                format!("track {} {} {{{items}}}", self.name(field.span), self.name(window.span()))
            }
            Declaration::Link(Link { from, kind, to, attributes, .. }) => spaced([
                Some(format!("link {} {kind:?} {}", self.side(from), self.side(to))),
                self.attributes(attributes),
            ]),
            Declaration::Evolve(Evolve { target, schedule, steps, .. }) => {
                let schedule = match schedule {
                    Schedule::Every(ticks) => format!("every {}", self.name(ticks.span())),
                    Schedule::Continuous => "always".to_owned(),
                    Schedule::When(condition) => format!("when {}", self.expr(condition)),
                };
                format!("evolve {} {schedule} {}", self.name(target.span), self.steps(steps))
            }
            Declaration::Settings(settings) => format!("settings{}", self.attributes(settings.attributes).unwrap()),
            Declaration::ImportExperience(file) => format!("import {}", self.text(file)),
            Declaration::Import(Import { path, alias, values }) => {
                let alias = alias.map(|alias| format!("as {}({})", self.name(alias.span), self.assignments(values)));
                spaced([Some(format!("file {}", self.text(*path))), alias])
            }
        }
    }

    fn assignments(&self, values: &[Assignment]) -> String {
        join(values, ", ", |it| format!("{}={}", self.name(it.name.span), self.expr(&it.value)))
    }

    fn state(&self, state: &State) -> String {
        let body = match state.body {
            StateBody::Scalar(field) => format!("scalar {}", self.field(field)),
            StateBody::Fields { fields, value, attributes } => spaced([
                Some(format!("{{{}}}", join(fields, "; ", |field| self.field(field)))),
                value.map(|value| format!("= {}", self.expr(value))),
                self.attributes(attributes),
            ]),
        };
        spaced([
            Some(format!("state {}", self.name(state.name.span))),
            state.domain.map(debug),
            state.instances.map(|count| format!("×{}", count.value)),
            state.columns.map(|count| format!("×{}", count.value)),
            state.parent.map(|parent| format!("of {}", self.name(parent.span))),
            Some(body),
        ])
    }

    fn field(&self, field: &Field) -> String {
        spaced([
            Some(self.name(field.name.span)),
            field.unit.map(|unit| format!(":{}", self.name(unit.span))),
            field.range.map(|range| self.interval(range)),
            field.value.map(|value| format!("= {}", self.expr(&value))),
            self.attributes(field.attributes),
        ])
    }

    fn attributes(&self, attributes: &[Attribute]) -> Option<String> {
        let print = |Attribute { name, value, .. }: &Attribute| match value {
            AttributeValue::Expr(value) => format!("{}={}", self.name(name.span), self.expr(value)),
            AttributeValue::Durations([low, high]) => {
                format!("{}={}~{}", self.name(name.span), self.name(low.span), self.name(high.span))
            }
            AttributeValue::Ticks { low, high } => format!("{}={}~{}", self.name(name.span), low.value, high.value),
        };
        (!attributes.is_empty()).then(|| format!("<{}>", join(attributes, ", ", print)))
    }

    fn rule(&self, rule: &Rule) -> String {
        let block = |actions| format!("{{{}}}", join(actions, "; ", |action| self.action(action)));
        spaced([
            Some("rule".to_owned()),
            rule.name().map(|name| format!("#{}", self.name(name.span))),
            self.attributes(rule.attributes()),
            Some(self.expr(&rule.condition)),
            Some(block(rule.actions)),
            (!rule.otherwise.is_empty()).then(|| format!("else {}", block(rule.otherwise))),
        ])
    }

    fn action(&self, action: &Action) -> String {
        match action.kind {
            ActionKind::Emerge(Emerge { event, payload, delay }) => {
                let item = |PayloadItem { label, value }: &PayloadItem| {
                    label.map_or(String::new(), |label| self.name(label.span) + "=") + &self.expr(value)
                };
                let emerge = format!("emerge {}({})", self.name(event.span), join(payload, ", ", item));
                spaced([delay.map(|_| "delay".into()), Some(emerge), delay.and_then(|it| self.attributes(it))])
            }
            ActionKind::Spawn(Spawn { state, values }) => {
                format!("spawn {}({})", self.name(state.span), self.assignments(values))
            }
            ActionKind::Remove(state) => format!("remove {}", self.name(state.span)),
            ActionKind::Move(Move { state, toward }) => spaced([
                Some(format!("move {}", self.name(state.span))),
                toward.map(|(field, _)| self.name(field.span)),
                toward.and_then(|(_, direction)| direction.map(debug)),
            ]),
            ActionKind::Modify(change) => self.modification(change),
            ActionKind::Delay(Delay { modification, attributes }) => {
                spaced([Some(format!("delay {}", self.modification(modification))), self.attributes(attributes)])
            }
            ActionKind::Feedback(change) => format!("feedback {}", self.modification(change)),
            ActionKind::Deviation(Deviation { name, attributes }) => {
                spaced([Some(format!("deviation {}", self.name(name.span))), self.attributes(attributes)])
            }
            ActionKind::Cancel(Cancel { rule, factor }) => {
                spaced([Some(format!("cancel {}", self.name(rule.span))), factor.map(|factor| self.expr(&factor))])
            }
            ActionKind::Mark(text) => format!("mark {}", self.text(text)),
            ActionKind::UseExperience(text) => format!("use {}", self.text(text)),
            ActionKind::Flow(Flow { ends, amount }) => {
                let [from, to] = ends.map(|end| end.map(|end| self.place(end)));
                spaced([from, Some("→".to_owned()), to, Some(self.expr(amount))])
            }
            ActionKind::Ahead(Ahead { ticks, action }) => spaced([
                Some("ahead".to_owned()),
                ticks.map(|ticks| self.name(ticks.span())),
                Some(self.action(action)),
            ]),
        }
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Name(path) => self.name(path.span),
            Place::Instance(instance) => self.instance(instance),
        }
    }

    fn modification(&self, change: &Modification) -> String {
        let target = self.place(change.target);
        let amount = change.amount.map(|amount| self.expr(&amount));
        spaced([change.verb.map(debug), Some(format!("@{target}")), change.operator.map(debug), amount])
    }

    fn side(&self, side: &LinkSide) -> String {
        match side.end {
            LinkEnd::Field(path) => spaced([Some(self.name(path.span)), side.direction.map(debug)]),
            LinkEnd::Domain(domain, field) => spaced([Some(debug(domain)), field.map(|field| self.name(field.span))]),
        }
    }

    fn steps(&self, steps: &[EvolveStep]) -> String {
        let print = |step: &EvolveStep| match step.kind {
            EvolveStepKind::When { condition, steps } => {
                format!("when {} {}", self.expr(&condition), self.steps(steps))
            }
            EvolveStepKind::Adjust(Adjustment { key: Key { subject, index }, operator, amount }) => spaced([
                Some(format!("adjust {}", self.name(subject.span))),
                index.map(|index| format!("[{}]", index.value)),
                Some(format!("{operator:?} {}", self.expr(amount))),
            ]),
            EvolveStepKind::Search(&Search { goal: Goal::Expression { loss, keys }, .. }) => {
                let keys = Vec::from_iter(keys.iter().map(|key| self.name(key.subject.span)));
                format!("search {} {}", self.expr(&loss), keys.join(" "))
            }
            EvolveStepKind::Search(&Search { goal: Goal::Deviation(words), .. }) => {
                let reading = *phrase::searches(self.0, words).last().unwrap();
                format!(
                    "search {} {} {:?}",
                    self.name(reading.deviation.span),
                    self.text(reading.label),
                    reading.aspect
                )
            }
            EvolveStepKind::Store(name) => format!("store {}", self.text(name)),
            EvolveStepKind::Scenarios(names) => format!("adapt {}", join(names, " ", |name| self.text(*name))),
            EvolveStepKind::UseExperience(name) => format!("use {}", self.text(name)),
            EvolveStepKind::AddRule(rule) => format!("add {}", self.rule(rule)),
            EvolveStepKind::Retire(rule) => format!("retire {}", self.name(rule.span)),
        };
        format!("{{{}}}", join(steps, "; ", print))
    }

    fn expr(&self, expr: &Expr) -> String {
        let node =
            |head: String, children: &[Expr]| format!("({head} {})", join(children, " ", |child| self.expr(child)));
        match expr.kind {
            ExprKind::Always => "always".to_owned(),
            ExprKind::Number(value) => value.to_string(),
            ExprKind::Percent(value) => format!("{value}%"),
            ExprKind::Quantity(Quantity { value, unit }) => format!("{value}:{}", self.name(unit.span)),
            ExprKind::Text(text) => self.text(text),
            ExprKind::Name(path) => self.name(path.span),
            ExprKind::Instance(instance) => self.instance(instance),
            ExprKind::Call(Call { function, arguments }) => {
                let print =
                    |argument: &Argument| spaced([Some(self.expr(&argument.value)), argument.direction.map(debug)]);
                format!("{}({})", self.name(function.span), join(arguments, ", ", print))
            }
            ExprKind::Vector(vector) => node("Vector".into(), vector.items),
            ExprKind::Interval(interval) => self.interval(interval),
            ExprKind::Negate(&operand) => node("Negate".into(), &[operand]),
            ExprKind::Arithmetic(&Arithmetic { left, operator, right }) => node(debug(operator), &[left, right]),
            ExprKind::Comparison(&Comparison { left, comparator, right }) => node(debug(comparator), &[left, right]),
            ExprKind::Within(&Within { value, negated, interval }) => {
                node(if negated { "Outside" } else { "Inside" }.into(), &[value, interval.low, interval.high])
            }
            ExprKind::Not(&operand) => node("Not".into(), &[operand]),
            ExprKind::Chain(chain) => node("Chain".into(), chain.operands),
            ExprKind::And(chain) => node("And".into(), chain.operands),
            ExprKind::Until(chain) => node("Until".into(), chain.operands),
            ExprKind::Or(chain) => node("Or".into(), chain.operands),
        }
    }

    fn interval(&self, interval: &Interval) -> String {
        format!("[{}, {}]", self.expr(&interval.low), self.expr(&interval.high))
    }

    fn instance(&self, Instance { state, index, field }: &Instance) -> String {
        format!("{}#{}.{}", self.name(state.span), index.value, self.name(field.span))
    }
}
