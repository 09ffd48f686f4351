// A cellar with a pump. Each row of readings.csv is one Tick.
//
//     ws run main.ws --input readings.csv
//     ws test main.ws

State cellar [water:cm[0,50]]
State pump [power = 0]

// Try another without editing this file: --set wet=15
Param wet = 10 [5, 30]

// The pump runs until the floor is nearly dry, so that it does not flicker at the limit.
When[drain] water > wet until water < 4:
    emerge flooding(water)
    set pump.power = 1
else:
    set pump.power = 0

// The lines below are the tests. A change shows on the next Tick, and a field with no range moves by 0.3 at most.

//! case a dry cellar
//! input 1 water = 2
//! expect 3 no event flooding
//! expect 3 pump.power = 0

//! case rain
//! input 1 water = 18
//! expect 1 event flooding
//! expect 3 pump.power = 0.6
//! input 4 water = 8
//! expect 4 event flooding
//! input 5 water = 3
//! expect 5 no event flooding
