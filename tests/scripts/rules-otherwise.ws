// 否则 has the strength that its rule lacks, and stays silent while the rule holds or is off.
State 压力 = 0.25 (Δmax=1)
State 余量 = 正常 × 1 (Δmax=1)
When[超压, 持续=3] 压力:
    涌现 报警
否则:
    涌现 正常

//! input 2 压力 = 0.9
//! input 5 压力 = 0
//! patch 6 超压.启用 = 0
//! expect 2 余量 = 0.75
//! expect 2 no event 正常
//! expect 2 no event 报警
//! expect 4 event 报警
//! expect 5 event 正常
//! expect 6 no event 正常
