// A threshold. Smoke is a noisy sign of fire, and the line starts far too high.
Param line = 0.85 [0, 1]
State room [fire[0,1] = chance(0.2), smoke[-5,5] = normal(0.2 + 0.35 * fire, 0.12)]
When smoke > line: emerge siren
State loss[0,2] = false_alarm_rate(siren, fire, 50) + miss_rate(siren, fire, 50)

Evolve line every 50 ticks:
    using (loss) adjust line
