State 水箱 [水位:cm[0,200] = 20 (Δmax=0.1), 先前:cm[0,200] = 前值(水位, 3) (Δmax=1)]

//! case the first reading is taken at once, and rewrites the past
//! input 3 水箱.水位 = 150
//! expect 2 水箱.水位 = 20
//! expect 3 水箱.水位 = 150
//! expect 3 水箱.先前 = 150
//! expect 3 no deviation 状态跳变
//! case a later one is a goal
//! input 1 水箱.水位 = 150
//! input 2 水箱.水位 = 100
//! expect 2 水箱.水位 = 130
//! expect 2 deviation 状态跳变
//! expect 4 水箱.水位 = 100
//! expect 5 水箱.先前 = 130
//! case one off the scale is clamped
//! input 1 水箱.水位 = 260
//! expect 1 水箱.水位 = 200
//! expect 1 deviation 输入异常
