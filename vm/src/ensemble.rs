//! Copies of one world, each with its own numbers, seed, deviations and stability, as the lanes of one machine.
//!
//! They share their readings and their clock. So one ordinary simulation, the *lead*, takes those in the usual way and never
//! runs, and the copies follow whatever that sets.

use std::sync::Arc;

use worldscript_bytecode::{Floats, PatchError, PatchTable, Readable, Slot};
use worldscript_lanes::{Copies, Runner, Vectors};
use worldscript_stdlib::{Gauge, Setting};

use crate::executable::Executable;
use crate::health::{COLLAPSE_TICKS, counts_automatic, unrest, unstable_ticks};
use crate::key::{Key, OfEvent, OfTrack};
use crate::simulation::{PatchBuffers, Simulation};
use crate::{Tape, World, flag};

/// What tells one copy from the world that it starts as.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// Only before the first Tick can it be another than the world's.
    pub seed: u64,
    pub patch: Vec<(Slot, f64)>,
}

pub struct Ensemble {
    executable: Arc<Executable>,
    copies: Copies,
    lead: Simulation,
    vectors: Vectors,
    runner: Runner,
    buffers: PatchBuffers,
    /// The rest go by copy.
    patches: Vec<PatchTable>,
    thresholds: Vec<f64>,
    unrest: Vec<f64>,
    unstable_ticks: Vec<u32>,
}

impl Clone for Ensemble {
    fn clone(&self) -> Self {
        Self::of(self.executable.clone(), self.copies.clone(), self.lead.clone())
    }
}

impl World {
    /// How many rules and fields a batch has on average. Fewer copies than this fill their batches no better.
    pub fn batch_size(&self) -> usize {
        (self.program().rule_count() as usize + self.program().fields.len()) / self.live.machine.batches().max(1)
    }

    /// Room for so many copies. `None` if the limits have none, or the program has populations, which are lanes already, or
    /// reads the automatic deviations, which are not kept by lane. Copies do not evolve.
    pub fn ensemble(&self, count: usize) -> Option<Ensemble> {
        Ensemble::new(&self.executable, &self.live, count)
    }
}

impl Ensemble {
    pub(crate) fn new(executable: &Arc<Executable>, like: &Simulation, count: usize) -> Option<Self> {
        let (program, cells) = (&executable.program, &executable.cells);
        let is_plain = program.states.iter().all(|state| state.population.is_none())
            && cells.automatic.is_empty()
            && cells.gauges.iter().all(|&(gauge, _)| Self::shows(Readable::Gauge(gauge)));
        let machine = is_plain.then(|| executable.plan_copies(&like.patches, count))??;
        Some(Self::of(executable.clone(), Copies::new(&like.machine, machine), like.clone()))
    }

    fn of(executable: Arc<Executable>, copies: Copies, lead: Simulation) -> Self {
        let (vectors, count) = (Vectors::default(), copies.count());
        let runner = Runner::new(vectors, 1, Runner::PARALLEL_FROM);
        let (patches, thresholds) = (vec![PatchTable::default(); count], vec![0.0; count]);
        let (buffers, unrest, unstable_ticks) = (PatchBuffers::default(), vec![0.0; count], vec![0; count]);
        Self { executable, copies, lead, vectors, runner, buffers, patches, thresholds, unrest, unstable_ticks }
    }

    pub fn shows(readable: Readable) -> bool {
        !matches!(readable, Readable::Gauge(gauge) if counts_automatic(gauge))
    }

    /// Copies share a clock.
    pub fn can_vary(slot: Slot) -> bool {
        slot != Slot::Setting(Setting::TickSeconds)
    }

    pub fn count(&self) -> usize {
        self.copies.count()
    }

    /// Starts afresh from a world of the same load. Copies beyond the variants repeat them.
    pub fn start(&mut self, world: &World, variants: &[Variant]) -> Result<(), PatchError> {
        assert!(Arc::ptr_eq(&self.executable, &world.executable));
        self.start_from(&world.live, variants)
    }

    pub(crate) fn start_from(&mut self, origin: &Simulation, variants: &[Variant]) -> Result<(), PatchError> {
        let Self { executable, copies, lead, buffers, .. } = self;
        let outcome =
            (0..copies.count()).zip(variants.iter().cycle()).try_for_each(|(copy, Variant { seed, patch })| {
                lead.clone_from(origin);
                if std::mem::replace(&mut lead.seed, *seed) != *seed {
                    lead.start(executable, &Default::default(), &[]);
                }
                lead.patch(executable, buffers, patch)?;
                copies.load(copy, &lead.machine, *seed);
                self.thresholds[copy] = lead.patches.setting(&executable.program, Setting::CollapseThreshold);
                self.patches[copy].clone_from(&lead.patches);
                Ok(())
            });
        copies.machine.commit_numbers();
        lead.clone_from(origin);
        copies.follow(&mut lead.machine);
        self.unrest.fill(origin.health.unrest);
        self.unstable_ticks.fill(origin.health.unstable_ticks);
        outcome
    }

    /// Runs one Tick of every copy, with the readings at this position of the tape.
    pub fn step(&mut self, tape: &Tape, position: usize) {
        let Self { executable, copies, lead, .. } = self;
        let (readings, start) = tape.get(position);
        lead.health.next_time = start.or(lead.health.next_time);
        let (clock, occasion) = lead.open_tick(executable, readings);
        copies.follow(&mut lead.machine);
        let stability = executable.cells.gauges.iter().find(|(gauge, _)| *gauge == Gauge::Stability);
        if let Some(first) = stability.and_then(|&(_, cell)| copies.column(cell)) {
            let each = self.unrest.iter().map(|unrest| 1.0 - unrest);
            copies.machine.cells_mut().write(first..first + each.len(), each);
        }
        copies.machine.run(&mut self.runner, clock, occasion);
        lead.health.finished = clock.tick;
        if executable.cells.modifiable > 0 || executable.cells.totals.is_some() {
            self.vectors.run(
                #[inline(always)]
                || self.assess(),
            );
        }
    }

    #[inline(always)]
    fn assess(&mut self) {
        let (program, cells) = (&self.executable.program, &self.executable.cells);
        let (deviations, modifiable) = (program.deviations.len() as f64, cells.modifiable.max(1) as f64);
        self.unrest.fill(0.0);
        self.copies.count_into(flag::TURBULENT, &mut self.unrest);
        match cells.totals {
            Some([load, ..]) => {
                let mut each = std::mem::take(&mut self.unrest);
                self.combine(load, &mut each, |turbulent, load| unrest(load / deviations, turbulent / modifiable));
                self.unrest = each;
            }
            None => self.unrest.iter_mut().for_each(|own| *own = unrest(0.0, *own / modifiable)),
        }
        for ((ticks, &unrest), &threshold) in self.unstable_ticks.iter_mut().zip(&self.unrest).zip(&self.thresholds) {
            *ticks = unstable_ticks(*ticks, unrest, threshold);
        }
    }

    /// Joins each copy's value of a cell to its number.
    #[inline(always)]
    fn combine(&self, cell: usize, numbers: &mut [f64], join: impl Fn(f64, f64) -> f64) {
        let first = self.copies.column(cell).expect("what is read from outside is kept");
        match self.copies.machine.cells().slice(first..first + numbers.len()) {
            Floats::Single(values) => {
                numbers.iter_mut().zip(values).for_each(|(own, &it)| *own = join(*own, it.into()))
            }
            Floats::Double(values) => numbers.iter_mut().zip(values).for_each(|(own, &it)| *own = join(*own, it)),
        }
    }

    /// Adds each copy's value of a variable of the world to its number.
    #[inline]
    pub(crate) fn add(&self, cell: usize, numbers: &mut [f64]) {
        self.combine(cell, numbers, |sum, value| sum + value);
    }

    /// By copy: 1 − stability.
    pub(crate) fn unrest(&self) -> &[f64] {
        &self.unrest
    }

    /// The copies whose stability has been under the collapse threshold for 50 Ticks in a row.
    pub fn collapsed(&self) -> impl Iterator<Item = usize> {
        let any = self.unstable_ticks.iter().fold(false, |any, &ticks| any | (ticks >= COLLAPSE_TICKS));
        (0..if any { self.count() } else { 0 }).filter(|&copy| self.unstable_ticks[copy] >= COLLAPSE_TICKS)
    }

    /// As [`World::read`], for the first copies, of what the ensemble [shows](Self::shows).
    pub fn read(&self, readable: Readable, out: &mut [f64]) {
        let (executable, lead) = (&*self.executable, &self.lead);
        let cell = |key| executable.cell(&lead.machine, key);
        let locate = |field| lead.locate(executable, field, lead.health.tick > 0);
        let (value, ready) = match readable {
            Readable::Field(field, _) => (Some(locate(field).first), locate(field).ready),
            Readable::Event(event, _) => (cell(Key::Event(event, OfEvent::Strength)), None),
            Readable::Trend(track, projection, _) => {
                let field = executable.program.tracks[track.index()].field;
                (cell(Key::Track(track, OfTrack::Projection(projection))), locate(field).ready)
            }
            Readable::Gauge(Gauge::Stability) => {
                return out.iter_mut().zip(&self.unrest).for_each(|(out, unrest)| *out = 1.0 - unrest);
            }
            Readable::Gauge(gauge) => return out.fill(lead.health.gauge(gauge)),
            Readable::Parameter(id) => {
                let each = self.patches.iter().map(|patches| patches.value(&executable.program, Slot::Parameter(id)));
                return out.iter_mut().zip(each).for_each(|(out, value)| *out = value);
            }
        };
        match value {
            Some(cell) => self.combine(cell, out, |_, value| value + 0.0),
            None => out.fill(0.0),
        }
        ready
            .into_iter()
            .for_each(|cell| self.combine(cell, out, |own, ready| if ready == 0.0 { f64::NAN } else { own }));
    }
}
