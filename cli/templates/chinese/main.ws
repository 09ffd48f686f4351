// 一间带水泵的地下室。readings.csv 的每一行是一个 Tick。
//
//     ws run main.ws --input readings.csv
//     ws test main.ws

State 地下室 [积水:厘米[0,50] = 0]
State 水泵 [功率 = 0]

// 不改文件也能试别的值：--set 警戒线=15
参数 警戒线 = 10 [5, 30]

When[排水] 积水 > 警戒线:
    涌现 进水(积水)
    设置为 水泵.功率 = 1
否则:
    设置为 水泵.功率 = 0

// 以下各行是测试。修改在下一个 Tick 显现，每个 Tick 最多改变字段范围的 0.3。

//! case 晴天
//! input 1 积水 = 2
//! expect 3 no event 进水
//! expect 3 水泵.功率 = 0

//! case 暴雨
//! input 1 积水 = 18
//! expect 1 event 进水
//! expect 3 水泵.功率 = 0.6
