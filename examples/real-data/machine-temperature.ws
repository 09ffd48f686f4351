// Warns when an industrial machine cools off, which it does before and during its failures.
// For the machine temperatures of the Numenta Anomaly Benchmark, one reading every five minutes:
//   ws run machine-temperature.ws --input machine-temperature.csv --map value=reading --time timestamp

State input [reading[0,120]]

// Half an hour's mean, so that one odd reading raises nothing.
State machine [temperature = smooth(input.reading, 6)]

When[cold] machine.temperature < 58:
    emerge too_cold(machine.temperature)

//! case a healthy machine
//! input 1 reading = 90
//! expect 1 no event too_cold
//! case a cold one, until the limit is patched
//! input 1 reading = 50
//! patch 3 cold.constant[1] = 40
//! expect 2 event too_cold
//! expect 3 no event too_cold
