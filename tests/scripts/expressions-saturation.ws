State 底 = 0.2
State 开方 = (底 - 0.5) ^ 0.5 + 0.1

//! case an undefined power is 0
//! expect 1 开方 = 0.1
//! expect 1 deviation 算术饱和
//! case a defined one
//! input 1 底 = 0.75
//! expect 1 开方 = 0.6
//! expect 1 no deviation 算术饱和
