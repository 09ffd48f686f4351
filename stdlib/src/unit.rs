use unicode_normalization::UnicodeNormalization;

use crate::fold;

vocabulary! {
    /// A unit that the language knows. Any other word is a unit too, which fits only itself, in the same case.
    pub enum Unit {
        /// Also written `℃` and `°C`.
        Celsius = "摄氏度" | "celsius",
        /// Also written `%`. The range is 0–100 unless one is given, and `40%` beside such a field is 40.
        Percent = "百分比" | "percent",
        /// The range is always 0–1.
        Probability = "概率" | "probability",
        /// It fits every other unit.
        Dimensionless = "无量纲" | "dimensionless",
    }
}

impl Unit {
    /// Finds a unit by either name or by its sign.
    pub fn from_name_or_sign(text: &str) -> Option<Self> {
        match &*fold(text) {
            "℃" | "°c" => Some(Self::Celsius),
            "%" => Some(Self::Percent),
            name => Self::from_name(name),
        }
    }

    /// The range that comes with the unit.
    pub const fn range(self) -> Option<[f64; 2]> {
        match self {
            Self::Percent => Some([0.0, 100.0]),
            Self::Probability => Some([0.0, 1.0]),
            Self::Celsius | Self::Dimensionless => None,
        }
    }
}

/// The form in which units are compared: `m³`, `m^3` and `m3` are one, and `mW` is not `MW`.
pub fn normalise_unit(unit: &str) -> String {
    unit.nfkc().filter(|&sign| sign != '^').collect()
}

vocabulary! {
    /// What follows the number of a duration: `15min`.
    pub enum TimeUnit {
        /// A thousandth of a second.
        Millisecond = "毫秒" | "ms",
        /// A second.
        Second = "秒" | "s",
        /// 60 seconds.
        Minute = "分钟" | "min",
        /// 60 minutes.
        Hour = "小时" | "h",
        /// 24 hours.
        Day = "天" | "d",
    }
}

impl TimeUnit {
    pub const fn seconds(self) -> f64 {
        match self {
            Self::Millisecond => 0.001,
            Self::Second => 1.0,
            Self::Minute => 60.0,
            Self::Hour => 3600.0,
            Self::Day => 86_400.0,
        }
    }
}
