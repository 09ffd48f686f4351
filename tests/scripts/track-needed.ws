State 气压 = 0.5
When 气压.趋势.速率 < -0.01: 涌现 变天

//! expect error 气压
