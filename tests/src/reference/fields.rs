//! Values, goals, readings and derived fields.

use std::collections::BTreeMap;
use std::ops::Range;

use worldscript_stdlib::{Automatic, Sampling, Setting};

use super::evaluate::Frame;
use super::{Reading, Subject, Tick, Witness};
use crate::model::{Expr, Field, Program, Role, Scale, WORLD};
use crate::real::{Real, closeness, rounding};

/// What a stored value may be off by, as a share of its span. Sums may be kept in fixed point.
pub(super) fn storage() -> f64 {
    8.0 * rounding()
}

/// One field of one instance.
pub(super) struct Cell {
    pub value: Real,
    pub goal: Real,
    /// The value before Tick 1, and at the end of each Tick since. It is empty on the Tick of a first value.
    pub history: Vec<Real>,
    /// Whether it has had its first reading or first computed value.
    pub started: bool,
    /// Whether it has a value.
    pub ready: bool,
}

pub(super) fn initial_cell(program: &Program, field: usize, row: usize, is_sensor: bool, witness: Witness) -> Cell {
    let declared = &program.fields[field];
    let middle = if declared.scale.is_open() { 0.0 } else { f64::from(declared.scale.low + declared.scale.high) / 2.0 };
    let drawn =
        |[low, high]: [f64; 2]| Real::exactly(witness(Subject::Field(field, row))).clamp(low.into(), high.into());
    let value = declared.initial.map_or(middle.into(), drawn);
    let ready = matches!(declared.role, Role::Plain | Role::Flow(_)) && !is_sensor;
    Cell { value, goal: value, history: vec![value], started: false, ready }
}

impl Scale {
    pub(super) fn clamp(self, value: Real) -> Real {
        let [low, high] = self.ends();
        value.clamp(Real::exactly(low), Real::exactly(high))
    }

    /// How far a value is beyond an end; negative within them.
    fn excess(self, value: Real) -> Real {
        let [low, high] = self.ends().map(|end| Real::exactly(end.clamp(-1e30, 1e30)));
        (low - value).max(value - high)
    }

    /// What tolerances are a share of, where a field has this value.
    pub(super) fn size(self, value: Real) -> Real {
        if self.is_open() { value.abs().max(Real::ONE) } else { self.share(1.0) }
    }

    /// The same number with room for the error of storing it.
    pub(super) fn stored(self, value: Real) -> Real {
        value.give_or_take(storage() * self.size(value).high.max(self.span()))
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
    /// It sees the patches that have landed so far.
    pub(super) fn compute_initial_value(&mut self, field: usize, rows: Range<usize>) {
        let declared = &self.program.fields[field];
        let Some(formula) = &declared.initial_formula else { return };
        let value = declared.scale.clamp(self.value(formula, &mut Frame::new(WORLD, 0)));
        for cell in &mut self.world.cells[field][rows] {
            (cell.value, cell.goal, cell.history) = (value, value, vec![value]);
        }
    }

    pub(super) fn take_readings(&mut self, readings: &[Reading]) {
        let mut by_cell: BTreeMap<_, Vec<Real>> = BTreeMap::new();
        for &Reading { field, instance, value } in readings {
            let Field { scale, missing, .. } = self.program.fields[field];
            if missing != Some(value) {
                let [low, high] = scale.ends();
                if !(low..=high).contains(&value) {
                    self.detect(Automatic::BadInput);
                }
                by_cell
                    .entry((field, instance))
                    .or_default()
                    .extend((!value.is_nan()).then(|| scale.clamp(value.into())));
            }
        }
        for ((field, instance), values) in by_cell {
            let (declared, Some(&last)) = (&self.program.fields[field], values.last()) else { continue };
            let reading = match declared.sampling {
                Sampling::Last => last,
                Sampling::Mean => Real::mean(&values),
                Sampling::Greatest => values.into_iter().fold(last, Real::max),
                Sampling::Least => values.into_iter().fold(last, Real::min),
                Sampling::Sum => {
                    let sum = values.into_iter().sum();
                    self.detect_if_above(Automatic::BadInput, declared.scale.excess(sum), Real::ZERO);
                    sum
                }
            };
            if matches!(declared.role, Role::Plain | Role::Outside) {
                self.aim(field, instance, declared.scale.clamp(reading));
            }
        }
    }

    pub(super) fn update_fields(&mut self) {
        for (field, declared) in self.program.fields.iter().enumerate() {
            let instances = 0..self.program.count(field);
            match &declared.role {
                Role::Plain | Role::Outside | Role::Flow(_) => {
                    instances.for_each(|instance| self.step(field, instance))
                }
                Role::Derived { formula, weights } => self.derive(field, formula, weights.as_deref()),
                Role::Aggregated(links) => instances.for_each(|instance| self.start_aggregate(field, instance, links)),
            }
        }
    }

    /// Whether every field that these expressions read has a value.
    pub(super) fn all_ready<'e>(&self, parts: impl IntoIterator<Item = &'e Expr>, frame: &Frame) -> bool {
        let mut places = parts.into_iter().filter_map(|part| Some((part, self.program.field_read(part)?)));
        // A derived field may read its own past, and does not wait for that.
        places.all(|(part, place)| {
            let instance = frame.instance_of(self.program, place);
            frame.field == Some(place.field)
                || self.world.cells[place.field][instance].ready
                || matches!(*part, Expr::Neighbours(field, gather) if !self.around(field, instance, gather).is_empty())
        })
    }

    /// Every instance is computed before any changes, since one may read another's past.
    fn derive(&mut self, field: usize, formula: &Expr, weights: Option<&[f64]>) {
        let (program, declared) = (self.program, &self.program.fields[field]);
        let compute = |instance| {
            let mut frame = Frame::new(declared.state, instance);
            frame.field = Some(field);
            (self.weighted(formula, weights, &mut frame), frame)
        };
        let results: Vec<_> = (0..program.count(field)).map(compute).collect();
        for (instance, (wanted, frame)) in results.into_iter().enumerate() {
            if self.all_ready(formula.parts(), &frame) {
                self.report_saturation(&frame);
                let goal = self.cut(declared.scale, wanted);
                self.aim(field, instance, goal);
                self.step(field, instance);
            } else {
                self.wait(field, instance);
            }
        }
    }

    /// It forgets its past, as on the Tick of a first value.
    pub(super) fn wait(&mut self, field: usize, instance: usize) {
        self.start(field, instance, self.world.cells[field][instance].value);
        let cell = &mut self.world.cells[field][instance];
        (cell.started, cell.ready) = (false, false);
    }

    /// Brings a value within a range, and reports it if that took more than rounding.
    pub(super) fn cut(&mut self, scale: Scale, wanted: Real) -> Real {
        let largest =
            scale.ends().map(|end| if end.is_finite() { end.abs() } else { 1.0 }).into_iter().fold(0.0, f64::max);
        if scale.open != [true; 2] {
            self.detect_if_above(Automatic::OutOfRange, scale.excess(wanted), Real::near(closeness() * largest));
        }
        scale.clamp(wanted)
    }

    /// Takes a reading or a derived value as the goal.
    fn aim(&mut self, field: usize, instance: usize, goal: Real) {
        let cell = &mut self.world.cells[field][instance];
        if !cell.started {
            return self.start(field, instance, goal);
        }
        cell.goal = goal;
        let gap = (goal - cell.value).abs();
        if let Some(reach) = self.reach(field) {
            self.detect_if_above(Automatic::Jump, gap, reach + self.program.fields[field].scale.share(1e-5));
        }
    }

    /// Takes a first value at once. Unless the source gives its past, it is as if it had always been there.
    pub(super) fn start(&mut self, field: usize, instance: usize, value: Real) {
        let (declared, cell) = (&self.program.fields[field], &mut self.world.cells[field][instance]);
        (cell.value, cell.goal, cell.started, cell.ready) = (value, value, true, true);
        if !(matches!(declared.role, Role::Derived { .. }) && declared.has_initial()) {
            cell.history.clear();
        }
    }

    pub(super) fn step(&mut self, field: usize, instance: usize) {
        let Cell { value, goal, ready: true, .. } = self.world.cells[field][instance] else { return };
        let [lowest, highest] = match self.reach(field) {
            Some(reach) => [value - reach, value + reach],
            None => [f64::NEG_INFINITY, f64::INFINITY].map(Real::exactly),
        };
        let next = self.confirm_value(field, instance, goal.clamp(lowest, highest));
        let cell = &mut self.world.cells[field][instance];
        cell.value = next;
        if lowest.high < goal.low && goal.high < highest.low {
            // Having arrived, the witness has shown how it rounded the goal.
            cell.goal = next;
        }
    }

    /// The longest step, if there is one.
    pub(super) fn reach(&self, field: usize) -> Option<Real> {
        let declared = &self.program.fields[field];
        let share = declared.delta_max.unwrap_or(self.program.setting(Setting::DeltaMax));
        self.world.behaviours[field].has_delta_max.then(|| Real::from(share) * declared.scale.share(1.0))
    }

    pub(super) fn confirm_value(&mut self, field: usize, instance: usize, expected: Real) -> Real {
        let scale = self.program.fields[field].scale;
        self.confirm(Subject::Field(field, instance), scale.clamp(scale.stored(expected)))
    }

    /// No number is shown for what has no value.
    pub(super) fn confirm_waiting(&mut self) {
        for (field, cells) in self.world.cells.iter().enumerate() {
            let waiting = (0..cells.len()).filter(|&instance| !cells[instance].ready);
            let shown = waiting.map(|instance| Subject::Field(field, instance)).map(|it| (it, (self.witness)(it)));
            let invented = shown.filter(|(_, seen)| !seen.is_nan());
            self.verdict.disagreements.extend(invented.map(|(subject, seen)| (subject, Real::exactly(f64::NAN), seen)));
        }
    }

    pub(super) fn remember_values(&mut self) {
        for cell in self.world.cells.iter_mut().flatten() {
            cell.history.resize(self.world.tick + 1, cell.value);
        }
    }
}
