//! A candidate's trial. In the shadow a twin runs the new values; after adoption a twin keeps the old ones, as a watch.
//!
//! Both simulations get the same readings, so comparing them never blames the weather on a number.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::Schedule;
use worldscript_lanes::Runner;
use worldscript_stdlib::Setting;

use super::propose::Method;
use super::{Evidence, Evolver, Host, Name, Outcome, Reason, Shift};
use crate::readings::Reading;
use crate::simulation::Simulation;

const WATCH_TICKS: u32 = 5;
/// Means that are this close differ by rounding alone.
const TIE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Trial {
    pub block: usize,
    pub method: Method,
    pub is_adopted: bool,
    /// Set between Ticks, for the next one to log.
    pub interrupted: Option<Reason>,
    pub length: u32,
    pub ticks: u32,
    pub unrest: Pair,
}

/// A figure of the simulation that has the candidate's values, and of the one that has not.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pair {
    with: f64,
    without: f64,
}

/// A change that has not been rolled back.
#[derive(Clone, Default)]
pub(super) struct Adoption {
    pub trial: u64,
    pub block: Name,
    pub shifts: Vec<Shift>,
}

impl Pair {
    fn add(&mut self, with: f64, without: f64) {
        *self = Self { with: self.with + with, without: self.without + without };
    }

    fn mean(self, ticks: u32) -> Self {
        Self { with: self.with / f64::from(ticks), without: self.without / f64::from(ticks) }
    }

    fn is_much_worse(self) -> bool {
        is_much_worse(self.with, self.without)
    }
}

/// Whether a deviation rate is higher by over a fifth, and by over 0.01.
pub(super) fn is_much_worse(with: f64, without: f64) -> bool {
    with - without > (0.2 * without).max(0.01) + TIE
}

impl Trial {
    fn new(block: usize, method: Method, length: u32) -> Self {
        Self { block, method, is_adopted: false, interrupted: None, length, ticks: 0, unrest: Pair::default() }
    }

    /// What a search proposes has done well over a long past, so a short shadow refuses only plain harm.
    fn is_harmful(&self) -> bool {
        let rate = self.unrest.mean(self.ticks);
        if self.is_adopted || self.method == Method::Search {
            rate.is_much_worse()
        } else {
            rate.with - rate.without > TIE
        }
    }

    fn evidence(&self) -> [Evidence; 1] {
        let Pair { with, without } = self.unrest.mean(self.ticks);
        [Evidence::Rates { ticks: self.ticks, with, without }]
    }
}

impl Evolver {
    pub(super) fn start_trial(&mut self, host: &mut Host, position: usize, method: Method) {
        self.patch.clear();
        self.patch.extend(self.candidate.iter().map(|shift| (shift.slot, shift.new)));
        if fork(&mut self.twin, host.live).patch(host.executable, host.buffers, &self.patch).is_err() {
            return self.draft.grounds.clear();
        }
        let (block, grounds) = (&self.agenda.blocks[position], &mut self.draft.grounds);
        if let Schedule::When(condition) = block.lines.schedule {
            grounds.insert(0, Evidence::Condition(condition));
        }
        grounds.push(block.memory.last.evidence());
        grounds.iter().for_each(|ground| self.library.count_use(ground));
        self.trials = self.trials.saturating_add(1);
        self.trial = Some(Trial::new(position, method, host.setting(Setting::ShadowTicks) as u32));
        let entry = self.log.write(Outcome::Proposed).of_trial(self.trials, &block.name);
        entry.shifting(self.candidate.iter().copied()).citing(grounds.drain(..));
    }

    /// Runs the twin through the Tick that the world has just had.
    pub(super) fn follow_trial(&mut self, host: &Host, runner: &mut Runner, readings: &[Reading]) {
        let (Some(trial), Some(twin)) = (&mut self.trial, &mut self.twin) else { return };
        twin.tick(host.executable, runner, readings);
        let (with, without) = if trial.is_adopted { (&*host.live, &*twin) } else { (&*twin, &*host.live) };
        trial.ticks = trial.ticks.saturating_add(1);
        trial.unrest.add(with.health.unrest, without.health.unrest);
    }

    pub(super) fn judge_trial(&mut self, host: &mut Host) {
        let Some(trial) = self.trial.filter(|trial| trial.ticks >= trial.length) else { return };
        if trial.method == Method::Search && trial.is_harmful() {
            self.agenda.blocks[trial.block].restart_searches();
        }
        match (trial.is_adopted, trial.is_harmful()) {
            (false, false) => self.adopt(host, trial, trial.evidence()),
            (false, true) => self.end_trial(Outcome::Refused, Some(Reason::HigherRate), trial.evidence()),
            (true, true) => self.roll_back(host, Reason::HigherRate, trial.evidence()),
            (true, false) => {
                self.end_trial(Outcome::Kept, None, trial.evidence());
                // An experience may be several strides of εmax away, and a rule may ask for it only once.
                if self.agenda.blocks[trial.block].is_on_call {
                    self.agenda.enqueue(trial.block);
                }
            }
        }
    }

    fn adopt(&mut self, host: &mut Host, trial: Trial, evidence: impl IntoIterator<Item = Evidence>) {
        for shift in &self.candidate {
            let tunable = &mut self.registry.of(shift.slot).memory;
            host.live.oscillated |= shift.direction().is_some_and(|direction| tunable.adopt(direction));
        }
        host.live.health.learning.evolutions += 1;
        fork(&mut self.twin, host.live);
        self.trial = Some(Trial { is_adopted: true, ..Trial::new(trial.block, trial.method, WATCH_TICKS) });

        let (name, mut shifts) =
            (self.agenda.blocks[trial.block].name.clone(), std::mem::take(&mut self.latest.shifts));
        shifts.clone_from(&self.candidate);
        self.apply(host, shifts.iter().map(|shift| (shift.slot, shift.new)));
        let entry = self.log.write(Outcome::Adopted).of_trial(self.trials, &name);
        entry.shifting(shifts.iter().copied()).from(host.tick() + 1).citing(evidence);
        self.latest = Adoption { trial: self.trials, block: name, shifts };
    }

    /// Undoes the latest adoption, unless that has been done, and ends its watch.
    pub(super) fn roll_back(&mut self, host: &mut Host, reason: Reason, evidence: impl IntoIterator<Item = Evidence>) {
        self.trial = None;
        let mut shifts = std::mem::take(&mut self.latest.shifts);
        if !shifts.is_empty() {
            for (shift, direction) in shifts.iter().filter_map(|shift| Some((shift, shift.direction()?))) {
                self.registry.of(shift.slot).memory.ban(direction, host.tick());
            }
            self.apply(host, shifts.iter().map(|shift| (shift.slot, shift.old)));
            let undone = shifts.drain(..).map(|Shift { slot, old, new }| Shift { slot, old: new, new: old });
            let entry = self.log.write(Outcome::RolledBack).of_trial(self.latest.trial, &self.latest.block);
            entry.because(Some(reason)).shifting(undone).from(host.tick() + 1).citing(evidence);
        }
        self.latest.shifts = shifts;
    }

    /// A watch goes on through a pause, since the change that it watches may be the cause.
    pub(super) fn abandon_candidate(&mut self, reason: Reason) {
        if self.trial.is_some_and(|trial| !trial.is_adopted) {
            self.end_trial(Outcome::Abandoned, Some(reason), []);
        }
    }

    pub(super) fn drop_interrupted_trial(&mut self) {
        if let Some(Trial { interrupted: reason @ Some(_), .. }) = self.trial {
            self.end_trial(Outcome::Abandoned, reason, []);
        }
    }

    fn end_trial(&mut self, outcome: Outcome, reason: Option<Reason>, evidence: impl IntoIterator<Item = Evidence>) {
        if let Some(trial) = self.trial.take() {
            let entry = self.log.write(outcome).of_trial(self.trials, &self.agenda.blocks[trial.block].name);
            entry.because(reason).shifting(self.candidate.iter().copied()).citing(evidence);
        }
    }
}

fn fork<'a>(twin: &'a mut Option<Simulation>, live: &Simulation) -> &'a mut Simulation {
    match twin {
        Some(twin) => {
            twin.clone_from(live);
            twin
        }
        None => twin.insert(live.clone()),
    }
}
