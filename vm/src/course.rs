//! One line of a world's history: the live one, or that of a twin which tries other numbers.

use worldscript_bytecode::{FieldId, ParameterId, PatchError, PatchTable, Slot, split};
use worldscript_lanes::{Clock, Job, Machine, Runner, Stopwatch};
use worldscript_stdlib::{Automatic, Setting};

use crate::blueprint::Blueprint;
use crate::key::{Key, OfField, population};
use crate::ledger::{Declared, Findings, Ledger};
use crate::lower::{Stencils, Unit};
use crate::readings::{Reading, Senses};
use crate::{Census, chance, flag};

pub(crate) struct Course {
    pub machine: Machine,
    pub patches: PatchTable,
    pub ledger: Ledger,
    pub senses: Senses,
    /// Whether a computed field may take its first value on the next Tick.
    pub starting: bool,
    /// Set by evolution, for the next Tick to record.
    pub oscillated: bool,
}

impl Clone for Course {
    fn clone(&self) -> Self {
        Self { machine: self.machine.clone(), patches: self.patches.clone(), senses: self.senses.clone(), ..*self }
    }

    /// Allocates nothing when the two are twins.
    fn clone_from(&mut self, source: &Self) {
        self.machine.clone_from(&source.machine);
        self.patches.clone_from(&source.patches);
        self.senses.copy_from(&source.senses);
        (self.ledger, self.starting, self.oscillated) = (source.ledger, source.starting, source.oscillated);
    }
}

/// What patching reuses, for one blueprint.
#[derive(Default)]
pub(crate) struct Workbench {
    pub job: Job,
    pub stencils: Stencils,
    pub units: Vec<Unit>,
}

impl Course {
    /// A world before its first Tick.
    pub fn new(blueprint: &Blueprint, machine: Machine, patches: PatchTable, censuses: &[Census]) -> Self {
        let (program, senses) = (&*blueprint.program, Senses::new(machine.cells().len()));
        let mut course =
            Self { machine, patches, ledger: Ledger::default(), senses, starting: true, oscillated: false };
        course.ledger.set_tick_seconds(course.patches.setting(Setting::TickSeconds));
        (0..program.parameters.len() as u32).for_each(|parameter| course.show_parameter(blueprint, parameter.into()));
        for (field, id) in program.fields.iter().zip((0..).map(FieldId)) {
            let ([low, high], values) = (field.initial, course.column_mut(blueprint, id, OfField::Value));
            if low == high {
                values.fill(low);
            } else {
                let key = chance::stir(chance::of_name(program.field_name(id)), blueprint.seed);
                for (value, instance) in values.iter_mut().zip(0..) {
                    let share = chance::fraction(chance::stir(key, instance));
                    *value = (f64::from(low) + share * (f64::from(high) - f64::from(low))) as f32;
                }
            }
        }
        for (field, given) in censuses.iter().flat_map(|census| &census.initial) {
            let (scale, values) = (program.scale(*field), course.column_mut(blueprint, *field, OfField::Value));
            for (value, given) in values.iter_mut().zip(given).filter(|(_, given)| !given.is_nan()) {
                *value = given.clamp(scale.low, scale.high);
            }
        }
        for field in (0..program.fields.len() as u32).map(FieldId) {
            let [values, goals] = [OfField::Value, OfField::Goal].map(|part| course.cells_of(blueprint, field, part));
            course.machine.cells_mut().copy_within(values, goals.start);
        }
        for &(field, _) in &blueprint.survey.pasts {
            course.column_mut(blueprint, field, OfField::Fresh).fill(1.0);
        }
        course
    }

    /// The cells of a variable that the field has, one for each instance.
    pub fn cells_of(&self, blueprint: &Blueprint, field: FieldId, part: OfField) -> std::ops::Range<usize> {
        let first = blueprint.cell(&self.machine, Key::Field(field, part)).expect("a field's variables are kept");
        first..first + self.machine.kinship().count(population(blueprint.program.scope(field))) as usize
    }

    fn column_mut(&mut self, blueprint: &Blueprint, field: FieldId, part: OfField) -> &mut [f32] {
        let cells = self.cells_of(blueprint, field, part);
        &mut self.machine.cells_mut()[cells]
    }

    /// A variable's value for one of the instances of its scope, if the program needs that variable.
    pub fn get(&self, blueprint: &Blueprint, key: Key, instance: u32) -> Option<f32> {
        Some(self.machine.cells()[blueprint.cell(&self.machine, key)? + instance as usize] + 0.0)
    }

    pub fn set(&mut self, blueprint: &Blueprint, key: Key, instance: u32, value: f32) {
        if let Some(first) = blueprint.cell(&self.machine, key) {
            self.machine.set(first + instance as usize, value);
        }
    }

    fn show_parameter(&mut self, blueprint: &Blueprint, parameter: ParameterId) {
        let written = blueprint.program.parameters[parameter.index()].value;
        let value = self.patches.get(Slot::Parameter(parameter)).map_or(written, |value| value as f32);
        self.set(blueprint, Key::Parameter(parameter), 0, value);
    }

    /// Applies all of a patch, or none of it.
    pub fn patch(
        &mut self,
        blueprint: &Blueprint,
        bench: &mut Workbench,
        entries: &[(Slot, f64)],
    ) -> Result<(), PatchError> {
        self.repatch(blueprint, bench, &[], entries)
    }

    /// The same, after forgetting the patches of some slots, which then follow the source again.
    pub fn repatch(
        &mut self,
        blueprint: &Blueprint,
        bench: &mut Workbench,
        forgotten: &[Slot],
        entries: &[(Slot, f64)],
    ) -> Result<(), PatchError> {
        let settings = *self.patches.settings();
        if !forgotten.is_empty() {
            self.patches.check(&blueprint.program, entries)?;
            forgotten.iter().for_each(|&slot| self.patches.reset(&blueprint.program, slot));
        }
        self.patches.apply(&blueprint.program, entries)?;
        self.ledger.set_tick_seconds(self.patches.setting(Setting::TickSeconds));
        bench.units.clear();
        for slot in entries.iter().map(|entry| entry.0).chain(forgotten.iter().copied()) {
            if let Slot::Parameter(parameter) = slot {
                self.show_parameter(blueprint, parameter);
            }
            bench.units.extend(Unit::reading(&blueprint.program, &blueprint.survey, slot).into_iter().flatten());
        }
        bench.units.sort_unstable();
        bench.units.dedup();
        blueprint.retune(&mut self.machine, &self.patches, bench);
        if settings != *self.patches.settings() {
            blueprint.follow_settings(&mut self.machine, &self.patches, &settings, &mut bench.job);
        }
        Ok(())
    }

    /// Runs one Tick, up to evolution.
    pub fn tick(&mut self, blueprint: &Blueprint, runner: &mut Runner, readings: &[Reading]) {
        self.ledger.tick += 1;
        self.take_readings(blueprint, readings);
        for &(gauge, half, cell) in &blueprint.wiring.gauges {
            self.machine.set(cell, split(self.ledger.gauge(gauge))[half]);
        }
        for &(kind, cell) in &blueprint.wiring.automatic {
            self.machine.set(cell, self.ledger.automatic[kind as usize].intensity);
        }
        let clock = Clock { tick: self.ledger.tick, seed: blueprint.seed };
        self.machine.run(runner, clock, std::mem::take(&mut self.starting));
        self.check_observations(blueprint, readings);

        let findings = self.findings(blueprint, runner);
        let setting = |setting| self.patches.setting(setting);
        self.ledger.close_tick(findings, setting(Setting::CollapseThreshold), setting(Setting::Sensitivity) > 0.0);
        runner.stopwatch.iter_mut().for_each(Stopwatch::click);
    }

    fn findings(&mut self, blueprint: &Blueprint, runner: &mut Runner) -> Findings {
        let (wiring, mut findings) = (&blueprint.wiring, Findings::default());
        for kind in Automatic::ALL {
            findings.note(kind, self.senses.troubles(kind).count > 0);
        }
        for &(flag, kind) in &flag::DETECTORS {
            findings.note(kind, self.machine.any(flag));
        }
        findings.note(Automatic::UnitClash, !blueprint.program.unit_clashes.is_empty());
        findings.note(Automatic::Oscillation, std::mem::take(&mut self.oscillated));
        findings.turbulence = self.machine.count_with(runner, flag::TURBULENT) as f64 / wiring.modifiable.max(1) as f64;
        let Some(totals) = wiring.totals else { return findings };
        let [load, intensity, highest_level] = totals.map(|cell| self.machine.cells()[cell]);
        let declared = Declared { count: self.machine.count_with(runner, flag::ACTIVE), intensity, highest_level };
        let load = f64::from(load) / blueprint.program.deviations.len() as f64;
        let opened = if self.machine.any(flag::OPENED) { self.stamp_opened(blueprint) } else { 0 };
        Findings { load, declared, opened, ..findings }
    }

    /// Notes the Tick on the records that it opened, and counts them. Jobs that read the clock could never be skipped.
    fn stamp_opened(&mut self, blueprint: &Blueprint) -> u64 {
        let (halves, mut count) = (split(self.ledger.tick as f64), 0);
        self.machine.annotate(flag::OPENED, |cells, deviation, instance| {
            let firsts = blueprint.wiring.records[deviation as usize].opened;
            firsts.into_iter().zip(halves).for_each(|(first, half)| cells[first + instance as usize] = half);
            count += 1;
        });
        count
    }
}
