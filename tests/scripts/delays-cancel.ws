中域 State 仓 ×2 [停运 = 0, 减半 = 0]
微域 State 货架 ×4 属于 仓 [存货 = 0]
When[补货] 时间.当前Tick == 1: 延迟→ 货架.存货 + 0.2 (延迟=4Tick)
When[触发=上升沿] 仓.停运: 取消 补货
When[触发=上升沿] 仓.减半: 取消 补货 ×0.5

//! case on the last Tick, for one group's members
//! input 4 仓[0].停运 = 1
//! expect 5 货架[1].存货 = 0
//! expect 5 货架[2].存货 = 0.2
//! case scaled
//! input 2 仓[1].减半 = 1
//! expect 5 货架[1].存货 = 0.2
//! expect 5 货架[3].存货 = 0.1
//! case what is queued on the same Tick stays
//! input 1 仓[0].停运 = 1
//! expect 5 货架[0].存货 = 0.2
