// Noise. The slope and intercept of a line lie in a narrow valley, under noise as large as the signal.
Param slope = 0 [-5, 5]
Param intercept = 0 [-20, 20]
State sample [x[0,10] = 4 + 3 * random(), y[-100,100] = 2 * x - 7 + normal(0, 2)]
State loss[0,inf] = (slope * x + intercept - y) ^ 2

Evolve slope every 50 ticks:
    using (loss) adjust slope, intercept
