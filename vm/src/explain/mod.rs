//! Why a rule fires or not, and why a field moves.
//!
//! Nothing here evaluates a rule. A copy of the world, lowered to keep the steps on the way to one result, runs the
//! Tick, and those steps are read off. So an explanation cannot disagree with the world, and costs it nothing.

mod account;
mod causes;
mod field;
mod merge;
mod rule;
mod terms;

use std::collections::BTreeSet;

use foldhash::HashSet;
use worldscript_bytecode::{FieldId, LinkKind, Row, Scope, Spelling};
use worldscript_lanes::NO_PARENT;

pub use self::account::*;
use self::field::Before;
use crate::analysis::{Awaited, inputs_of};
use crate::key::{Key, OfField, Probe};

use crate::{Capture, LoadError, Subject, World};

/// The most items of any list in an explanation.
const MOST: usize = 100;

/// A traced world that has just run its Tick, and the instance that is asked about.
struct Explainer<'a> {
    world: &'a World,
    instance: u32,
    spelling: Spelling,
}

impl Capture {
    /// Explains the next Tick. With no instance, it takes that in which a rule is strongest, or a field's first.
    ///
    /// # Panics
    /// If there is no such instance.
    pub fn explain(&self, subject: Subject, instance: Option<u32>) -> Result<Explanation, LoadError> {
        let (program, mut world) = (self.program(), self.traced_copy(subject)?);
        let (scope, spelling) = (subject.scope(program), program.spelling());
        assert!(instance.unwrap_or(0) < world.count(scope));
        let (name, instance, account) = match subject {
            Subject::Rule(rule) => {
                world.step();
                let instance = instance.unwrap_or_else(|| rule::strongest(&world, rule));
                let account = Explainer { world: &world, instance, spelling }.rule(rule);
                (program.rule_name(rule).to_string(), instance, Account::Rule(account))
            }
            Subject::Field(field) => {
                let instance = instance.unwrap_or(0);
                world.sample();
                let before = Before::of(&world, field, instance);
                world.step();
                let account = Explainer { world: &world, instance, spelling }.field(field, before);
                (program.field_name(field).to_string(), instance, Account::Field(account))
            }
        };
        let instance = scope.map(|state| Member {
            population: program.state_name(state).into(),
            count: world.count(scope),
            row: instance,
            id: world.instance_id(state, instance).map(Into::into),
        });
        Ok(Explanation { tick: world.tick(), name, instance, account, precision: program.precision })
    }
}

impl Explainer<'_> {
    fn get(&self, key: Key) -> Option<f64> {
        self.world.live.get(&self.world.executable, key, self.instance)
    }

    /// 0 if the program does not need it.
    fn number(&self, key: Key) -> f64 {
        self.tidy(self.get(key).unwrap_or(0.0))
    }

    fn tidy(&self, number: f64) -> f64 {
        self.world.program().precision.tidy(number)
    }

    /// A step on the way to the goal of the field that is asked about, if its merge has that step.
    fn probe(&self, field: FieldId, probe: Probe) -> Option<f64> {
        self.get(Key::Field(field, OfField::Probe(probe)))
    }

    /// Whether a field has no value, for the instance that is asked about (which is of this scope) or for a given one.
    fn waits(&self, scope: Scope, (field, instance): Awaited) -> bool {
        let row =
            instance.unwrap_or_else(|| self.world.row_in(scope, self.instance, self.world.program().scope(field)));
        let is_ready = || self.world.get(Key::Field(field, OfField::Ready), row) > 0.0;
        row == NO_PARENT || self.world.executable.analysis.waiting.may_wait(field) && !is_ready()
    }

    /// What keeps these fields waiting, in the end.
    fn awaited(&self, scope: Scope, fields: impl Iterator<Item = Awaited>) -> Vec<String> {
        let (world, program, mut causes) = (self.world, self.world.program(), BTreeSet::new());
        let row_of = |(field, instance): Awaited, scope, row| {
            (field, instance.unwrap_or_else(|| world.row_in(scope, row, program.scope(field))))
        };
        let mut unvisited: Vec<_> = fields.map(|field| row_of(field, scope, self.instance)).collect();
        let mut visited = HashSet::default();
        while let Some((field, row)) = unvisited.pop() {
            if !self.waits(None, (field, Some(row))) || !visited.insert((field, row)) {
                continue;
            }
            if row == NO_PARENT {
                causes.insert(field);
                continue;
            }
            let (own, known) = (program.scope(field), unvisited.len());
            unvisited
                .extend(world.executable.analysis.waiting.awaited(field).iter().map(|&read| row_of(read, own, row)));
            // Any member of an aggregate that waits is waiting too, so the first stands for them.
            for link in program.links[program.links_into(field)].iter().filter(|link| link.kind != LinkKind::Constrain)
            {
                let members = program.scope(link.source);
                let first = (0..world.count(members)).find(|&member| world.row_in(members, member, own) == row);
                unvisited.extend(
                    first
                        .into_iter()
                        .flat_map(|it| inputs_of(link).map(move |input| row_of((input, None), members, it))),
                );
            }
            causes.extend((unvisited.len() == known).then_some(field));
        }
        causes.into_iter().take(MOST).map(|field| program.field_name(field).to_string()).collect()
    }

    /// The instances of a rule that act on the one asked about, which is of this scope.
    fn members(&self, row: &Row, scope: Scope, named: Option<u32>) -> impl Iterator<Item = u32> + use<'_> {
        let own = row.shape.scope;
        let reaches =
            move |&member: &u32| named.unwrap_or_else(|| self.world.row_in(own, member, scope)) == self.instance;
        let members =
            if own == scope && named.is_none() { self.instance..self.instance + 1 } else { 0..self.world.count(own) };
        members.filter(reaches)
    }
}
