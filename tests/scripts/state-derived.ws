// Derived fields are computed in the order of their dependencies, and may feed on their own past.
State 丙 = 乙 × 0.5
State 乙 = 甲 + 0.1
State 甲 = 0.1
State 累计 = 前值(累计, 1) × 0.5 + 甲

//! input 2 甲 = 0.3
//! expect 1 丙 = 0.1
//! expect 2 丙 = 0.2
//! expect 1 累计 = 0.35
//! expect 2 累计 = 0.475
