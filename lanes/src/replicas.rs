//! Lets ramps read *replicas* of their cells, which lie in the order of their lanes and need no gather.
//!
//! A replica may be out of date as long as it gives its ramp the same height. So before a stage runs, a cell is *pushed*
//! only to the ramps that it has [crossed](crate::crossings) since the last time. In a world so busy that this costs more
//! than gathering, the stage gathers, and tries again after a while.

use std::sync::Arc;

use crate::Runner;
use crate::backoff::Backoff;
use crate::buffer::Buffer;
use crate::constants::ConstantPool;
use crate::crossings::{BLOCK, Crossings, Histogram, gathered_ramps};
use crate::kernels::{Executor, Push};
use crate::plan::{Batch, Operand, Plan, Space, Stage};

/// Making the filters takes some dozens of runs, so a short job never makes them.
const WARM_UP: u32 = 24;
/// With more gathers, the replicas and filters no longer stay in the cache, and gain nothing.
const MOST_READS: usize = 1 << 20;
/// What a push, a block and a row cost, in gathers spared.
const PUSH_COST: usize = 10;
const BLOCK_COST: usize = 40;
const ROW_COST: usize = 8;

#[derive(Default)]
pub(crate) struct Replicas {
    /// Those in which the machine has run all lanes, up to the warm-up.
    runs: u32,
    stages: Option<Vec<Replicated>>,
    /// The machine's, but with [`Space::Replicas`], as far as the last stage that has any.
    operands: Vec<Operand>,
    /// Each is where its cell is listed in [`Plan::indexes`].
    values: Buffer,
}

struct Replicated {
    filter: Arc<Filter>,
    /// The cells of each block as they were last pushed. It starts out as zeros, as the replicas do.
    pushed: Buffer,
    /// Whether that was on the last run.
    is_recent: bool,
    /// The replicas whose ramps have moved since the filter was made. They are pushed on every run.
    patched: Vec<u32>,
    backoff: Backoff<512>,
}

struct Filter {
    stage: usize,
    crossings: Crossings,
    /// Where its last replica ends.
    words: usize,
    /// With more pushes than this, gathering is quicker.
    most_pushes: usize,
}

impl Clone for Replicas {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    /// A twin shares the filters, and fills its own replicas if it ever runs.
    fn clone_from(&mut self, source: &Self) {
        self.runs = 0;
        self.operands.clone_from(&source.operands);
        self.values.clear();
        self.stages.clone_from(&source.stages);
    }
}

impl Clone for Replicated {
    fn clone(&self) -> Self {
        Self { patched: self.patched.clone(), backoff: self.backoff, ..Self::new(self.filter.clone()) }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.filter, self.is_recent, self.backoff) = (source.filter.clone(), false, source.backoff);
        self.pushed.clear();
        self.patched.clone_from(&source.patched);
    }
}

fn count_reads(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.lanes * gathered_ramps(batch).count()).sum()
}

impl Filter {
    fn new(plan: &Plan, (index, stage): (usize, &Stage), constants: &ConstantPool, least: usize) -> Option<Self> {
        let batches = &plan.batches[stage.batches.clone()];
        let reads = count_reads(batches);
        // Making one takes a pass over all blocks.
        if reads < least.max(plan.world_cells / BLOCK) {
            return None;
        }
        let ends =
            batches.iter().flat_map(|batch| gathered_ramps(batch).map(|(_, list)| list.word(batch.width() - 1) + 1));
        let (words, histogram) = (ends.max()?, Histogram::new(plan, batches));
        let scan = BLOCK_COST * histogram.blocks() + ROW_COST * histogram.rows();
        if least > 0 && scan > reads / 2 {
            return None;
        }
        let most_pushes = if least == 0 { reads } else { (reads - scan) / PUSH_COST };
        let crossings = Crossings::new(plan, batches, histogram, constants);
        Some(Self { stage: index, crossings, words, most_pushes })
    }
}

impl Replicas {
    /// Runs all lanes of the batches from `first` on.
    #[inline]
    pub fn run_from(&mut self, mut first: usize, plan: &Plan, executor: &mut Executor, runner: &mut Runner) {
        if self.stages.is_none() && first < plan.batches.len() {
            self.warm_up(plan, executor.constants, runner);
        }
        for own in self.stages.iter_mut().flatten() {
            let stage = &plan.stages[own.filter.stage];
            if stage.batches.start >= first && own.backoff.is_due() {
                runner.run_batches(executor, plan, first..stage.batches.start);
                own.push(&mut self.values, plan, executor, runner);
                runner.run_batches(
                    &mut executor.with_replicas(&self.operands, &self.values),
                    plan,
                    stage.batches.clone(),
                );
                first = stage.batches.end;
            }
        }
        runner.run_batches(executor, plan, first..plan.batches.len());
    }

    fn warm_up(&mut self, plan: &Plan, constants: &ConstantPool, runner: &Runner) {
        let least = runner.replicate_from;
        self.runs += 1;
        if self.runs > WARM_UP || least == 0 {
            let may_pay =
                least == 0 || runner.scratch.vectors.shuffles_bytes() && count_reads(&plan.batches) <= MOST_READS;
            let stages = plan.stages.iter().enumerate().filter(|_| may_pay);
            let filters = stages.filter_map(|stage| Filter::new(plan, stage, constants, least));
            let stages = Vec::from_iter(filters.map(|filter| Replicated::new(Arc::new(filter))));
            for own in &stages {
                for batch in &plan.batches[plan.stages[own.filter.stage].batches.clone()] {
                    self.adopt_operands(batch, constants);
                }
            }
            self.stages = Some(stages);
        }
    }

    /// Notes that an argument of a lane has another number.
    #[inline]
    pub fn patch(&mut self, plan: &Plan, (batch, arg): (usize, usize), lane: usize) {
        let Some(stages) = &mut self.stages else { return };
        let at = stages.partition_point(|own| plan.stages[own.filter.stage].batches.end <= batch);
        if let Some(own) = stages.get_mut(at).filter(|own| plan.stages[own.filter.stage].batches.contains(&batch)) {
            let moved = gathered_ramps(&plan.batches[batch]).filter(|(read, _)| read.numbers.contains(&arg));
            own.patched.extend(moved.map(|(_, list)| list.word(lane) as u32));
            if own.is_worn_out() {
                *self = Self::default();
            }
        }
    }

    /// Must follow once the numbers of a batch have moved.
    pub fn follow(&mut self, batch: &Batch, constants: &ConstantPool) {
        if batch.operands.end <= self.operands.len() {
            self.adopt_operands(batch, constants);
        }
    }

    fn adopt_operands(&mut self, batch: &Batch, constants: &ConstantPool) {
        let missing = &constants.operands[self.operands.len().min(batch.operands.end)..batch.operands.end];
        self.operands.extend_from_slice(missing);
        for at in batch.operands.clone() {
            let operand = constants.operands[at];
            let is_replicated = operand.space == Space::Gathered && gathered_ramps(batch).any(|it| it.1 == operand);
            self.operands[at] = if is_replicated { Operand { space: Space::Replicas, ..operand } } else { operand };
        }
    }
}

impl Replicated {
    fn new(filter: Arc<Filter>) -> Self {
        Self { filter, pushed: Buffer::default(), is_recent: false, patched: Vec::new(), backoff: Backoff::default() }
    }

    fn push(&mut self, values: &mut Buffer, plan: &Plan, executor: &mut Executor, runner: &mut Runner) {
        let Filter { stage, crossings, words, most_pushes, .. } = &*self.filter;
        values.grow_to(words * plan.precision.bytes());
        self.pushed.grow_to(crossings.blocks.len() * BLOCK * plan.precision.bytes());
        let is_shared = runner.is_worth_threads(plan.stages[*stage].work);
        let mut push = Push::new(executor, crossings, &mut self.pushed, values);
        push.always(&self.patched);
        let pushes = push.crossed(runner, is_shared);
        // The first push after a wait makes up for all its runs, and so says nothing of the next.
        match (std::mem::replace(&mut self.is_recent, true), pushes <= *most_pushes) {
            (false, _) => {}
            (true, true) => self.backoff.succeed(),
            (true, false) => {
                self.backoff.fail();
                self.is_recent = false;
            }
        }
    }

    /// Whether so many ramps have moved that a new filter would pay.
    fn is_worn_out(&mut self) -> bool {
        if self.patched.len() <= self.filter.most_pushes / 2 {
            return false;
        }
        self.patched.sort_unstable();
        self.patched.dedup();
        self.patched.len() > self.filter.most_pushes / 4
    }
}
