//! Who lives in each population: as the program declares, or as a table of instances says.

use worldscript_bytecode::{FieldId, Limit, Limits, Program, StateId};
use worldscript_lanes::Kinship;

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
    pub initial: Vec<(FieldId, Vec<f32>)>,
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

pub(crate) fn kinship(program: &Program, censuses: &[Census], limits: &Limits) -> Result<Kinship, LoadError> {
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
    let populations =
        || (0..program.states.len() as u32).map(StateId).filter_map(|state| Some((state, declared(state)?)));
    limits.check(Limit::Instances, populations().map(|(state, _)| u64::from(count(state))).sum::<u64>())?;

    let mut kinship = Kinship::default();
    for (state, declared) in populations() {
        let parents = declared.parent.map(|parent| {
            let (own, theirs) = (u64::from(count(state)), u64::from(count(parent)));
            let evenly = || (0..own).map(|instance| (instance * theirs / own) as u32).collect();
            census(state).and_then(|census| census.parents.clone()).unwrap_or_else(evenly)
        });
        kinship.declare(state.0, count(state), population(declared.parent), parents.unwrap_or_default());
    }
    Ok(kinship)
}
