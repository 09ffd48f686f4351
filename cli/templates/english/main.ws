// A cellar with a pump. Each row of readings.csv is one Tick.
//
//     ws run main.ws --input readings.csv
//     ws test main.ws

State cellar [water:cm[0,50] = 0]
State pump [power = 0]

// Try another without editing this file: --set wet=15
Param wet = 10 [5, 30]

When[drain] water > wet:
    emerge flooding(water)
    set pump.power = 1
else:
    set pump.power = 0

// The lines below are the tests. A change shows on the next Tick, and moves a field by 0.3 of its range at most.

//! case a dry cellar
//! input 1 water = 2
//! expect 3 no event flooding
//! expect 3 pump.power = 0

//! case rain
//! input 1 water = 18
//! expect 1 event flooding
//! expect 3 pump.power = 0.6
