// A domain stands for all its fields that have a namesake in the other.
中域 State 人群 [情绪, 戒备 = 0.8]
微域 State 人 ×2 属于 人群 [情绪 = 0.2, 放松 = 0.6]
Link 微域 ↔ 中域 (系数=0.5)
Link 人群.戒备 约束→ 人.放松↓

//! input 1 人[1].情绪 = 0.8
//! expect 1 人群.情绪 = 0.5
//! expect 2 人[0].情绪 = 0.275
//! expect 2 人[1].情绪 = 0.725
//! expect 2 人[0].放松 = 0.536
