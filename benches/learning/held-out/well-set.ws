// Nothing can help. The line already lies midway between two equally common, overlapping kinds of part.
Param line = 0.5 [0, 1]
State part [flawed[0,1] = chance(0.5), echo[-5,5] = normal(0.4 + 0.2 * flawed, 0.2)]
State loss[0,1] = abs((echo > line) - flawed) (Δmax=1)

Evolve line every 50 ticks:
    using (loss) adjust line
