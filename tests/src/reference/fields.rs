//! Values, goals, readings and derived fields.

use worldscript_stdlib::{Automatic, Setting};

use super::evaluate::Frame;
use super::{Reading, Subject, Tick, Witness};
use crate::model::{Expr, Program, Role, Scale};
use crate::real::{Real, rounding};

/// What a stored value may be off by, as a share of its span. Sums may be kept in fixed point.
pub(super) fn storage() -> f64 {
    8.0 * rounding()
}

/// One field of one instance.
pub(super) struct Cell {
    pub value: Real,
    pub goal: Real,
    /// The value before Tick 1, and at the end of each Tick since.
    pub history: Vec<Real>,
    /// Whether it has had its first reading or first computed value.
    pub started: bool,
}

pub(super) fn initial_cells(program: &Program, field: usize, witness: Witness) -> Vec<Cell> {
    let scale = program.fields[field].scale;
    let [low, high] = program.fields[field].initial.unwrap_or([f64::from(scale.low + scale.high) / 2.0; 2]);
    let cell = |instance| {
        let value = Real::exactly(witness(Subject::Field(field, instance))).clamp(low.into(), high.into());
        Cell { value, goal: value, history: vec![value], started: false }
    };
    (0..program.count(field)).map(cell).collect()
}

impl Scale {
    pub(super) fn clamp(self, value: Real) -> Real {
        value.clamp(Real::exactly(self.low.into()), Real::exactly(self.high.into()))
    }

    pub(super) fn normalise(self, value: Real) -> Real {
        ((value - Real::exactly(self.low.into())) / self.share(1.0)).clamp_to_unit()
    }

    /// So much of the span.
    pub(super) fn share(self, share: f64) -> Real {
        Real::near(share * self.span())
    }
}

impl Tick<'_> {
    pub(super) fn take_readings(&mut self, readings: &[Reading]) {
        for &Reading { field, instance, value } in readings {
            let scale = self.program.fields[field].scale;
            if !(scale.low.into()..=scale.high.into()).contains(&value) {
                self.detect(Automatic::BadInput);
            }
            if value.is_nan() {
                continue;
            }
            let reading = scale.clamp(value.into());
            match self.program.fields[field].role {
                Role::Plain => self.aim(field, instance, reading),
                Role::Outside if self.world.cells[field][instance].started => {
                    let cell = &mut self.world.cells[field][instance];
                    (cell.value, cell.goal) = (reading, reading);
                }
                Role::Outside => self.start(field, instance, reading),
                Role::Aggregated(_) | Role::Derived { .. } => {}
            }
        }
    }

    pub(super) fn update_fields(&mut self) {
        for (field, declared) in self.program.fields.iter().enumerate() {
            self.world.ready[field] = match &declared.role {
                Role::Plain => true,
                Role::Outside => self.world.cells[field][0].started,
                Role::Derived { formula, .. } => {
                    // It may read its own past, and does not wait for that.
                    self.world.ready[field] = true;
                    self.all_ready(formula.parts())
                }
                Role::Aggregated(links) => self.sources_ready(links),
            };
            let instances = 0..self.program.count(field);
            match &declared.role {
                Role::Plain | Role::Outside => instances.for_each(|instance| self.step(field, instance)),
                Role::Derived { formula, weights } => self.derive(field, formula, weights.as_deref()),
                Role::Aggregated(links) => instances.for_each(|instance| self.start_aggregate(field, instance, links)),
            }
        }
    }

    /// Whether every outside input behind these expressions has had a reading.
    pub(super) fn all_ready<'e>(&self, parts: impl IntoIterator<Item = &'e Expr>) -> bool {
        parts.into_iter().filter_map(|part| self.program.field_read(part)).all(|place| self.world.ready[place.field])
    }

    /// Every instance is computed before any changes, since one may read another's past.
    fn derive(&mut self, field: usize, formula: &Expr, weights: Option<&[f64]>) {
        let (program, declared) = (self.program, &self.program.fields[field]);
        let compute = |instance| {
            let mut frame = Frame::new(declared.state, instance);
            (declared.scale.clamp(self.weighted(formula, weights, &mut frame)), frame)
        };
        for (instance, (goal, frame)) in
            (0..program.count(field)).map(compute).collect::<Vec<_>>().into_iter().enumerate()
        {
            if self.world.ready[field] {
                self.report_saturation(&frame);
                self.aim(field, instance, goal);
            }
            self.step(field, instance);
        }
    }

    /// Takes a reading or a derived value as the goal.
    fn aim(&mut self, field: usize, instance: usize, goal: Real) {
        let cell = &mut self.world.cells[field][instance];
        if !cell.started {
            return self.start(field, instance, goal);
        }
        cell.goal = goal;
        let gap = (goal - cell.value).abs();
        self.detect_if_above(Automatic::Jump, gap, self.reach(field) + self.program.fields[field].scale.share(1e-5));
    }

    /// Takes a first value at once, as if it had always been there.
    pub(super) fn start(&mut self, field: usize, instance: usize, value: Real) {
        let value = self.confirm_value(field, instance, value);
        let cell = &mut self.world.cells[field][instance];
        (cell.value, cell.goal, cell.started) = (value, value, true);
        cell.history.fill(value);
    }

    pub(super) fn step(&mut self, field: usize, instance: usize) {
        let Cell { value, goal, .. } = self.world.cells[field][instance];
        let (lowest, highest) = (value - self.reach(field), value + self.reach(field));
        let next = self.confirm_value(field, instance, goal.clamp(lowest, highest));
        let cell = &mut self.world.cells[field][instance];
        cell.value = next;
        if lowest.high < goal.low && goal.high < highest.low {
            // Having arrived, the witness has shown how it rounded the goal.
            cell.goal = next;
        }
    }

    /// The longest step.
    pub(super) fn reach(&self, field: usize) -> Real {
        let declared = &self.program.fields[field];
        Real::from(declared.delta_max.unwrap_or(self.program.setting(Setting::DeltaMax))) * declared.scale.share(1.0)
    }

    fn confirm_value(&mut self, field: usize, instance: usize, expected: Real) -> Real {
        let scale = self.program.fields[field].scale;
        self.confirm(Subject::Field(field, instance), scale.clamp(expected.give_or_take(storage() * scale.span())))
    }

    pub(super) fn remember_values(&mut self) {
        for cell in self.world.cells.iter_mut().flatten() {
            cell.history.push(cell.value);
        }
    }
}
