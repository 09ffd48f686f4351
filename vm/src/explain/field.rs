//! How a field got its value on one Tick.

use worldscript_bytecode::{FieldId, LinkId, Role, decimal};

use super::terms::Reader;
use super::{FieldAccount, FieldRole, Inquiry, MOST, Named, Step};
use crate::World;
use crate::key::{Key, OfCode, OfField, Probe};
use crate::lower::delta_max;

/// What the Tick overwrites.
pub(super) struct Before {
    value: f32,
    goal: f32,
    /// The last that counts, if any does.
    reading: Option<f32>,
    has_had_reading: bool,
    has_started: bool,
}

impl Before {
    pub fn of(world: &World, field: FieldId, instance: u32) -> Self {
        let get = |part| world.get(Key::Field(field, part), instance);
        let readings = world.readings.iter().filter(|reading| (reading.field, reading.instance) == (field, instance));
        let cell = world.live.cells_of(&world.blueprint, field, OfField::Value).start + instance as usize;
        Self {
            value: get(OfField::Value),
            goal: get(OfField::Goal),
            reading: readings.map(|reading| reading.value).max_by_key(|value| !value.is_nan()),
            has_had_reading: world.live.senses.has_seen(cell),
            has_started: get(OfField::Started) > 0.0,
        }
    }
}

impl Inquiry<'_> {
    pub(super) fn field(&self, field: FieldId, before: Before) -> Box<FieldAccount> {
        let (world, program) = (self.world, self.world.program());
        let (scale, goal) = (program.scale(field), world.get(Key::goal(field), self.instance));
        let reading = before.reading.filter(|reading| !reading.is_nan()).map(|it| it.clamp(scale.low, scale.high));
        let (role, aim) = match program.field(field).role {
            Role::Plain if reading.is_some() => (FieldRole::Plain, reading.filter(|_| before.has_had_reading)),
            Role::Plain => (FieldRole::Plain, Some(before.goal)),
            Role::Outside => (FieldRole::Outside, None),
            Role::Derived(_) => (FieldRole::Derived, before.has_started.then_some(goal)),
            Role::Aggregated => (FieldRole::Aggregated, before.has_started.then_some(goal)),
        };
        // A pull is a share of the span.
        let unit = if role == FieldRole::Plain { scale.span() } else { 1.0 };
        let links = program.links_into(field).zip(0..).take(MOST).map(|(link, nth)| Named {
            words: program.link_words(LinkId(link as u32), world.patches(), self.spelling),
            value: decimal(unit * world.get(Key::Field(field, OfField::Probe(Probe::Link(nth))), self.instance)),
        });
        let mut formula = Vec::new();
        if let (Role::Derived(id), Some(words)) =
            (program.field(field).role, program.field_words(field, world.patches()))
        {
            let (words, key) = (&words.spelled(self.spelling), &|part| Key::Formula(id, part));
            let result = self.number(key(OfCode::Value(words.row().shape.result)));
            formula = Reader { inquiry: self, words, key, threshold: None }.terms(result);
        }
        let links: Vec<_> = links.collect();
        Box::new(FieldAccount {
            role,
            before: decimal(before.value),
            value: self.number(Key::value(field)),
            reading: before.reading.map(decimal),
            waiting: self.awaited([field].into_iter()),
            step: aim.map(|goal| self.step(field, before.value, goal)),
            formula,
            merge: if role == FieldRole::Plain { self.merge(field, &links) } else { None },
            links,
        })
    }

    pub(super) fn step(&self, field: FieldId, value: f32, goal: f32) -> Step {
        let program = self.world.program();
        let reach = delta_max(program, self.world.patches(), field) * program.scale(field).span();
        let next = goal.clamp(value - reach, value + reach);
        let [goal, reach, value, next] = [goal, reach, value, next].map(decimal);
        // The differences are those of the numbers as they are shown.
        Step { goal, reach, change: decimal((next - value) as f32), held_back: decimal((goal - next) as f32) }
    }
}
