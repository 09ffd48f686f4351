//! The processor's side of a run: vector instructions, threads and scratch space.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use fearless_simd::Level;

use crate::Stopwatch;
use crate::kernels::{Executor, Scratch, ThreadPool};
use crate::plan::{Plan, Stage};
use crate::skipping::Buffers;
use crate::tuner::Tuner;

/// A set of vector instructions that this processor has. All give the same bits.
#[derive(Clone, Copy, Debug)]
pub struct Vectors(pub(crate) Level);

impl Default for Vectors {
    /// The widest.
    fn default() -> Self {
        Self(Level::new())
    }
}

impl Vectors {
    /// Widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let narrower = [
            best.as_avx512().and(best.as_avx2()).map(Level::Avx2),
            best.as_avx2().and(best.as_sse2()).map(Level::Sse2),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let narrower = [None];
        [best].into_iter().chain(narrower.into_iter().flatten()).map(Self).collect()
    }
}

/// Runs machines, one at a time.
pub struct Runner {
    pub(crate) scratch: Scratch,
    pub(crate) buffers: Buffers,
    threads: usize,
    parallel_from: u64,
    /// How many gathers of a stage one filter must spare for it to keep replicas. With 0, all do from the first run on.
    pub replicate_from: usize,
    /// Started by the first stage that is worth it.
    pool: Option<ThreadPool>,
    pub(crate) tuner: Tuner,
    pub stopwatch: Option<Stopwatch>,
}

impl Runner {
    /// The work of a stage, as a [`Footprint`](crate::Footprint) counts it, from which threads are faster than one.
    pub const PARALLEL_FROM: u64 = 200_000;

    pub const REPLICATE_FROM: usize = 1000;

    /// With 0 threads it takes as many as there are cores. It leaves them idle while one proves faster, unless
    /// `parallel_from` is 0.
    pub fn new(vectors: Vectors, threads: usize, parallel_from: u64) -> Self {
        Self {
            scratch: Scratch::new(vectors),
            buffers: Buffers::default(),
            threads,
            parallel_from,
            replicate_from: Self::REPLICATE_FROM,
            pool: None,
            tuner: Tuner::default(),
            stopwatch: None,
        }
    }

    /// For a run that the tuner needs to know of.
    #[inline]
    pub(crate) fn start_clock(&self, plan: &Plan) -> Option<Instant> {
        (self.pool.is_some() && (1..=plan.peak_work).contains(&self.parallel_from)).then(Instant::now)
    }

    /// Runs all lanes of some batches, which end with a stage.
    #[inline]
    pub(crate) fn run_batches(&mut self, executor: &mut Executor, plan: &Plan, batches: Range<usize>) {
        let mut next = batches.start;
        if self.is_worth_threads(plan.peak_work) {
            let stages = [batches.start, batches.end].map(|at| plan.stages.partition_point(|it| it.batches.start < at));
            for (stage, index) in plan.stages[stages[0]..stages[1]].iter().zip(stages[0]..) {
                // Before a large stage even a small one is shared, so that its results are in the right caches.
                let feeds_large =
                    || plan.stages.get(index + 1).is_some_and(|next| executor.work(next) / 8 >= self.parallel_from);
                if self.is_worth_threads(executor.work(stage)) || stage.tasks.len() > 1 && feeds_large() {
                    executor.run_batches(next..stage.batches.start, &mut self.scratch);
                    self.run_in_parallel(executor, stage);
                    next = stage.batches.end;
                }
            }
        }
        executor.run_batches(next..batches.end, &mut self.scratch);
    }

    /// Adds up `count(part, parts)` over all parts: one for each thread that is at work.
    pub(crate) fn sum(&mut self, count: impl Fn(usize, usize) -> u64 + Sync) -> u64 {
        let Some(pool) = self.pool.as_mut().filter(|_| !self.tuner.is_alone) else { return count(0, 1) };
        let (parts, sum) = (pool.threads(), AtomicU64::new(0));
        pool.run(parts, &mut self.scratch, &|part, _| _ = sum.fetch_add(count(part.index, parts), Ordering::Relaxed));
        sum.into_inner()
    }

    pub(crate) fn is_worth_threads(&self, work: u64) -> bool {
        self.threads != 1 && work >= self.parallel_from && !self.tuner.is_alone
    }

    pub(crate) fn run_in_parallel(&mut self, executor: &mut Executor, stage: &Stage) {
        let pool = self.pool.get_or_insert_with(|| {
            let cores = || std::thread::available_parallelism().map_or(1, usize::from);
            ThreadPool::new(if self.threads == 0 { cores() } else { self.threads } - 1, self.scratch.vectors)
        });
        executor.run_tasks(stage, pool, &mut self.scratch);
    }
}
