//! Skips the strips whose inputs have not changed since they last ran.
//!
//! A job is a pure function of what it reads, so running it again would store the same bits. When a cell changes, the
//! strips that read it wake: later in this run, or in the next. That costs more than it saves in a busy world, so a run
//! that wakes too many gives up and finishes without looking, and tries again after a while.

use std::ops::Range;

use crate::flags::ones;
use crate::kernels::{Board, Streams};
use crate::plan::{Access, Piece, Plan};
use crate::readers::{Readers, runs_whole};
use crate::{Runner, STRIP, TILE};

/// The most runs between two tries.
const LONGEST_REST: u32 = 128;
/// How many pieces ahead of the one that runs the operands are asked for.
const LOOKAHEAD: usize = 6;

/// Which strips must run.
#[derive(Default)]
pub(crate) struct Quiet {
    awake: Vec<u64>,
    /// Cells that have changed, and whose readers are not yet awake.
    changed: Vec<u32>,
    /// Whether those two account for every change since each strip last ran.
    tracking: bool,
    /// Skipping pays up to this many wakes in a run.
    most_wakes: usize,
    /// The runs to wait before the next try, and how long the last wait was.
    rest: u32,
    last_rest: u32,
    /// The lanes of the stage in hand that are awake, and what one piece of them wrote last time.
    pieces: Vec<Piece>,
    before: Vec<f32>,
}

impl Clone for Quiet {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    /// Buffers keep the room for their worst case, so that no run allocates.
    fn clone_from(&mut self, source: &Self) {
        self.awake.clone_from(&source.awake);
        self.changed.clone_from(&source.changed);
        self.changed.reserve_exact(source.changed.capacity() - source.changed.len());
        self.pieces.clear();
        self.pieces.reserve_exact(source.pieces.capacity());
        self.before.clear();
        self.before.reserve_exact(source.before.capacity());
        (self.tracking, self.most_wakes) = (source.tracking, source.most_wakes);
        (self.rest, self.last_rest) = (source.rest, source.last_rest);
    }
}

impl Quiet {
    pub fn new(plan: &Plan) -> Self {
        let Some(readers) = &plan.readers else { return Self::default() };
        let most_wakes = readers.count() / 4;
        let most_writes = plan.batches.iter().map(|batch| batch.writes.len() * batch.lanes.min(TILE)).max();
        Self {
            awake: vec![0; readers.restless.len()],
            changed: Vec::with_capacity(most_wakes),
            most_wakes,
            pieces: Vec::with_capacity(readers.count() / 2 + plan.batches.len()),
            before: Vec::with_capacity(most_writes.unwrap_or(0)),
            ..Self::default()
        }
    }

    pub fn forget(&mut self) {
        self.tracking = false;
    }

    #[inline]
    pub fn wake(&mut self, strip: usize) {
        self.awake[strip / 64] |= 1 << (strip % 64);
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

    /// Runs the strips that are awake, and returns the first batch that is left for the caller to run in full.
    pub fn run(&mut self, readers: &Readers, plan: &Plan, board: &mut Board, runner: &mut Runner) -> usize {
        if !std::mem::replace(&mut self.tracking, true) {
            self.awake.fill(u64::MAX);
            self.changed.clear();
        }
        self.awake.iter_mut().zip(&readers.restless).for_each(|(awake, restless)| *awake |= restless);
        let (mut wakes, mut next) = (0, 0);
        loop {
            let awake = &mut self.awake;
            wakes += readers.each(&self.changed, |strip| awake[strip / 64] |= 1 << (strip % 64));
            self.changed.clear();
            if wakes > self.most_wakes {
                self.give_up();
                return next;
            }
            let Some(first) = self.next_awake(readers.strip(next, 0)).filter(|&first| first < readers.count()) else {
                self.last_rest /= 2;
                return plan.batches.len();
            };
            let batch = readers.batch_of(first, next);
            next = plan.stages[plan.stages.partition_point(|stage| stage.batches.end <= batch)].batches.end;
            self.take_pieces(readers, plan, batch, first..readers.strip(next, 0));
            self.run_pieces(readers, plan, board, runner);
            if !self.tracking {
                return next;
            }
        }
    }

    fn next_awake(&self, from: usize) -> Option<usize> {
        let rest_of_word = self.awake.get(from / 64)? >> (from % 64);
        if rest_of_word != 0 {
            return Some(from + rest_of_word.trailing_zeros() as usize);
        }
        let word = from / 64 + 1 + self.awake[from / 64 + 1..].iter().position(|&word| word != 0)?;
        Some(word * 64 + self.awake[word].trailing_zeros() as usize)
    }

    /// Puts these strips to sleep, and lists the lanes of those that were awake.
    fn take_pieces(&mut self, readers: &Readers, plan: &Plan, mut batch: usize, strips: Range<usize>) {
        self.pieces.clear();
        for word in strips.start / 64..strips.end.div_ceil(64) {
            for strip in ones(self.awake[word]).map(|bit| word * 64 + bit).filter(|strip| strips.contains(strip)) {
                self.awake[word] ^= 1 << (strip % 64);
                batch = readers.batch_of(strip, batch);
                let start = (strip - readers.strip(batch, 0)) * STRIP;
                let end = plan.batches[batch].lanes.min(start + STRIP);
                match self.pieces.last_mut() {
                    Some(last) if last.batch == batch && last.lanes.end == start && last.lanes.len() < TILE => {
                        last.lanes.end = end;
                    }
                    _ => self.pieces.push(Piece { batch, lanes: start..end }),
                }
            }
        }
    }

    fn run_pieces(&mut self, readers: &Readers, plan: &Plan, board: &mut Board, runner: &mut Runner) {
        let (pieces, mut streams) = (std::mem::take(&mut self.pieces), Streams::default());
        for (position, Piece { batch: index, lanes }) in pieces.iter().enumerate() {
            if let Some(later) = pieces.get(position + LOOKAHEAD) {
                streams.prefetch(board, later);
            }
            let batch = &plan.batches[*index];
            let writes = if self.tracking { &batch.writes[..] } else { &[] };
            self.before.clear();
            for access in writes {
                match *access {
                    Access::Run(first) => {
                        self.before.extend_from_slice(&board.cells()[first as usize..][lanes.clone()])
                    }
                    _ => self.before.extend(lanes.clone().map(|lane| board.cells()[access.cell(lane, &plan.indexes)])),
                }
            }
            match runs_whole(batch).then(|| readers.whole(*index)) {
                Some(whole) if runner.is_worth_threads(whole) => runner.run_in_parallel(board, whole),
                Some(whole) => board.run_batches(whole.batches.clone(), &mut runner.scratch),
                None => board.run_lanes(*index, lanes.clone(), &mut runner.scratch),
            }
            for (write, access) in writes.iter().enumerate() {
                self.note_changes(readers, plan, board.cells(), (write * lanes.len(), *access), lanes.clone());
            }
        }
        self.pieces = pieces;
    }

    fn note_changes(
        &mut self,
        readers: &Readers,
        plan: &Plan,
        cells: &[f32],
        (at, access): (usize, Access),
        lanes: Range<usize>,
    ) {
        let differs = |old: f32, new: f32| old.to_bits() != new.to_bits();
        if let Access::Run(first) = access {
            let new = &cells[first as usize..][lanes.clone()];
            if !self.before[at..].iter().zip(new).fold(false, |any, (&old, &new)| any | differs(old, new)) {
                return;
            }
        }
        for (lane, at) in lanes.zip(at..) {
            let cell = access.cell(lane, &plan.indexes);
            if differs(self.before[at], cells[cell]) {
                self.changed(readers, cell);
            }
        }
    }
}
