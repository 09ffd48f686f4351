// A delayed change fixes its amount, or its target, when it fires.
State 账 [本金 = 0.4, 目标 = 0.2, 参照 = 0.6, 即时 = 0]
When[结息] 时间.当前Tick == 1:
    延迟→ 账.本金 ×1.5 (延迟=3Tick)
    延迟→ 设置为 账.目标 = 账.参照 (延迟=3Tick, 强度=0.5)
    延迟→ 账.即时 + 0.1 (延迟=1Tick)

//! input 2 账.本金 = 0.6
//! input 2 账.目标 = 0.4
//! input 2 账.参照 = 0
//! expect 2 账.即时 = 0.1
//! expect 3 账.本金 = 0.6
//! expect 4 账.本金 = 0.8
//! expect 4 账.目标 = 0.5
