// Thresholds. A heater switches between two temperatures, and both discomfort and each start cost something.
Param on_below = 14 [10, 24]
Param off_above = 26 [18, 30]
State room [air[-20,60] = 18, burning[0,1] = 0 (Δmax=1)]
Flow → air: 0.9 * burning - 0.03 * (air - 5) + normal(0, 0.1)
When[start] air < on_below: set burning = 1
When[stop] air > off_above and air >= on_below: set burning = 0
State loss[0,inf] = abs(air - 21) + 4 * max(burning - previous(burning, 1), 0)

Evolve on_below every 50 ticks:
    using (loss) adjust on_below, off_above
