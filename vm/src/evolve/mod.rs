//! Phase 7: a world changes its own numbers, one trial at a time.
//!
//! The [`registry`] holds the numbers that may evolve. A block on the [`agenda`] falls due and [`propose`]s a
//! [`candidate`], which a twin of the world puts on [`trial`]. What is adopted goes through the patch table like an
//! operator's patch, so the [`log`] can be replayed as patches.

mod agenda;
mod candidate;
mod library;
mod log;
mod operator;
mod propose;
mod registry;
mod saved;
mod scenario;
mod trial;

use std::sync::Arc;

use worldscript_bytecode::{Program, Slot};
use worldscript_lanes::{Footprint, Runner};
use worldscript_stdlib::{Automatic, Gauge};

use self::agenda::Agenda;
use self::candidate::Draft;
use self::library::Library;
use self::log::Log;
pub use self::log::{Evidence, EvolutionEntry, Outcome, Reason, Shift};
use self::registry::Registry;
pub(crate) use self::saved::Saved;
use self::trial::{Adoption, Trial};
use crate::blueprint::Blueprint;
use crate::course::{Course, Workbench};
use crate::readings::Reading;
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
    /// What the trial is about.
    candidate: Vec<Shift>,
    trial: Option<Trial>,
    trials: u64,
    /// Made for the first trial and reused by the others.
    twin: Option<Course>,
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
    pub blueprint: &'a Blueprint,
    pub live: &'a mut Course,
    pub bench: &'a mut Workbench,
}

impl Host<'_> {
    fn tick(&self) -> u64 {
        self.live.ledger.tick
    }
}

impl Evolver {
    /// `None` for a program with no Evolve block and no experience.
    pub fn if_needed(blueprint: &Blueprint, live: &mut Course) -> Option<Box<Self>> {
        let program = &blueprint.program;
        (!program.evolutions.is_empty() || !program.experiences.is_empty()).then(|| Self::new(blueprint, live))
    }

    fn new(blueprint: &Blueprint, live: &mut Course) -> Box<Self> {
        let program = &*blueprint.program;
        let (mut registry, mut library) = (Registry::new(program, &live.patches), Library::new(blueprint));
        let agenda = Agenda::new(program, &registry, &mut library);
        scenario::begin(&agenda, &mut registry, &mut library);
        program.experiences.iter().for_each(|entry| library.import(program, &registry, entry.clone(), true));
        let mut evolver = Box::new(Self {
            draft: Draft::new(&registry),
            registry,
            agenda,
            library,
            log: Log::default(),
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
        evolver.publish(blueprint, live);
        evolver
    }

    /// Runs one Tick of the world and of its twin, and then evolves.
    pub fn step(&mut self, host: &mut Host, runner: &mut Runner, readings: &[Reading]) {
        self.log.clear();
        self.enter_scenario(host);
        self.drop_interrupted_trial();
        host.live.tick(host.blueprint, runner, readings);
        self.follow_trial(host, runner, readings);

        // Before any verdict, so that a score goes to the numbers that earned it.
        self.heed_pause(host.live);
        self.fall_due(host);
        if let Some(deviation) = new_alarm(host.live) {
            self.roll_back(host, Reason::Alarm, [Evidence::Alarm(deviation)]);
        }
        self.judge_trial(host);
        if self.trial.is_none() && self.pause.is_none() {
            self.start_next_trial(host);
        }
        self.publish(host.blueprint, host.live);
    }

    fn heed_pause(&mut self, live: &Course) {
        let is_alarmed = || live.machine.any(flag::ALARMED) || live.ledger.automatic.iter().any(|it| it.is_alarmed());
        let pause = if self.frozen {
            Some(Reason::Frozen)
        } else if is_alarmed() {
            Some(Reason::Alarm)
        } else {
            (live.ledger.gauge(Gauge::Conservative) > 0.0).then_some(Reason::Conservative)
        };
        if std::mem::replace(&mut self.pause, pause) != pause {
            self.log.write(if pause.is_some() { Outcome::Paused } else { Outcome::Resumed }).because(pause);
        }
        if let Some(reason) = pause {
            self.abandon_candidate(reason);
        }
    }

    /// Stores the new values of these shifts in the live patch table.
    fn apply(&mut self, host: &mut Host, shifts: impl Iterator<Item = (Slot, f64)>) {
        self.patch.clear();
        self.patch.extend(shifts);
        if host.live.patch(host.blueprint, host.bench, &self.patch).is_ok() {
            for &(slot, _) in &self.patch {
                self.registry.of(slot).memory.value = host.live.patches.value(&host.blueprint.program, slot);
            }
        }
    }

    /// The twin, while a trial needs it.
    fn running_twin(&mut self) -> Option<&mut Course> {
        self.twin.as_mut().filter(|_| self.trial.is_some())
    }

    /// Shows the library to the rules of both courses, which must differ in nothing but the candidate.
    fn publish(&mut self, blueprint: &Blueprint, live: &mut Course) {
        if self.library.take_changed() {
            self.library.show(blueprint, live);
            if let Some(twin) = self.twin.as_mut().filter(|_| self.trial.is_some()) {
                self.library.show(blueprint, twin);
            }
        }
    }
}

/// What a world takes, given what one course of it does. A twin takes that again, and `沉淀` copies a block's numbers
/// for each name and scenario.
pub(crate) fn footprint(program: &Program, course: Footprint) -> Footprint {
    const CELLS_PER_VALUE: u64 = 4;
    let courses = if program.evolutions.is_empty() { 1 } else { 2 };
    let (mut work, mut cells) = (course.work.saturating_mul(courses), course.cells.saturating_mul(courses));
    for block in &program.evolutions {
        let numbers = registry::with_tied(program, block.slots.iter().copied()).len() as u64;
        let stored = numbers.saturating_mul(block.deposits.len() as u64);
        let kept = stored.saturating_add(numbers).saturating_mul(block.scenarios.len().max(1) as u64);
        (work, cells) = (work.saturating_add(stored), cells.saturating_add(kept.saturating_mul(CELLS_PER_VALUE)));
    }
    Footprint { work, cells }
}

/// One of the deviations whose alarm began on this Tick.
fn new_alarm(live: &Course) -> Option<DeviationName> {
    if live.machine.any(flag::ALARM_BEGAN) {
        let deviations = live.machine.raised(flag::ALARM_BEGAN).map(|(deviation, _)| deviation);
        return deviations.min().map(|deviation| DeviationName::Declared(deviation.into()));
    }
    let mut records = live.ledger.automatic.iter().zip(Automatic::ALL);
    records.find(|(record, _)| record.is_alarmed() && record.alarm_changed()).map(|it| DeviationName::Automatic(it.1))
}
