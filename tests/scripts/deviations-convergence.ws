// Convergence holds back only the changes that make a source worse. 非 and 否则 turn the direction round.
State 库 [甲 = 0.3, 乙 = 0.3, 丙 = 0.3]
When 总是:
    降低 库.甲 0.1
    降低 库.乙 0.1
    提升 库.丙 0.1
When 非 库.甲 > 0.5: 偏差[缺甲] 等级=中
When 库.乙 > 0.5:
    涌现 充足
否则:
    偏差[缺乙] 等级=最高
When 库.丙 < 0.5: 偏差[缺丙] 等级=最高

//! case by default
//! expect 2 库.甲 = 0.25
//! expect 2 库.乙 = 0.3
//! expect 2 库.丙 = 0.4
//! expect 1 系统.保守模式 = 1
//! case switched off
//! patch 1 收敛灵敏度 = 0
//! expect 2 库.甲 = 0.2
//! expect 2 库.乙 = 0.2
//! expect 1 系统.保守模式 = 0
