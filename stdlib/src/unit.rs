use crate::fold;

vocabulary! {
    /// A unit that the language knows. Any other word is a unit too, which fits only itself.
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
