//! How a field got its value on one Tick.

use worldscript_bytecode::{FieldId, LinkId, Role, Slew};

use super::terms::Reader;
use super::{Explainer, FieldAccount, FieldRole, MOST, Named, Step};
use crate::World;
use crate::analysis::End;
use crate::key::{Key, OfCode, OfField, OfRule, Probe};
use crate::lower::reach;

/// What the Tick overwrites.
pub(super) struct Before {
    value: f64,
    goal: f64,
    /// The last that counts, if any does.
    reading: Option<f64>,
    has_had_reading: bool,
    has_started: bool,
}

impl Before {
    pub fn of(world: &World, field: FieldId, instance: u32) -> Self {
        let get = |part| world.get(Key::Field(field, part), instance);
        let readings = world.readings.iter().filter(|reading| (reading.field, reading.instance) == (field, instance));
        let cell = world.live.cells_of(&world.executable, field, OfField::Value).start + instance as usize;
        Self {
            value: world.column(field).get(instance as usize),
            goal: get(OfField::Goal),
            reading: readings.map(|reading| reading.value).max_by_key(|value| !value.is_nan()),
            has_had_reading: world.live.log.has_seen(cell),
            has_started: get(OfField::Ready) > 0.0,
        }
    }
}

impl Explainer<'_> {
    pub(super) fn field(&self, field: FieldId, before: Before) -> Box<FieldAccount> {
        let (world, program) = (self.world, self.world.program());
        let (extent, goal) =
            (world.executable.analysis.traits.of(field).extent, world.get(Key::goal(field), self.instance));
        let reading = before.reading.filter(|reading| !reading.is_nan()).map(|it| extent.clamp(it));
        let (role, aim) = match program.field(field).role {
            Role::Plain | Role::Sensor if reading.is_some() => {
                (FieldRole::Plain, reading.filter(|_| before.has_had_reading))
            }
            Role::Plain | Role::Sensor => (FieldRole::Plain, Some(before.goal)),
            Role::Flow => (FieldRole::Flow, None),
            Role::Outside => (FieldRole::Outside, None),
            Role::Derived(_) => (FieldRole::Derived, before.has_started.then_some(goal)),
            Role::Aggregated => (FieldRole::Aggregated, before.has_started.then_some(goal)),
        };
        let value = world.column(field).get(self.instance as usize);
        let slews = program.field(field).slew != Slew::Instant && !value.is_nan();
        // A pull is a share of the span.
        let unit = if role == FieldRole::Plain { extent.span } else { 1.0 };
        let links = program.links_into(field).zip(0..).take(MOST).map(|(link, nth)| Named {
            words: program.link_words(LinkId(link as u32), world.patches(), self.spelling),
            value: match self.probe(field, Probe::LinkWeight(nth)) {
                Some(0.0) => f64::NAN,
                _ => self.tidy(unit * self.probe(field, Probe::Link(nth)).unwrap_or(0.0)),
            },
            cause: Some(self.field_cause(program.scope(field), program.links[link].source, None)),
        });
        let mut formula = Vec::new();
        if let (Role::Derived(id), Some(words)) =
            (program.field(field).role, program.field_words(field, world.patches()))
        {
            let (words, key) = (&words.spelled(self.spelling), &|part| Key::Formula(id, part));
            let result = self.number(key(OfCode::Value(words.row().shape.result)));
            formula = Reader { explainer: self, words, key, threshold: None }.terms(result);
        }
        let links: Vec<_> = links.collect();
        Box::new(FieldAccount {
            role,
            before: self.tidy(before.value),
            value: self.tidy(value),
            reading: before.reading.map(|reading| self.tidy(reading)),
            waiting: self.awaited(program.scope(field), [(field, None)].into_iter()),
            step: aim.filter(|_| slews).map(|goal| self.step(field, [before.value, goal, value])),
            formula,
            flows: self.flows(field),
            merge: if role == FieldRole::Plain { self.merge(field, &links) } else { None },
            links,
        })
    }

    fn flows(&self, field: FieldId) -> Vec<Named> {
        let (world, program) = (self.world, self.world.program());
        let change = |end: &End| {
            let members = || self.members(&program.rule(end.rule), program.scope(field), end.instance);
            let moved: f64 = members().map(|member| world.get(Key::Rule(end.rule, OfRule::Moved), member)).sum();
            let cause = Some(self.rule_cause(end.rule, members().next()));
            Named { words: self.words(end.rule).header(), value: self.tidy(end.direction.sign() * moved + 0.0), cause }
        };
        world.executable.analysis.stocks.get(&field).into_iter().flatten().take(MOST).map(change).collect()
    }

    /// The step from a value toward a goal, given where it ends.
    pub(super) fn step(&self, field: FieldId, numbers: [f64; 3]) -> Step {
        let ([value, goal, end], cx) =
            (numbers.map(|it| self.tidy(it)), self.world.executable.context(self.world.patches()));
        // The differences are those of the numbers as they are shown.
        Step {
            goal,
            reach: reach(cx, field).map(|reach| self.tidy(reach)),
            change: self.tidy(end - value),
            held_back: self.tidy(goal - end),
        }
    }
}
