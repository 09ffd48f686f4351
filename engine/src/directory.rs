//! Looks names up away from a world, so that the thread which runs it need not.

use std::sync::Arc;

use worldscript_bytecode::{FieldId, Instances, Program, Readable};

use crate::names::{Destination, Destinations, as_declared};
use crate::{Probe, Result, World};

/// The names of one world. What it finds is void once that world has been reloaded.
pub struct Directory {
    targets: Destinations,
}

impl Directory {
    pub fn new(world: &World) -> Self {
        Self { targets: Destinations::new(world.program(), world.instances().clone()) }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.targets.program
    }

    pub fn instances(&self) -> &Instances {
        &self.targets.instances
    }

    /// The field and instance that a reading of this name goes to.
    pub fn inlet(&self, name: &str) -> Result<(FieldId, u32)> {
        match self.targets.find_feedable(name)? {
            Destination::One(field, instance) => Ok((field, instance)),
            Destination::Member(_) => Err(self.targets.explain_miss(name)),
        }
    }

    /// As [`World::probe`].
    pub fn probe(&self, name: &str) -> Result<Probe> {
        Probe::find(self.program(), name, self.instances())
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
    pub(crate) fn find(program: &Program, name: &str, instances: &Instances) -> Result<Self> {
        Ok(Self::new(program, name.to_owned(), program.resolve(name, instances)?))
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
