State 油温 = 1 (Δmax=1)
When 油温 > 0.8: 偏差[过热] 类型="温度", 等级=高

//! input 3 油温 = 0
//! input 1 油温 = 1
//! expect 1 deviation 过热
//! expect 2 no deviation 过热
//! expect 2 系统.稳定性指数 = 0.625
//! expect 2 偏差流.最大偏差等级 = 0.75
//! expect 3 deviation 过热
//! expect 4 偏差流.平均偏差强度 = 0.25
//! expect 5 no deviation 过热
//! expect 6 deviation 过热
//! expect 6 偏差流.活跃偏差数 = 1
//! expect 6 偏差流.收敛率 = 0
//! expect 7 deviation 过热
//! expect 7 偏差流.活跃偏差数 = 0
//! expect 7 偏差流.收敛率 = 1
//! expect 7 系统.偏差总数 = 1
