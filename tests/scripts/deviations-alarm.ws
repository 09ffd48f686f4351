// One Tick without the deviation starts the count again.
State 漏水 = 1 (Δmax=1)
When 漏水: 偏差[渗漏] 等级=中

//! input 10 漏水 = 0
//! input 11 漏水 = 1
//! expect 15 no alarm 渗漏
//! expect 24 no alarm 渗漏
//! expect 25 alarm 渗漏
