//! Finds the ramps that a change of a cell crosses.
//!
//! The ramps that read a cell are kept in the order of the middles of their [stretches](Stretch). A change concerns only
//! those whose middles lie between its two values, or close to them.

use std::sync::Arc;

use worldscript_stdlib::Floats;

use crate::bitset::{BitSet, Bits};
use crate::buffer::filled;
use crate::constants::ConstantPool;
use crate::numbering::{LANES, Numbering, can_skip};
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
    /// The number of its lane, plus its role.
    tagged: u32,
}

/// The roles of a ramp: it always wakes its lane; it does not while that [sleeps](crate::gate); or it is the guard.
const UNGUARDED: u32 = 0;
const GUARDED: u32 = LANES;
const RISING_GUARD: u32 = 2 * LANES;
const FALLING_GUARD: u32 = 3 * LANES;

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
    let guard = batch.gate.as_ref().and_then(|gate| gate.guard(batch, constants, lane));
    batch.ramps.iter().map(move |read| {
        let numbers @ [_, slope, _] = read.numbers(batch, constants)(lane);
        let role = match read.in_gate.zip(guard) {
            None => UNGUARDED,
            Some((position, guard)) if position != guard => GUARDED,
            Some(_) if slope.is_sign_negative() => RISING_GUARD,
            Some(_) => FALLING_GUARD,
        };
        let Stretch { middle, reach } = Stretch::of(numbers);
        let entry = Entry { middle: middle as f32, tagged: number + role };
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
            let is_patched = |old: &&mut Entry| of_cell.binary_search_by_key(&old.lane(), |it| it.entry.lane()).is_ok();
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

    /// Puts to sleep all lanes whose guards are at 0.
    pub fn find_sleepers(&self, cells: Floats, asleep: &mut Bits) {
        for (key, &reach) in self.reaches.iter().enumerate() {
            let around = surroundings(cells.get(self.first + key), reach);
            self.entries.get(key).iter().for_each(|entry| asleep.insert_if(entry.sleeps(around), entry.lane()));
        }
    }

    /// Marks the lanes whose ramps may have another height now, unless they sleep, and counts those ramps.
    #[inline]
    pub fn mark(&self, Change { cell, before }: Change, now: f64, dirty: &mut BitSet, asleep: &mut Bits) -> usize {
        let key = cell.wrapping_sub(self.first);
        let (entries, reach) = (self.entries.get(key), self.reaches.get(key).copied().unwrap_or(0.0));
        let (before, now) = (surroundings(before, reach), surroundings(now, reach));
        let (low, high) = (before[0].min(now[0]), before[1].max(now[1]));
        let (start, end) = if entries.len() <= SHORT {
            let count =
                |(start, end), it: &Entry| (start + usize::from(it.middle < low), end + usize::from(it.middle <= high));
            entries.iter().fold((0, 0), count)
        } else {
            (entries.partition_point(|it| it.middle < low), entries.partition_point(|it| it.middle <= high))
        };
        // Roles are unpredictable, so there is no branch on them.
        for &entry in &entries[start..end] {
            let stays_asleep = asleep.contains(entry.lane()) & (entry.role() <= GUARDED);
            dirty.insert_if(!stays_asleep | (entry.role() == UNGUARDED), entry.lane());
            asleep.set(entry.lane(), stays_asleep | entry.sleeps(now));
        }
        end - start
    }
}

/// A ramp whose middle lies outside these is flat at the value.
#[inline]
fn surroundings(value: f64, reach: f32) -> [f32; 2] {
    [(value - f64::from(reach)) as f32, (value + f64::from(reach)) as f32]
}

impl Entry {
    fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.middle.total_cmp(&other.middle).then(self.tagged.cmp(&other.tagged))
    }

    #[inline]
    fn lane(self) -> usize {
        (self.tagged % LANES) as usize
    }

    #[inline]
    fn role(self) -> u32 {
        self.tagged & !(LANES - 1)
    }

    /// Whether it is a guard that is sure to be at 0, given the [surroundings] of its cell's value.
    #[inline]
    fn sleeps(self, [low, high]: [f32; 2]) -> bool {
        (self.role() == RISING_GUARD) & (high < self.middle) | (self.role() == FALLING_GUARD) & (self.middle < low)
    }
}
