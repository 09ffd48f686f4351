//! Conditions and values that the compiler accepts: numbers stay on their fields' scales, and units do not clash.

use worldscript_stdlib::{Automatic, Gauge, Level, Projection};

use super::Generator;
use crate::model::*;

/// How many types declared deviations have.
pub(super) const KINDS: usize = 2;

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub scope: usize,
    /// Whether a condition may stand in for a value.
    pub nested_conditions: bool,
    /// In a `若预测`, whose field has no past of its own there.
    pub forecast: bool,
}

impl Site {
    pub fn formula(scope: usize) -> Self {
        Self { scope, nested_conditions: true, forecast: false }
    }
}

impl Generator {
    pub(super) fn condition(&mut self, site: Site, depth: usize) -> Expr {
        let function = match self.form.below(if depth == 0 { 4 } else { 10 }) {
            0..=2 => return self.comparison(site),
            3 if self.form.odds(0.5) => return self.comparison(site),
            3 if self.form.odds(0.1) => return Expr::Always,
            3 => {
                let scale = self.closed_scale(site);
                return self.value(site, scale, depth.min(1));
            }
            4 => return Expr::Apply(Function::Not, vec![self.condition(site, depth - 1)]),
            5..=7 => Function::Chain,
            8 => Function::Any,
            _ => Function::All,
        };
        let count = self.form.pick(&[2, 2, 2, 2, 3, 3, 3, 4, if depth == 1 { 11 } else { 2 }]);
        Expr::Apply(function, (0..count).map(|_| self.condition(site, depth - 1)).collect())
    }

    fn comparison(&mut self, site: Site) -> Expr {
        if self.form.odds(self.profile.restless / 3.0) {
            return self.comparison_off_scale(site);
        }
        let scale = self.any_scale(site);
        let depth = self.form.pick(&[0, 0, 0, 1, 2]);
        let left = self.value(site, scale, depth);
        self.compare(site, left, scale)
    }

    pub(super) fn compare(&mut self, site: Site, left: Expr, scale: Scale) -> Expr {
        use Comparator::*;
        let comparator =
            self.form.pick(&[Above, Above, Above, Below, Below, AtLeast, AtMost, Equal, Unequal, Within, Outside]);
        let is_at_an_end = scale == Scale::UNIT && self.fill.odds(0.05);
        let number = Expr::Number(if is_at_an_end { self.fill.pick(&[0.0, 1.0]) } else { self.fill.on(scale) });
        let operands = match self.form.below(10) {
            _ if matches!(comparator, Within | Outside) => self.with_interval(left, scale),
            0 | 1 => vec![left, self.value(site, scale, 0)],
            2 if scale == Scale::UNIT => vec![left, self.parameter()],
            3 => vec![number, left],
            _ => vec![left, number],
        };
        Expr::Apply(Function::Compare(comparator), operands)
    }

    /// Of a counter or a slope.
    fn comparison_off_scale(&mut self, site: Site) -> Expr {
        use Comparator::*;
        use Gauge::*;
        let (left, right) = match self.track(site, None) {
            Some(track) if self.form.odds(0.6) => {
                let tenth = self.program.fields[self.program.tracks[track].field].scale.span() / 10.0;
                let slope = self.form.pick(&[Projection::Rate, Projection::Acceleration]);
                (Expr::Trend(track, slope), self.fill.number(-tenth / 4.0, tenth / 4.0))
            }
            _ if self.profile.turnover && self.form.odds(0.7) => {
                let state = self.fill.among(1..=self.program.states.len() - 1);
                (Expr::Count(state), self.fill.among(1..=6) as f64)
            }
            _ => {
                let counter = self.form.pick(&[Tick, Tick, TicksRun, Seconds, DeviationsOpened, ActiveDeviations]);
                (Expr::Gauge(counter), self.fill.among(1..=12) as f64)
            }
        };
        let comparator = self.form.pick(&[Above, Below, AtLeast, AtMost, Equal, Unequal]);
        Expr::Apply(Function::Compare(comparator), vec![left, Expr::Number(right)])
    }

    fn with_interval(&mut self, value: Expr, scale: Scale) -> Vec<Expr> {
        let (low, high, span) = (f64::from(scale.low), f64::from(scale.high), scale.span());
        let bounds = [self.fill.number(low, low + 0.45 * span), self.fill.number(low + 0.55 * span, high)];
        vec![value, Expr::Number(bounds[0]), Expr::Number(bounds[1])]
    }

    /// A value that is roughly on `scale`, and whose leftmost field is.
    pub(super) fn value(&mut self, site: Site, scale: Scale, depth: usize) -> Expr {
        use Math::*;
        if depth == 0 {
            return self.leaf(site, scale);
        }
        if scale == Scale::UNIT && self.form.odds(0.4) {
            return self.degree(site, depth - 1);
        }
        let inner = self.value(site, scale, depth - 1);
        let (math, operands) = match self.form.below(if self.has_functions() { 14 } else { 11 }) {
            0 => (Add, vec![inner, self.amount(scale)]),
            1 => (Subtract, vec![inner, self.leaf(site, scale)]),
            2 => (Multiply, vec![inner, Expr::Number(self.fill.number(0.3, 1.0))]),
            3 => (Multiply, vec![inner, self.leaf(site, Scale::UNIT)]),
            4 => (Divide, vec![inner, Expr::Field(self.place(site.scope, Scale::UNIT))]),
            5 => (self.form.pick(&[Greatest, Least]), vec![inner, self.leaf(site, scale)]),
            6 => (Absolute, vec![Expr::Apply(Function::Math(Negate), vec![inner])]),
            7 => (Saturate, self.with_interval(inner, scale)),
            8 if scale == Scale::UNIT => (Power, vec![inner, Expr::Number(self.fill.pick(&[0.5, 1.5, 2.0, 3.0]))]),
            9 if scale == Scale::UNIT => (self.unary(), vec![inner]),
            13 if scale == Scale::UNIT => {
                (self.form.pick(&[Modulo, Arctangent]), vec![inner, Expr::Number(self.fill.number(0.2, 0.9))])
            }
            11 => {
                let test = self.leaf(site, Scale::UNIT);
                return Expr::Apply(Function::Choose, vec![test, inner, self.leaf(site, scale)]);
            }
            12 if scale == Scale::UNIT => {
                let mut operands = self.with_interval(inner, scale);
                [2, 4].into_iter().for_each(|at| operands.insert(at, Expr::Number(self.fill.on(scale))));
                return Expr::Apply(Function::Curve, operands);
            }
            _ if self.restless(site) => return Expr::Apply(Function::Smooth(self.window()), vec![inner]),
            _ => return inner,
        };
        Expr::Apply(Function::Math(math), operands)
    }

    /// Those that give quantities make ties and steps, of which a large program would have one in doubt on every Tick.
    fn has_functions(&self) -> bool {
        self.profile.rules < 500
    }

    /// Any function of one number, so that a new one is tested as soon as it has its row.
    fn unary(&mut self) -> Math {
        let fits =
            |math: &Math| math.definition().operands == 1 && (self.has_functions() || !math.definition().is_quantity);
        let all: Vec<_> = Math::ALL.into_iter().filter(fits).collect();
        self.form.pick(&all)
    }

    /// A function whose result is on \[0,1\].
    fn degree(&mut self, site: Site, depth: usize) -> Expr {
        match self.form.below(5) {
            0 => {
                let scale = self.any_scale(site);
                let inner = self.value(site, scale, depth);
                Expr::Apply(Function::Math(Math::Normalise), self.with_interval(inner, scale))
            }
            1 => {
                let function = self.form.pick(&[Function::Distance, Function::Similarity]);
                let (scale, count) = (self.closed_scale(site), self.form.pick(&[2, 2, 4]));
                Expr::Apply(function, (0..count).map(|_| Expr::Field(self.place(site.scope, scale))).collect())
            }
            2 if site.nested_conditions => self.comparison(Site { nested_conditions: false, ..site }),
            3 if self.restless(site) => {
                let rate = self.form.pick(&[Function::FalseAlarms, Function::Misses])(self.event(), self.window());
                Expr::Apply(rate, vec![Expr::Field(self.place(site.scope, Scale::UNIT))])
            }
            _ => self.fusion(site, depth),
        }
    }

    pub(super) fn fusion(&mut self, site: Site, depth: usize) -> Expr {
        let inverted: Vec<bool> = (0..self.form.among(2..=3)).map(|_| self.form.odds(0.4)).collect();
        let part = |_| {
            let scale = self.closed_scale(site);
            self.value(site, scale, depth)
        };
        let parts = inverted.iter().map(part).collect();
        Expr::Apply(Function::Fuse(inverted), parts)
    }

    fn leaf(&mut self, site: Site, scale: Scale) -> Expr {
        let place = self.place(site.scope, scale);
        if !site.forecast
            && let Some(neighbours) = self.neighbours(place)
        {
            return neighbours;
        }
        if !self.form.odds(self.profile.restless) {
            return Expr::Field(place);
        }
        let restless = match self.form.below(if scale == Scale::UNIT { 8 } else { 3 }) {
            0 | 1 if site.forecast => None,
            0 => Some(Expr::Past(place, self.form.among(1..=5))),
            1 => Some(Expr::Apply(Function::Smooth(self.window()), vec![Expr::Field(place)])),
            2 => self
                .track(site, Some(scale))
                .filter(|_| !site.forecast)
                .map(|track| Expr::Trend(track, Projection::Prediction)),
            3 => {
                let projection = self.form.pick(&[Projection::Confidence, Projection::Turn]);
                self.track(site, None).filter(|_| !site.forecast).map(|track| Expr::Trend(track, projection))
            }
            4 => {
                use Gauge::*;
                Some(Expr::Gauge(self.form.pick(&[
                    Stability,
                    Conservative,
                    MeanIntensity,
                    ConvergenceRate,
                    HighestLevel,
                ])))
            }
            5 => {
                let automatic = Kind::Automatic(self.fill.pick(&Automatic::ALL));
                let declared = Kind::Declared(self.fill.below(KINDS));
                Some(Expr::Query(self.fill.pick(&[automatic, declared]), self.form.pick(&Level::ALL[..3])))
            }
            _ => Some(Expr::Event(self.event())),
        };
        restless.unwrap_or(Expr::Field(place))
    }

    /// A modest change on a scale.
    pub(super) fn amount(&mut self, scale: Scale) -> Expr {
        Expr::Number(self.fill.number(0.01 * scale.span(), 0.25 * scale.span()))
    }

    pub(super) fn parameter(&mut self) -> Expr {
        Expr::Parameter(self.fill.below(self.program.parameters.len()))
    }

    /// The scale of some field within reach.
    pub(super) fn any_scale(&mut self, site: Site) -> Scale {
        let (program, fields) = (&self.program, &self.program.fields);
        let field = self.form.position(fields.len(), |field| program.within(site.scope, fields[field].state));
        field.map_or(Scale::UNIT, |field| fields[field].scale)
    }

    /// The same, with a span.
    fn closed_scale(&mut self, site: Site) -> Scale {
        Some(self.any_scale(site)).filter(|scale| !scale.is_open()).unwrap_or(Scale::UNIT)
    }

    /// A field on `scale`: usually of the scope or an ancestor, and sometimes of one given instance.
    pub(super) fn place(&mut self, scope: usize, scale: Scale) -> Place {
        let states = (0..self.program.states.len()).filter(|&state| self.pools.contains_key(&(state, scale)));
        let (near, mut far): (Vec<_>, Vec<_>) = states.partition(|&state| self.program.within(scope, state));
        far.retain(|&state| self.has_fixed_rows(state));
        let (state, given) = match (self.form.odds(self.profile.named), self.form.below(2)) {
            (true, 0) if !far.is_empty() => (self.form.pick(&far), true),
            (true, _) if scope != WORLD && near.contains(&scope) && self.has_fixed_rows(scope) => (scope, true),
            (_, 0) if near.contains(&scope) => (scope, false),
            _ if near.is_empty() => (self.form.pick(&far), true),
            _ => (self.form.pick(&near), false),
        };
        let instance = given.then(|| self.fill.below(self.program.states[state].count));
        Place { field: self.fill.pick(&self.pools[&(state, scale)]), instance }
    }

    fn track(&mut self, site: Site, scale: Option<Scale>) -> Option<usize> {
        let program = &self.program;
        self.fill.position(program.tracks.len(), |track| {
            let field = &program.fields[program.tracks[track].field];
            program.within(site.scope, field.state) && scale.is_none_or(|scale| scale == field.scale)
        })
    }

    fn event(&mut self) -> usize {
        self.fill.below(self.program.events.len())
    }

    fn restless(&mut self, site: Site) -> bool {
        !site.forecast && self.form.odds((2.0 * self.profile.restless).min(1.0))
    }

    fn window(&mut self) -> Window {
        self.windows += 1;
        Window { id: self.windows, ticks: self.form.among(2..=7) }
    }
}
