// Nothing acts on an outside input before its first reading, however indirectly it is read.
State 外部输入 [气温[-20,50]]
State 冷 = 1 - 归一化(外部输入.气温, -20, 50)
State 暖气 = 0
When[直接] 外部输入.气温 < 40: 涌现 直接读
When[派生] 冷 > 0.1: 涌现 经派生
When[历史] 前值(冷, 2) > 0.1: 涌现 经前值
When[均值] 平滑(外部输入.气温, 4) < -10: 涌现 经平滑
When[幅度] 总是: 提升 暖气 冷 × 0.1

//! input 4 外部输入.气温 = -13
//! input 5 外部输入.气温 = 50
//! expect 3 no event 直接读
//! expect 3 no event 经派生
//! expect 3 no event 经前值
//! expect 4 冷 = 0.9
//! expect 4 event 直接读
//! expect 4 event 经派生
//! expect 4 event 经前值
//! expect 4 event 经平滑
//! expect 4 暖气 = 0
//! expect 5 暖气 = 0.09
//! expect 5 外部输入.气温 = 50
//! expect 5 冷 = 0.6
