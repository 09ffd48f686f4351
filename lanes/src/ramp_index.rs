//! Finds the ramps that a change of a cell crosses.
//!
//! The ramps that read a cell are kept in the order of the middles of their [stretches](Stretch). A change concerns only
//! those whose middles lie between its two values, or close to them.

use std::sync::Arc;

use crate::buffer::filled;
use crate::constants::ConstantPool;
use crate::numbering::{Numbering, can_skip};
use crate::plan::Plan;
use crate::ramp_read::Stretch;
use crate::{Lists, prefetch};

/// A list of up to so many ramps is quicker to read through than to search.
const SHORT: usize = 24;

#[derive(Clone, Copy, Default)]
pub(crate) struct Change {
    pub cell: usize,
    pub before: f64,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Rounding keeps the order of numbers, so a search with rounded bounds misses nothing.
    middle: f32,
    lane: u32,
}

/// An entry with the cell that it reads, and how far from its middle it is sure to be flat.
#[derive(Clone, Copy)]
struct Ramp {
    cell: usize,
    entry: Entry,
    reach: f32,
}

#[derive(Clone)]
pub(crate) struct RampIndex {
    /// The lowest cell that a ramp reads. The next two count from there.
    first: usize,
    entries: Lists<Entry>,
    /// No ramp of a list reaches further.
    reaches: Vec<f32>,
}

/// Those of one lane, with the numbers as they are now.
fn ramps_of<'a>(
    (plan, numbering, constants): (&'a Plan, &Numbering, &'a ConstantPool),
    (index, lane): (usize, usize),
) -> impl Iterator<Item = Ramp> + Clone + use<'a> {
    let (batch, number) = (&plan.batches[index], numbering.lane(index, lane) as u32);
    batch.ramps.iter().map(move |read| {
        let Stretch { middle, reach } = Stretch::of(read.numbers(batch, constants)(lane));
        let entry = Entry { middle: middle as f32, lane: number };
        Ramp { cell: read.access.cell(lane, &plan.indexes), entry, reach: (reach as f32).next_up() }
    })
}

impl RampIndex {
    pub fn new(plan: &Plan, numbering: &Numbering, constants: &ConstantPool) -> Self {
        let batches = plan.batches.iter().enumerate().filter(|(_, batch)| can_skip(batch) && !batch.ramps.is_empty());
        let cells = batches.clone().flat_map(|(_, batch)| {
            batch.ramps.iter().flat_map(|read| (0..batch.lanes).map(|lane| read.access.cell(lane, &plan.indexes)))
        });
        let (first, end) = cells.clone().fold((usize::MAX, 0), |(first, end), it| (first.min(it), end.max(it + 1)));
        let (mut counts, mut reaches) = (filled(0, end.saturating_sub(first)), filled(0f32, end.saturating_sub(first)));
        cells.for_each(|cell| counts[cell - first] += 1);
        let lanes = batches.flat_map(|(index, batch)| (0..batch.lanes).map(move |lane| (index, lane)));
        let keyed = lanes.flat_map(|lane| ramps_of((plan, numbering, constants), lane)).map(|ramp| {
            reaches[ramp.cell - first] = reaches[ramp.cell - first].max(ramp.reach);
            ((ramp.cell - first) as u32, ramp.entry)
        });
        let mut entries = Lists::counted(counts, keyed);
        (0..reaches.len()).for_each(|key| entries.get_mut(key).sort_unstable_by(Entry::order));
        Self { first, entries, reaches }
    }

    /// Follows the new numbers of some lanes, each given after its batch. Twins share an index until one's ramps move.
    pub fn follow(self: &mut Arc<Self>, source: (&Plan, &Numbering, &ConstantPool), mut lanes: Vec<(usize, usize)>) {
        lanes.sort_unstable();
        lanes.dedup();
        let mut ramps = Vec::from_iter(lanes.into_iter().flat_map(|lane| ramps_of(source, lane)));
        ramps.sort_by_key(|ramp| ramp.cell);
        for of_cell in ramps.chunk_by(|one, other| one.cell == other.cell) {
            let key = of_cell[0].cell - self.first;
            let longest = of_cell.iter().map(|ramp| ramp.reach).fold(0.0, f32::max);
            let (old, old_reach) = (self.entries.get(key), self.reaches[key]);
            let reach = if of_cell.len() == old.len() { longest } else { longest.max(old_reach) };
            let is_there = |ramp: &Ramp| old.binary_search_by(|entry| entry.order(&ramp.entry)).is_ok();
            if (0.9 * old_reach..=old_reach).contains(&reach) && of_cell.iter().all(is_there) {
                continue;
            }
            let Self { entries, reaches, .. } = Arc::make_mut(self);
            let is_patched = |old: &&mut Entry| of_cell.binary_search_by_key(&old.lane, |it| it.entry.lane).is_ok();
            entries.get_mut(key).iter_mut().filter(is_patched).zip(of_cell).for_each(|(old, new)| *old = new.entry);
            // This sort is quick where few are out of order.
            entries.get_mut(key).sort_by(Entry::order);
            reaches[key] = 1.001 * reach;
        }
    }

    #[inline]
    pub fn prefetch_range(&self, cell: usize) {
        self.entries.prefetch_range(cell.wrapping_sub(self.first));
        self.reaches.get(cell.wrapping_sub(self.first)).into_iter().for_each(|reach| prefetch(reach));
    }

    #[inline]
    pub fn prefetch(&self, cell: usize) {
        self.entries.prefetch(cell.wrapping_sub(self.first));
    }

    /// The lanes whose ramps may have another height now.
    #[inline]
    pub fn crossed(&self, Change { cell, before }: Change, now: f64) -> impl ExactSizeIterator<Item = usize> {
        let key = cell.wrapping_sub(self.first);
        let (entries, reach) = (self.entries.get(key), f64::from(self.reaches.get(key).copied().unwrap_or(0.0)));
        let (low, high) = ((before.min(now) - reach) as f32, (before.max(now) + reach) as f32);
        let (start, end) = if entries.len() <= SHORT {
            let count =
                |(start, end), it: &Entry| (start + usize::from(it.middle < low), end + usize::from(it.middle <= high));
            entries.iter().fold((0, 0), count)
        } else {
            (entries.partition_point(|it| it.middle < low), entries.partition_point(|it| it.middle <= high))
        };
        entries[start..end].iter().map(|entry| entry.lane as usize)
    }
}

impl Entry {
    fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.middle.total_cmp(&other.middle).then(self.lane.cmp(&other.lane))
    }
}
