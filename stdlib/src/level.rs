vocabulary! {
    /// The level or priority of a deviation. In an expression it is a number.
    pub enum Level {
        /// 0.25
        Low = "低" | "low",
        /// 0.5
        Medium = "中" | "medium",
        /// 0.75
        High = "高" | "high",
        /// 1
        Highest = "最高" | "highest",
    }
}

impl Level {
    pub const fn value(self) -> f64 {
        (self as u8 + 1) as f64 / 4.0
    }
}
