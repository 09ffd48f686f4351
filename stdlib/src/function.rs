use std::ops::RangeInclusive;

use crate::BuiltinState;

vocabulary! {
    /// A function that an expression may call.
    pub enum Function {
        /// The weighted mean of its arguments, each normalised to 0–1; one marked `↓` counts as 1 minus that.
        Fuse = "连续融合" | "fuse",
        /// Where `x` lies between `low` and `high`, from 0 to 1.
        Normalise = "归一化" | "normalize",
        /// `x`, held between `low` and `high`.
        Saturate = "饱和" | "saturate",
        /// The mean of `x` over the last `ticks` Ticks, this one included.
        Smooth = "平滑" | "smooth",
        /// The root mean square of the normalised differences between two fields, states or vectors.
        Distance = "距离" | "distance",
        /// 1 minus the distance.
        Similarity = "相似度" | "similarity",
        /// The value that a field had so many Ticks ago; 1 unless given.
        Previous = "前值" | "previous",
        /// The greatest of its arguments.
        Greatest = "最大" | "max",
        /// The least of its arguments.
        Least = "最小" | "min",
        /// `x` without its sign.
        Absolute = "绝对值" | "abs",
        /// The weakest of its conditions, for when every one must hold.
        All = "全部" | "all",
        /// Among the last `ticks` Ticks on which `actual` was under 0.5, the share on which the event emerged.
        FalseAlarmRate = "误报率" | "false_alarm_rate",
        /// Among the last `ticks` Ticks on which `actual` was 0.5 or more, the share on which the event did not emerge.
        MissRate = "漏报率" | "miss_rate",
        /// The highest intensity among the active deviations of a type, from a level up; from the lowest unless given.
        Query = "查询" | "query",
        /// The score of a stored experience; 0 if there is none.
        Score = "使用经验" | "use_experience",
    }
}

impl Function {
    /// The built-in state whose name comes before the function's: `偏差流.查询`.
    pub const fn owner(self) -> Option<BuiltinState> {
        match self {
            Self::Query => Some(BuiltinState::Deviations),
            _ => None,
        }
    }

    /// How many arguments it takes.
    pub const fn arity(self) -> RangeInclusive<usize> {
        use Function::*;
        match self {
            Absolute | Score => 1..=1,
            Previous | Query => 1..=2,
            Smooth | Distance | Similarity => 2..=2,
            Normalise | Saturate | FalseAlarmRate | MissRate => 3..=3,
            Fuse => 1..=usize::MAX,
            Greatest | Least | All => 2..=usize::MAX,
        }
    }

    /// What stands between its brackets, in Chinese and in English.
    pub const fn signature(self) -> (&'static str, &'static str) {
        use Function::*;
        match self {
            Fuse => ("a↑, b↓, …", "a↑, b↓, …"),
            Normalise | Saturate => ("x, 下限, 上限", "x, low, high"),
            Smooth => ("x, Tick数", "x, ticks"),
            Distance | Similarity => ("a, b", "a, b"),
            Previous => ("字段, Tick数", "field, ticks"),
            Greatest | Least | All => ("a, b, …", "a, b, …"),
            Absolute => ("x", "x"),
            FalseAlarmRate | MissRate => ("事件, 实况, Tick数", "event, actual, ticks"),
            Query => ("\"类型\", 等级", "\"type\", level"),
            Score => ("\"名称\"", "\"name\""),
        }
    }
}
