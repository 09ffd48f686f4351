// A drifting optimum. A sensor loses sensitivity all through the run, and its calibration has to follow.
Param factor = 1 [0.5, 3]
State probe [truth[0,100] = 50 + 30 * sin(time.tick / 17), signal[-50,200] = truth / (1 + time.tick / 12000) + normal(0, 1)]
State loss[0,inf] = abs(factor * signal - truth)

Evolve factor every 20 ticks:
    using (loss) adjust factor
