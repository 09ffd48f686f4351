// A delayed controller. Orders arrive six Ticks late, and a shortage costs three times what storage does.
Param eagerness = 0.22 [0, 0.5]
Param aim = 60 [0, 100]
State shop [stock[-1000,1000] = 20, order[0,1000] = max(10 + eagerness * (aim - stock), 0)]
Flow → stock: previous(order, 6) - normal(10, 3)
State loss[0,inf] = max(stock, 0) + 3 * max(-stock, 0)

Evolve aim every 50 ticks:
    using (loss) adjust eagerness, aim
