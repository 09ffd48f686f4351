//! States, fields, links and Tracks.

use worldscript_stdlib::Sampling;

use super::Generator;
use super::expressions::Site;
use crate::model::*;
use crate::reference::shows_quantity;

const WARM: Scale = Scale { low: -20, high: 50, open: [false; 2], unit: Some("摄氏度") };
const SLOW: Scale = Scale { low: 0, high: 40, open: [false; 2], unit: Some("km/h") };
const FAST: Scale = Scale { low: 0, high: 120, open: [false; 2], unit: Some("km/h") };
const METER: Scale = Scale { low: 0, high: 200, open: [false, true], unit: Some("kWh") };
const NET: Scale = Scale { low: -50, high: 50, open: [true; 2], unit: Some("kWh") };
const SCALES: [Scale; 9] = [Scale::UNIT, Scale::UNIT, Scale::UNIT, Scale::UNIT, WARM, SLOW, FAST, METER, NET];

impl Generator {
    pub(super) fn declare(&mut self) {
        self.declare_states();
        if self.profile.models {
            self.declare_spaces();
        }
        if self.profile.turnover {
            self.open_populations();
        }
        let (states, rules) = (self.program.states.len(), self.profile.rules);
        self.program.parameters = (0..2).map(|_| self.fill.on(Scale::UNIT)).collect();
        self.program.events = (0..1 + rules / 4).map(|_| self.any_state()).collect();
        self.program.deviations = (0..self.fill.among(0..=1 + rules / 4)).map(|_| self.any_state()).collect();
        // Every state has a field that is on [0,1] and can be modified, so that no later choice is empty.
        for state in 0..states {
            self.add_field(state, Scale::UNIT, Role::Plain);
        }
        for _ in 0..self.profile.fields {
            self.declare_field();
        }
        for _ in 0..self.fill.among(0..=states - 1) {
            self.declare_constraint();
        }
    }

    /// A line of up to three populations, and perhaps one more beside it.
    fn declare_states(&mut self) {
        self.program.states.push(State { count: 1, parent: None, ceiling: None });
        if self.profile.instances == 0 {
            return;
        }
        let depth = self.fill.among(1..=3);
        for level in 1..=depth {
            let most = (self.profile.instances as f64).powf(level as f64 / depth as f64).ceil() as usize;
            let count = self.fill.among(most.div_ceil(2)..=most + 1);
            self.program.states.push(State { count, parent: Some(level - 1), ceiling: None });
        }
        if self.fill.odds(0.3) {
            let (count, parent) = (self.fill.among(2..=5), Some(self.fill.below(depth)));
            self.program.states.push(State { count, parent, ceiling: None });
        }
    }

    pub(super) fn any_state(&mut self) -> usize {
        let populations = self.program.states.len() - 1;
        if populations > 0 && self.form.odds(self.profile.populous) { self.form.among(1..=populations) } else { WORLD }
    }

    fn declare_field(&mut self) {
        let (state, scale) = (self.any_state(), self.form.pick(&SCALES));
        let field = match self.form.below(12) {
            0 if self.program.fields.len() < 30 => self.add_field(WORLD, scale, Role::Outside),
            1 | 2 => {
                let (scale, mut formula) = self.formula(state);
                if scale == Scale::UNIT && shows_quantity(&self.program, &formula) {
                    let operands = vec![formula, Expr::Number(0.0), Expr::Number(1.0)];
                    formula = Expr::Apply(Function::Math(Math::Saturate), operands);
                }
                self.add_field(state, scale, Role::Derived { formula, weights: None })
            }
            6 if self.profile.models => {
                let formula = self.draw(state);
                self.add_field(state, NET, Role::Derived { formula, weights: None })
            }
            3..=5 => {
                let links = self.aggregations(state, scale);
                self.add_field(state, scale, if links.is_empty() { Role::Plain } else { Role::Aggregated(links) })
            }
            _ => self.add_field(state, scale, Role::Plain),
        };
        if self.form.odds(self.profile.restless / 2.0) {
            let horizon = self.form.odds(0.5).then(|| self.fill.among(1..=6));
            self.program.tracks.push(Track { field, window: self.fill.among(3..=8), horizon });
        }
    }

    fn add_field(&mut self, state: usize, scale: Scale, role: Role) -> usize {
        let plain = matches!(role, Role::Plain);
        let (a, b) = (self.fill.on(scale), self.fill.on(scale));
        let initial = self.fill.pick(&[None, Some([a, a]), Some([a.min(b), a.max(b)])]).filter(|_| plain);
        let field = self.program.fields.len();
        let is_own_past = |part: &&Expr| matches!(part, Expr::Past(place, _) if place.field == field);
        let has_formula = match &role {
            Role::Derived { formula, .. } if formula.parts().iter().any(is_own_past) => {
                scale.is_quantity() || self.fill.odds(0.5)
            }
            _ => plain && initial.is_none() && self.fill.odds(0.2),
        };
        let initial_formula =
            has_formula.then(|| Expr::Apply(Function::Math(Math::Multiply), vec![self.parameter(), Expr::Number(a)]));
        let steps = !matches!(role, Role::Outside) && !scale.is_open();
        let delta_max = (steps && self.fill.odds(0.3)).then(|| self.fill.pick(&[0.08, 0.15, 0.5, 1.0]));
        let (sums, is_read) = (plain && self.fill.odds(0.2), plain || matches!(role, Role::Outside));
        let missing = (is_read && self.fill.odds(0.15)).then_some(-127.0);
        let sampling = if is_read && self.fill.odds(0.2) { self.fill.pick(&Sampling::ALL) } else { Sampling::Last };
        let declared = Field { state, scale, role, initial, initial_formula, delta_max, sums, missing, sampling };
        self.program.fields.push(declared);
        self.pools.entry((state, scale)).or_default().push(field);
        field
    }

    /// The formula of the next field, and the scale that it is on.
    fn formula(&mut self, state: usize) -> (Scale, Expr) {
        let site = Site::formula(state);
        let scale = self.any_scale(site);
        let formula = match self.form.below(5) {
            0 if scale == Scale::UNIT => self.fusion(site, 1),
            1 if scale == Scale::UNIT => Expr::Apply(Function::Not, vec![self.condition(site, 2)]),
            2 | 3 => {
                let is_named = state != WORLD && self.has_fixed_rows(state) && self.form.odds(self.profile.named);
                let instance = is_named.then(|| self.fill.below(self.program.states[state].count));
                let own = Place { field: self.program.fields.len(), instance };
                let parts = vec![self.value(site, scale, 1), Expr::Past(own, self.fill.among(1..=3))];
                Expr::Apply(
                    Function::Math(Math::Multiply),
                    vec![Expr::Apply(Function::Math(Math::Add), parts), Expr::Number(0.5)],
                )
            }
            _ => self.value(site, scale, 2),
        };
        (scale, formula)
    }

    fn aggregations(&mut self, state: usize, scale: Scale) -> Vec<Aggregation> {
        let mut links: Vec<_> = (0..self.fill.among(1..=2)).filter_map(|_| self.aggregation(state, scale)).collect();
        links.sort_by_key(|link| (self.program.fields[link.source].state, link.source));
        links.dedup_by_key(|link| link.source);
        links
    }

    fn aggregation(&mut self, state: usize, scale: Scale) -> Option<Aggregation> {
        let (program, fields) = (&self.program, &self.program.fields);
        // Only a span can be mapped onto another.
        let fits = |source: Scale| source.unit == scale.unit || !(source.is_open() || scale.is_open());
        let finer = |field: usize| {
            fields[field].state != state && program.within(fields[field].state, state) && fits(fields[field].scale)
        };
        let source = self.fill.position(fields.len(), finer)?;
        let weighs = |field: usize| {
            fields[field].scale == Scale::UNIT && program.within(fields[source].state, fields[field].state)
        };
        let weight = self.fill.position(fields.len(), weighs)?;
        let same_unit = fields[source].scale.unit == scale.unit;
        let sum = if same_unit { Mode::Sum } else { Mode::Mean };
        let mode = self.fill.pick(&[Mode::Mean, sum, Mode::Greatest, Mode::Least, Mode::Weighted(weight)]);
        let inverted = mode != Mode::Sum && !(same_unit && scale.unit.is_some()) && self.fill.odds(0.3);
        Some(Aggregation { source, mode, inverted, coefficient: self.fill.pick(&[1.0, 1.0, 0.5, 0.25]) })
    }

    fn declare_constraint(&mut self) {
        let (program, fields) = (&self.program, &self.program.fields);
        let free = |field: usize| {
            fields[field].state != WORLD && !fields[field].scale.is_open() && matches!(fields[field].role, Role::Plain)
        };
        let Some(target) = self.fill.position(fields.len(), free) else { return };
        let above = |field: usize| {
            let state = fields[field].state;
            let taken = program.constraints.iter().any(|link| (link.source, link.target) == (field, target));
            state != fields[target].state
                && program.within(fields[target].state, state)
                && !taken
                && !fields[field].scale.is_open()
        };
        let Some(source) = self.fill.position(fields.len(), above) else { return };
        let coefficient = self.fill.odds(0.5).then(|| self.fill.number(0.05, 0.6));
        self.program.constraints.push(Constraint { source, target, inverted: self.fill.odds(0.3), coefficient });
    }
}
