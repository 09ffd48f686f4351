// A delayed controller. The valve sees the level of four Ticks ago, so too much gain makes the tank swing.
Param gain = 0.01 [0, 1]
State tank [level[-1000,1000] = 0]
Flow → level: normal(0, 1) - gain * previous(level, 4)
When[off, reference=10] abs(level) > 1: deviation[astray]
State loss[0,inf] = abs(level)

Evolve gain every 50 ticks:
    using astray adjust coefficient
