//! Finds the populations that are better run as lanes of the world.
//!
//! A population has batches of its own, and where it has a few instances those are all dispatch. A plant with thousands of
//! small lines would pay that thousands of times.

use std::collections::BTreeSet;

use worldscript_bytecode::{Program, StateId, Timing};
use worldscript_lanes::MOST_UNROLLED;

use super::Analysis;

/// None, unless there are at least `least`.
pub(super) fn choose(program: &Program, analysis: &Analysis, least: usize) -> BTreeSet<StateId> {
    let populations = (0..).map(StateId).zip(&program.states).filter_map(|(id, state)| Some((id, state.population?)));
    let small = populations.clone().filter(|&(state, declared)| {
        declared.ceiling.is_none() && declared.parent.is_none() && analysis.count(Some(state)) <= MOST_UNROLLED
    });
    let mut chosen: BTreeSet<_> = small.map(|(state, _)| state).collect();
    if chosen.len() < least {
        return BTreeSet::new();
    }
    // These need the lane of each instance to be its row.
    let is_drawn = |timing| matches!(timing, Timing::Delayed { shortest, longest, .. } if shortest < longest);
    let drawing =
        program.shapes.iter().filter(|shape| shape.all_actions().any(|(action, _)| is_drawn(action.timing())));
    let excluded = (populations.filter_map(|(_, declared)| declared.parent))
        .chain(analysis.connected.iter().copied())
        .chain(analysis.picked.iter().filter_map(|&(field, _)| program.scope(field)))
        .chain(drawing.filter_map(|shape| shape.scope));
    excluded.for_each(|state| _ = chosen.remove(&state));
    chosen
}
