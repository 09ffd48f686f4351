// A drifting optimum. A signal that was calm becomes restless, and the filter that follows it has to quicken.
Param quickness = 0.05 [0.01, 1]
State world [signal[-1e6,1e6] = 0, guess[-1e6,1e6] = 0]
Flow → signal: normal(0, choose(time.tick > 3000, 1, 0.05))
Flow → guess: quickness * (signal + normal(0, 1) - guess)
State loss[0,inf] = (guess - signal) ^ 2

Evolve quickness every 30 ticks:
    using (loss) adjust quickness
