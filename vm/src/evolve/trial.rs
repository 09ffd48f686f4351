//! A candidate's trial. In the shadow a twin runs the new values; after adoption a twin keeps the old ones, as a watch.
//!
//! Both simulations get the same readings, so comparing them never blames the weather on a number.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{DeviationId, Schedule};
use worldscript_lanes::Runner;
use worldscript_stdlib::Setting;

use super::propose::Method;
use super::{Evidence, Evolver, Host, Name, Outcome, Reason, Shift};
use crate::executable::Executable;
use crate::key::population;
use crate::readings::Reading;
use crate::simulation::Simulation;

const WATCH_TICKS: u32 = 5;
const SHORTEST_SEARCH: u32 = 10;
/// Means that are this close differ by rounding alone.
const TIE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Trial {
    pub block: usize,
    pub method: Method,
    pub is_adopted: bool,
    /// Set between Ticks, for the next one to log.
    pub interrupted: Option<Reason>,
    length: u32,
    ticks: u32,
    unrest: Pair,
    /// Of the deviation that a search is after.
    intensity: Pair,
}

/// A figure of the simulation that has the candidate's values, and of the one that has not.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Pair {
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

    fn excess(self) -> f64 {
        self.with - self.without
    }

    /// Worse by over a fifth, and by over 0.01.
    fn is_much_worse(self) -> bool {
        self.excess() > (0.2 * self.without).max(0.01) + TIE
    }
}

impl Trial {
    fn new(block: usize, method: Method, length: u32) -> Self {
        let (unrest, intensity) = Default::default();
        Self { block, method, is_adopted: false, interrupted: None, length, ticks: 0, unrest, intensity }
    }

    /// What speaks against the candidate after its shadow. A search must help, and not at the rest of the world's cost.
    fn objection(&self) -> Option<Reason> {
        let (rate, gain) = (self.unrest.mean(self.ticks), -self.intensity.mean(self.ticks).excess());
        match self.method {
            Method::Lines => (rate.excess() > TIE).then_some(Reason::HigherRate),
            Method::Search(_) if gain < -TIE => Some(Reason::HigherIntensity),
            Method::Search(_) if gain <= TIE => Some(Reason::NoEvidence),
            Method::Search(_) => rate.is_much_worse().then_some(Reason::HigherRate),
        }
    }

    fn evidence(&self, searched: Option<DeviationId>) -> impl Iterator<Item = Evidence> + use<> {
        let (ticks, Pair { with, without }) = (self.ticks, self.unrest.mean(self.ticks));
        let rates = Evidence::Rates { ticks, with, without };
        let Pair { with, without } = self.intensity.mean(ticks);
        [rates].into_iter().chain(searched.map(|deviation| Evidence::Intensities { deviation, with, without }))
    }
}

fn mean_intensity(executable: &Executable, simulation: &Simulation, deviation: DeviationId) -> f64 {
    let (machine, scope) = (&simulation.machine, executable.program.deviations[deviation.index()].scope);
    let count = machine.hierarchy().count(population(scope));
    let first = executable.cells.records[deviation.index()].intensity;
    machine.cells().slice(first..first + count as usize).iter().sum::<f64>() / f64::from(count.max(1))
}

impl Evolver {
    /// Gives the twin to the first waiting block that has something to propose.
    pub(super) fn start_next_trial(&mut self, host: &mut Host) {
        while let Some(block) = self.agenda.dequeue() {
            if let Some(method) = self.propose(host, block) {
                return self.start_trial(host, block, method);
            }
        }
    }

    fn start_trial(&mut self, host: &mut Host, block: usize, method: Method) {
        let length = match (method, self.agenda.blocks[block].lines.schedule) {
            (Method::Lines, _) => host.setting(Setting::ShadowTicks) as u32,
            (Method::Search(_), Schedule::Every(period)) => period.max(SHORTEST_SEARCH),
            (Method::Search(_), Schedule::When(_)) => SHORTEST_SEARCH,
        };
        self.patch.clear();
        self.patch.extend(self.candidate.iter().map(|shift| (shift.slot, shift.new)));
        if fork(&mut self.twin, host.live).patch(host.executable, host.buffers, &self.patch).is_err() {
            return self.draft.grounds.clear();
        }
        self.draft.grounds.iter().for_each(|ground| self.library.count_use(ground));
        self.trials = self.trials.saturating_add(1);
        self.trial = Some(Trial::new(block, method, length));
        let entry = self.log.write(Outcome::Proposed).of_trial(self.trials, &self.agenda.blocks[block].name);
        entry.shifting(self.candidate.iter().copied()).citing(self.draft.grounds.drain(..));
    }

    /// The deviation by which the trial's shadow is judged, if it is a search's.
    fn searched(&self) -> Option<DeviationId> {
        match self.trial.as_ref()? {
            &Trial { block, method: Method::Search(line), is_adopted: false, .. } => {
                Some(self.agenda.blocks[block].lines.searches[line].deviation)
            }
            _ => None,
        }
    }

    /// Runs the twin through the Tick that the world has just had.
    pub(super) fn follow_trial(&mut self, host: &Host, runner: &mut Runner, readings: &[Reading]) {
        let searched = self.searched();
        let (Some(trial), Some(twin)) = (&mut self.trial, &mut self.twin) else { return };
        twin.tick(host.executable, runner, readings);
        let (with, without) = if trial.is_adopted { (&*host.live, &*twin) } else { (&*twin, &*host.live) };
        trial.ticks = trial.ticks.saturating_add(1);
        trial.unrest.add(with.health.unrest, without.health.unrest);
        if let Some(deviation) = searched {
            let intensity = |simulation| mean_intensity(host.executable, simulation, deviation);
            trial.intensity.add(intensity(with), intensity(without));
        }
    }

    pub(super) fn judge_trial(&mut self, host: &mut Host) {
        let Some(trial) = self.trial.filter(|trial| trial.ticks >= trial.length) else { return };
        let (Trial { block, method, .. }, evidence) = (trial, trial.evidence(self.searched()));
        if !trial.is_adopted {
            let objection = trial.objection();
            self.steer_search(block, method, objection.is_none());
            match objection {
                Some(_) => self.end_trial(Outcome::Refused, objection, evidence),
                None => self.adopt(host, trial, evidence),
            }
        } else if trial.unrest.mean(trial.ticks).is_much_worse() {
            self.steer_search(block, method, false);
            self.roll_back(host, Reason::HigherRate, evidence);
        } else {
            self.end_trial(Outcome::Kept, None, evidence);
            // An experience may be several strides of εmax away, and a rule may ask for it only once.
            if self.agenda.blocks[block].is_on_call {
                self.agenda.enqueue(block);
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
