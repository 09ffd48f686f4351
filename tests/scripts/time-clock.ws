When 时间.物理时间映射 >= 180: 涌现 三分钟

//! patch 1 Tick物理映射 = 60
//! expect 2 no event 三分钟
//! expect 3 event 三分钟
//! expect 3 时间.当前Tick = 3
//! expect 3 时间.物理时间映射 = 180
//! expect 3 时间.时间缩放因子 = 60
//! expect 3 系统.运行Tick = 3
