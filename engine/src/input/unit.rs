//! Converts between units that differ only by an SI prefix.

use worldscript_stdlib::{Unit, normalise_unit};

/// Each with its power of ten. The micro sign has been normalised to the Greek letter.
const PREFIXES: [(&str, i32); 15] = [
    ("", 0),
    ("T", 12),
    ("G", 9),
    ("M", 6),
    ("k", 3),
    ("h", 2),
    ("d", -1),
    ("c", -2),
    ("m", -3),
    ("μ", -6),
    ("u", -6),
    ("n", -9),
    ("千", 3),
    ("厘", -2),
    ("毫", -3),
];

/// Only these take a prefix, so that `min` is no thousandth of an inch.
const BASES: [&str; 28] = [
    "W", "Wh", "V", "A", "Ah", "VA", "var", "varh", "J", "Pa", "bar", "g", "m", "s", "Hz", "L", "l", "N", "Ω", "S",
    "lx", "mol", "瓦", "伏", "安", "帕", "米", "克",
];

/// The power of ten by which a number in one unit becomes one in the other, if there is such.
pub(super) fn conversion(from: &str, to: &str) -> Option<i32> {
    let known = Unit::from_name_or_sign(from);
    let (from_unit, to_unit) = (normalise_unit(from), normalise_unit(to));
    if from_unit == to_unit || known.is_some() && known == Unit::from_name_or_sign(to) {
        return Some(0);
    }
    let ((from_power, base), (to_power, other)) = (split(&from_unit)?, split(&to_unit)?);
    (base == other).then_some(from_power - to_power)
}

/// The prefix is on the numerator, as in `km/h`. One on a square or a cube would be another power.
fn split(unit: &str) -> Option<(i32, &str)> {
    let has_base = |rest: &&str| BASES.contains(&rest.split('/').next().unwrap_or_default());
    PREFIXES.into_iter().find_map(|(prefix, power)| Some((power, unit.strip_prefix(prefix).filter(has_base)?)))
}

/// Powers of ten above 1 are exact, so this rounds only once.
#[inline]
pub(super) fn convert(number: f64, power: i32) -> f64 {
    match power {
        0 => number,
        ..0 => number / 10_f64.powi(-power),
        _ => number * 10_f64.powi(power),
    }
}
