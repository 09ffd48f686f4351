//! Prints values without the noise of binary rounding: 13.6, not 13.600000381.

use std::ops::Range;

use worldscript_bytecode::{Precision, Program, Readable};
use worldscript_stdlib::Projection;

/// What a table for people shows for a value that waits.
pub(crate) const NO_VALUE: &str = "-";

/// People write these without an exponent, and the formatter would not.
const PLAIN_THOUGH_SMALL: Range<f64> = 1e-9..1e-4;

/// How finely a value is worth printing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rounding {
    /// To so many decimals, with ten to that power.
    Decimals(i32, f64),
    /// To the digits that a 64-bit result is shown with.
    Significant,
    /// To the fewest digits that tell a 32-bit float from its neighbours.
    Shortest,
    /// Counters.
    Exact,
}

impl Rounding {
    /// A 32-bit value, to within a millionth of the span.
    fn of_span(span: f64) -> Self {
        let decimals = -(1.9e-6 * span).log10().floor().clamp(-40.0, 40.0) as i32;
        Self::Decimals(decimals, 10_f64.powi(decimals))
    }

    pub fn of(program: &Program, readable: Readable) -> Self {
        let of_field = |field| {
            let scale = program.scale(field);
            scale.span().filter(|_| !scale.is_quantity).map_or(Self::Shortest, Self::of_span)
        };
        match readable {
            Readable::Gauge(gauge) if gauge.is_counter() => Self::Exact,
            _ if program.precision == Precision::Double => Self::Significant,
            Readable::Field(field, _) => of_field(field),
            Readable::Trend(_, Projection::Confidence | Projection::Turn, _) | Readable::Event(..) => {
                Self::of_span(1.0)
            }
            Readable::Trend(track, ..) => of_field(program.tracks[track.index()].field),
            Readable::Parameter(parameter) => Self::of_span(program.parameters[parameter.index()].span / 100.0),
            Readable::Gauge(_) => Self::of_span(1.0),
        }
    }

    /// The value as a count of steps, their decimals and the steps in one.
    fn fixed(self, value: f64) -> Option<(i32, u32, f64)> {
        let Self::Decimals(decimals @ 0..=7, steps) = self else { return None };
        // Up to here a float is finer than a step, so every digit of the steps means something.
        let is_fine = (value * steps).abs() < f64::from(1 << 23);
        is_fine.then(|| ((value * steps + 0.5_f64.copysign(value)) as i32, decimals as u32, steps))
    }

    /// The value must be finite.
    #[inline]
    pub fn write(self, value: f64, out: &mut Vec<u8>) {
        // Degrees are mostly at their ends.
        if (value == 0.0 || value == 1.0) && !matches!(self, Self::Decimals(..0, _)) {
            return out.push(b'0' + u8::from(value == 1.0));
        }
        if let Some((count, decimals, _)) = self.fixed(value) {
            return write_fixed(count.into(), decimals as usize, out);
        }
        match (self, Precision::shown_digits(value)) {
            (Self::Significant, Some((digits, decimals @ ..16))) => write_fixed(digits, decimals, out),
            _ => self.write_any(value, out),
        }
    }

    #[inline(never)]
    fn write_any(self, value: f64, out: &mut Vec<u8>) {
        let mut buffer = zmij::Buffer::new();
        let text = match self {
            // Adding zero turns -0 into 0.
            Self::Decimals(_, steps) => buffer.format(((value * steps).round() / steps + 0.0) as f32),
            Self::Significant => buffer.format(Precision::Double.tidy(value) + 0.0),
            Self::Shortest => buffer.format(value as f32 + 0.0),
            Self::Exact => buffer.format(value),
        };
        match PLAIN_THOUGH_SMALL.contains(&value.abs()).then(|| text.parse::<f64>().ok()).flatten() {
            Some(small) => out.extend_from_slice(small.to_string().as_bytes()),
            None => out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes()),
        }
    }

    pub fn round(self, value: f64) -> f64 {
        if !value.is_finite() {
            return value;
        }
        if let Self::Significant = self {
            return Precision::Double.tidy(value);
        }
        if let Some((count, _, steps)) = self.fixed(value) {
            return f64::from(count) / steps;
        }
        let mut text = Vec::new();
        self.write(value, &mut text);
        str::from_utf8(&text).ok().and_then(|text| text.parse().ok()).unwrap_or(value)
    }
}

/// Writes `steps` ÷ 10^`decimals`, of up to 16 digits, with no needless zeros. It has no loop, whose end a processor
/// would often mispredict.
#[inline]
fn write_fixed(steps: i64, decimals: usize, out: &mut Vec<u8>) {
    if steps < 0 {
        out.push(b'-');
    }
    let [high, low] = [steps.unsigned_abs() / 100_000_000, steps.unsigned_abs() % 100_000_000]
        .map(|it| u128::from(eight_digits(it as u32)));
    let (digits, point) = (high | low << 64, 16 - decimals);
    let (start, end) = (
        (digits.trailing_zeros() as usize / 8).min(point - 1),
        16 - (digits.leading_zeros() as usize / 8).min(decimals),
    );
    let push = |out: &mut Vec<u8>, from: usize, to: usize| {
        let length = out.len() + to - from;
        out.extend_from_slice(&((digits | u128::from_le_bytes([b'0'; 16])) >> (8 * from)).to_le_bytes());
        out.truncate(length);
    };
    push(out, start, point);
    if end > point {
        out.push(b'.');
        push(out, point, end);
    }
}

/// A digit in each byte, the first in the lowest. Halves are split, then pairs, then digits, each all at once.
fn eight_digits(number: u32) -> u64 {
    let halves = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (halves * 10_486) >> 20 & 0x7F_0000_007F;
    let pairs = hundreds | (halves - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0xF_000F_000F_000F;
    tens | (pairs - tens * 10) << 8
}

/// Rounds a number that has no scale to so many digits, but never its whole part.
pub(crate) fn significant(value: f64, digits: i32) -> f64 {
    // Higher powers of ten are not exact, and would bring noise of their own.
    const MOST_DECIMALS: i32 = 22;
    match (digits - 1).saturating_sub(value.abs().log10().floor() as i32).max(0) {
        _ if value == 0.0 || value.is_nan() => value + 0.0,
        decimals @ ..=MOST_DECIMALS => (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals),
        _ => format!("{value:.*e}", digits as usize - 1).parse().unwrap_or(value),
    }
}

/// 22695 as `22,695`.
pub(crate) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
