// Turbulence is a share of the values that rules can modify: here two cars out of ten.
State 车 ×10 [速度 = 0.2]
When 总是:
    提升 车[3].速度 0.2
    提升 车[4].速度 0.01

//! input 1 车[7].速度 = 0
//! input 2 车[7].速度 = 1
//! expect 1 系统.稳定性指数 = 0.75
//! expect 2 系统.稳定性指数 = 0.75
