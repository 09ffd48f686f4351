// Of the deviations that one rule records, the one of the highest level acts, wherever it stands.
State s [x = 0.8, y = 0.8]
When[both] x > 0.5:
    deviation[mild] level=medium
    deviation[grave] level=highest
When[one] y > 0.5: deviation[other] level=medium
When[push] always:
    x + 0.1
    y + 0.1

//! expect 2 s.x = 0.8
//! expect 2 s.y = 0.85
