//! Expressions and conditions.

use worldscript_stdlib::{Automatic, Gauge, Projection};

use super::Tick;
use super::fields::storage;
use crate::model::*;
use crate::real::Real;

/// Where an expression is evaluated, and what happened on the way.
pub(super) struct Frame<'a> {
    scope: usize,
    instance: usize,
    /// The rule that it belongs to.
    pub rule: Option<&'a Rule>,
    /// The field that it derives.
    pub field: Option<usize>,
    /// Those of the rule's conditions so far.
    pub comparisons: usize,
    /// 1 after a division by zero or an undefined power, and \[0,1\] if that hangs on rounding.
    saturated: Real,
}

/// What one call of `平滑`, `误报率` or `漏报率` has seen.
#[derive(Clone, Default)]
pub(super) struct Samples {
    values: Vec<Real>,
    /// For each finished Tick: whether the event emerged, and whether it should have.
    outcomes: Vec<(bool, bool)>,
}

impl Frame<'_> {
    pub fn new(scope: usize, instance: usize) -> Self {
        Self { scope, instance, rule: None, field: None, comparisons: 0, saturated: Real::ZERO }
    }

    pub fn instance_of(&self, program: &Program, place: Place) -> usize {
        let ancestor = || program.ancestor(self.scope, self.instance, program.fields[place.field].state);
        place.instance.or_else(ancestor).expect("a rule names only its own population and its ancestors")
    }

    fn saturate(&mut self, surely: bool, possibly: bool) {
        self.saturated = self.saturated.max(Real { low: surely.into(), high: possibly.into() });
    }
}

fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

impl Tick<'_> {
    pub(super) fn value(&mut self, expr: &Expr, frame: &mut Frame) -> Real {
        let program = self.program;
        match *expr {
            Expr::Always => Real::ONE,
            Expr::Number(number) => number.into(),
            Expr::Parameter(index) => program.parameters[index].into(),
            Expr::Field(place) => {
                let instance = frame.instance_of(program, place);
                match frame.rule.and_then(|rule| rule.forecast) {
                    Some(forecast)
                        if program.tracks[forecast.track].field == place.field && place.instance.is_none() =>
                    {
                        self.predict(forecast, instance)
                    }
                    _ => self.world.cells[place.field][instance].value,
                }
            }
            Expr::Past(place, ticks) => {
                let cell = &self.world.cells[place.field][frame.instance_of(program, place)];
                cell.history.get(self.world.tick.saturating_sub(ticks)).copied().unwrap_or(cell.value)
            }
            Expr::Neighbours(field, gather) => {
                self.of_neighbours(field, frame.instance_of(program, Place { field, instance: None }), gather)
            }
            Expr::Count(state) if program.within(frame.scope, state) => {
                Real::exactly(program.states[state].count as f64)
            }
            Expr::Count(state) => Real::exactly(self.kin(state, frame).len() as f64),
            Expr::Event(event) => self.event(event, frame),
            Expr::Trend(track, projection) => {
                let place = Place { field: program.tracks[track].field, instance: None };
                self.projection(track, projection, frame.instance_of(program, place))
            }
            Expr::Gauge(Gauge::Tick | Gauge::Seconds) => Real::exactly(self.world.tick as f64),
            Expr::Gauge(gauge) => self.world.gauges.get(&gauge).copied().unwrap_or(Real::ZERO),
            Expr::Query(kind, level) => self.query(kind, level),
            Expr::Apply(ref function, ref operands) => self.apply(function, operands, frame),
        }
    }

    /// The value as a condition, in \[0,1\].
    pub(super) fn degree(&mut self, expr: &Expr, frame: &mut Frame) -> Real {
        let value = self.value(expr, frame);
        self.scale_of(expr).normalise(value)
    }

    /// The value, with `weights` for an outermost chain or fusion.
    pub(super) fn weighted(&mut self, expr: &Expr, weights: Option<&[f64]>, frame: &mut Frame) -> Real {
        let (Expr::Apply(function, operands), Some(weights)) = (expr, weights) else { return self.value(expr, frame) };
        let degrees = self.degrees(function, operands, frame);
        blend(&degrees, weights)
    }

    pub(super) fn report_saturation(&mut self, frame: &Frame) {
        self.detect_if_above(Automatic::Saturation, frame.saturated, Real::ZERO);
    }

    fn scale_of(&self, expr: &Expr) -> Scale {
        match (expr, self.program.field_read(expr)) {
            (Expr::Neighbours(_, Gather::Sum), _) => Scale::UNIT,
            (
                Expr::Field(_) | Expr::Past(..) | Expr::Neighbours(..) | Expr::Trend(_, Projection::Prediction),
                Some(place),
            ) => self.program.fields[place.field].scale,
            (Expr::Apply(Function::Smooth(_), operands), _) => self.scale_of(&operands[0]),
            _ => Scale::UNIT,
        }
    }

    /// The instances of a state under the nearest ancestor that it shares with the reader.
    fn kin(&self, owner: usize, frame: &Frame) -> Vec<usize> {
        let program = self.program;
        let own = |state| Some((state, program.ancestor(frame.scope, frame.instance, state)?));
        match program.lineage(owner).find_map(own).expect("everything belongs to the world") {
            (state, instance) if state == owner => vec![instance],
            (state, instance) => program.members(owner, state, instance).collect(),
        }
    }

    fn event(&self, event: usize, frame: &Frame) -> Real {
        let kin = self.kin(self.program.events[event], frame);
        kin.into_iter().map(|instance| self.world.events[event][instance]).fold(Real::ZERO, Real::max)
    }

    fn degrees(&mut self, function: &Function, operands: &[Expr], frame: &mut Frame) -> Vec<Real> {
        let degree = |(index, operand)| match (function, self.degree(operand, frame)) {
            (Function::Fuse(inverted), degree) if inverted.get(index) == Some(&true) => degree.complement(),
            (_, degree) => degree,
        };
        operands.iter().enumerate().map(degree).collect()
    }

    fn apply(&mut self, function: &Function, operands: &[Expr], frame: &mut Frame) -> Real {
        use Function::*;
        let x = match function {
            Fuse(_) | Distance | Similarity | FalseAlarms(..) | Misses(..) | Not | Chain | Any | All => {
                self.degrees(function, operands, frame)
            }
            Choose => return self.choose(operands, frame),
            _ => operands.iter().map(|operand| self.value(operand, frame)).collect(),
        };
        match *function {
            Math(math) => apply_math(math, &x, frame),
            Choose => unreachable!("it evaluates its operands itself"),
            // Which number is drawn is the implementation's choice.
            Random => Real::ZERO.hull(Real::ONE),
            Normal => x[0].give_or_take(9.0 * x[1].high),
            Chance => Real { low: (x[0].low >= 1.0).into(), high: (x[0].high > 0.0).into() },
            Curve => curve(x[0], &x[1..]),
            Any => x.iter().copied().fold(x[0], Real::max),
            All => x.iter().copied().fold(x[0], Real::min),
            Fuse(_) | Chain => blend(&x, &vec![1.0 / x.len() as f64; x.len()]),
            Distance => distance(&x),
            Similarity => distance(&x).complement(),
            Not => x[0].complement(),
            Smooth(window) => self.smooth(window, &operands[0], x[0], frame),
            FalseAlarms(event, window) => self.error_rate(event, window, &operands[0], x[0], false, frame),
            Misses(event, window) => self.error_rate(event, window, &operands[0], x[0], true, frame),
            Compare(comparator) => self.compare(comparator, operands, &x, frame),
        }
    }

    fn choose(&mut self, operands: &[Expr], frame: &mut Frame) -> Real {
        let yes = self.degree(&operands[0], frame);
        let side = |(share, side): (Real, &Expr)| {
            let earlier = std::mem::replace(&mut frame.saturated, Real::ZERO);
            let value = self.value(side, frame);
            let own = std::mem::replace(&mut frame.saturated, earlier);
            frame.saturate(own.low > 0.0 && share.low > 0.0, own.high > 0.0 && share.high > 0.0);
            share * value
        };
        [yes, yes.complement()].into_iter().zip(&operands[1..]).map(side).sum()
    }

    fn samples(&mut self, window: Window, frame: &Frame) -> &mut Samples {
        self.world.windows[frame.scope][frame.instance].entry(window.id).or_default()
    }

    fn smooth(&mut self, window: Window, operand: &Expr, value: Real, frame: &Frame) -> Real {
        if !self.all_ready(operand.parts(), frame) {
            *self.samples(window, frame) = Samples::default();
            return value;
        }
        let span = self.scale_of(operand).span();
        let samples = self.samples(window, frame);
        samples.values.push(value);
        let window = last(&samples.values, window.ticks);
        // The sum may be greater than any number that a world holds.
        let mean: Real = window.iter().map(|&value| value / Real::exactly(window.len() as f64)).sum();
        mean.give_or_take(storage() * window.iter().fold(span, |size, value| size.max(value.abs().high)))
    }

    /// Among the Ticks on which `actual` was `truth`, the share on which the event said otherwise.
    fn error_rate(
        &mut self,
        event: usize,
        window: Window,
        actual: &Expr,
        now: Real,
        truth: bool,
        frame: &Frame,
    ) -> Real {
        if !self.all_ready(actual.parts(), frame) {
            *self.samples(window, frame) = Samples::default();
            return Real::ZERO;
        }
        let mut samples = std::mem::take(self.samples(window, frame));
        if let Some(before) = samples.values.pop() {
            let emerged = self.event(event, frame) != Real::ZERO;
            samples.outcomes.push((emerged, self.at_least(before, Real::exactly(0.5), "an actual outcome")));
        }
        samples.values.push(now);
        let cases = last(&samples.outcomes, window.ticks).iter().filter(|(_, actual)| *actual == truth);
        let mistakes: Vec<Real> = cases.map(|(emerged, actual)| (emerged != actual).into()).collect();
        *self.samples(window, frame) = samples;
        Real::mean(&mistakes)
    }
}

fn apply_math(math: Math, x: &[Real], frame: &mut Frame) -> Real {
    match math {
        Math::Negate => -x[0],
        Math::Add => x[0] + x[1],
        Math::Subtract => x[0] - x[1],
        Math::Multiply => x[0] * x[1],
        Math::Divide => {
            frame.saturate(x[1] == Real::ZERO, x[1].overlaps(Real::ZERO));
            x[0] / x[1]
        }
        Math::Power => {
            let fractional = x[1].middle().fract() != 0.0;
            frame.saturate(fractional && x[0].high < 0.0, fractional && x[0].low < 0.0);
            x[0].power(x[1])
        }
        Math::Greatest => x[0].max(x[1]),
        Math::Least => x[0].min(x[1]),
        Math::Absolute => x[0].abs(),
        Math::Normalise => ((x[0] - x[1]) / (x[2] - x[1])).clamp_to_unit(),
        Math::Saturate => x[0].clamp(x[1], x[2]),
        Math::SquareRoot => {
            frame.saturate(x[0].high < 0.0, x[0].low < 0.0);
            x[0].max(Real::ZERO).power(Real::exactly(0.5))
        }
        Math::Exponential => x[0].rising(f64::exp),
        Math::Logarithm | Math::CommonLogarithm => {
            frame.saturate(x[0].high <= 0.0, x[0].low <= 0.0);
            match x[0] {
                Real { high: ..0.0, .. } => Real::ZERO,
                x if x.low <= 0.0 && x != Real::ZERO => Real::ANY,
                x => x.rising(if math == Math::Logarithm { f64::ln } else { f64::log10 }),
            }
        }
        Math::Sine => x[0].gently(f64::sin),
        Math::Cosine => x[0].gently(f64::cos),
        Math::Tangent => x[0].gently(f64::sin) / x[0].gently(f64::cos),
        Math::Arctangent if x[1].low > 0.0 => (x[0] / x[1]).gently(f64::atan),
        Math::Arctangent => Real::ZERO.give_or_take(4.0),
        Math::Floor => x[0].stepped(f64::floor),
        Math::Ceiling => x[0].stepped(f64::ceil),
        Math::Round => x[0].stepped(f64::round),
        Math::Modulo => {
            frame.saturate(x[1] == Real::ZERO, x[1].overlaps(Real::ZERO));
            let whole = x[1].hull(Real::ZERO);
            if (x[0] / x[1]).abs().high > 1e15 {
                return whole;
            }
            (x[0] - x[1] * (x[0] / x[1]).stepped(f64::floor)).clamp(Real::exactly(whole.low), Real::exactly(whole.high))
        }
    }
}

/// The first height, and as much of each rise as `x` has come along.
fn curve(x: Real, points: &[Real]) -> Real {
    let rises =
        points.windows(4).step_by(2).map(|it| ((x - it[0]) / (it[2] - it[0])).clamp_to_unit() * (it[3] - it[1]));
    points[1] + rises.sum()
}

/// A weighted mean. The weights sum to 1, however each is rounded.
fn blend(degrees: &[Real], weights: &[f64]) -> Real {
    if degrees.iter().all(|&degree| degree == Real::ONE) {
        return Real::ONE;
    }
    let terms = degrees.iter().zip(weights).map(|(&degree, &weight)| degree * Real::near(weight));
    terms.sum::<Real>().clamp_to_unit()
}

fn distance(degrees: &[Real]) -> Real {
    let (a, b) = degrees.split_at(degrees.len() / 2);
    let squares: Vec<Real> = a.iter().zip(b).map(|(&a, &b)| (a - b).abs() * (a - b).abs()).collect();
    Real::mean(&squares).power(Real::exactly(0.5))
}
