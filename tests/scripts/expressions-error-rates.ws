State 烟 = 0 (Δmax=1)
State 火 = 0 (Δmax=1)
State 误报 = 误报率(警报, 火, 4) (Δmax=1)
State 漏报 = 漏报率(警报, 火, 4) (Δmax=1)
When 烟: 涌现 警报

// Tick 1 is a false alarm, 2 rightly quiet, 3 a miss, and from 4 on the alarm is right.
//! input 1 烟 = 1
//! input 2 烟 = 0
//! input 3 火 = 1
//! input 4 烟 = 1
//! expect 1 误报 = 0
//! expect 2 误报 = 1
//! expect 3 误报 = 0.5
//! expect 3 漏报 = 0
//! expect 4 漏报 = 1
//! expect 5 漏报 = 0.5
//! expect 6 误报 = 0
//! expect 6 漏报 = 0.333333
