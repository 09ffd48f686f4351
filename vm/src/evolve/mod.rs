//! Phase 7: a world changes its own numbers, one trial at a time.
//!
//! The [`registry`] holds the numbers that may evolve. A block on the [`agenda`] falls due and [`propose`]s a
//! [`candidate`], which a twin of the world puts on [`trial`]. What is adopted goes through the patch table like an
//! operator's patch, so the [`log`] can be replayed as patches.
//!
//! A [`search`] first has a [`round`], in which it draws a [`sample`] of candidates, runs a [`replay`] of the [`past`] under each
//! at a bearable [`pace`], and compares their [`scores`].

mod agenda;
mod candidate;
mod library;
mod log;
mod operator;
mod pace;
mod past;
mod propose;
mod registry;
mod replay;
mod round;
mod sample;
mod saved;
mod scenario;
mod scores;
mod search;
mod trial;
pub(crate) mod v1;

use std::sync::Arc;

use worldscript_bytecode::{Instances, Program, Slot};
use worldscript_lanes::{Footprint, Runner};
use worldscript_stdlib::{Automatic, Gauge, Setting};

use self::agenda::Agenda;
use self::candidate::Draft;
use self::library::Library;
use self::log::Log;
pub use self::log::{Evidence, EvolutionEntry, Outcome, Reason, Shift};
pub(crate) use self::pace::Pace;
use self::past::Past;
pub(crate) use self::past::{Epoch, MOST_EPOCHS};
use self::registry::Registry;
use self::replay::Replay;
use self::round::Round;
pub(crate) use self::saved::Saved;
use self::trial::{Adoption, Trial};
use crate::executable::Executable;
use crate::readings::Reading;
use crate::simulation::{PatchBuffers, Simulation};
use crate::{DeviationName, flag};

/// Of a block, an experience or a scenario. Shared, so that logging one allocates nothing.
type Name = Arc<str>;

#[derive(Clone)]
pub(crate) struct Evolver {
    registry: Registry,
    agenda: Agenda,
    library: Library,
    log: Log,
    draft: Draft,
    past: Past,
    round: Option<Round>,
    replay: Replay,
    /// What the trial is about.
    candidate: Vec<Shift>,
    trial: Option<Trial>,
    trials: u64,
    /// Made for the first trial and reused by the others.
    twin: Option<Simulation>,
    /// What an alarm would roll back.
    latest: Adoption,
    frozen: bool,
    pause: Option<Reason>,
    /// For the next Tick.
    selected: Option<Name>,
    patch: Vec<(Slot, f64)>,
}

/// The parts of a world that evolution acts on.
pub(crate) struct Host<'a> {
    pub executable: &'a Arc<Executable>,
    pub live: &'a mut Simulation,
    pub buffers: &'a mut PatchBuffers,
    pub instances: &'a Instances,
}

impl Host<'_> {
    fn tick(&self) -> u64 {
        self.live.health.tick
    }

    fn setting(&self, setting: Setting) -> f64 {
        self.live.patches.setting(&self.executable.program, setting)
    }
}

impl Evolver {
    /// `None` for a program with no Evolve block and no experience.
    pub fn if_needed(executable: &Executable, live: &mut Simulation) -> Option<Box<Self>> {
        let program = &executable.program;
        (!program.evolutions.is_empty() || !program.experiences.is_empty()).then(|| Self::new(executable, live))
    }

    fn new(executable: &Executable, live: &mut Simulation) -> Box<Self> {
        let program = &*executable.program;
        let (mut registry, mut library) = (Registry::new(program, &live.patches), Library::new(executable));
        let agenda = Agenda::new(program, &registry, &mut library);
        scenario::begin(&agenda, &mut registry, &mut library);
        program.experiences.iter().for_each(|entry| library.import(program, &registry, entry.clone(), true));
        let mut evolver = Box::new(Self {
            draft: Draft::new(&registry),
            registry,
            agenda,
            library,
            log: Log::default(),
            past: Past::default(),
            round: None,
            replay: Replay::default(),
            candidate: Vec::new(),
            trial: None,
            trials: 0,
            twin: None,
            latest: Adoption::default(),
            frozen: false,
            pause: None,
            selected: None,
            patch: Vec::new(),
        });
        evolver.publish(executable, live);
        evolver
    }

    /// Runs one Tick of the world and of its twin, and then evolves.
    pub fn step(&mut self, host: &mut Host, runner: &mut Runner, readings: &[Reading]) {
        self.log.clear();
        self.enter_scenario(host);
        self.drop_interrupted_trial();
        self.record(host, readings);
        host.live.tick(host.executable, runner, readings);
        self.follow_trial(host, runner, readings);

        // Before any verdict, so that a score goes to the numbers that earned it.
        self.heed_pause(host.live);
        self.fall_due(host);
        if let Some(deviation) = new_alarm(host.live) {
            self.roll_back(host, Reason::Alarm, [Evidence::Alarm(deviation)]);
        }
        self.judge_trial(host);
        self.follow_round(host, runner);
        if self.trial.is_none() && self.pause.is_none() {
            self.start_next_trial(host);
        }
        self.publish(host.executable, host.live);
    }

    fn heed_pause(&mut self, live: &Simulation) {
        let is_alarmed = || live.machine.any(flag::ALARMED) || live.health.automatic.iter().any(|it| it.is_alarmed());
        let pause = if self.frozen {
            Some(Reason::Frozen)
        } else if is_alarmed() {
            Some(Reason::Alarm)
        } else {
            (live.health.gauge(Gauge::Conservative) > 0.0).then_some(Reason::Conservative)
        };
        if std::mem::replace(&mut self.pause, pause) != pause {
            self.log.write(if pause.is_some() { Outcome::Paused } else { Outcome::Resumed }).because(pause);
        }
        if let Some(reason) = pause {
            self.restart_searches();
            self.abandon_candidate(reason);
        }
    }

    /// Stores the new values of these shifts in the live patch table.
    fn apply(&mut self, host: &mut Host, shifts: impl Iterator<Item = (Slot, f64)>) {
        self.patch.clear();
        self.patch.extend(shifts);
        if host.live.patch(host.executable, host.buffers, &self.patch).is_ok() {
            for &(slot, _) in &self.patch {
                self.registry.of(slot).memory.value = host.live.patches.value(&host.executable.program, slot);
            }
        }
    }

    /// The twin, while a trial needs it.
    pub fn running_twin(&mut self) -> Option<&mut Simulation> {
        self.twin.as_mut().filter(|_| self.trial.is_some())
    }

    /// Shows the library to the rules of both simulations, which must differ in nothing but the candidate.
    fn publish(&mut self, executable: &Executable, live: &mut Simulation) {
        if self.library.take_changed() {
            self.library.show(executable, live);
            if let Some(twin) = self.twin.as_mut().filter(|_| self.trial.is_some()) {
                self.library.show(executable, twin);
            }
        }
    }
}

/// What a world takes, given what one simulation of it does. A twin takes that again, and `沉淀` copies a block's numbers
/// for each name and scenario.
pub(crate) fn footprint(program: &Program, simulation: Footprint, pace: &Pace) -> Footprint {
    const BYTES_PER_VALUE: u64 = 16;
    let copies = if program.evolutions.is_empty() { 1 } else { 2 };
    let (mut work, mut bytes) = (simulation.work.saturating_mul(copies), simulation.bytes.saturating_mul(copies));
    for block in &program.evolutions {
        let numbers = registry::with_tied(program, block.slots.iter().copied()).len() as u64;
        let stored = numbers.saturating_mul(block.deposits.len() as u64);
        let kept = stored.saturating_add(numbers).saturating_mul(block.scenarios.len().max(1) as u64);
        (work, bytes) = (work.saturating_add(stored), bytes.saturating_add(kept.saturating_mul(BYTES_PER_VALUE)));
    }
    Footprint { work: work.saturating_add(pace.footprint.work), bytes: bytes.saturating_add(pace.footprint.bytes) }
}

/// One of the deviations whose alarm began on this Tick.
fn new_alarm(live: &Simulation) -> Option<DeviationName> {
    if live.machine.any(flag::ALARM_BEGAN) {
        let deviations = live.machine.raised(flag::ALARM_BEGAN).map(|(deviation, _)| deviation);
        return deviations.min().map(|deviation| DeviationName::Declared(deviation.into()));
    }
    let mut records = live.health.automatic.iter().zip(Automatic::ALL);
    records.find(|(record, _)| record.is_alarmed() && record.alarm_changed()).map(|it| DeviationName::Automatic(it.1))
}
