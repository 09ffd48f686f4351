//! Skips the lanes whose inputs have not changed since they last ran.
//!
//! A job is a pure function of what it reads, so running it again would store the same bits. When a cell changes, the
//! lanes that read it are marked *dirty*, for this run or the next. That costs more than it saves in a busy world, so a run
//! that has spent too much gives up and finishes without looking, and tries again after a while.

use std::ops::Range;
use std::sync::Arc;

use crate::backoff::Backoff;
use crate::bitset::{BitSet, Bits, WORD};
use crate::constants::ConstantPool;
use crate::flags::ones;
use crate::kernels::{Executor, MOST_SELECTED, Selection};
use crate::numbering::{Numbering, can_skip, runs_whole};
use crate::plan::{Access, Batch, Plan};
use crate::ramp_index::{Change, RampIndex};
use crate::readers::Readers;
use crate::{Runner, TILE};

/// What skipping costs, in the [work](crate::Footprint) of lanes that run in a row: looking up a change, marking a lane,
/// and copying one operand of a selected lane.
const CHANGE_COST: usize = 600;
const MARK_COST: usize = 300;
const COPY_COST: usize = 35;
/// With the lanes that it wakes, a change hardly ever costs less.
const LEAST_PER_CHANGE: usize = 1500;
/// Making a batch of selected lanes costs as much as copying so many more.
const SETUP_LANES: usize = 10;
/// Where one lane in this many is dirty, they run with their neighbours.
const DENSE: usize = 8;

/// Which lanes must run.
#[derive(Default)]
pub(crate) struct Tracker {
    dirty: BitSet,
    /// Some of the lanes whose [guards](crate::gate) are at 0.
    asleep: Bits,
    /// Cells that have changed, and whose readers are not yet dirty.
    changed: Vec<Change>,
    /// Whether those two account for every change since each lane last ran.
    tracking: bool,
    /// Whether they did so before this run, which otherwise has all lanes dirty.
    is_resumed: bool,
    /// They are made once a run has changed few cells, which a busy world never does.
    indexes: Option<(Arc<Readers>, Arc<RampIndex>)>,
    /// The batch and lane of each ramp whose numbers those have not yet followed.
    patched: Vec<(usize, usize)>,
    /// What skipping may cost in a run and still clearly pay, and how much of that is left in this one.
    budget: usize,
    left: usize,
    backoff: Backoff<128>,
    /// The most cells that a tile writes, and the most operands of a batch.
    most_writes: usize,
    most_operands: usize,
    /// How many batches, from the first, the last run looked into, and how many lanes that could be skipped it ran there.
    examined: usize,
    lanes_run: usize,
}

/// What a run needs only while it lasts.
#[derive(Default)]
pub(crate) struct Buffers {
    selection: Selection,
    /// What the lanes in hand wrote last time.
    before: Vec<u64>,
}

impl Clone for Tracker {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    /// Keeps room for the worst case, so that no run allocates.
    fn clone_from(&mut self, source: &Self) {
        let (mut dirty, mut changed) = (std::mem::take(&mut self.dirty), std::mem::take(&mut self.changed));
        let mut asleep = std::mem::take(&mut self.asleep);
        dirty.copy_from(&source.dirty);
        asleep.0.clone_from(&source.asleep.0);
        changed.clone_from(&source.changed);
        changed.reserve_exact(source.budget / LEAST_PER_CHANGE - changed.len());
        *self = Self { dirty, asleep, changed, indexes: source.indexes.clone(), patched: Vec::new(), ..*source };
    }
}

impl Tracker {
    pub fn new(plan: &Plan) -> Self {
        let Some(numbering) = &plan.numbering else { return Self::default() };
        let skippable = || plan.batches.iter().filter(|batch| can_skip(batch));
        let budget = skippable().map(|batch| batch.work as usize).sum::<usize>() / 3 * 2;
        let words = numbering.words(0..plan.batches.len()).len();
        Self {
            dirty: BitSet::new(words),
            asleep: Bits(vec![0; words]),
            changed: Vec::with_capacity(budget / LEAST_PER_CHANGE),
            budget,
            most_writes: plan
                .batches
                .iter()
                .map(|batch| batch.writes.len() * batch.lanes.min(TILE))
                .fold(0, usize::max),
            most_operands: skippable()
                .filter(|batch| may_select(batch))
                .map(|batch| batch.operands.len())
                .fold(0, usize::max),
            ..Self::default()
        }
    }

    pub fn forget(&mut self) {
        self.tracking = false;
    }

    /// Notes that an argument of a lane has another number.
    #[inline]
    pub fn patch(&mut self, plan: &Plan, (batch, arg): (usize, usize), lane: usize) {
        let Some(numbering) = plan.numbering.as_ref().filter(|_| can_skip(&plan.batches[batch])) else { return };
        self.dirty.insert(numbering.lane(batch, lane));
        let Batch { ramps, gate, .. } = &plan.batches[batch];
        let is_indexed =
            || ramps.iter().any(|it| it.numbers.contains(&arg)) || gate.iter().any(|it| it.depends_on(arg));
        if self.indexes.is_some() && self.patched.last() != Some(&(batch, lane)) && is_indexed() {
            self.asleep.set(numbering.lane(batch, lane), false);
            self.patched.push((batch, lane));
        }
    }

    /// Must follow once those numbers are in place.
    pub fn commit(&mut self, plan: &Plan, constants: &ConstantPool) {
        if let (Some((_, ramps)), Some(numbering)) = (&mut self.indexes, &plan.numbering) {
            ramps.follow((plan, numbering, constants), std::mem::take(&mut self.patched));
        }
    }

    #[inline]
    pub fn changed(&mut self, changes: &[Change]) {
        if self.tracking && self.changed.len() + changes.len() <= self.budget / LEAST_PER_CHANGE {
            self.changed.extend_from_slice(changes);
        } else {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        if std::mem::take(&mut self.tracking) {
            self.backoff.fail();
        }
    }

    fn spend(&mut self, cost: usize) {
        match self.left.checked_sub(cost) {
            Some(left) => self.left = left,
            None => self.give_up(),
        }
    }

    pub fn worth_trying(&mut self, start: bool) -> bool {
        (self.examined, self.lanes_run) = (0, 0);
        self.tracking &= !start;
        self.backoff.is_due() && !start
    }

    /// Runs the lanes that are dirty, and returns the first batch that is left for the caller to run in full.
    pub fn run(&mut self, numbering: &Numbering, plan: &Plan, executor: &mut Executor, runner: &mut Runner) -> usize {
        let was_resumed = std::mem::replace(&mut self.is_resumed, std::mem::replace(&mut self.tracking, true));
        if self.is_resumed {
            let ramps = || Arc::new(RampIndex::new(plan, numbering, executor.constants));
            let (_, ramps) = self.indexes.get_or_insert_with(|| (Arc::new(Readers::new(plan, numbering)), ramps()));
            if !was_resumed {
                ramps.find_sleepers(executor.cells(), &mut self.asleep);
            }
        } else {
            self.asleep.0.fill(0);
            self.dirty.insert_words(numbering.words(0..plan.batches.len()));
            self.changed.clear();
        }
        numbering.mark_always_running(&mut self.dirty);
        runner.buffers.selection.make_room(plan, self.most_operands, &mut runner.scratch);
        runner.buffers.before.clear();
        runner.buffers.before.reserve_exact(self.most_writes);

        let mut next = 0;
        self.left = self.budget;
        while self.tracking {
            // Without indexes all lanes are dirty, and the changes can wait for the next run.
            if let Some((readers, ramps)) = &self.indexes {
                let changes = (&self.changed[..], executor.cells());
                let marks = readers.mark(
                    (numbering, ramps),
                    changes,
                    (&mut self.dirty, &mut self.asleep),
                    self.left / MARK_COST,
                );
                self.spend(marks * MARK_COST + self.changed.len() * CHANGE_COST);
                self.changed.clear();
            }
            if !self.tracking {
                break;
            }
            let Some(first) = self.next_batch(numbering, next..plan.batches.len()) else {
                if self.is_resumed {
                    self.backoff.succeed();
                }
                next = plan.batches.len();
                break;
            };
            let end = plan.stages[plan.stages.partition_point(|stage| stage.batches.end <= first)].batches.end;
            let mut batch = Some(first);
            while let Some(index) = batch.filter(|_| self.tracking) {
                Visit { tracker: self, numbering, plan, index, executor, runner }.run();
                batch = self.next_batch(numbering, index + 1..end);
            }
            next = batch.unwrap_or(end);
        }
        self.examined = next;
        next
    }

    /// The share of the lanes that can be skipped which the last run did skip.
    pub fn skipped(&self, plan: &Plan) -> f64 {
        let lanes = |batches: &[Batch]| batches.iter().filter(|it| can_skip(it)).map(|it| it.lanes).sum::<usize>();
        (lanes(&plan.batches[..self.examined]) - self.lanes_run) as f64 / lanes(&plan.batches).max(1) as f64
    }

    /// The first of these batches that has a lane dirty.
    fn next_batch(&self, numbering: &Numbering, batches: Range<usize>) -> Option<usize> {
        let words = numbering.words(batches.clone());
        Some(numbering.batch_of(self.dirty.next_word(words.start).filter(|&word| word < words.end)?, batches.start))
    }
}

fn may_select(batch: &Batch) -> bool {
    can_skip(batch) && batch.lanes > DENSE
}

/// One batch's turn in a run.
struct Visit<'a, 'b> {
    tracker: &'a mut Tracker,
    numbering: &'a Numbering,
    plan: &'a Plan,
    index: usize,
    executor: &'a mut Executor<'b>,
    runner: &'a mut Runner,
}

impl Visit<'_, '_> {
    /// Runs the lanes that are dirty, in a row where they are many and one by one where they are few.
    fn run(mut self) {
        let (batch, words) = (&self.plan.batches[self.index], self.numbering.words_of(self.index));
        let (mut row, mut selected) = (0..0, arrayvec::ArrayVec::<u32, MOST_SELECTED>::new());
        let mut from = words.start;
        while let Some(word) = self.tracker.dirty.next_word(from).filter(|&word| word < words.end) {
            from = word + 1;
            let (bits, first) = (self.tracker.dirty.take_word(word), (word - words.start) * WORD);
            let end = if runs_whole(batch) { batch.lanes } else { batch.lanes.min(first + WORD) };
            // Most words have one lane, and not every processor has an instruction that counts bits.
            let count = if bits & (bits - 1) == 0 { 1 } else { bits.count_ones() as usize };
            if may_select(batch) && count * DENSE < end - first {
                selected.extend(ones(bits).map(|bit| (first + bit) as u32));
                if selected.remaining_capacity() < WORD / DENSE {
                    self.run_selected(&selected);
                    selected.clear();
                }
            } else if row.end == first && row.len() < TILE {
                row.end = end;
            } else {
                self.run_row(std::mem::replace(&mut row, first..end));
            }
        }
        self.run_row(row);
        self.run_selected(&selected);
    }

    fn run_row(&mut self, lanes: Range<usize>) {
        if lanes.is_empty() {
            return;
        }
        let (index, batch) = (self.index, &self.plan.batches[self.index]);
        let whole = runs_whole(batch).then(|| self.numbering.whole(index));
        if self.tracker.is_resumed && can_skip(batch) {
            self.tracker.spend(lanes.len() * (batch.work as usize / batch.lanes + 2 * COPY_COST * batch.writes.len()));
        }
        let run = |_: &mut Tracker, executor: &mut Executor, runner: &mut Runner| match whole {
            Some(whole) if runner.is_worth_threads(executor.work(whole)) => runner.run_in_parallel(executor, whole),
            _ => executor.run_lanes(index, lanes.clone(), &mut runner.scratch),
        };
        self.watching(lanes.clone(), |_| true, run);
    }

    fn run_selected(&mut self, lanes: &[u32]) {
        if lanes.is_empty() {
            return;
        }
        let (index, is_scattered) = (self.index, |access: &Access| !matches!(access, Access::Run(_)));
        let cost = COPY_COST * self.plan.batches[index].operands.len() * (SETUP_LANES + lanes.len());
        self.watching(lanes.iter().map(|&lane| lane as usize), is_scattered, |tracker, executor, runner| {
            tracker.spend(cost);
            let buffers = (&mut runner.buffers.selection, &mut runner.scratch);
            executor.run_selected((index, lanes), buffers, |changes| tracker.changed(changes));
        });
    }

    /// Notes the cells that a run of these lanes changes, through those of the batch's writes that pass a test.
    fn watching(
        &mut self,
        lanes: impl ExactSizeIterator<Item = usize> + Clone,
        is_watched: impl Fn(&Access) -> bool + Copy,
        run: impl FnOnce(&mut Tracker, &mut Executor, &mut Runner),
    ) {
        let Self { tracker, plan, index, executor, runner, .. } = self;
        tracker.lanes_run += if can_skip(&plan.batches[*index]) { lanes.len() } else { 0 };
        let writes = if tracker.tracking { &plan.batches[*index].writes[..] } else { &[] };
        let (writes, indexes) = (writes.iter().copied().filter(is_watched), &plan.indexes);
        let cells_of = |access: Access| lanes.clone().map(move |lane| access.cell(lane, indexes));
        runner.buffers.before.clear();
        for access in writes.clone() {
            let cells = executor.cells();
            runner.buffers.before.extend(cells_of(access).map(|cell| cells.get(cell).to_bits()));
        }
        run(tracker, executor, runner);
        for (access, before) in writes.zip(runner.buffers.before.chunks(lanes.len())) {
            let cells = executor.cells();
            let changed = cells_of(access).zip(before).filter(|&(cell, &old)| cells.get(cell).to_bits() != old);
            changed.for_each(|(cell, &old)| tracker.changed(&[Change { cell, before: f64::from_bits(old) }]));
        }
    }
}
