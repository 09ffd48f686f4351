// A window of equal values fits perfectly, however great the values that have just left it.
State meter [load[0,inf] = 0]
Track load for 5 ticks: project 5 ticks

//! input 1 load = 23836.145
//! input 2 load = 11989.581
//! input 3 load = 6030.759
//! input 4 load = 626.192
//! input 5 load = 0
//! expect 9 load.trend.confidence = 0.5
//! expect 10 load.trend.confidence = 0.5
//! expect 11 load.trend.confidence = 0.5
