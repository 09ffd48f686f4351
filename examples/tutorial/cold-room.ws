// A cold room may be warm while its door is open. With the door shut, the cooling has failed.
State input [temperature:°C[-5,15], door_open]
Param limit = 8 [0, 15]

When[too_warm] temperature > limit and not door_open:
    emerge cooling_failed(temperature)

//! input 1 temperature = 9
//! input 1 door_open = 1
//! expect 1 no event cooling_failed
//! input 2 door_open = 0
//! expect 2 event cooling_failed
