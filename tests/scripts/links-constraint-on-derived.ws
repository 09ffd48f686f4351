中域 State 班 [纪律 = 0.9]
微域 State 学生 [困 = 0.2, 专注 = 1 - 困]
Link 班.纪律 约束→ 学生.专注

//! expect warning 专注
//! expect 3 学生.专注 = 0.8
