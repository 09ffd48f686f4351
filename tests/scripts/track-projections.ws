State 河 [水位:m[0,20] = 2]
Track 河.水位 持续3个Tick:
    拟合 水位曲线
    若预测 水位 > 8:
        涌现 将漫堤
    否则:
        涌现 安全
When 河.水位.趋势 > 0.5: 涌现 上涨

//! input 1 河.水位 = 2
//! input 2 河.水位 = 3
//! input 3 河.水位 = 4
//! input 4 河.水位 = 8
//! expect 2 河.水位.趋势.预测值 = 3
//! expect 2 no event 安全
//! expect 3 河.水位.趋势.速率 = 1
//! expect 3 河.水位.趋势.预测值 = 7
//! expect 3 河.水位.趋势.置信度 = 0.5
//! expect 3 event 安全
//! expect 3 no event 上涨
//! expect 4 event 上涨
//! expect 4 event 将漫堤
//! expect 4 河.水位.趋势.加速度 = 3
//! expect 4 deviation 趋势异常
//! expect 7 河.水位.趋势.速率 = 0
//! expect 7 河.水位.趋势.置信度 = 0.5
