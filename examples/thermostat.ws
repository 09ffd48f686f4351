// A thermostat, and a model of the room that it heats.
//
//     ws run examples/thermostat.ws --ticks 240
//
// To control a real room, delete the model's three rules and the initial value of `room.temperature`. That makes it a
// sensor, which takes readings.

Settings [tick = 1min]

State room [temperature:°C[0,40] = 14 (merge=sum), target:°C[0,40] = 21]
State weather [outdoors:°C[-20,40] = 5]
State heater [power = 0]

// The model. With `merge=sum`, the two flows of heat add up instead of being averaged.
Param leakiness = 0.1 [0.01, 0.5]

When[heat_loss] always: room.temperature - (room.temperature - outdoors) × leakiness
When[radiator] always: room.temperature + heater.power × 3
When[cold_front] time.tick == 120: set outdoors = -3°C

// The controller. A room answers its heater slowly, so steer by where the temperature is heading, not where it is.
Track room.temperature for 3 ticks:
    project 5 ticks
    if predicted[warm_up] temperature < target - 0.5:
        raise heater.power 0.04
    if predicted[cool_down] temperature > target + 0.5:
        lower heater.power 0.04

// What the occupants notice. `reference` grades each limit, so that discomfort can be more or less.
When[too_cold, reference=0.8] room.temperature < room.target - 1: deviation[discomfort] type=cold
When[too_hot, reference=0.8] room.temperature > room.target + 1: deviation[discomfort] type=hot

When[settled, sustain=10, trigger=rising_edge] abs(room.temperature - room.target) < 1.5:
    emerge comfortable(room.temperature)

// Look for the step that leaves the least discomfort. The search replays the last 20 hours under many steps.
Evolve warm_up every 60 ticks:
    using discomfort adjust step

//! case a cold morning
//! expect 1 deviation discomfort
//! expect 2 room.temperature = 13.1
//! expect 4 heater.power = 0.04
//! case with the heater off, the room cools to the temperature outside
//! patch 1 warm_up.enabled = 0
//! expect 119 room.temperature = 5
//! case the room is comfortable within 40 minutes, and the cold front shows within three
//! expect 34 event comfortable
//! expect 121 weather.outdoors = -3
//! expect 123 deviation discomfort
