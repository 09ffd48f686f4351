//! Who must run again when a cell changes.

use crate::STRIP;
use crate::kernels::prefetch;
use crate::plan::{Access, Batch, Plan, Stage};

/// With fewer strips that could sleep, running them all is as fast.
const LEAST_STRIPS: usize = 64;

/// For each cell of the world, the strips that read it.
pub(crate) struct Readers {
    /// The number of each batch's first strip, and last the number of strips. Those that run whole count as one.
    first_strips: Vec<u32>,
    pub restless: Vec<u64>,
    pub world_cells: usize,
    /// Where the list of each key starts. A key is a cell or, after those, a whole strip of cells.
    starts: Vec<u32>,
    strips: Vec<u32>,
    /// For batches that run whole, cut up for threads.
    wholes: Vec<Stage>,
}

pub(crate) fn runs_whole(batch: &Batch) -> bool {
    batch.population.is_some() || batch.reduction.is_some()
}

/// Visits each key with each strip that reads it, given batches with their first strips.
fn each_edge<'a>(
    plan: &Plan,
    world_cells: usize,
    batches: impl Iterator<Item = (&'a Batch, u32)>,
    mut visit: impl FnMut(usize, u32),
) {
    for (batch, first_strip) in batches {
        let (strips, strip_of) = (0..batch.width() / STRIP, |lane| first_strip + (lane / STRIP) as u32);
        for &access in &batch.reads {
            match access {
                Access::Run(first) if (first as usize).is_multiple_of(STRIP) => {
                    let first_key = world_cells + first as usize / STRIP;
                    strips.clone().for_each(|strip| visit(first_key + strip, first_strip + strip as u32));
                }
                Access::Cell(cell) => strips.clone().for_each(|strip| visit(cell as usize, first_strip + strip as u32)),
                _ => (0..batch.lanes).for_each(|lane| visit(access.cell(lane, &plan.indexes), strip_of(lane))),
            }
        }
    }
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

        let readers = || sleepers().map(|(index, batch)| (batch, first_strips[index]));
        let mut starts = vec![0u32; world_cells + world_cells / STRIP + 1];
        each_edge(plan, world_cells, readers(), |key, _| starts[key] += 1);
        (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut strips = vec![0; starts[starts.len() - 1] as usize];
        each_edge(plan, world_cells, readers(), |key, strip| {
            starts[key] -= 1;
            strips[starts[key] as usize] = strip;
        });
        Some(Self { first_strips, restless, world_cells, starts, strips, wholes })
    }

    pub fn strip(&self, batch: usize, lane: usize) -> usize {
        self.first_strips[batch] as usize + lane / STRIP
    }

    pub fn count(&self) -> usize {
        self.strip(self.first_strips.len() - 1, 0)
    }

    /// The batch that a strip belongs to, which is `from` or a later one.
    pub fn batch_of(&self, strip: usize, from: usize) -> usize {
        if strip < self.strip(from + 1, 0) {
            return from;
        }
        from + self.first_strips[from + 1..].partition_point(|&first| first as usize <= strip)
    }

    pub fn whole(&self, batch: usize) -> &Stage {
        &self.wholes[self.wholes.partition_point(|whole| whole.batches.start < batch)]
    }

    /// Visits the strips that read any of these cells, and says how many that was.
    pub fn each(&self, cells: &[u32], mut visit: impl FnMut(usize)) -> usize {
        let keys = |cell: u32| [cell as usize, self.world_cells + cell as usize / STRIP];
        let mut visited = 0;
        // Each lookup is two cache misses in a row. In passes, those of different cells overlap.
        for cells in cells.chunks(64) {
            let each_key = || cells.iter().flat_map(|&cell| keys(cell));
            each_key().for_each(|key| prefetch(&raw const self.starts[key]));
            each_key().for_each(|key| prefetch(self.strips.as_ptr().wrapping_add(self.starts[key] as usize)));
            each_key().for_each(|key| {
                let strips = &self.strips[self.starts[key] as usize..self.starts[key + 1] as usize];
                strips.iter().for_each(|&strip| visit(strip as usize));
                visited += strips.len();
            });
        }
        visited
    }
}
