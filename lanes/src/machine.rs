//! A plan with its memory.

use std::sync::Arc;

use crate::job::Use;
use crate::kernels::{Board, Clock};
use crate::plan::{Plan, Strip};
use crate::quiet::Quiet;
use crate::schedule::Seat;
use crate::tuning::Tuning;
use crate::{Flag, Job, JobId, Kinship, Runner, STRIP, UNCHANGED};

/// Cloning one makes a twin that shares the plan and has its own variables and numbers.
pub struct Machine {
    plan: Arc<Plan>,
    kinship: Arc<Kinship>,
    kinship_changed: bool,
    tuning: Tuning,
    cells: Vec<Strip>,
    flags: Vec<u64>,
    quiet: Quiet,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self {
            plan: self.plan.clone(),
            kinship: self.kinship.clone(),
            kinship_changed: self.kinship_changed,
            tuning: self.tuning.clone(),
            cells: self.cells.clone(),
            flags: self.flags.clone(),
            quiet: self.quiet.clone(),
        }
    }

    /// Allocates nothing when the two are twins.
    fn clone_from(&mut self, source: &Self) {
        self.plan.clone_from(&source.plan);
        self.kinship.clone_from(&source.kinship);
        self.kinship_changed = source.kinship_changed;
        self.tuning.clone_from(&source.tuning);
        self.cells.clone_from(&source.cells);
        self.flags.clone_from(&source.flags);
        self.quiet.clone_from(&source.quiet);
    }
}

impl Machine {
    pub(crate) fn new(plan: Plan, tuning: Tuning, kinship: Kinship, cells: usize) -> Self {
        crate::kernels::audit(&plan, &tuning, &kinship, cells);
        let (flags, quiet) = (vec![0; plan.flags.words()], Quiet::new(&plan));
        let cells = bytemuck::zeroed_vec(cells.div_ceil(STRIP));
        Self { plan: Arc::new(plan), kinship: Arc::new(kinship), kinship_changed: false, tuning, cells, flags, quiet }
    }

    /// Runs every job once. A `start` also runs those that are only for starts.
    pub fn run(&mut self, runner: &mut Runner, clock: Clock, start: bool) {
        if std::mem::take(&mut self.kinship_changed) {
            Arc::make_mut(&mut self.kinship).refresh();
        }
        let plan = &*self.plan;
        let mut board = Board::new(plan, &self.tuning, &self.kinship, &mut self.cells, &mut self.flags, clock, start);
        if let Some(stopwatch) = &mut runner.stopwatch {
            self.quiet.forget();
            stopwatch.click();
            for batch in 0..plan.batches.len() {
                board.run_batches(batch..batch + 1, &mut runner.scratch);
                stopwatch.click();
            }
            return;
        }
        let skipping = plan.readers.as_ref().filter(|_| self.quiet.worth_trying(start));
        let first = skipping.map_or(0, |readers| self.quiet.run(readers, plan, &mut board, runner));
        runner.run_from(&mut board, plan, first);
    }

    pub fn batches(&self) -> usize {
        self.plan.batches.len()
    }

    pub fn batch_of(&self, id: JobId) -> usize {
        self.plan.seats.get(id).expect("the job was submitted").batch as usize
    }

    pub fn kinship(&self) -> &Kinship {
        &self.kinship
    }

    /// Moves an instance to another parent.
    pub fn adopt(&mut self, population: u32, instance: u32, parent: u32) {
        if self.kinship.parents(population)[instance as usize] != parent {
            Arc::make_mut(&mut self.kinship).adopt(population, instance, parent);
            self.kinship_changed = true;
        }
    }

    /// The first cell of a variable, which the other instances' follow; `None` if it lives in a register.
    #[inline]
    pub fn place(&self, var: u32) -> Option<usize> {
        (self.plan.places.get(var as usize) as usize).checked_sub(1)
    }

    /// The distance between the rows of a ring.
    pub fn ring_stride(&self, var: u32) -> Option<usize> {
        let position = self.plan.rings.binary_search_by_key(&var, |ring| ring.0).ok()?;
        Some(self.plan.rings[position].1 as usize)
    }

    #[inline]
    pub fn cells(&self) -> &[f32] {
        bytemuck::cast_slice(&self.cells)
    }

    /// For changing many cells at once: the next run skips nothing.
    pub fn cells_mut(&mut self) -> &mut [f32] {
        self.quiet.forget();
        bytemuck::cast_slice_mut(&mut self.cells)
    }

    #[inline]
    pub fn set(&mut self, cell: usize, value: f32) {
        let old = std::mem::replace(&mut self.cells[cell / STRIP].0[cell % STRIP], value);
        if let Some(readers) = self.plan.readers.as_ref().filter(|_| old.to_bits() != value.to_bits()) {
            self.quiet.changed(readers, cell);
        }
    }

    /// Says that a cell is about to be used, so that the wait for it overlaps with others.
    #[inline]
    pub fn prefetch(&self, cell: usize) {
        crate::kernels::prefetch(self.cells().as_ptr().wrapping_add(cell));
    }

    /// Says that these jobs, if there are such, are about to be retuned.
    #[inline]
    pub fn expect(&self, ids: &[JobId]) {
        let (plan, knobs, constants) = (&self.plan, &self.tuning.knobs, self.tuning.constants.words());
        ids.iter().for_each(|&id| plan.seats.expect(id));
        let seats = ids.iter().filter_map(|&id| plan.seats.get(id));
        for Seat { batch, at } in seats.filter(|seat| plan.batches[seat.batch as usize].population.is_none()) {
            let end = plan.batches.get(batch as usize + 1).map_or(knobs.len(), |next| next.first_knob);
            for port in knobs[plan.batches[batch as usize].first_knob..end].iter().flatten() {
                crate::kernels::prefetch(constants.as_ptr().wrapping_add(port.word(at as usize)));
            }
        }
    }

    /// Gives a job the numbers of `job`, which must differ from it in nothing else. Each job may be retuned once before
    /// [`settle`](Self::settle), which must follow.
    pub fn retune(&mut self, id: JobId, job: &Job) {
        let seat = self.plan.seats.get(id).expect("the job was submitted");
        let batch = &self.plan.batches[seat.batch as usize];
        let (first_arg, lane) = match batch.population {
            Some(_) => (seat.at as usize, None),
            None => (0, Some(seat.at as usize).filter(|_| batch.lanes > 1)),
        };
        for (index, &number) in job.args.iter().enumerate() {
            if number != UNCHANGED && job.uses[index] == Use::Number {
                self.tuning.set(&self.plan.batches, (seat.batch as usize, first_arg + index), lane, number);
            }
        }
        if let Some(readers) = &self.plan.readers {
            self.quiet.wake(readers.lane(seat.batch as usize, lane.unwrap_or(0)));
        }
    }

    pub fn settle(&mut self) {
        self.tuning.settle(&self.plan.batches);
    }

    #[inline]
    pub fn any(&self, flag: Flag) -> bool {
        self.plan.flags.any(flag, &self.flags)
    }

    #[inline]
    pub fn count(&self, flag: Flag) -> u64 {
        self.plan.flags.count(flag, &self.flags)
    }

    /// The same right after a run, with each thread counting the flags that are still in its cache.
    #[inline]
    pub fn count_with(&self, runner: &mut Runner, flag: Flag) -> u64 {
        if !self.plan.flags.is_long(flag) {
            return self.count(flag);
        }
        runner.sum(|part, parts| self.plan.flags.count_part(flag, &self.flags, part, parts))
    }

    /// How many instances raised a flag about this subject, whose job must run over a population.
    pub fn count_about(&self, flag: Flag, subject: u32) -> usize {
        self.plan.flags.count_about(flag, subject, &self.flags)
    }

    /// Lets the caller write, for each raised flag of one kind, cells that no job reads. It gets the cells, the subject
    /// and the instance.
    pub fn annotate(&mut self, flag: Flag, mut write: impl FnMut(&mut [f32], u32, u32)) {
        let cells = bytemuck::cast_slice_mut(&mut self.cells);
        self.plan.flags.list(flag, &self.flags).for_each(|(subject, instance)| write(cells, subject, instance));
    }

    /// The subject and instance of each raised flag of one kind, in an order that the plan fixes.
    pub fn raised(&self, flag: Flag) -> impl Iterator<Item = (u32, u32)> + '_ {
        self.plan.flags.list(flag, &self.flags)
    }
}
