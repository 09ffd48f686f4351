//! One line of a world's history: the live one, or that of a twin which tries other numbers.

use worldscript_bytecode::{FieldId, Instances, ParameterId, PatchError, PatchTable, Precision, Slot, StateId, taper};
use worldscript_lanes::{Clock, Machine, Occasion, Runner, Stopwatch};
use worldscript_stdlib::{Automatic, Setting};

use crate::executable::Executable;
use crate::health::{Declared, Findings, Health};
use crate::key::{Key, OfField, population};
use crate::lower::{Unit, Workspace};
use crate::readings::{Reading, ReadingLog};
use crate::{Census, flag};

pub(crate) struct Simulation {
    pub machine: Machine,
    pub patches: PatchTable,
    pub seed: u64,
    pub health: Health,
    pub log: ReadingLog,
    /// Whether an aggregated field may begin or cease to wait on the next Tick.
    pub starting: bool,
    /// Set by evolution, for the next Tick to record.
    pub oscillated: bool,
    /// The newcomers that have found no room, for the next Tick to record.
    pub refused: u64,
    pub refused_births: u64,
}

impl Clone for Simulation {
    fn clone(&self) -> Self {
        Self { machine: self.machine.clone(), patches: self.patches.clone(), log: self.log.clone(), ..*self }
    }

    /// Allocates nothing when the two are twins.
    fn clone_from(&mut self, source: &Self) {
        self.machine.clone_from(&source.machine);
        self.patches.clone_from(&source.patches);
        self.log.copy_from(&source.log);
        (self.health, self.starting, self.oscillated) = (source.health, source.starting, source.oscillated);
        (self.seed, self.refused, self.refused_births) = (source.seed, source.refused, source.refused_births);
    }
}

/// What patching reuses, for one executable.
#[derive(Default)]
pub(crate) struct PatchBuffers {
    pub workspace: Workspace,
    pub units: Vec<Unit>,
}

impl Simulation {
    /// A world before its first Tick.
    pub fn new(
        executable: &Executable,
        machine: Machine,
        patches: PatchTable,
        (instances, censuses): (&Instances, &[Census]),
    ) -> Self {
        let (program, log) = (&*executable.program, ReadingLog::new(machine.cells().len()));
        let mut simulation = Self {
            machine,
            patches,
            seed: executable.seed,
            health: Health::default(),
            log,
            starting: true,
            oscillated: false,
            refused: 0,
            refused_births: 0,
        };
        simulation.health.set_tick_seconds(simulation.patches.setting(program, Setting::TickSeconds));
        (0..program.parameters.len() as u32)
            .for_each(|parameter| simulation.show_parameter(executable, parameter.into()));
        simulation.show_membership(executable, instances);
        simulation.start(executable, instances, censuses);
        simulation
    }

    /// The cells of a variable that the field has, one for each instance.
    #[inline(always)]
    pub fn cells_of(&self, executable: &Executable, field: FieldId, part: OfField) -> std::ops::Range<usize> {
        let first = executable.cell(&self.machine, Key::Field(field, part)).expect("a field's variables are kept");
        first..first + self.machine.hierarchy().count(population(executable.program.scope(field))) as usize
    }

    /// The first cell of a ring, and the distance between its rows.
    pub fn ring_of(&self, executable: &Executable, key: Key) -> (usize, usize) {
        let ring = executable.vars.id(key).expect("the program has it");
        self.machine.place(ring).zip(self.machine.ring_stride(ring)).expect("it is a ring")
    }

    /// A variable's value for one of the instances of its scope, if the program needs that variable.
    pub fn get(&self, executable: &Executable, key: Key, instance: u32) -> Option<f64> {
        Some(self.machine.cells().get(executable.cell(&self.machine, key)? + instance as usize) + 0.0)
    }

    pub fn set(&mut self, executable: &Executable, key: Key, instance: u32, value: f64) {
        if let Some(first) = executable.cell(&self.machine, key) {
            self.machine.set(first + instance as usize, value);
        }
    }

    fn show_parameter(&mut self, executable: &Executable, parameter: ParameterId) {
        let value = executable.context(&self.patches).parameter(parameter);
        self.set(executable, Key::Parameter(parameter), 0, value);
        self.set(executable, Key::Taper(parameter), 0, taper(value));
    }

    /// Applies all of a patch, or none of it.
    pub fn patch(
        &mut self,
        executable: &Executable,
        buffers: &mut PatchBuffers,
        entries: &[(Slot, f64)],
    ) -> Result<(), PatchError> {
        self.repatch(executable, buffers, &[], entries)
    }

    /// The same, after forgetting the patches of some slots, which then follow the source again.
    pub fn repatch(
        &mut self,
        executable: &Executable,
        buffers: &mut PatchBuffers,
        forgotten: &[Slot],
        entries: &[(Slot, f64)],
    ) -> Result<(), PatchError> {
        let settings = self.patches.settings(&executable.program);
        if !forgotten.is_empty() {
            self.patches.check(&executable.program, entries)?;
            forgotten.iter().for_each(|&slot| self.patches.reset(&executable.program, slot));
        }
        self.patches.apply(&executable.program, entries)?;
        self.health.set_tick_seconds(self.patches.setting(&executable.program, Setting::TickSeconds));
        buffers.units.clear();
        for slot in entries.iter().map(|entry| entry.0).chain(forgotten.iter().copied()) {
            if let Slot::Parameter(parameter) = slot {
                self.show_parameter(executable, parameter);
            }
            executable.readers.add(executable.context(&self.patches), slot, &mut buffers.units);
        }
        buffers.units.sort_unstable();
        buffers.units.dedup();
        executable.update(&mut self.machine, &self.patches, buffers);
        if settings != self.patches.settings(&executable.program) {
            executable.follow_settings(&mut self.machine, &self.patches, &settings);
        }
        if self.health.tick == 0 {
            self.compute_initial_values(executable);
        }
        Ok(())
    }

    /// Gives the machine what a Tick takes from outside it, and says how to run it.
    #[inline(always)]
    pub fn open_tick(&mut self, executable: &Executable, readings: &[Reading]) -> (Clock, Occasion) {
        self.health.open_tick(executable.program.start, executable.zone.as_ref());
        self.take_readings(executable, readings);
        self.log.note_refusals(std::mem::take(&mut self.refused));
        for &(gauge, cell) in &executable.cells.gauges {
            // No cell may hold NaN.
            self.machine.set(cell, self.health.gauge(gauge).max(gauge.range().low));
        }
        for &(kind, cell) in &executable.cells.automatic {
            self.machine.set(cell, self.health.automatic[kind as usize].intensity);
        }
        // Instances may have left, and taken their deviations with them.
        let is_open = |state| executable.program.ceiling(Some(StateId(state))).is_some();
        let has_queries = self.starting && !executable.analysis.queries.is_empty();
        if has_queries && (0..executable.program.states.len() as u32).any(is_open) {
            self.answer_queries(executable);
        }
        let occasion = if std::mem::take(&mut self.starting) { Occasion::Start } else { Occasion::Tick };
        (Clock { tick: self.health.tick, seed: self.seed }, occasion)
    }

    /// Runs one Tick, up to evolution.
    pub fn tick(&mut self, executable: &Executable, runner: &mut Runner, readings: &[Reading]) {
        let (clock, occasion) = self.open_tick(executable, readings);
        self.machine.run(runner, clock, occasion);
        if !executable.program.links.is_empty() {
            self.check_observations(executable, readings);
        }

        let findings = self.findings(executable, runner);
        let setting = |setting| self.patches.setting(&executable.program, setting);
        self.health.close_tick(findings, setting(Setting::CollapseThreshold), setting(Setting::Sensitivity) > 0.0);
        runner.stopwatch.iter_mut().for_each(Stopwatch::click);
    }

    fn findings(&mut self, executable: &Executable, runner: &mut Runner) -> Findings {
        let (cells, mut findings) = (&executable.cells, Findings::default());
        for kind in ReadingLog::KINDS {
            findings.note(kind, self.log.anomalies(kind).count > 0);
        }
        for &(flag, kind) in &cells.detectors {
            findings.note(kind, self.machine.any(flag));
        }
        findings.note(Automatic::BadInput, executable.reads_calendar && self.health.time.is_none());
        findings.note(Automatic::UnitClash, !executable.program.unit_clashes.is_empty());
        findings.note(Automatic::Oscillation, std::mem::take(&mut self.oscillated));
        let count =
            |&(state, fields): &(StateId, u64)| fields * u64::from(self.machine.hierarchy().count(Some(state.0)));
        let modifiable = cells.modifiable + cells.open_modifiable.iter().map(count).sum::<u64>();
        findings.turbulence = self.machine.count_with(runner, flag::TURBULENT) as f64 / modifiable.max(1) as f64;
        let Some(totals) = cells.totals else { return findings };
        let [load, intensity, highest_level] = totals.map(|cell| self.machine.cells().get(cell));
        let declared = Declared { count: self.machine.count_with(runner, flag::ACTIVE), intensity, highest_level };
        let load = load / executable.program.deviations.len() as f64;
        let opened = if self.machine.any(flag::OPENED) { self.stamp_opened(executable) } else { 0 };
        Findings { load, declared, opened, ..findings }
    }

    /// Notes the Tick on the records that it opened, and counts them. Jobs that read the clock could never be skipped.
    fn stamp_opened(&mut self, executable: &Executable) -> u64 {
        let (tick, mut count) = (self.health.tick as f64, 0);
        let parts = [Precision::Single.round(tick), tick - Precision::Single.round(tick)];
        self.machine.annotate(flag::OPENED, |cells, deviation, instance| {
            let firsts = executable.cells.opened[deviation as usize];
            firsts.into_iter().zip(parts).for_each(|(first, part)| cells.set(first + instance as usize, part));
            count += 1;
        });
        count
    }
}
