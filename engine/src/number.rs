//! Prints values without the noise of binary rounding: 13.6, not 13.600000381.

use worldscript_bytecode::{Program, Readable};
use worldscript_stdlib::Projection;

/// How finely a value is worth printing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Precision {
    /// To the nearest multiple of one over this power of ten.
    Steps(f64),
    /// Counters, which are not 32-bit floats.
    Exact,
}

impl Precision {
    /// To within a millionth of the span.
    pub fn of_span(span: f32) -> Self {
        Self::Steps(10_f64.powi(-(1.9e-6 * f64::from(span)).log10().floor().clamp(-40.0, 40.0) as i32))
    }

    pub fn of(program: &Program, readable: Readable) -> Self {
        match readable {
            Readable::Field(field, _) => Self::of_span(program.scale(field).span()),
            Readable::Trend(_, Projection::Confidence | Projection::Turn, _) | Readable::Event(..) => {
                Self::of_span(1.0)
            }
            Readable::Trend(track, ..) => Self::of_span(program.scale(program.tracks[track.index()].field).span()),
            Readable::Parameter(parameter) => Self::of_span(program.parameters[parameter.index()].span / 100.0),
            Readable::Gauge(gauge) if gauge.is_counter() => Self::Exact,
            Readable::Gauge(_) => Self::of_span(1.0),
        }
    }

    pub fn format(self, value: f64, buffer: &mut zmij::Buffer) -> &str {
        // Adding zero turns -0 into 0.
        let text = match self {
            Self::Steps(steps) => buffer.format(((value * steps).round() / steps + 0.0) as f32),
            Self::Exact => buffer.format(value),
        };
        text.strip_suffix(".0").unwrap_or(text)
    }

    pub fn round(self, value: f64) -> f64 {
        self.format(value, &mut zmij::Buffer::new()).parse().unwrap_or(value)
    }
}

/// Rounds a number that has no scale to so many digits, but never its whole part.
pub(crate) fn significant(value: f64, digits: i32) -> f64 {
    if value == 0.0 || value.abs() >= 10_f64.powi(digits) {
        return value.round() + 0.0;
    }
    format!("{value:.*e}", digits as usize - 1).parse().unwrap_or(value)
}

/// 22695 as `22,695`.
pub(crate) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
