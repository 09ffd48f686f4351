// Weights. Three gauges measure one depth with unequal noise, and start with equal say.
State lake [
    depth[0,1] = 0.5 + 0.2 * sin(time.tick / 23),
    fine[0,1] = depth + normal(0, 0.05),
    fair[0,1] = depth + normal(0, 0.07),
    poor[0,1] = depth + normal(0, 0.12)
]
State estimate[0,1] = fuse(fine↑, fair↑, poor↑) (Δmax=1)
State loss[0,inf] = 100 * (estimate - depth) ^ 2

Evolve estimate every 50 ticks:
    using (loss) adjust estimate.weight
