use std::ops::RangeInclusive;

use crate::{Term, Vocabulary};

vocabulary! {
    /// A number that holds for a whole world. Every setting is a slot of the patch table.
    pub enum Setting {
        /// The strength from which a rule holds, unless it gives its own.
        Threshold = "涌现阈值" | "threshold",
        /// The most that a field moves in one Tick, as a share of its span, unless it gives its own.
        DeltaMax = "Δmax" | "delta-max",
        /// The most that one evolution changes a number, as a share of its span.
        EpsilonMax = "εmax" | "epsilon-max",
        /// The seconds that one Tick stands for.
        TickSeconds = "Tick物理映射" | "tick-seconds",
        /// How hard deviations hold back the changes that worsen them; 0 turns convergence off.
        Sensitivity = "收敛灵敏度" | "sensitivity",
        /// The Ticks for which a twin tries a candidate before it is adopted.
        ShadowTicks = "演化影子期" | "shadow-ticks",
        /// The stability under which 50 Ticks in a row are a collapse.
        CollapseThreshold = "崩溃阈值" | "collapse-threshold",
        /// The distance over which a comparison of degrees rises from 0 to 1.
        Reference = "参考范围" | "reference",
    }
}

impl Setting {
    /// The one that a patch key names. The length of a Tick also goes by the name that `配置` gives it.
    pub fn from_key(key: &str) -> Option<Self> {
        Self::from_name(key).or_else(|| Term::Tick.is(key).then_some(Self::TickSeconds))
    }

    pub const fn default(self) -> f64 {
        match self {
            Self::Threshold => 0.6,
            Self::DeltaMax => 0.3,
            Self::EpsilonMax => 0.05,
            Self::TickSeconds | Self::ShadowTicks => 1.0,
            Self::Sensitivity => 0.5,
            Self::CollapseThreshold => 0.1,
            Self::Reference => 0.02,
        }
    }

    pub const fn bounds(self) -> RangeInclusive<f64> {
        match self {
            Self::Threshold | Self::EpsilonMax | Self::Sensitivity | Self::CollapseThreshold | Self::Reference => {
                0.0..=1.0
            }
            Self::DeltaMax => 1e-9..=1.0,
            Self::TickSeconds => 1e-9..=1e9,
            Self::ShadowTicks => 1.0..=1e6,
        }
    }

    pub const fn is_whole(self) -> bool {
        matches!(self, Self::ShadowTicks)
    }
}
