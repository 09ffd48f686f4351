参数 基准 = 0.35
State 油门 = 0.3
State 水温:摄氏度[0,100]
State 位置 [x, y] = (0.1, 0.9)
State 灯 [前, 后] = 高
State 空气 [湿度:百分比 = 40%, 降水:概率 = 40%, 预警 = 黄色]
State 系统 [班次 = 0.2]

//! expect 1 基准 = 0.35
//! expect 1 油门 = 0.3
//! expect 1 水温 = none
//! expect 1 位置.x = 0.1
//! expect 1 位置.y = 0.9
//! expect 1 灯.后 = 0.75
//! expect 1 空气.湿度 = 40
//! expect 1 空气.降水 = 0.4
//! expect 1 空气.预警 = 0.5
//! expect 1 系统.班次 = 0.2
