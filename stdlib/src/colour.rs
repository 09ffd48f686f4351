use crate::Level;

vocabulary! {
    /// A level by the colour of its warning.
    pub enum Colour {
        /// 0.25
        Blue = "蓝色" | "blue",
        /// 0.5
        Yellow = "黄色" | "yellow",
        /// 0.75
        Orange = "橙色" | "orange",
        /// 1
        Red = "红色" | "red",
    }
}

impl Colour {
    pub const fn level(self) -> Level {
        Level::ALL[self as usize]
    }
}
