//! A machine's memory, lent to the kernels for one run.

use std::marker::PhantomData;
use std::ops::Range;

use worldscript_stdlib::{Floats, Precision};

use super::vector::Float;
use super::{NarrowColumns, ThreadPool, interpreter};
use crate::buffer::Buffer;
use crate::constants::ConstantPool;
use crate::job::Occasion;
use crate::plan::{Batch, Operand, Plan, Stage};
use crate::{Hierarchy, STRIP, Vectors};

/// What instructions know of time and chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub tick: u64,
    pub seed: u64,
}

/// One thread's registers.
pub(crate) struct Scratch {
    pub vectors: Vectors,
    pub(super) registers: Buffer,
}

impl Scratch {
    pub fn new(vectors: Vectors) -> Self {
        Self { vectors, registers: Buffer::default() }
    }
}

pub(crate) struct Executor<'a> {
    pub(super) plan: &'a Plan,
    pub constants: &'a ConstantPool,
    /// These four are the machine's own, except while [selected lanes](Self::run_selected) run.
    pub(super) batches: &'a [Batch],
    pub(super) operands: &'a [Operand],
    pub(super) indexes: &'a [u32],
    pub(super) flags: *mut u8,
    /// While a stage runs whose operands name any.
    pub(super) replicas: &'a [u8],
    /// A bit for each cell of the world, in which ramps note [their changes](crate::changes), or else none.
    pub(super) changes: *mut [u64],
    pub(super) hierarchy: &'a Hierarchy,
    /// As many floats as the plan has cells, of its precision.
    pub(super) cells: *mut u8,
    pub(super) clock: Clock,
    /// By lane, in place of the clock's, or else none.
    pub(super) seeds: &'a [u64],
    pub(super) occasion: Occasion,
    pub(super) narrow: &'a NarrowColumns,
    /// From this lane on a batch is another thread's, whose cells must not be prefetched.
    pub(super) horizon: usize,
    pub(super) memory: PhantomData<&'a mut Buffer>,
}

// SAFETY: only `run_tasks` hands an executor to other threads, and they run the independent lanes of one stage.
unsafe impl Sync for Executor<'_> {}

impl<'a> Executor<'a> {
    #[inline]
    pub fn new(
        plan: &'a Plan,
        constants: &'a ConstantPool,
        hierarchy: &'a Hierarchy,
        (cells, narrow): (&'a mut Buffer, &'a mut NarrowColumns),
        flags: &'a mut [u64],
        clock: Clock,
        occasion: Occasion,
    ) -> Self {
        assert!(cells.floats(plan.precision).len() >= plan.cells && flags.len() == plan.flags.words());
        let (cells, flags) = (cells.words_mut().as_mut_ptr(), flags.as_mut_ptr().cast());
        let (batches, operands, indexes) = (&plan.batches, &constants.operands, plan.indexes.words());
        let (seeds, horizon, memory) = (&[], usize::MAX, PhantomData);
        Self {
            plan,
            constants,
            batches,
            operands,
            indexes,
            flags,
            replicas: &[],
            changes: &mut [],
            hierarchy,
            cells,
            clock,
            seeds,
            occasion,
            narrow: narrow.expire(),
            horizon,
            memory,
        }
    }

    #[inline]
    pub fn with_seeds(self, seeds: &'a [u64]) -> Self {
        Self { seeds, ..self }
    }

    /// It notes the changes of as many cells as these have bits.
    #[inline]
    pub fn noting<'b>(&'b mut self, changes: &'b mut [u64]) -> Executor<'b> {
        Executor { changes, ..*self }
    }

    /// The operands must be the machine's own, but for lists that have turned into replicas which lie within these.
    #[inline]
    pub fn with_replicas<'b>(&'b mut self, operands: &'b [Operand], replicas: &'b Buffer) -> Executor<'b> {
        Executor { operands, replicas: replicas.words(), ..*self }
    }

    #[inline]
    pub fn cells(&mut self) -> Floats<'_> {
        match self.plan.precision {
            Precision::Single => Floats::Single(self.cells_as()),
            Precision::Double => Floats::Double(self.cells_as()),
        }
    }

    #[inline]
    pub(super) fn cells_as<F: Float>(&mut self) -> &mut [F] {
        assert_eq!(F::PRECISION, self.plan.precision);
        // SAFETY: the executor holds the only borrow of these cells, and nothing runs while it is borrowed in turn.
        unsafe { std::slice::from_raw_parts_mut(self.cells.cast(), self.plan.cells) }
    }

    /// The work of a stage for the instances that there are now.
    #[inline]
    pub fn work(&self, stage: &Stage) -> u64 {
        if self.plan.open_columns.is_empty() {
            return stage.work;
        }
        let share = |batch: &Batch| batch.work * batch.live_lanes(self.hierarchy) as u64 / batch.lanes as u64;
        self.plan.batches[stage.batches.clone()].iter().filter(|it| it.occasion == Occasion::Tick).map(share).sum()
    }

    pub fn run_batches(&mut self, batches: Range<usize>, scratch: &mut Scratch) {
        self.run(batches, 0..usize::MAX, scratch);
    }

    pub fn run_lanes(&mut self, batch: usize, lanes: Range<usize>, scratch: &mut Scratch) {
        self.run(batch..batch + 1, lanes, scratch);
    }

    pub fn run_tasks(&mut self, stage: &Stage, pool: &mut ThreadPool, scratch: &mut Scratch) {
        let executor = &*self;
        pool.run(stage.tasks.len(), scratch, &|task, scratch| {
            for slice in &stage.tasks[task.index] {
                let horizon = if task.is_followed { usize::MAX } else { slice.lanes.end };
                Executor { horizon, ..*executor }.run(slice.batch..slice.batch + 1, slice.lanes.clone(), scratch);
            }
        });
    }

    /// Runs those of `lanes` that each batch has. They start at a whole strip.
    fn run(&self, batches: Range<usize>, lanes: Range<usize>, scratch: &mut Scratch) {
        assert!(lanes.start.is_multiple_of(STRIP));
        scratch.registers.grow_to(self.plan.scratch * self.plan.precision.bytes());
        let registers = scratch.registers.words_mut().as_mut_ptr();
        interpreter::run(self, scratch.vectors.0, &self.batches[batches], lanes, registers);
    }
}
