//! Lets instructions read *replicas* of their cells, which lie in the order of their lanes and need no gather.
//!
//! Before a stage runs, each cell that has [changed](crate::changes) is *pushed* to its replicas. That of a ramp may be
//! out of date as long as it gives the same height, and so waits until the cell has [crossed](crate::crossings) it. In a
//! world so busy that pushing costs more than gathering, the stage gathers, and tries again after a while.

use std::sync::Arc;

use crate::Runner;
use crate::backoff::Backoff;
use crate::buffer::Buffer;
use crate::changes::NotedCells;
use crate::constants::ConstantPool;
use crate::crossings::{BLOCK, Target, gathered_ramps, targets};
use crate::kernels::{Executor, Push};
use crate::plan::{Batch, Operand, Plan, Space};
use crate::replica_costs::{CACHED_READS, Costs};
use crate::replica_set::{Chooser, Filter, Gather, ReplicaSet};
use crate::sample::Sample;

/// Making the filters takes some dozens of runs, so a short job never makes them.
const WARM_UP: u32 = 24;

#[derive(Default)]
pub(crate) struct Replicas {
    /// Those in which the machine has run all lanes, up to the warm-up.
    runs: u32,
    /// How many cells are gathered that could be replicas.
    reads: Option<usize>,
    sample: Sample,
    /// In the order of their stages.
    sets: Option<Vec<Replicated>>,
    /// The machine's, but with [`Space::Replicas`] for the sets that are in use.
    operands: Vec<Operand>,
    /// Each is where its cell is listed in [`Plan::indexes`].
    values: Buffer,
    /// If any filter needs them, with the bits in which their changes are noted.
    noted: Option<Arc<NotedCells>>,
    changes: Vec<u64>,
    /// Whether one of those has changed unnoted.
    is_stale: bool,
    /// The set, batch, position and lane of each ramp that is about to move.
    moving: Vec<[usize; 4]>,
}

struct Replicated {
    set: Arc<ReplicaSet>,
    is_in_use: bool,
    /// Whether it has been pushed since it last gave up.
    is_recent: bool,
    /// The cells that its filter compares, as they were last pushed, or none before the first push.
    pushed: Buffer,
    /// The replicas whose ramps have moved since the filter was made. They are pushed on every run, in this order.
    patched: Vec<Target>,
    backoff: Backoff<512>,
}

impl Clone for Replicas {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    /// A twin shares the filters, and fills its own replicas if it ever runs.
    fn clone_from(&mut self, source: &Self) {
        (self.runs, self.reads) = (0, source.reads);
        self.sample.forget();
        self.operands.clone_from(&source.operands);
        self.values.clear();
        self.sets.clone_from(&source.sets);
        self.noted.clone_from(&source.noted);
        self.changes.clone_from(&source.changes);
    }
}

impl Clone for Replicated {
    fn clone(&self) -> Self {
        let mut twin = Self::new(self.set.clone());
        twin.clone_from(self);
        twin
    }

    fn clone_from(&mut self, source: &Self) {
        self.set.clone_from(&source.set);
        (self.is_in_use, self.is_recent, self.backoff) = (source.is_in_use, false, source.backoff);
        self.pushed.clear();
        self.patched.clone_from(&source.patched);
    }
}

impl Replicas {
    /// Runs all lanes of the batches from `first` on.
    #[inline]
    pub fn run_from(&mut self, mut first: usize, plan: &Plan, executor: &mut Executor, runner: &mut Runner) {
        if self.sets.is_none() && first < plan.batches.len() {
            self.warm_up(plan, executor, runner);
        }
        let Some(sets) = self.sets.as_mut().filter(|sets| !sets.is_empty()) else {
            return runner.run_batches(executor, plan, first..plan.batches.len());
        };
        // The batches before the first have run without noting.
        if std::mem::take(&mut self.is_stale) || first > 0 {
            let noting = sets.iter_mut().filter(|own| matches!(own.set.filter, Filter::Changes(_)));
            noting.filter(|own| own.is_recent).for_each(Replicated::give_up);
        }
        let executor = &mut executor.noting(&mut self.changes);
        for of_stage in sets.chunk_by_mut(|one, other| one.set.stage == other.set.stage) {
            let batches = plan.stages[of_stage[0].set.stage].batches.clone();
            if batches.start >= first {
                runner.run_batches(executor, plan, std::mem::replace(&mut first, batches.end)..batches.start);
                for own in of_stage {
                    if own.is_due(&mut self.operands, executor.constants) {
                        own.push(&mut self.values, plan, executor, runner);
                    }
                }
                runner.run_batches(&mut executor.with_replicas(&self.operands, &self.values), plan, batches);
            }
        }
        runner.run_batches(executor, plan, first..plan.batches.len());
    }

    fn warm_up(&mut self, plan: &Plan, executor: &mut Executor, runner: &Runner) {
        let (least, costs, constants) = (runner.replicate_from, Costs::of(runner.scratch.vectors), executor.constants);
        if self.runs < WARM_UP && least > 0 {
            self.runs += 1;
            return;
        }
        let count = || plan.batches.iter().flat_map(|batch| Gather::all_of(batch, constants)).map(|it| it.lanes).sum();
        let reads = *self.reads.get_or_insert_with(count);
        let (may_pay, is_cached) = (least == 0 || (least..=costs.most_reads).contains(&reads), reads <= CACHED_READS);
        if may_pay && least > 0 && !is_cached && !self.sample.is_calm(plan, constants, executor.cells(), costs.calm) {
            return;
        }
        let sets = self.sets.insert(Vec::new());
        if may_pay {
            let (noted, push_cost) =
                (NotedCells::new(plan, constants), if is_cached { 1 } else { costs.uncached_push });
            let chooser = Chooser { plan, constants, noted: &noted, costs, least, push_cost };
            let chosen = (0..plan.stages.len()).flat_map(|stage| chooser.sets_of(stage));
            sets.extend(chosen.map(|set| Replicated::new(Arc::new(set))));
            if !sets.is_empty() {
                self.operands.clone_from(&constants.operands);
            }
            if sets.iter().any(|own| matches!(own.set.filter, Filter::Changes(_))) {
                (self.noted, self.changes) = (Some(Arc::new(noted)), vec![0; plan.world_cells.div_ceil(BLOCK)]);
            }
        }
    }

    /// Says that any cell may have changed outside a run of these.
    pub fn forget(&mut self) {
        self.is_stale = true;
    }

    /// The same for one cell.
    #[inline]
    pub fn set(&mut self, cell: usize) {
        if self.noted.as_ref().is_some_and(|noted| noted.contains(cell)) {
            self.forget();
        }
    }

    /// Notes that an argument of a lane has another number.
    #[inline]
    pub fn patch(&mut self, plan: &Plan, (batch, arg): (usize, usize), lane: usize) {
        let Some(sets) = &self.sets else { return };
        let at = sets.partition_point(|own| plan.stages[own.set.stage].batches.end <= batch);
        if let Some(own) = sets.get(at).filter(|own| plan.stages[own.set.stage].batches.contains(&batch))
            && let Filter::Crossings(_) = own.set.filter
        {
            let ramps = gathered_ramps(&plan.batches[batch]).enumerate();
            let moved = ramps.filter(|(_, (read, _))| read.numbers.contains(&arg));
            self.moving.extend(moved.map(|(position, _)| [at, batch, position, lane]));
        }
    }

    /// Must follow once those numbers are in place.
    pub fn commit(&mut self, plan: &Plan, constants: &ConstantPool) {
        let Some(sets) = &mut self.sets else { return };
        self.moving.dedup();
        for [set, batch, position, lane] in std::mem::take(&mut self.moving) {
            let batch = &plan.batches[batch];
            let ramp = gathered_ramps(batch).nth(position).expect("it was patched");
            sets[set].patched.push(targets(batch, ramp, (plan, constants))(lane).0);
            if sets[set].is_worn_out() {
                *self = Self::default();
                return;
            }
        }
    }

    /// Must follow once the numbers of a batch have moved.
    pub fn follow(&mut self, batch: &Batch, constants: &ConstantPool) {
        let own = self.operands.get_mut(batch.operands.clone()).into_iter().flatten();
        let pairs = own.zip(&constants.operands[batch.operands.clone()]);
        pairs.filter(|(own, _)| own.space != Space::Replicas).for_each(|(own, &new)| *own = new);
    }
}

impl Replicated {
    fn new(set: Arc<ReplicaSet>) -> Self {
        let (pushed, patched, backoff) = Default::default();
        Self { set, is_in_use: false, is_recent: false, pushed, patched, backoff }
    }

    /// Counts a run, and has the operands read replicas in it or else gather.
    fn is_due(&mut self, operands: &mut [Operand], constants: &ConstantPool) -> bool {
        let is_due = self.backoff.is_due();
        if std::mem::replace(&mut self.is_in_use, is_due) != is_due {
            let holds_lines = matches!(self.set.filter, Filter::Crossings(_));
            for &Gather { position, .. } in &self.set.gathers {
                let own = position..position + if holds_lines { 3 } else { 1 };
                operands[own.clone()].copy_from_slice(&constants.operands[own.clone()]);
                if is_due {
                    operands[position].space = Space::Replicas;
                    operands[own][1..].fill(Operand::APPLIED);
                }
            }
        }
        is_due
    }

    fn push(&mut self, values: &mut Buffer, plan: &Plan, executor: &mut Executor, runner: &mut Runner) {
        let ReplicaSet { stage, filter, gathers, words, most_pushes } = &*self.set;
        values.grow_to(words * plan.precision.bytes());
        let is_first = self.pushed.words::<u8>().is_empty();
        self.pushed.grow_to(filter.compared_cells() * plan.precision.bytes());
        let (stage, constants) = (&plan.stages[*stage], executor.constants);
        let mut push = Push::new(executor, filter, &mut self.pushed, values);
        let pushes = push.filtered(runner, runner.is_worth_threads(stage.work));
        match filter {
            Filter::Crossings(_) if is_first => {
                for batch in &plan.batches[stage.batches.clone()] {
                    for target_of in gathered_ramps(batch).map(|ramp| targets(batch, ramp, (plan, constants))) {
                        push.lines((0..batch.lanes).map(|lane| target_of(lane).0));
                    }
                }
            }
            Filter::Crossings(_) => push.lines(self.patched.iter().copied()),
            Filter::Changes(filter) if self.is_recent => push.cells_to(filter.unfiltered.iter().copied()),
            Filter::Changes(_) => gathers.iter().for_each(|gather| push.cells_to(gather.words())),
        }
        // The first push after a wait makes up for all its runs, and so says nothing of the next.
        match (std::mem::replace(&mut self.is_recent, true), pushes <= *most_pushes) {
            (false, _) => {}
            (true, true) => self.backoff.succeed(),
            (true, false) => self.give_up(),
        }
    }

    fn give_up(&mut self) {
        self.backoff.fail();
        self.is_recent = false;
    }

    /// Whether so many ramps have moved that a new filter would pay.
    fn is_worn_out(&mut self) -> bool {
        if self.patched.len() <= self.set.most_pushes / 2 {
            return false;
        }
        // Of those for one replica, the last counts.
        self.patched.reverse();
        self.patched.sort_by_key(|target| target.word);
        self.patched.dedup_by_key(|target| target.word);
        self.patched.len() > self.set.most_pushes / 4
    }
}
