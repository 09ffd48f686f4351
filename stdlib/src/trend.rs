vocabulary! {
    /// What a Track makes of its window, read as `x.trend.rate`.
    pub enum Projection {
        /// The slope of the least-squares line, per Tick.
        Rate = "速率" | "rate",
        /// Twice the leading coefficient of the least-squares parabola.
        Acceleration = "加速度" | "acceleration",
        /// The line's value at the horizon, clamped to the field's scale.
        Prediction = "预测值" | "prediction",
        /// How well the line fits (r²), times window ÷ (window + horizon).
        Confidence = "置信度" | "confidence",
        /// 1 on the Tick when the rate changes sign, else 0.
        Turn = "拐点" | "turning_point",
    }
}
