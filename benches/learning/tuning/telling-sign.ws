// Weights. Of three signs of a fault only the first tells anything, and it starts with too little say.
State pump [
    fault[0,1] = chance(0.3),
    shaking[0,1] = choose(fault, chance(0.9), chance(0.1)),
    warm[0,1] = chance(0.4),
    loud[0,1] = chance(0.4)
]
When[warn, threshold=0.52] shaking > 0.5 & warm > 0.5 & loud > 0.5: emerge warning
State loss[0,2] = false_alarm_rate(warning, fault, 50) + miss_rate(warning, fault, 50)

Evolve warn every 50 ticks:
    using (loss) adjust warn.weight
