微域 State 猫 ×3 [饿]
微域 State 狗 ×3 [馋]
When 猫.饿 > 狗.馋: 涌现 抢食

//! expect error 狗
