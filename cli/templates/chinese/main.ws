// 一间带水泵的地下室。readings.csv 的每一行是一个 Tick。
//
//     ws run main.ws --input readings.csv
//     ws test main.ws

状态 地下室 [积水:厘米[0,50]]
状态 水泵 [功率 = 0]

// 不改文件也能试别的值：--set 警戒线=15
参数 警戒线 = 10 [5, 30]

// 水泵一直抽到地面快干为止，免得在警戒线附近反复启停。
当[排水] 积水 > 警戒线 直到 积水 < 4:
    涌现 进水(积水)
    设置为 水泵.功率 = 1
否则:
    设置为 水泵.功率 = 0

// 以下各行是测试。修改在下一个 Tick 显现，不带范围的字段每个 Tick 最多变化 0.3。

//! case 晴天
//! input 1 积水 = 2
//! expect 3 no event 进水
//! expect 3 水泵.功率 = 0

//! case 暴雨
//! input 1 积水 = 18
//! expect 1 event 进水
//! expect 3 水泵.功率 = 0.6
//! input 4 积水 = 8
//! expect 4 event 进水
//! input 5 积水 = 3
//! expect 5 no event 进水
