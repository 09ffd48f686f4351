State 室内:摄氏度[-20,50] = 21
State 室外:摄氏度 = 0.4
When 室内 > 室外: 涌现 散热

//! expect error 室外
