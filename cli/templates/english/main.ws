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
    raise pump.power 0.25
else:
    lower pump.power 0.1

// The lines below are the tests. A change made on one Tick shows on the next.

//! case a dry cellar
//! input 1 water = 2
//! expect 3 no event flooding
//! expect 3 pump.power = 0

//! case rain
//! input 1 water = 18
//! expect 1 event flooding
//! expect 3 pump.power = 0.5
