//! Skips the strips whose inputs have not changed since they last ran.
//!
//! A job is a pure function of what it reads, so running it again would store the same bits. When a cell changes, the
//! strips that read it wake: later in this run, or in the next. That costs more than it saves in a busy world, so a run
//! that wakes too many gives up and finishes without looking, and tries again after a while.

use crate::kernels::Board;
use crate::plan::{Access, Batch, Plan, Stage};
use crate::{Runner, STRIP, TILE};

/// With fewer strips that could sleep, running them all is as fast.
const LEAST_STRIPS: usize = 64;
/// The most runs between two tries.
const LONGEST_REST: u32 = 128;

/// For each cell of the world, the strips that read it.
pub(crate) struct Readers {
    /// The number of each batch's first strip, and last the number of strips. Those that run whole count as one.
    first_strips: Vec<u32>,
    restless: Vec<u64>,
    world_cells: usize,
    /// Where the list of each key starts. A key is a cell or, after those, a whole strip of cells.
    starts: Vec<u32>,
    strips: Vec<u32>,
    /// For batches that run whole, cut up for threads.
    wholes: Vec<Stage>,
}

fn runs_whole(batch: &Batch) -> bool {
    batch.population.is_some() || batch.reduction.is_some()
}

impl Readers {
    pub fn new(plan: &Plan, world_cells: usize) -> Option<Self> {
        let sleepers = || plan.batches.iter().enumerate().filter(|(_, batch)| !batch.restless && !batch.only_at_start);
        if sleepers().map(|(_, batch)| batch.width() / STRIP).sum::<usize>() < LEAST_STRIPS {
            return None;
        }
        let (mut first_strips, mut restless, mut wholes) = (vec![0], Vec::new(), Vec::new());
        for (index, batch) in plan.batches.iter().enumerate() {
            let first = first_strips[index] as usize;
            let end = first + if runs_whole(batch) { 1 } else { batch.width() / STRIP };
            first_strips.push(end as u32);
            restless.resize(end.div_ceil(64), 0);
            if batch.restless && !batch.only_at_start {
                (first..end).for_each(|strip| restless[strip / 64] |= 1 << (strip % 64));
            }
            if runs_whole(batch) {
                wholes.push(Stage::new(&plan.batches, index..index + 1));
            }
        }

        let each_edge = |visit: &mut dyn FnMut(usize, u32)| {
            for (index, batch) in sleepers() {
                for &access in &batch.reads {
                    for (lane, strip) in (0..batch.lanes).step_by(STRIP).zip(first_strips[index]..) {
                        let lanes = lane..batch.lanes.min(lane + STRIP);
                        match access {
                            Access::Run(first) if (first as usize).is_multiple_of(STRIP) => {
                                visit(world_cells + (first as usize + lane) / STRIP, strip);
                            }
                            Access::Cell(cell) => visit(cell as usize, strip),
                            _ => lanes.for_each(|lane| visit(access.cell(lane, &plan.indexes), strip)),
                        }
                    }
                }
            }
        };
        let mut starts = vec![0u32; world_cells + world_cells / STRIP + 1];
        each_edge(&mut |key, _| starts[key] += 1);
        (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut strips = vec![0; starts[starts.len() - 1] as usize];
        each_edge(&mut |key, strip| {
            starts[key] -= 1;
            strips[starts[key] as usize] = strip;
        });
        Some(Self { first_strips, restless, world_cells, starts, strips, wholes })
    }

    pub fn strip(&self, batch: usize, lane: usize) -> usize {
        self.first_strips[batch] as usize + lane / STRIP
    }

    fn count(&self) -> usize {
        self.strip(self.first_strips.len() - 1, 0)
    }

    fn of(&self, key: usize) -> &[u32] {
        &self.strips[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// Which strips must run.
#[derive(Clone, Default)]
pub(crate) struct Quiet {
    awake: Vec<u64>,
    /// Whether `awake` accounts for every change since each strip last ran.
    tracking: bool,
    wakes: usize,
    /// The runs to wait before the next try, and how long the last wait was.
    rest: u32,
    last_rest: u32,
    /// What the lanes in hand wrote last time.
    before: Vec<f32>,
}

impl Quiet {
    pub fn new(readers: Option<&Readers>) -> Self {
        Self { awake: vec![0; readers.map_or(0, |readers| readers.restless.len())], ..Self::default() }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.awake.clone_from(&source.awake);
        (self.tracking, self.wakes, self.rest, self.last_rest) =
            (source.tracking, source.wakes, source.rest, source.last_rest);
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
            for strips in [readers.of(cell), readers.of(readers.world_cells + cell / STRIP)] {
                strips.iter().for_each(|&strip| self.wake(strip as usize));
                self.wakes += strips.len();
            }
        }
    }

    pub fn worth_trying(&mut self, start: bool) -> bool {
        self.tracking &= !start;
        self.rest = self.rest.saturating_sub(1);
        !start && self.rest == 0
    }

    /// Runs the strips that are awake, and returns the first batch that is left for the caller to run in full.
    pub fn run(&mut self, readers: &Readers, plan: &Plan, board: &mut Board, runner: &mut Runner) -> usize {
        let everything = if std::mem::replace(&mut self.tracking, true) { 0 } else { u64::MAX };
        self.awake.iter_mut().zip(&readers.restless).for_each(|(awake, restless)| *awake |= restless | everything);
        let most_wakes = readers.count() / 3;
        let (mut strip, mut index) = (0, 0);
        while let Some(first) = self.next_awake(strip).filter(|&first| first < readers.count()) {
            if first >= readers.strip(index + 1, 0) {
                index += readers.first_strips[index + 1..].partition_point(|&start| start as usize <= first);
            }
            let (batch, own_first) = (&plan.batches[index], readers.strip(index, 0));
            let end = readers.strip(index + 1, 0).min(first + TILE / STRIP);
            strip = first;
            while strip < end && self.take(strip) {
                strip += 1;
            }
            let lanes = (first - own_first) * STRIP..batch.lanes.min((strip - own_first) * STRIP);
            self.run_lanes(readers, plan, board, runner, index, lanes);

            if self.tracking && self.wakes > most_wakes {
                self.tracking = false;
                self.last_rest = (2 * self.last_rest).clamp(2, LONGEST_REST);
                (self.rest, self.wakes) = (self.last_rest, 0);
                if !runs_whole(batch) {
                    board.run_lanes(index, (strip - own_first) * STRIP..batch.lanes, &mut runner.scratch);
                }
                return index + 1;
            }
        }
        (self.wakes, self.last_rest) = (0, self.last_rest / 2);
        plan.batches.len()
    }

    fn run_lanes(
        &mut self,
        readers: &Readers,
        plan: &Plan,
        board: &mut Board,
        runner: &mut Runner,
        index: usize,
        lanes: std::ops::Range<usize>,
    ) {
        let batch = &plan.batches[index];
        let written =
            || batch.writes.iter().flat_map(|access| lanes.clone().map(|lane| access.cell(lane, &plan.indexes)));
        self.before.clear();
        written().for_each(|cell| self.before.push(board.cell(cell)));
        if runs_whole(batch) {
            let whole = &readers.wholes[readers.wholes.partition_point(|whole| whole.batches.start < index)];
            if runner.is_worth_threads(whole) {
                runner.run_in_parallel(board, whole);
            } else {
                board.run_batches(index..index + 1, &mut runner.scratch);
            }
        } else {
            board.run_lanes(index, lanes.clone(), &mut runner.scratch);
        }
        written().enumerate().for_each(|(position, cell)| {
            if board.cell(cell).to_bits() != self.before[position].to_bits() {
                self.changed(readers, cell);
            }
        });
    }

    fn next_awake(&self, from: usize) -> Option<usize> {
        let rest_of_word = self.awake.get(from / 64)? >> (from % 64);
        if rest_of_word != 0 {
            return Some(from + rest_of_word.trailing_zeros() as usize);
        }
        let word = from / 64 + 1 + self.awake[from / 64 + 1..].iter().position(|&word| word != 0)?;
        Some(word * 64 + self.awake[word].trailing_zeros() as usize)
    }

    /// Puts a strip to sleep, and says whether it was awake.
    fn take(&mut self, strip: usize) -> bool {
        let (word, bit) = (&mut self.awake[strip / 64], 1 << (strip % 64));
        std::mem::replace(word, *word & !bit) & bit != 0
    }
}
