// A forest-fire warning, fed by a weather station and by rangers' reports. One Tick is a day.
//
//     ws run examples/forest-fire.ws --input weather.csv --events warnings.jsonl
//
// The input has one column for each field of 外部输入. 火情 is 1 on a day when a fire was seen, else 0.

State 外部输入 [气温:摄氏度[-10,45], 湿度:百分比, 风速:m/s[0,20], 降雨:mm[0,50], 火情]

// Fuel dries slowly and is soaked quickly, so it carries the last weeks' weather.
State 林地 [干燥度 = 0.4 (叠加=求和)]

When[日晒] 总是: 林地.干燥度 + (1 - 林地.干燥度) × 0.15 × 归一化(气温, 5, 35)
When[雨淋, 参考范围=2] 降雨 > 1mm: 林地.干燥度 - 林地.干燥度 × 归一化(降雨, 0, 25)

// The danger index, and the line at which it becomes a warning.
State 火险 = 连续融合(林地.干燥度↑, 气温↑, 湿度↓, 风速↑)
参数 火险线 = 0.6 [0.4, 0.85]

State 应急 [戒备 = 0]

// 解除 keeps the warning up until the index is back at the line, so that it does not flicker.
When[预警, 解除=0.05] 火险 > 火险线:
    涌现 火险预警(火险)
    设置为 应急.戒备 = 橙色
    偏差[高火险] 类型="火险", 等级=低
否则:
    应急.戒备 ×0.7

// 全部 needs every part; `&` would settle for most of them.
When[极端] 全部(火险 > 火险线, 风速 > 12, 湿度 < 20%):
    涌现 禁止入山
    设置为 应急.戒备 = 红色
    偏差[极端火险] 类型="火险", 等级=高, 优先级=最高

Track 火险 持续5个Tick:
    推演 3个Tick走势
    若预测[趋高, 触发=上升沿] 火险 > 火险线:
        涌现 三日内趋高

// Learn the line from the rangers' reports of the last three weeks. A much longer window would go on blaming the line
// for mistakes that it has already mended, and it would overshoot.
Evolve 火险线 每7个Tick迭代:
    当 误报率(火险预警, 火情, 21) > 0.2: 修正 火险线 +0.015
    当 漏报率(火险预警, 火情, 21) > 0.2: 修正 火险线 -0.015

//! case no warning is given before the station reports
//! expect 5 no event 火险预警
//! expect 5 林地.干燥度 = 0.4
//! case a dry spell, a gale, and rain
//! input 1 外部输入.气温 = 35
//! input 1 外部输入.湿度 = 35
//! input 1 外部输入.风速 = 3
//! input 1 外部输入.降雨 = 0
//! expect 2 林地.干燥度 = 0.49
//! expect 5 event 三日内趋高
//! expect 8 no event 火险预警
//! expect 9 event 火险预警
//! input 15 外部输入.风速 = 16
//! input 15 外部输入.湿度 = 12
//! expect 14 no event 禁止入山
//! expect 15 event 禁止入山
//! expect 17 应急.戒备 = 1
//! input 18 外部输入.降雨 = 30
//! input 18 外部输入.湿度 = 95
//! input 18 外部输入.风速 = 4
//! expect 20 no event 火险预警
