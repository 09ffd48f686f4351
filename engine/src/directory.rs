//! Looks names up away from a world, so that the thread which runs it need not.

use std::sync::Arc;

use worldscript_bytecode::{FieldId, Instances, Program, Readable, split_instance};
use worldscript_grammar::message;

use crate::names::{Destination, Destinations, Member, as_declared};
use crate::quoting::excerpt;
use crate::{Error, Probe, Result, World};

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
    pub fn inlet(&self, name: &str) -> Result<Destination> {
        let target = self.targets.find_feedable(name)?;
        if target.member == Member::OfRow { Err(self.targets.explain_miss(name)) } else { Ok(target) }
    }

    /// The same as a field and a row, which an instance of an open population does not keep.
    pub fn fixed_inlet(&self, name: &str) -> Result<(FieldId, u32)> {
        let Destination { field, member: Member::Row(row) } = self.inlet(name)? else {
            let name = excerpt(name);
            return Err(Error::input(message!(
                "`{name}` is of an open population, which a server does not feed; give it a fixed count and --instances",
                "`{name}` 属于开放群体，服务器不接受它的读数；请改用固定的实例数和 --instances"
            )));
        };
        Ok((field, row))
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
        let readable = program.resolve(name, instances)?;
        let open = program.scope_of(readable).filter(|&state| program.ceiling(Some(state)).is_some());
        Ok(Self {
            id: open.zip(split_instance(name).1.map(Into::into)),
            ..Self::new(program, name.to_owned(), readable)
        })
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
