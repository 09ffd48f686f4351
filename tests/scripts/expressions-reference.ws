// A degree's R is the setting, and a quantity has none, unless the rule gives it.
State 车速:km/h[0,200] = 103
State 焦虑 = 0.515
State 超出 = (车速 > 100)
State 默认 = 甲 × 1 (Δmax=1)
State 各自 = 乙 × 1 (Δmax=1)
When[阈值=0.1] 焦虑 > 0.5: 涌现 甲
When[阈值=0.1, 参考范围=(30, 10)] 车速 > 100 & 车速 < 110: 涌现 乙

//! case by default
//! expect 1 超出 = 1
//! expect 2 默认 = 0.75
//! expect 2 各自 = 0.4
//! case the setting leaves a quantity and a given R alone
//! patch 1 参考范围 = 0.05
//! expect 1 超出 = 1
//! expect 2 默认 = 0.3
//! expect 2 各自 = 0.4
