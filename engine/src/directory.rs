//! Looks names up away from a world, so that the thread which runs it need not.

use std::sync::Arc;

use worldscript_bytecode::{FieldId, Program, Readable, Scope, StateId};
use worldscript_grammar::message;

use crate::names::{Destination, Destinations, as_declared, no_such_instance};
use crate::quoting::excerpt;
use crate::{Error, ErrorKind, Probe, Result, World};

/// The names of one world. What it finds is void once that world has been reloaded.
pub struct Directory {
    targets: Destinations,
    /// The instances of each state.
    counts: Vec<u32>,
}

impl Directory {
    pub fn new(world: &World) -> Self {
        let states = (0..world.program().states.len() as u32).map(StateId);
        Self {
            targets: Destinations::new(world.program()),
            counts: states.map(|state| world.count(Some(state))).collect(),
        }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.targets.program
    }

    pub fn count(&self, scope: Scope) -> u32 {
        scope.map_or(1, |state| self.counts[state.index()])
    }

    /// The field and instance that a reading of this name goes to.
    pub fn inlet(&self, name: &str) -> Result<(FieldId, u32)> {
        match self.targets.find_feedable(name)? {
            Destination::One(field, instance) => match self.count(self.program().scope(field)) {
                count if instance < count => Ok((field, instance)),
                count => Err(no_such_instance(name, count)),
            },
            Destination::Member(_) => {
                let name = excerpt(name);
                let fault = message!(
                    "`{name}` belongs to a population; name one instance, as in `STATE[0].FIELD`",
                    "`{name}` 属于群体；请指定一个实例，如 `状态[0].字段`"
                );
                Err(Error::new(ErrorKind::Name, fault))
            }
        }
    }

    /// As [`World::probe`].
    pub fn probe(&self, name: &str) -> Result<Probe> {
        Probe::find(self.program(), name, |scope| self.count(scope))
    }

    /// Every field, as declared.
    pub fn fields(&self) -> impl Iterator<Item = FieldId> {
        as_declared(self.program())
    }

    /// Every field outside populations, as declared.
    pub fn single_fields(&self) -> impl Iterator<Item = Probe> {
        let program = self.program();
        let single = as_declared(program).filter(|&field| program.scope(field).is_none());
        single.map(|field| Probe::new(program, program.field_name(field).to_string(), Readable::Field(field, 0)))
    }
}

impl Probe {
    pub(crate) fn find(program: &Program, name: &str, count: impl Fn(Scope) -> u32) -> Result<Self> {
        let readable = program.resolve(name)?;
        let (scope, instance) = match readable {
            Readable::Field(field, instance) => (program.scope(field), instance),
            Readable::Trend(track, _, instance) => (program.scope(program.tracks[track.index()].field), instance),
            Readable::Event(event, instance) => (program.events[event.index()].scope, instance),
            Readable::Parameter(_) | Readable::Gauge(_) => (None, 0),
        };
        match count(scope) {
            count if instance < count => Ok(Self::new(program, name.to_owned(), readable)),
            count => Err(no_such_instance(name, count)),
        }
    }

    /// The quick half of [`World::value`].
    pub fn sample(&self, world: &World) -> f64 {
        world.raw_value(self)
    }

    /// The slow half: a sample as output prints it.
    pub fn round(&self, sample: f64) -> f64 {
        self.rounding.round(sample)
    }
}
