// Noise, in a population. Each counter's queue grows by chance, and both waiting and staff cost something.
Param staff = 2.5 [0.5, 3]
State counter ×40 [queue[0,10000] = 0, cost[0,inf] = queue + 10 * staff]
Flow → queue: 4 * chance(0.25) - staff
State loss[0,inf]
Link counter.cost aggregate→ loss

Evolve staff every 50 ticks:
    using (counter.cost) adjust staff
