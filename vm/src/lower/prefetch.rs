//! Asks for the rows and shapes of a few units before they are lowered, so that the waits for them overlap.

use smallvec::SmallVec;
use worldscript_lanes::{MOST_PAIRS, prefetch, prefetch_slice};

use super::{Context, Unit};

/// Enough units to keep memory busy, and few enough that what they need stays in the nearest cache.
pub(super) const AHEAD: usize = 16;

/// This many shapes stay in the cache.
const FEW_SHAPES: usize = 512;

/// The processor foresees by itself the rows of rules that come `in_order`.
pub(super) fn prefetch_units(Context { program, analysis, .. }: Context, units: &[Unit], in_order: bool) {
    let is_varied = program.shapes.len() > FEW_SHAPES;
    let (mut rules, mut modifiers) = (SmallVec::<[_; AHEAD]>::new(), SmallVec::<[_; 8 * AHEAD]>::new());
    for &unit in units {
        match unit {
            Unit::Rule(rule) if is_varied || !in_order => rules.push(rule),
            Unit::Settle(field) if analysis.modifiers.plain(field).is_none() => {
                let all = analysis.modifiers.get(field).take(MOST_PAIRS);
                modifiers.extend(all.filter(|it| it.nth > 0 || is_varied || !in_order).map(|it| it.rule));
            }
            _ => {}
        }
    }
    // Each pass follows one more pointer.
    let all = rules.iter().chain(&modifiers).copied();
    program.touch_rules(all.clone());
    all.clone().for_each(|rule| prefetch(program.row_onward(rule).1.as_ptr()));
    rules.iter().for_each(|&rule| prefetch(program.row_onward(rule).0.as_ptr()));
    if is_varied {
        all.for_each(|rule| analysis.shapes.prefetch(program.rules.shapes[rule.index()]));
        rules.into_iter().for_each(|rule| prefetch_slice(program.shape_of(rule).positions()));
    }
}
