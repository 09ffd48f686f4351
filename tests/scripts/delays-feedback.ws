// Load 1 and turbulence 1/2 leave a stability of 0.25, which halves feedback.
State 市场 [热度 = 0, 恐慌 = 0]
When 总是:
    反馈→ 市场.热度 + 0.1
    提升 市场.恐慌 0.2
    偏差[失控] 等级=最高

//! expect 1 系统.稳定性指数 = 0.25
//! expect 1 deviation 系统临界
//! expect 2 市场.热度 = 0.1
//! expect 3 市场.热度 = 0.15
