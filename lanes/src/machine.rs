//! A plan with its memory.

use std::ops::Range;
use std::sync::Arc;

use worldscript_stdlib::{Floats, Precision};

use crate::buffer::Buffer;
use crate::constants::ConstantPool;
use crate::job::Occasion;
use crate::kernels::{Clock, Executor, NarrowColumns, audit, prefetch};
use crate::plan::{Plan, Ring, Space};
use crate::ramp_index::Change;
use crate::replicas::Replicas;
use crate::schedule::Location;
use crate::skipping::Tracker;
use crate::{Flag, FloatsMut, Hierarchy, JobId, PlanError, Runner, STRIP, Topology, Turnover};

/// Cloning one makes a twin that shares the plan and has its own variables and numbers.
pub struct Machine {
    pub(crate) plan: Arc<Plan>,
    hierarchy: Arc<Hierarchy>,
    pub(crate) constants: ConstantPool,
    cells: Buffer,
    narrow: NarrowColumns,
    pub(crate) flags: Vec<u64>,
    tracker: Tracker,
    replicas: Replicas,
    /// By lane, where the lanes are copies of a world. Otherwise the clock has the seed.
    pub(crate) seeds: Vec<u64>,
    /// The cells that have been set, while copies follow it. A twin has none.
    pub(crate) journal: Option<Vec<usize>>,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self {
            plan: self.plan.clone(),
            hierarchy: self.hierarchy.clone(),
            constants: self.constants.clone(),
            cells: self.cells.clone(),
            narrow: NarrowColumns::default(),
            flags: self.flags.clone(),
            tracker: self.tracker.clone(),
            replicas: self.replicas.clone(),
            seeds: self.seeds.clone(),
            journal: None,
        }
    }

    /// Allocates nothing when the two are twins.
    fn clone_from(&mut self, source: &Self) {
        self.plan.clone_from(&source.plan);
        self.hierarchy.clone_from(&source.hierarchy);
        self.constants.clone_from(&source.constants);
        self.cells.clone_from(&source.cells);
        self.flags.clone_from(&source.flags);
        self.tracker.clone_from(&source.tracker);
        self.replicas.clone_from(&source.replicas);
        self.seeds.clone_from(&source.seeds);
        self.journal = None;
    }
}

impl Machine {
    pub(crate) fn new(plan: Plan, constants: ConstantPool, hierarchy: Hierarchy) -> Result<Self, PlanError> {
        audit::plan(&plan, &constants, &hierarchy)?;
        let cells = Buffer::zeroed(plan.cells * plan.precision.bytes()).ok_or(PlanError::OutOfMemory)?;
        let (flags, tracker, hierarchy) = (vec![0; plan.flags.words()], Tracker::new(&plan), Arc::new(hierarchy));
        let (narrow, replicas, seeds, journal) = Default::default();
        Ok(Self { plan: Arc::new(plan), hierarchy, constants, cells, narrow, flags, tracker, replicas, seeds, journal })
    }

    /// Runs the jobs of an occasion once each.
    pub fn run(&mut self, runner: &mut Runner, clock: Clock, occasion: Occasion) {
        let Self { plan, hierarchy, constants, cells, narrow, flags, tracker, replicas, seeds, .. } = self;
        let mut executor =
            Executor::new(plan, constants, hierarchy, (cells, narrow), flags, clock, occasion).with_seeds(seeds);
        if let Some(stopwatch) = &mut runner.stopwatch {
            tracker.forget();
            replicas.forget();
            stopwatch.click();
            for batch in 0..plan.batches.len() {
                executor.run_batches(batch..batch + 1, &mut runner.scratch);
                stopwatch.click();
            }
            return;
        }
        let started = runner.start_clock(plan);
        let skipping = plan.numbering.as_ref().filter(|_| tracker.worth_trying(occasion != Occasion::Tick));
        let first = skipping.map_or(0, |numbering| tracker.run(numbering, plan, &mut executor, runner));
        replicas.run_from(first, plan, &mut executor, runner);
        started.into_iter().for_each(|started| runner.tuner.record(started.elapsed()));
    }

    /// The share of the lanes that can be skipped which the last run did skip.
    pub fn skipped(&self) -> f64 {
        self.tracker.skipped(&self.plan)
    }

    #[inline]
    pub fn precision(&self) -> Precision {
        self.plan.precision
    }

    pub fn batches(&self) -> usize {
        self.plan.batches.len()
    }

    pub fn batch_of(&self, id: JobId) -> usize {
        self.plan.locations.get(id).expect("the job was submitted").batch as usize
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// Moves an instance to another parent, or to [`NO_PARENT`](crate::NO_PARENT).
    pub fn reparent(&mut self, population: u32, instance: u32, parent: u32) {
        if self.hierarchy.parents(population)[instance as usize] != parent {
            Arc::make_mut(&mut self.hierarchy).reparent(population, instance, parent);
        }
    }

    /// Adds an instance to an open population that has room, and gives its row. It has no parent, and holds zeros.
    pub fn push(&mut self, population: u32) -> u32 {
        let row = Arc::make_mut(&mut self.hierarchy).push(population);
        self.clear_rows(population, row..row + 1);
        row
    }

    /// Removes an instance that has no members from an open population. The last one takes its row.
    pub fn swap_remove(&mut self, population: u32, row: u32) {
        Arc::make_mut(&mut self.hierarchy).swap_remove(population, row);
        self.fill_gaps(population, self.hierarchy.count(Some(population)) + 1, &[row]);
    }

    /// Makes many such changes at once, and gives the newcomers' rows.
    pub fn turn_over(&mut self, population: u32, turnover: &Turnover) -> Range<u32> {
        let before = self.hierarchy.count(Some(population));
        Arc::make_mut(&mut self.hierarchy).turn_over(population, turnover);
        self.fill_gaps(population, before, &turnover.leaving);
        let newcomers = before - turnover.leaving.len() as u32..self.hierarchy.count(Some(population));
        self.clear_rows(population, newcomers.clone());
        newcomers
    }

    /// Gives a population its neighbours, which must come before a job reads them.
    pub fn connect(&mut self, population: u32, topology: Topology) {
        Arc::make_mut(&mut self.hierarchy).connect(population, topology);
    }

    /// Says which node of its population's network a newcomer is.
    pub fn attach(&mut self, population: u32, row: u32, node: u32) {
        Arc::make_mut(&mut self.hierarchy).attach(population, row, node);
    }

    /// Copies the last of so many instances to each gap in turn.
    fn fill_gaps(&mut self, population: u32, count: u32, gaps: &[u32]) {
        let moves = || (0..count as usize).rev().zip(gaps.iter().map(|&gap| gap as usize));
        let mut cells = self.cells.floats_mut(self.plan.precision);
        for first in self.plan.columns_of(population) {
            moves().for_each(|(from, to)| cells.set(first + to, cells.get(first + from)));
        }
        self.plan.flags.copy(population, moves().map(|(from, to)| (Some(from), to)), &mut self.flags);
    }

    fn clear_rows(&mut self, population: u32, rows: Range<u32>) {
        let (rows, mut cells) = (rows.start as usize..rows.end as usize, self.cells.floats_mut(self.plan.precision));
        self.plan.columns_of(population).for_each(|first| cells.fill(first + rows.start..first + rows.end, 0.0));
        self.plan.flags.copy(population, rows.map(|row| (None, row)), &mut self.flags);
    }

    /// Runs the jobs of [`Occasion::Setup`] for the strips of some instances.
    pub fn set_up(&mut self, runner: &mut Runner, clock: Clock, population: u32, rows: Range<usize>) {
        let Self { plan, hierarchy, constants, cells, narrow, flags, .. } = self;
        let mut executor = Executor::new(plan, constants, hierarchy, (cells, narrow), flags, clock, Occasion::Setup);
        let lanes = rows.start / STRIP * STRIP..rows.end.next_multiple_of(STRIP);
        for batch in (0..plan.batches.len()).filter(|&batch| plan.batches[batch].population == Some(population)) {
            executor.run_lanes(batch, lanes.clone(), &mut runner.scratch);
        }
    }

    /// The first cell of a variable, which the other instances' follow; `None` if it lives in a register.
    #[inline]
    pub fn place(&self, var: u32) -> Option<usize> {
        (self.plan.places.get(var as usize) as usize).checked_sub(1)
    }

    /// The distance between the rows of a ring.
    pub fn ring_stride(&self, var: u32) -> Option<usize> {
        self.ring(var).map(|ring| ring.stride)
    }

    pub(crate) fn ring(&self, var: u32) -> Option<Ring> {
        Some(self.plan.rings[self.plan.rings.binary_search_by_key(&var, |ring| ring.0).ok()?].1)
    }

    #[inline]
    pub fn cells(&self) -> Floats<'_> {
        self.cells.floats(self.precision())
    }

    /// For changing many cells at once: the next run skips nothing.
    pub fn cells_mut(&mut self) -> FloatsMut<'_> {
        self.tracker.forget();
        self.replicas.forget();
        self.cells.floats_mut(self.plan.precision)
    }

    #[inline(always)]
    pub fn set(&mut self, cell: usize, value: f64) {
        let mut cells = self.cells.floats_mut(self.plan.precision);
        let old = cells.get(cell);
        cells.set(cell, value);
        self.replicas.set(cell);
        self.journal.iter_mut().for_each(|journal| journal.push(cell));
        if self.plan.numbering.is_some() && cell < self.plan.world_cells && old.to_bits() != cells.get(cell).to_bits() {
            self.tracker.changed(&[Change { cell, before: old }]);
        }
    }

    /// Says that a cell is about to be used, so that the wait for it overlaps with others.
    #[inline]
    pub fn prefetch(&self, cell: usize) {
        prefetch(self.cells().as_ptr().wrapping_add(cell * self.precision().bytes()));
    }

    /// Says that the numbers of these jobs, if there are such, are about to be set.
    #[inline]
    pub fn prefetch_numbers(&self, ids: &[JobId]) {
        let (plan, arguments, columns) = (&self.plan, &self.constants.arguments, self.constants.columns.words::<u8>());
        ids.iter().for_each(|&id| plan.locations.prefetch(id));
        let locations = ids.iter().filter_map(|&id| plan.locations.get(id));
        for Location { batch, at } in locations.filter(|it| plan.batches[it.batch as usize].population.is_none()) {
            let end = plan.batches.get(batch as usize + 1).map_or(arguments.len(), |next| next.first_argument);
            let own = arguments[plan.batches[batch as usize].first_argument..end].iter().flatten();
            for operand in own.filter(|operand| operand.space == Space::Constants) {
                prefetch(columns.as_ptr().wrapping_add(operand.word(at as usize) * plan.precision.bytes()));
            }
        }
    }

    /// Changes some of a job's numbers, each given with its position among the job's arguments. A job may be changed
    /// once before [`commit_numbers`](Self::commit_numbers), which must follow.
    #[inline]
    pub fn set_numbers(&mut self, id: JobId, numbers: impl Iterator<Item = (usize, f64)>) {
        let Location { batch: index, at } = self.plan.locations.get(id).expect("the job was submitted");
        let batch = &self.plan.batches[index as usize];
        let (first, lanes) = match batch.population {
            Some(_) => (at as usize, 0..1),
            None => (0, batch.lanes_of_job(at as usize)),
        };
        let is_shared = batch.population.is_some() || batch.lanes == 1;
        for (arg, number) in numbers.map(|(arg, number)| ((index as usize, first + arg), number)) {
            for lane in lanes.clone() {
                if self.constants.set(&self.plan.batches, arg, Some(lane).filter(|_| !is_shared), number) {
                    self.tracker.patch(&self.plan, arg, lane);
                    self.replicas.patch(&self.plan, arg, lane);
                }
            }
        }
    }

    pub fn commit_numbers(&mut self) {
        for batch in self.constants.commit(&self.plan.batches) {
            let verdict = audit::operands(&self.plan, &self.plan.batches[batch], &self.constants, &self.hierarchy);
            verdict.expect("a number that becomes a column is still an input");
            self.replicas.follow(&self.plan.batches[batch], &self.constants);
        }
        self.tracker.commit(&self.plan, &self.constants);
        self.replicas.commit(&self.plan, &self.constants);
    }

    /// Whether any job can raise it.
    pub fn has(&self, flag: Flag) -> bool {
        self.plan.flags.has(flag)
    }

    #[inline(always)]
    pub fn any(&self, flag: Flag) -> bool {
        self.plan.flags.any(flag, &self.flags) || self.count_open(flag) > 0
    }

    #[inline(always)]
    pub fn count(&self, flag: Flag) -> u64 {
        self.plan.flags.count(flag, &self.flags) + self.count_open(flag)
    }

    #[inline(always)]
    fn count_open(&self, flag: Flag) -> u64 {
        if self.plan.open_columns.is_empty() {
            0
        } else {
            self.plan.flags.count_open(flag, &self.flags, &self.hierarchy)
        }
    }

    /// The same right after a run, with each thread counting the flags that are still in its cache.
    #[inline(always)]
    pub fn count_with(&self, runner: &mut Runner, flag: Flag) -> u64 {
        if self.plan.flags.is_long(flag) { self.count_in_parts(runner, flag) } else { self.count(flag) }
    }

    fn count_in_parts(&self, runner: &mut Runner, flag: Flag) -> u64 {
        runner.sum(|part, parts| self.plan.flags.count_part(flag, &self.flags, part, parts)) + self.count_open(flag)
    }

    /// How many instances raised a flag about this subject, whose job must run over a population that is not unrolled.
    pub fn count_about(&self, flag: Flag, subject: u32) -> usize {
        self.plan.flags.count_about(flag, subject, &self.flags, &self.hierarchy)
    }

    /// Lets the caller write, for each raised flag of one kind, cells that no job reads. It gets the cells, the subject
    /// and the instance.
    pub fn annotate(&mut self, flag: Flag, mut write: impl FnMut(&mut FloatsMut, u32, u32)) {
        let cells = &mut self.cells.floats_mut(self.plan.precision);
        self.plan
            .flags
            .list(flag, &self.flags, &self.hierarchy)
            .for_each(|(subject, instance)| write(cells, subject, instance));
    }

    /// The subject and instance of each raised flag of one kind, in an order that the plan fixes.
    pub fn raised(&self, flag: Flag) -> impl Iterator<Item = (u32, u32)> + '_ {
        self.plan.flags.list(flag, &self.flags, &self.hierarchy)
    }

    /// The same, with at most so many instances for each subject of each job.
    pub fn some_raised(&self, flag: Flag, most: impl FnMut(u32) -> usize, take: impl FnMut((u32, u32))) {
        self.plan.flags.list_some(flag, (&self.flags, &self.hierarchy), most, take);
    }
}
