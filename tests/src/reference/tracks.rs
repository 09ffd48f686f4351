//! Trends, fitted afresh to the whole window on every Tick.

use worldscript_stdlib::{Automatic, Precision, Projection};

use super::fields::storage;
use super::{Subject, Tick};
use crate::model::{Forecast, Scale, Track};
use crate::real::Real;

/// One Track of one instance.
#[derive(Clone, Default)]
pub(super) struct Fit {
    window: Vec<f64>,
    /// Running sums still show the rounding of the samples that have just left it.
    left: Vec<f64>,
    /// In the order of [`Projection::ALL`], from the first sample on.
    projections: Option<[Real; 5]>,
    /// Whether the last rate that had a sign was positive.
    rising: Option<bool>,
}

/// The least-squares line and parabola through a window.
struct Curve {
    mean: f64,
    slope: f64,
    /// The parabola's leading coefficient.
    bend: f64,
    /// The sum of the squared distances from the mean, and the part of it that the line explains.
    variation: f64,
    explained: f64,
    /// The newest point's distance from the middle of the window.
    newest: f64,
    /// The greatest size of any recent sample.
    largest: f64,
}

impl Curve {
    fn through(Fit { window, left, .. }: &Fit) -> Self {
        let count = window.len() as f64;
        let newest = (count - 1.0) / 2.0;
        let mean = window.iter().sum::<f64>() / count;
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            window.iter().enumerate().map(|(index, value)| term(index as f64 - newest, value - mean)).sum()
        };
        // With t measured from the middle, 1, t and t² − mean(t²) are orthogonal, so each is fitted on its own.
        let squares = sum(&|t, _| t * t);
        let parabola = |t: f64| t * t - squares / count;
        let slope = sum(&|t, y| t * y) / squares;
        let bend = sum(&|t, y| parabola(t) * y) / sum(&|t, _| parabola(t).powi(2));
        Self {
            mean,
            slope,
            bend,
            variation: sum(&|_, y| y * y),
            explained: slope * slope * squares,
            newest,
            largest: window.iter().chain(left).fold(0.0, |largest, value| value.abs().max(largest)),
        }
    }

    /// What its errors are a share of.
    fn size(&self, scale: Scale) -> f64 {
        if scale.is_open() { self.largest.max(scale.span()) } else { scale.span() }
    }

    fn at(&self, horizon: usize, scale: Scale) -> Real {
        let value = self.mean + self.slope * (self.newest + horizon as f64);
        scale.clamp(Real::near(value).give_or_take(2.0 * fit_error() * self.size(scale)))
    }

    fn r_squared(&self, window: &[f64], scale: Scale) -> Real {
        let spread = window.iter().fold(f64::MIN, |a, &b| a.max(b)) - window.iter().fold(f64::MAX, |a, &b| a.min(b));
        match spread / self.size(scale) {
            ..1e-6 if !scale.is_open() => Real::ONE,
            0.0 => Real::ONE,
            // Near the edge of being flat, the samples' own rounding is a large part of what they show.
            ..1e-4 => Real { low: 0.0, high: 1.0 },
            spread => {
                Real::near(self.explained / self.variation).give_or_take(storage() / spread + 1e-14 / spread / spread)
            }
        }
    }
}

/// What a fit may be off by, as a share of the span. Its running sums cancel, which shows in 64 bits.
fn fit_error() -> f64 {
    storage().max(1e-13)
}

fn horizon(track: Track) -> usize {
    track.horizon.unwrap_or(3)
}

impl Tick<'_> {
    pub(super) fn update_tracks(&mut self) {
        for (index, &track) in self.program.tracks.iter().enumerate() {
            for instance in 0..self.program.count(track.field) {
                if !self.world.cells[track.field][instance].ready {
                    // The window starts afresh, but a turn is still judged by the last rate that there was.
                    let fit = &mut self.world.fits[index][instance];
                    *fit = Fit { rising: fit.rising, ..Fit::default() };
                    continue;
                }
                let mut fit = std::mem::take(&mut self.world.fits[index][instance]);
                let expected = self.sample(track, &mut fit, self.world.cells[track.field][instance].value);
                let confirm =
                    |which: Projection| self.confirm(Subject::Trend(index, which, instance), expected[which as usize]);
                fit.projections = Some(Projection::ALL.map(confirm));
                self.world.fits[index][instance] = fit;
            }
        }
    }

    fn sample(&mut self, track: Track, fit: &mut Fit, value: Real) -> [Real; 5] {
        // Its square must fit a float.
        let largest = if self.program.precision == Precision::Single { f64::from(1e14_f32) } else { f64::MAX };
        fit.window.push(value.middle().clamp(-largest, largest));
        if fit.window.len() > track.window {
            fit.left.insert(0, fit.window.remove(0));
            fit.left.truncate(track.window);
        }
        if fit.window.len() < track.window {
            return unfitted(value);
        }
        let scale = self.program.fields[track.field].scale;
        let curve = Curve::through(fit);
        let error = fit_error() * curve.size(scale) / 4.0;
        let rate = Real::near(curve.slope).give_or_take(error);
        let acceleration = Real::near(2.0 * curve.bend).give_or_take(2.0 * error);
        self.detect_if_above(Automatic::TrendAnomaly, acceleration.abs(), Real::near(0.1) * scale.size(value));
        let mut turned = false;
        if self.at_least(
            Real::near(curve.slope.abs()).give_or_take(error),
            Real::near(1e-5) * scale.size(value),
            "the sign of a rate",
        ) {
            turned = fit.rising.replace(curve.slope > 0.0) == Some(curve.slope < 0.0);
        }
        let nearness = Real::near(track.window as f64 / (track.window + horizon(track)) as f64);
        let confidence = curve.r_squared(&fit.window, scale) * nearness;
        [rate, acceleration, curve.at(horizon(track), scale), confidence, turned.into()]
    }

    pub(super) fn window_is_full(&self, track: usize, instance: usize) -> bool {
        self.world.fits[track][instance].window.len() == self.program.tracks[track].window
    }

    pub(super) fn projection(&self, track: usize, projection: Projection, instance: usize) -> Real {
        let value = self.world.cells[self.program.tracks[track].field][instance].value;
        self.world.fits[track][instance].projections.unwrap_or(unfitted(value))[projection as usize]
    }

    /// What the tracked field reads as inside a `若预测`.
    pub(super) fn predict(&self, forecast: Forecast, instance: usize) -> Real {
        match forecast.horizon {
            Some(horizon) if self.window_is_full(forecast.track, instance) => {
                let scale = self.program.fields[self.program.tracks[forecast.track].field].scale;
                Curve::through(&self.world.fits[forecast.track][instance]).at(horizon, scale)
            }
            _ => self.projection(forecast.track, Projection::Prediction, instance),
        }
    }
}

/// The projections of a window that is not yet full.
fn unfitted(value: Real) -> [Real; 5] {
    Projection::ALL.map(|projection| if projection == Projection::Prediction { value } else { Real::ZERO })
}
