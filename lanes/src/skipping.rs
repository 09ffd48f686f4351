//! Skips the lanes whose inputs have not changed since they last ran.
//!
//! A job is a pure function of what it reads, so running it again would store the same bits. When a cell changes, the
//! lanes that read it are marked *dirty*, for this run or the next. That costs more than it saves in a busy world, so a run
//! that marks too many gives up and finishes without looking, and tries again after a while.

use std::ops::Range;

use crate::bitset::{BitSet, WORD};
use crate::flags::ones;
use crate::kernels::{Executor, MOST_SELECTED, Selection};
use crate::plan::{Access, Batch, Plan};
use crate::readers::{MARK_COST, Readers, can_skip, runs_whole};
use crate::{Runner, TILE};

/// The most runs between two tries.
const LONGEST_BACKOFF: u32 = 128;
/// Where one lane in this many is dirty, they run with their neighbours.
const DENSE: usize = 8;

/// Which lanes must run.
#[derive(Default)]
pub(crate) struct Tracker {
    dirty: BitSet,
    /// Cells that have changed, and whose readers are not yet dirty.
    changed: Vec<u32>,
    /// Whether those two account for every change since each lane last ran.
    tracking: bool,
    /// Skipping pays up to this many marks in a run.
    most_marks: usize,
    /// The runs to wait before the next try, and how long the last wait was.
    backoff: u32,
    last_backoff: u32,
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
        dirty.copy_from(&source.dirty);
        changed.clone_from(&source.changed);
        changed.reserve_exact(source.most_marks - changed.len());
        *self = Self { dirty, changed, ..*source };
    }
}

impl Tracker {
    pub fn new(plan: &Plan) -> Self {
        let Some(readers) = &plan.readers else { return Self::default() };
        let skippable = || plan.batches.iter().filter(|batch| can_skip(batch));
        let most_marks = skippable().map(Batch::width).sum::<usize>() / MARK_COST;
        Self {
            dirty: BitSet::new(readers.words(0..plan.batches.len()).len()),
            changed: Vec::with_capacity(most_marks),
            most_marks,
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

    #[inline]
    pub fn mark(&mut self, lane: usize) {
        self.dirty.insert(lane);
    }

    #[inline]
    pub fn changed(&mut self, plan: &Plan, cell: usize) {
        if self.tracking && cell < plan.world_cells {
            if self.changed.len() < self.most_marks {
                self.changed.push(cell as u32);
            } else {
                self.give_up();
            }
        }
    }

    fn give_up(&mut self) {
        self.last_backoff = (2 * self.last_backoff).clamp(2, LONGEST_BACKOFF);
        (self.tracking, self.backoff) = (false, self.last_backoff);
    }

    pub fn worth_trying(&mut self, start: bool) -> bool {
        (self.examined, self.lanes_run) = (0, 0);
        self.tracking &= !start;
        self.backoff = self.backoff.saturating_sub(1);
        !start && self.backoff == 0
    }

    /// Runs the lanes that are dirty, and returns the first batch that is left for the caller to run in full.
    pub fn run(&mut self, readers: &Readers, plan: &Plan, executor: &mut Executor, runner: &mut Runner) -> usize {
        if !std::mem::replace(&mut self.tracking, true) {
            self.dirty.insert_words(readers.words(0..plan.batches.len()));
            self.changed.clear();
        }
        readers.mark_always_running(&mut self.dirty);
        runner.buffers.selection.make_room(plan, self.most_operands, &mut runner.scratch);
        runner.buffers.before.clear();
        runner.buffers.before.reserve_exact(self.most_writes);

        let (mut allowed, mut next) = (self.most_marks, 0);
        while self.tracking {
            let Some(left) = readers.mark(&self.changed, &mut self.dirty, allowed) else {
                self.give_up();
                break;
            };
            self.changed.clear();
            let Some(first) = self.next_batch(readers, next..plan.batches.len()) else {
                self.last_backoff /= 2;
                next = plan.batches.len();
                break;
            };
            let end = plan.stages[plan.stages.partition_point(|stage| stage.batches.end <= first)].batches.end;
            let mut batch = Some(first);
            while let Some(index) = batch {
                Visit { tracker: self, readers, plan, index, executor, runner }.run();
                batch = self.next_batch(readers, index + 1..end);
            }
            (allowed, next) = (left, end);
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
    fn next_batch(&self, readers: &Readers, batches: Range<usize>) -> Option<usize> {
        let words = readers.words(batches.clone());
        Some(readers.batch_of(self.dirty.next_word(words.start).filter(|&word| word < words.end)?, batches.start))
    }
}

fn may_select(batch: &Batch) -> bool {
    can_skip(batch) && batch.lanes > DENSE
}

/// One batch's turn in a run.
struct Visit<'a, 'b> {
    tracker: &'a mut Tracker,
    readers: &'a Readers,
    plan: &'a Plan,
    index: usize,
    executor: &'a mut Executor<'b>,
    runner: &'a mut Runner,
}

impl Visit<'_, '_> {
    /// Runs the lanes that are dirty, in a row where they are many and one by one where they are few.
    fn run(mut self) {
        let (batch, words) = (&self.plan.batches[self.index], self.readers.words_of(self.index));
        let (mut row, mut selected) = (0..0, arrayvec::ArrayVec::<u32, MOST_SELECTED>::new());
        let mut from = words.start;
        while let Some(word) = self.tracker.dirty.next_word(from).filter(|&word| word < words.end) {
            from = word + 1;
            let (bits, first) = (self.tracker.dirty.take_word(word), (word - words.start) * WORD);
            let end = if runs_whole(batch) { batch.lanes } else { batch.lanes.min(first + WORD) };
            if may_select(batch) && bits.count_ones() as usize * DENSE < end - first {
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
        let (index, readers, is_whole) = (self.index, self.readers, runs_whole(&self.plan.batches[self.index]));
        self.watching(lanes.clone(), |executor, runner| match is_whole.then(|| readers.whole(index)) {
            Some(whole) if runner.is_worth_threads(executor.work(whole)) => runner.run_in_parallel(executor, whole),
            _ => executor.run_lanes(index, lanes, &mut runner.scratch),
        });
    }

    fn run_selected(&mut self, lanes: &[u32]) {
        let index = self.index;
        self.watching(lanes.iter().map(|&lane| lane as usize), |executor, runner| {
            executor.run_selected(index, lanes, &mut runner.buffers.selection, &mut runner.scratch);
        });
    }

    /// Notes the cells that a run of these lanes changes.
    fn watching(
        &mut self,
        lanes: impl ExactSizeIterator<Item = usize> + Clone,
        run: impl FnOnce(&mut Executor, &mut Runner),
    ) {
        if lanes.len() == 0 {
            return;
        }
        let Self { tracker, plan, index, executor, runner, .. } = self;
        tracker.lanes_run += if can_skip(&plan.batches[*index]) { lanes.len() } else { 0 };
        let writes = if tracker.tracking { &plan.batches[*index].writes[..] } else { &[] };
        let indexes = &plan.indexes;
        let cells_of = |access: Access| lanes.clone().map(move |lane| access.cell(lane, indexes));
        runner.buffers.before.clear();
        for &access in writes {
            let cells = executor.cells();
            runner.buffers.before.extend(cells_of(access).map(|cell| cells.get(cell).to_bits()));
        }
        run(executor, runner);
        for (&access, before) in writes.iter().zip(runner.buffers.before.chunks(lanes.len())) {
            let cells = executor.cells();
            let changed = cells_of(access).zip(before).filter(|&(cell, &old)| cells.get(cell).to_bits() != old);
            changed.for_each(|(cell, _)| tracker.changed(plan, cell));
        }
    }
}
