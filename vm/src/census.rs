//! Who lives in each population: as the program declares, or as a table of instances says.

use worldscript_bytecode::{FieldId, Limit, Limits, Population, Program, StateId};
use worldscript_lanes::Hierarchy;

use crate::LoadError;
use crate::key::population;

/// Replaces what the program says of one population's instances.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    pub state: StateId,
    pub count: u32,
    pub ids: Option<Vec<String>>,
    /// Each instance's row in the parent population.
    pub parents: Option<Vec<u32>>,
    /// A value for each instance, clamped to the field's scale; NaN leaves the declared one.
    pub initial: Vec<(FieldId, Vec<f64>)>,
}

impl Census {
    fn flaw(&self, program: &Program, parents: u32) -> Option<&'static str> {
        let lengths = [self.ids.as_ref().map(Vec::len), self.parents.as_ref().map(Vec::len)].into_iter().flatten();
        let is_member =
            |field: FieldId| program.fields.get(field.index()).is_some_and(|field| field.state == self.state);
        if self.count == 0 {
            Some("there are none")
        } else if lengths
            .chain(self.initial.iter().map(|(_, values)| values.len()))
            .any(|length| length != self.count as usize)
        {
            Some("a column is not as long as the population")
        } else if self.parents.iter().flatten().any(|&parent| parent >= parents) {
            Some("one belongs to a parent that does not exist")
        } else if !self.initial.iter().all(|&(field, _)| is_member(field)) {
            Some("a column is for a field of another state")
        } else {
            None
        }
    }
}

/// The size of each population, with no table of parents: enough to plan with, and it takes no memory.
pub(crate) fn headcount(program: &Program, censuses: &[Census], limits: &Limits) -> Result<Hierarchy, LoadError> {
    let census = |state| censuses.iter().find(|census| census.state == state);
    let declared = |state: StateId| program.states.get(state.index()).and_then(|state| state.population);
    let count = |state| {
        census(state).map_or_else(|| declared(state).map_or(1, |declared| declared.count), |census| census.count)
    };
    for census in censuses {
        let flaw = match declared(census.state) {
            Some(declared) => census.flaw(program, declared.parent.map_or(1, count)),
            None => Some("it is not a population"),
        };
        if let Some(cause) = flaw {
            let name = program.states.get(census.state.index()).map_or("", |state| program.text(state.name));
            return Err(LoadError::Census { state: name.into(), cause });
        }
    }
    limits.check(Limit::Instances, populations(program).map(|(state, _)| u64::from(count(state))).sum::<u64>())?;
    let mut headcount = Hierarchy::default();
    populations(program).for_each(|(state, _)| headcount.declare(state.0, count(state), None, Vec::new()));
    Ok(headcount)
}

fn populations(program: &Program) -> impl Iterator<Item = (StateId, Population)> {
    (0..).map(StateId).zip(&program.states).filter_map(|(id, state)| Some((id, state.population?)))
}

/// The parent of an instance, where `count` of them are spread evenly.
pub(crate) fn even_parent(instance: u32, count: u32, parents: u32) -> u32 {
    (u64::from(instance) * u64::from(parents) / u64::from(count)) as u32
}

/// An upper bound on the tables of [`hierarchy`]: each instance's parent, place among its siblings and row in each
/// ancestor, and where each parent's members start.
pub(crate) fn hierarchy_bytes(program: &Program, headcount: &Hierarchy) -> u64 {
    let count = |state: StateId| u64::from(headcount.count(Some(state.0)));
    let entries = |(state, declared): (StateId, Population)| {
        Some(count(state) * (1 + program.lineage(Some(state)).flatten().count() as u64) + count(declared.parent?))
    };
    size_of::<u32>() as u64 * populations(program).filter_map(entries).sum::<u64>()
}

pub(crate) fn hierarchy(program: &Program, censuses: &[Census], headcount: &Hierarchy) -> Hierarchy {
    let census = |state| censuses.iter().find(|census| census.state == state);
    let count = |state: StateId| headcount.count(Some(state.0));
    let mut hierarchy = Hierarchy::default();
    for (state, declared) in populations(program) {
        let parents = declared.parent.map(|parent| {
            let (own, theirs) = (count(state), count(parent));
            let evenly = || (0..own).map(|instance| even_parent(instance, own, theirs)).collect();
            census(state).and_then(|census| census.parents.clone()).unwrap_or_else(evenly)
        });
        hierarchy.declare(state.0, count(state), population(declared.parent), parents.unwrap_or_default());
    }
    hierarchy
}
