State 甲 = 0.1
State 双倍 = 甲 × 2
When 总是: 提升 双倍 0.1

//! expect error 双倍
