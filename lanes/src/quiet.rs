//! Skips the lanes whose inputs have not changed since they last ran.
//!
//! A job is a pure function of what it reads, so running it again would store the same bits. When a cell changes, the
//! lanes that read it wake: later in this run, or in the next. That costs more than it saves in a busy world, so a run
//! that wakes too many gives up and finishes without looking, and tries again after a while.

use std::ops::Range;

use crate::awake::{Awake, WORD};
use crate::flags::ones;
use crate::kernels::{Board, MOST_PICKED, Picker};
use crate::plan::{Access, Batch, Plan};
use crate::readers::{Readers, WAKE_COST, can_sleep, runs_whole};
use crate::{Runner, TILE};

/// The most runs between two tries.
const LONGEST_REST: u32 = 128;
/// Where one lane in this many is awake, they run with their neighbours.
const DENSE: usize = 8;

/// Which lanes must run.
#[derive(Default)]
pub(crate) struct Quiet {
    awake: Awake,
    /// Cells that have changed, and whose readers are not yet awake.
    changed: Vec<u32>,
    /// Whether those two account for every change since each lane last ran.
    tracking: bool,
    /// Skipping pays up to this many wakes in a run.
    most_wakes: usize,
    /// The runs to wait before the next try, and how long the last wait was.
    rest: u32,
    last_rest: u32,
    /// The most cells that a tile writes, and the most operands of a batch.
    most_writes: usize,
    most_ports: usize,
}

/// What a run needs only while it lasts.
#[derive(Default)]
pub(crate) struct Buffers {
    picker: Picker,
    /// What the lanes in hand wrote last time.
    before: Vec<f32>,
}

impl Clone for Quiet {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    /// Keeps room for the worst case, so that no run allocates.
    fn clone_from(&mut self, source: &Self) {
        let (mut awake, mut changed) = (std::mem::take(&mut self.awake), std::mem::take(&mut self.changed));
        awake.copy_from(&source.awake);
        changed.clone_from(&source.changed);
        changed.reserve_exact(source.most_wakes - changed.len());
        *self = Self { awake, changed, ..*source };
    }
}

impl Quiet {
    pub fn new(plan: &Plan) -> Self {
        let Some(readers) = &plan.readers else { return Self::default() };
        let sleepers = || plan.batches.iter().filter(|batch| can_sleep(batch));
        let most_wakes = sleepers().map(Batch::width).sum::<usize>() / WAKE_COST;
        Self {
            awake: Awake::new(readers.words(0..plan.batches.len()).len()),
            changed: Vec::with_capacity(most_wakes),
            most_wakes,
            most_writes: plan
                .batches
                .iter()
                .map(|batch| batch.writes.len() * batch.lanes.min(TILE))
                .fold(0, usize::max),
            most_ports: sleepers().filter(|batch| may_pick(batch)).map(|batch| batch.ports.len()).fold(0, usize::max),
            ..Self::default()
        }
    }

    pub fn forget(&mut self) {
        self.tracking = false;
    }

    #[inline]
    pub fn wake(&mut self, lane: usize) {
        self.awake.add(lane);
    }

    #[inline]
    pub fn changed(&mut self, readers: &Readers, cell: usize) {
        if self.tracking && cell < readers.world_cells {
            if self.changed.len() < self.most_wakes {
                self.changed.push(cell as u32);
            } else {
                self.give_up();
            }
        }
    }

    fn give_up(&mut self) {
        self.last_rest = (2 * self.last_rest).clamp(2, LONGEST_REST);
        (self.tracking, self.rest) = (false, self.last_rest);
    }

    pub fn worth_trying(&mut self, start: bool) -> bool {
        self.tracking &= !start;
        self.rest = self.rest.saturating_sub(1);
        !start && self.rest == 0
    }

    /// Runs the lanes that are awake, and returns the first batch that is left for the caller to run in full.
    pub fn run(&mut self, readers: &Readers, plan: &Plan, board: &mut Board, runner: &mut Runner) -> usize {
        if !std::mem::replace(&mut self.tracking, true) {
            self.awake.add_words(readers.words(0..plan.batches.len()));
            self.changed.clear();
        }
        readers.wake_restless(&mut self.awake);
        runner.buffers.picker.make_room(plan, self.most_ports, &mut runner.scratch);
        runner.buffers.before.clear();
        runner.buffers.before.reserve_exact(self.most_writes);

        let (mut allowed, mut next) = (self.most_wakes, 0);
        while self.tracking {
            let Some(left) = readers.wake(&self.changed, &mut self.awake, allowed) else {
                self.give_up();
                break;
            };
            self.changed.clear();
            let Some(first) = self.next_batch(readers, next..plan.batches.len()) else {
                self.last_rest /= 2;
                return plan.batches.len();
            };
            let end = plan.stages[plan.stages.partition_point(|stage| stage.batches.end <= first)].batches.end;
            let mut batch = Some(first);
            while let Some(index) = batch {
                Visit { quiet: self, readers, plan, index, board, runner }.run();
                batch = self.next_batch(readers, index + 1..end);
            }
            (allowed, next) = (left, end);
        }
        next
    }

    /// The first of these batches that has a lane awake.
    fn next_batch(&self, readers: &Readers, batches: Range<usize>) -> Option<usize> {
        let words = readers.words(batches.clone());
        Some(readers.batch_of(self.awake.next_word(words.start).filter(|&word| word < words.end)?, batches.start))
    }
}

fn may_pick(batch: &Batch) -> bool {
    can_sleep(batch) && batch.lanes > DENSE
}

/// One batch's turn in a run.
struct Visit<'a, 'b> {
    quiet: &'a mut Quiet,
    readers: &'a Readers,
    plan: &'a Plan,
    index: usize,
    board: &'a mut Board<'b>,
    runner: &'a mut Runner,
}

impl Visit<'_, '_> {
    /// Runs the lanes that are awake, in a row where they are many and one by one where they are few.
    fn run(mut self) {
        let (batch, words) = (&self.plan.batches[self.index], self.readers.words_of(self.index));
        let (mut row, mut picked) = (0..0, arrayvec::ArrayVec::<u32, MOST_PICKED>::new());
        let mut from = words.start;
        while let Some(word) = self.quiet.awake.next_word(from).filter(|&word| word < words.end) {
            from = word + 1;
            let (bits, first) = (self.quiet.awake.take_word(word), (word - words.start) * WORD);
            let end = if runs_whole(batch) { batch.lanes } else { batch.lanes.min(first + WORD) };
            if may_pick(batch) && bits.count_ones() as usize * DENSE < end - first {
                picked.extend(ones(bits).map(|bit| (first + bit) as u32));
                if picked.remaining_capacity() < WORD / DENSE {
                    self.run_picked(&picked);
                    picked.clear();
                }
            } else if row.end == first && row.len() < TILE {
                row.end = end;
            } else {
                self.run_row(std::mem::replace(&mut row, first..end));
            }
        }
        self.run_row(row);
        self.run_picked(&picked);
    }

    fn run_row(&mut self, lanes: Range<usize>) {
        let (index, readers, is_whole) = (self.index, self.readers, runs_whole(&self.plan.batches[self.index]));
        self.watching(lanes.clone(), |board, runner| match is_whole.then(|| readers.whole(index)) {
            Some(whole) if runner.is_worth_threads(whole) => runner.run_in_parallel(board, whole),
            _ => board.run_lanes(index, lanes, &mut runner.scratch),
        });
    }

    fn run_picked(&mut self, lanes: &[u32]) {
        let index = self.index;
        self.watching(lanes.iter().map(|&lane| lane as usize), |board, runner| {
            board.run_picked(index, lanes, &mut runner.buffers.picker, &mut runner.scratch);
        });
    }

    /// Notes the cells that a run of these lanes changes.
    fn watching(
        &mut self,
        lanes: impl ExactSizeIterator<Item = usize> + Clone,
        run: impl FnOnce(&mut Board, &mut Runner),
    ) {
        if lanes.len() == 0 {
            return;
        }
        let Self { quiet, readers, plan, index, board, runner } = self;
        let writes = if quiet.tracking { &plan.batches[*index].writes[..] } else { &[] };
        let indexes = &plan.indexes;
        let cells_of = |access: Access| lanes.clone().map(move |lane| access.cell(lane, indexes));
        runner.buffers.before.clear();
        for &access in writes {
            let cells = board.cells();
            runner.buffers.before.extend(cells_of(access).map(|cell| cells[cell]));
        }
        run(board, runner);
        for (&access, before) in writes.iter().zip(runner.buffers.before.chunks(lanes.len())) {
            let cells = board.cells();
            let changed = cells_of(access).zip(before).filter(|&(cell, old)| cells[cell].to_bits() != old.to_bits());
            changed.for_each(|(cell, _)| quiet.changed(readers, cell));
        }
    }
}
