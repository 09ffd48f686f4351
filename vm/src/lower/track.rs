//! Trends.

use worldscript_bytecode::TrackId;
use worldscript_lanes::{Opcode, Val};
use worldscript_stdlib::{LARGEST, Precision, Projection, TOLERANCE};

use super::template::Var;
use super::{Builder, field};
use crate::flag;
use crate::key::{Key, OfField, OfTrack};

/// An acceleration over this share of the span is an anomaly.
const ANOMALY: f64 = 0.1;

/// A window holds the values of an open range as they are, up to this size, so that sums of their squares fit.
pub(crate) fn largest_sample(precision: Precision) -> f64 {
    if precision == Precision::Single { 1e14 } else { LARGEST }
}

pub(super) fn var(b: &mut Builder, track: TrackId, part: OfTrack) -> Var {
    b.var(Key::Track(track, part), b.cx.program.scope(b.cx.program.tracks[track.index()].field))
}

pub(super) fn track(b: &mut Builder, id: TrackId) {
    let track = &b.cx.program.tracks[id.index()];
    let (extent, key) = (b.cx.extent(track.field), |projection| Key::Track(id, OfTrack::Projection(projection)));
    b.job(b.cx.program.scope(track.field), |b| {
        let value = b.of_field(track.field, OfField::Value);
        let (degree, ready) = (b.normalise(value, extent), field::ready(b, track.field));
        let largest = largest_sample(b.cx.precision());
        let degree = if extent.is_open { b.clamp(degree, -largest, largest) } else { degree };
        let (window, live) = ((Key::Track(id, OfTrack::Window), track.window), b.or_yes(ready));
        let [level, slope, curvature, fit, full] = b.windowed(Opcode::Fit, window, &[degree, live]);
        b.keep(Key::Track(id, OfTrack::Full), full);
        let [anomaly, least] = [ANOMALY, TOLERANCE].map(|share| field::tolerance(b, track.field, share, 1.0));
        b.raise_beyond(flag::ACCELERATED, curvature, anomaly);

        let acceleration = b.stretch(curvature, extent);
        b.keep(key(Projection::Acceleration), acceleration);
        let confidence = b.mul(fit, f64::from(track.window) / f64::from(track.window + track.horizon));
        b.keep(key(Projection::Confidence), confidence);
        let (level, rate) = (b.denormalise(level, extent), b.stretch(slope, extent));
        b.keep(key(Projection::Rate), rate);
        b.keep(Key::Track(id, OfTrack::Level), level);

        let heading = var(b, id, OfTrack::Heading);
        let inputs = [b.load(heading), slope, b.load(least)];
        let [next_heading, turn] = b.emit(Opcode::Turn, &inputs);
        b.write(heading, next_heading);
        b.keep(key(Projection::Turn), turn);

        let prediction = extrapolate(b, id, [full, level, rate], track.horizon);
        b.keep(key(Projection::Prediction), prediction);
        b.keep(Key::Track(id, OfTrack::Projected), live);
    });
}

/// The latest line at the Track's own horizon. Until a Tick has made a prediction, it is the value.
pub(super) fn prediction(b: &mut Builder, track: TrackId) -> Val {
    let parts = [OfTrack::Projected, OfTrack::Projection(Projection::Prediction)];
    let [projected, prediction] = parts.map(|part| var(b, track, part));
    let value = b.of_field(b.cx.program.tracks[track.index()].field, OfField::Value);
    b.select(projected, prediction, value)
}

/// The latest line, some Ticks ahead.
pub(super) fn forecast(b: &mut Builder, track: TrackId, ticks: u32) -> Val {
    let line = [OfTrack::Full, OfTrack::Level, OfTrack::Projection(Projection::Rate)].map(|part| {
        let var = var(b, track, part);
        b.load(var)
    });
    extrapolate(b, track, line, ticks)
}

fn extrapolate(b: &mut Builder, track: TrackId, [full, level, rate]: [Val; 3], ticks: u32) -> Val {
    let field = b.cx.program.tracks[track.index()].field;
    let (extent, value) = (b.cx.extent(field), b.of_field(field, OfField::Value));
    let [ticks, low, high] = [ticks.into(), extent.low, extent.high].map(|number| b.load(number));
    let value = b.load(value);
    b.op(Opcode::Extrapolate, &[full, level, rate, ticks, low, high, value])
}
