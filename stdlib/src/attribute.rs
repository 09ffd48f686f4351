//! What may stand before `=` in the brackets of each kind of declaration or action.

vocabulary! {
    /// An attribute of a rule: `When[加热, 阈值=0.7]`.
    pub enum RuleAttribute {
        /// The strength from which the rule holds.
        Threshold = "阈值" | "threshold",
        /// One weight for each part of the outermost `&`, rescaled to sum to 1.
        Weight = "权重" | "weight",
        /// The distance over which a comparison rises from 0 to 1: one for all of them, or one for each.
        Reference = "参考范围" | "reference",
        /// The rule fires only once it has held for this many Ticks in a row.
        Sustain = "持续" | "sustain",
        /// The rule rests this many Ticks after each firing.
        Cooldown = "冷却" | "cooldown",
        /// Once the rule holds, it goes on holding while its strength is above this.
        Release = "解除" | "release",
        /// `上升沿`: the rule fires only on the first Tick of a run.
        Trigger = "触发" | "trigger",
    }
}

vocabulary! {
    /// An attribute of a field: `水位 = 0.2 (Δmax=0.05)`.
    pub enum FieldAttribute {
        /// The most that the field moves in one Tick, as a share of its span.
        DeltaMax = "Δmax" | "delta_max",
        /// `求和`: changes from several rules add up instead of being averaged.
        Merge = "叠加" | "merge",
    }
}

vocabulary! {
    /// An attribute of a delayed change: `(延迟=2~4Tick, 强度=0.8)`.
    pub enum DelayAttribute {
        /// The Ticks until the change shows, or two ends to draw them from.
        Delay = "延迟" | "delay",
        /// What the amount is multiplied by.
        Strength = "强度" | "strength",
    }
}

vocabulary! {
    /// An attribute of a deviation: `偏差[过热] 等级=中`.
    pub enum DeviationAttribute {
        /// The text that `偏差流.查询` looks for; the deviation's name unless given.
        Kind = "类型" | "type",
        /// How hard the world holds back changes that worsen it; `低` unless given.
        Level = "等级" | "level",
        /// The causal steps over which its spread is reported; 0 unless given.
        Radius = "扩散半径" | "radius",
        /// Which of several deviations acts; `中` unless given.
        Priority = "优先级" | "priority",
    }
}

vocabulary! {
    /// An attribute of a link: `(方式=最大, 系数=2)`.
    pub enum LinkAttribute {
        /// How an aggregation combines its members; the mean unless given.
        Mode = "方式" | "mode",
        /// An aggregation's weight among those into one field (1), or how hard a constraint pulls (0.2).
        Coefficient = "系数" | "coefficient",
    }
}

vocabulary! {
    /// A way to combine many values: the value of `方式` or `叠加`.
    pub enum Combination {
        /// Their mean.
        Mean = "平均" | "mean",
        /// Their sum.
        Sum = "求和" | "sum",
        /// The greatest.
        Greatest = "最大" | "max",
        /// The least.
        Least = "最小" | "min",
        /// `加权(f)`: their mean, weighted by the field `f`.
        Weighted = "加权" | "weighted",
    }
}
