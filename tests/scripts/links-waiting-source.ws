// A source that waits for its first reading does not pull.
宏域 State 政策 [力度 = 外部输入.指令 × 1]
中域 State 企业 [投入 = 0.3]
Link 政策.力度 约束→ 企业.投入

//! input 3 外部输入.指令 = 0.8
//! expect 3 企业.投入 = 0.3
//! expect 4 企业.投入 = 0.38
