vocabulary! {
    /// A state in which the world describes itself.
    pub enum BuiltinState {
        /// The health of the world as a whole.
        System = "系统" | "system",
        /// A summary of the active deviations.
        Deviations = "偏差流" | "deviations",
        /// The clock.
        Time = "时间" | "time",
        /// A summary of the experience library.
        Experience = "经验库" | "experience",
    }
}

vocabulary! {
    /// A field of a built-in state. Rules read it as of the last finished Tick, except for the clock.
    pub enum Gauge {
        /// 1 − load ÷ 2 − turbulence ÷ 2.
        Stability = "稳定性指数" | "stability",
        /// The number of finished Ticks.
        TicksRun = "运行Tick" | "ticks_run",
        /// The number of deviation records ever opened.
        DeviationsOpened = "偏差总数" | "total_deviations",
        /// The number of changes that evolution has adopted.
        Evolutions = "演化次数" | "evolutions",
        /// 1 while a deviation of the highest level is active, else 0.
        Conservative = "保守模式" | "conservative",
        /// The number of deviation records that are not yet eliminated.
        ActiveDeviations = "活跃偏差数" | "active",
        /// The mean intensity of the active deviations; 0 with none.
        MeanIntensity = "平均偏差强度" | "mean_intensity",
        /// The share of all records ever opened that have been eliminated; 1 with none.
        ConvergenceRate = "收敛率" | "convergence_rate",
        /// The highest level among the active deviations; 0 with none.
        HighestLevel = "最大偏差等级" | "highest_level",
        /// The current Tick, from 1.
        Tick = "当前Tick" | "tick",
        /// The seconds that the Ticks so far stand for, this one included.
        Seconds = "物理时间映射" | "seconds",
        /// The seconds that one Tick stands for: how much faster than real time one Tick a second would be.
        TimeScale = "时间缩放因子" | "time_scale",
        /// The number of entries in the experience library.
        Entries = "条目数" | "entries",
        /// The mean score of those entries; 0 with none.
        MeanScore = "平均效果评分" | "mean_score",
        /// The mean score of the ten most used entries; 0 with none.
        TopTenScore = "高频经验TOP10" | "top10_score",
    }
}

impl Gauge {
    pub const fn state(self) -> BuiltinState {
        use Gauge::*;
        match self {
            Stability | TicksRun | DeviationsOpened | Evolutions | Conservative => BuiltinState::System,
            ActiveDeviations | MeanIntensity | ConvergenceRate | HighestLevel => BuiltinState::Deviations,
            Tick | Seconds | TimeScale => BuiltinState::Time,
            Entries | MeanScore | TopTenScore => BuiltinState::Experience,
        }
    }

    /// Counters are quantities with no upper bound. The other gauges are on \[0,1\].
    pub const fn is_counter(self) -> bool {
        use Gauge::*;
        matches!(
            self,
            TicksRun | DeviationsOpened | Evolutions | ActiveDeviations | Tick | Seconds | TimeScale | Entries
        )
    }
}
