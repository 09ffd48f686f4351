//! Finds the populations that are better run as lanes of the world.
//!
//! A population has batches of its own, and where it has a few instances those are all dispatch. A plant with thousands of
//! small lines would pay that thousands of times.

use std::collections::BTreeSet;

use worldscript_bytecode::{Program, StateId};
use worldscript_lanes::MOST_UNROLLED;

use super::Analysis;

/// None, unless there are at least `least`.
pub(super) fn choose(program: &Program, analysis: &Analysis, least: usize) -> BTreeSet<StateId> {
    let populations = (0..).map(StateId).zip(&program.states).filter_map(|(id, state)| Some((id, state.population?)));
    let parents: BTreeSet<_> = populations.clone().filter_map(|(_, declared)| declared.parent).collect();
    let small = populations.filter(|&(state, declared)| {
        let is_related = declared.parent.is_some() || parents.contains(&state) || analysis.connected.contains(&state);
        !is_related && declared.ceiling.is_none() && analysis.count(Some(state)) <= MOST_UNROLLED
    });
    let chosen: BTreeSet<_> = small.map(|(state, _)| state).collect();
    if chosen.len() < least { BTreeSet::new() } else { chosen }
}
