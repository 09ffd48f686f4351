//! Trends.

use worldscript_bytecode::TrackId;
use worldscript_lanes::{Opcode, Val, Var};
use worldscript_stdlib::Projection;

use super::{Lowering, SLACK};
use crate::flag;
use crate::key::{Key, OfField, OfTrack};

/// An acceleration over this share of the span is an anomaly.
const ANOMALY: f32 = 0.1;

impl Lowering<'_> {
    pub(super) fn of_track(&mut self, track: TrackId, part: OfTrack) -> Var {
        self.var(Key::Track(track, part), self.program.scope(self.program.tracks[track.index()].field))
    }

    pub(super) fn track(&mut self, id: TrackId) {
        let track = &self.program.tracks[id.index()];
        let scale = self.program.scale(track.field);
        let key = |projection| Key::Track(id, OfTrack::Projection(projection));
        self.begin(self.program.scope(track.field));
        let value = self.of_field(track.field, OfField::Value);
        let (degree, ready) = (self.normalise(value, scale), self.ready([track.field]));
        let (window, live) =
            (self.ring(Key::Track(id, OfTrack::Window), Opcode::Fit, track.window), self.or_yes(ready));
        let [level, slope, curvature, fit, full] = self.job.emit(Opcode::Fit, &[window, degree, live]);
        self.keep(Key::Track(id, OfTrack::Full), full);

        self.raise_beyond(flag::ACCELERATED, track.field.0, curvature, ANOMALY);
        let acceleration = self.stretch(curvature, scale);
        self.keep(key(Projection::Acceleration), acceleration);
        let confidence = self.mul(fit, track.window as f32 / (track.window + track.horizon) as f32);
        self.keep(key(Projection::Confidence), confidence);
        let (level, rate) = (self.denormalise(level, scale), self.stretch(slope, scale));
        self.keep(key(Projection::Rate), rate);
        self.keep(Key::Track(id, OfTrack::Level), level);

        let heading = self.of_track(id, OfTrack::Heading);
        let inputs = [self.val(heading), slope, self.val(SLACK)];
        let [next_heading, turn] = self.job.emit(Opcode::Turn, &inputs);
        self.job.write(heading, next_heading);
        self.keep(key(Projection::Turn), turn);

        let prediction = self.extend(id, [full, level, rate], track.horizon);
        self.keep(key(Projection::Prediction), prediction);
        self.keep(Key::Track(id, OfTrack::Projected), live);
        self.submit();
    }

    /// The latest line, some Ticks ahead or at the Track's own horizon.
    pub(super) fn forecast(&mut self, track: TrackId, ticks: Option<u32>) -> Val {
        let Some(ticks) = ticks else {
            // Until a Tick has made a prediction, it is the value.
            let field = self.program.tracks[track.index()].field;
            let parts = [OfTrack::Projected, OfTrack::Projection(Projection::Prediction)];
            let ([projected, prediction], value) =
                (parts.map(|part| self.of_track(track, part)), self.of_field(field, OfField::Value));
            return self.select(projected, prediction, value);
        };
        let line = [OfTrack::Full, OfTrack::Level, OfTrack::Projection(Projection::Rate)].map(|part| {
            let var = self.of_track(track, part);
            self.val(var)
        });
        self.extend(track, line, ticks)
    }

    fn extend(&mut self, track: TrackId, [full, level, rate]: [Val; 3], ticks: u32) -> Val {
        let field = self.program.tracks[track.index()].field;
        let (scale, value) = (self.program.scale(field), self.of_field(field, OfField::Value));
        self.along(full, level, rate, ticks as f32, scale.low, scale.high, value)
    }
}
