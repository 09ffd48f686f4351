use crate::Level;

vocabulary! {
    /// A deviation that the world detects by itself. Its name is also its type.
    pub enum Automatic {
        /// A reading or a derived goal is further from the value than one step reaches.
        Jump = "状态跳变" | "state_jump",
        /// A bound absorbs a whole net change.
        Ineffective = "因果失效" | "no_effect",
        /// A tracked field accelerates by over a tenth of its span.
        TrendAnomaly = "趋势异常" | "trend_anomaly",
        /// Rules pull a field both ways about equally hard.
        Opposition = "因果对抗" | "opposition",
        /// The program adds, subtracts or compares two different units.
        UnitClash = "量纲偏差" | "unit_clash",
        /// A reading is off its field's scale, or unreadable.
        BadInput = "输入异常" | "bad_input",
        /// A derived field or a fired action divides by zero or takes an undefined power.
        Saturation = "算术饱和" | "saturation",
        /// An observation is over 0.15 of the span away from its aggregate.
        LevelMismatch = "层级失配" | "level_mismatch",
        /// Evolution has reversed one number three times in a row.
        Oscillation = "演化震荡" | "oscillation",
        /// Stability is under 0.3.
        Critical = "系统临界" | "critical",
        /// An end of its range cuts a derived field, or an aggregated or summed quantity.
        OutOfRange = "超出量程" | "out_of_range",
        /// A newcomer is refused, because its population has reached its ceiling.
        Full = "满员" | "full",
    }
}

impl Automatic {
    pub const fn level(self) -> Level {
        match self {
            Self::Critical => Level::Highest,
            Self::LevelMismatch | Self::Oscillation | Self::Full => Level::Medium,
            _ => Level::Low,
        }
    }
}

vocabulary! {
    /// Where a deviation is in its life.
    pub enum Status {
        /// It was recorded on this Tick.
        Observed = "观测中" | "observed",
        /// It was not, and its intensity halves on each Tick.
        Converging = "收敛中" | "converging",
        /// Its intensity is under 0.1.
        Converged = "已收敛" | "converged",
        /// Its intensity fell under 0.05, and the record is gone.
        Eliminated = "已消除" | "eliminated",
    }
}

impl Status {
    /// How a world's memory holds it. No record is 0.
    pub const fn number(self) -> f64 {
        (self as u8 + 1) as f64
    }

    pub fn from_number(number: f64) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.number() == number)
    }
}
