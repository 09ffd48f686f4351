//! Which values output shows.

use worldscript_bytecode::{FieldId, Program, Readable, StateId};
use worldscript_grammar::message;
use worldscript_vm::Location;

use super::rows::Kind;
use crate::names::as_declared;
use crate::{Error, ErrorKind, Probe, Result, World};

/// The columns of output. A population's field with no instance asks for long form: one row for each instance.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub(crate) columns: Vec<Watched>,
    pub(crate) population: Option<StateId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Watched {
    pub probe: Probe,
    /// Its field, if it is read for every instance.
    pub each: Option<FieldId>,
    /// Once it has been sampled: where a field lies, and the row if it is always the same.
    located: Option<(Location, Option<u32>)>,
}

impl Watched {
    pub fn field(program: &Program, name: String, field: FieldId) -> Self {
        Self {
            probe: Probe::new(program, name, Readable::Field(field, 0)),
            each: program.scope(field).and(Some(field)),
            located: None,
        }
    }

    /// Over the instances that have a value.
    pub fn mean(&self, world: &World) -> f64 {
        self.each.map_or_else(|| world.raw_value(&self.probe), |field| world.vm().column(field).mean())
    }

    #[inline(always)]
    pub fn sample(&mut self, world: &World, instance: u32) -> f64 {
        match self.located {
            Some((location, row)) => world.vm().value_at(location, row.unwrap_or(instance)),
            None => self.locate_and_sample(world, instance),
        }
    }

    fn locate_and_sample(&mut self, world: &World, instance: u32) -> f64 {
        if let (Readable::Field(field, row), None) = (self.probe.readable, &self.probe.id) {
            self.located = world.vm().locate(field).map(|location| (location, self.each.is_none().then_some(row)));
        }
        self.each.map_or_else(|| world.raw_value(&self.probe), |field| world.vm().column(field).get(instance as usize))
    }
}

impl Watch {
    /// A state's name stands for all its fields. With no names: every field outside populations, as declared.
    pub fn new(world: &World, names: &[impl AsRef<str>]) -> Result<Self> {
        let (program, mut watch) = (world.program(), Self::default());
        if names.is_empty() {
            watch.add_fields(program, as_declared(program).filter(|&field| program.scope(field).is_none()))?;
        }
        for name in names.iter().map(|name| name.as_ref().trim()) {
            if program.lookup(name, world.instances()).is_none()
                && let Some(field) = program.find_field(name)
                && program.scope(field).is_some()
            {
                watch.add_field(program, name.to_owned(), field)?;
                continue;
            }
            match (world.probe(name), program.find_state(name)) {
                (Ok(probe), _) => watch.columns.push(Watched { probe, each: None, located: None }),
                (_, Some(state)) => {
                    watch.add_fields(program, program.fields_of(state))?;
                }
                (Err(error), None) => return Err(error),
            }
        }
        Ok(watch)
    }

    /// In long form, the population that each row's instance is a member of.
    pub(crate) fn parent(&self, program: &Program) -> Option<StateId> {
        self.population.and_then(|state| program.parent(state))
    }

    /// A table's columns: those that say when and whose a row is, then the watched ones.
    pub(crate) fn heading<'a>(&'a self, world: &'a World, has_times: bool) -> Vec<(&'a str, Kind)> {
        let of_ids = |state| if world.instances().of(Some(state)).ids.is_some() { Kind::Text } else { Kind::Integer };
        let parent = self.parent(world.program()).map(|parent| (world.program().state_name(parent), of_ids(parent)));
        let members = self.population.map(|state| ("id", of_ids(state)));
        let keys = [Some(("tick", Kind::Integer)), has_times.then_some(("time", Kind::Text)), members, parent];
        keys.into_iter().flatten().chain(self.columns.iter().map(|it| (it.probe.name.as_str(), Kind::Number))).collect()
    }

    fn add_fields(&mut self, program: &Program, fields: impl IntoIterator<Item = FieldId>) -> Result<()> {
        fields.into_iter().try_for_each(|field| self.add_field(program, program.field_name(field).to_string(), field))
    }

    fn add_field(&mut self, program: &Program, name: String, field: FieldId) -> Result<()> {
        let scope = program.scope(field);
        if let Some((one, other)) = self.population.zip(scope).filter(|(one, other)| one != other) {
            let (one, other) = (program.state_name(one), program.state_name(other));
            let fault = message!(
                "one table cannot have a row for each `{one}` and for each `{other}`; watch one of them, or single instances as in `{other}[ID].…`",
                "一张表不能同时逐个列出 `{one}` 和 `{other}`；请只选其一，或写成 `{other}[ID].…` 来看单个实例"
            );
            return Err(Error::new(ErrorKind::Name, fault));
        }
        self.population = self.population.or(scope);
        self.columns.push(Watched::field(program, name, field));
        Ok(())
    }
}
