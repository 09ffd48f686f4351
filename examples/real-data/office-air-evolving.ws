// The model of office-air.ws, which learns its two numbers from the measured CO₂ as it runs.
//   ws run office-air-evolving.ws --input office-occupancy.txt

Param gain = 5 [0, 50]
Param leak = 0.02 [0, 0.2]

State office [modelled:ppm[0,50000] = 721, CO2:ppm[0,50000], Occupancy[0,1]]

Flow → modelled: gain * Occupancy - leak * (modelled - 430)

// A Tick is a minute. The window is a week, since a single day may have nobody in it.
Evolve gain every 60 ticks:
    using ((modelled - CO2) ^ 2) adjust gain, leak over 10080 ticks

//! input 1 Occupancy = 1
//! input 1 CO2 = 721
//! expect 2 modelled = 720.18
