// Nothing can help. The hint has no bearing on the outcome, so the best use of it is none, as at the start.
Param trust = 0 [-1, 1]
State bet [hint[-10,10] = normal(0, 1), outcome[-10,10] = normal(0, 1)]
State loss[0,inf] = (trust * hint - outcome) ^ 2

Evolve trust every 50 ticks:
    using (loss) adjust trust
