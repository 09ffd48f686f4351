State 池 [水位 = 0.4 (Δmax=0.5), 浊度 = 0.8, 风险 = 连续融合(水位↑, 浊度↑)]
When[放水, 冷却=1] 平滑(池.浊度, 3) > 0.9: 降低 池.水位 -0.1

//! case a window's length is not a constant, and an amount has no sign
//! patch 2 放水.常数[1] = 0.5
//! patch 4 放水.幅度[1] = 0.2
//! expect 2 池.水位 = 0.4
//! expect 4 池.水位 = 0.3
//! expect 5 池.水位 = 0.1
//! case attributes
//! patch 1 放水.constant[1] = 0.5
//! patch 1 放水.冷却 = 3
//! patch 1 池.水位.Δmax = 0.05
//! expect 2 池.水位 = 0.35
//! expect 5 池.水位 = 0.3
//! expect 6 池.水位 = 0.25
//! case a fusion's weight
//! patch 2 风险.系数[1] = 0.75
//! expect 1 池.风险 = 0.6
//! expect 2 池.风险 = 0.5
