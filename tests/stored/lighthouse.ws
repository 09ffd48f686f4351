// Counters past 2²⁴ Ticks, and rules that go by the names that the compiler gives them.
State lamp [on = 0, wear = 0, glow = smooth(on, 6), oil[0, 500] = 400, gap = distance((on, oil), (0.3, 120))]
State guard ×3 [rest = [0.2, 0.8]]
Param reserve = 150 [0, 300]

When time.tick == 16777221: set lamp.on = 1
When time.tick - 16777200 > 30 & (lamp.glow > 0.5 or not guard[1].rest < 0.3): set lamp.on = 0
When[sustain=3] time.tick in [16777205, 16777240]:
    delay→ lower lamp.oil 2.5 (delay=2~9 ticks, strength=0.5)
    emerge burning(glow=smooth(lamp.glow, 4), "wick")
    emerge lit
When[cooldown=2, weight=(2, 1)] smooth(abs(lamp.oil - reserve), 8) > 100 & previous(lamp.on, 2) >= 0.5:
    raise lamp.wear 0.01
    deviation[worn] level=medium
When all(miss_rate(burning, lamp.on, 12) < 0.4, max(lamp.wear, lamp.glow ^ 2) > 0.1, similarity(lamp.on, guard.rest) != 0.2):
    guard.rest × 0.98
    mark "watch"
else:
    feedback→ raise guard.rest saturate(-lamp.wear / 2 + 0.01, 0, 0.005)
When[named] time.tick > 0: emerge burning
