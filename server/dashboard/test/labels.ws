// A tank at rest, whose labels all try to be markup.

State tank [level = 0.6, pressure = 0.2, heat = 0.9]
State valve ×4 [opening = [0.2, 0.8], wear = 0]

// The world keeps no strengths for a rule like this, which is counted all the same.
When[ageing] always: raise valve.wear 0.001

// One of its two parts holds, so its strength is 0.5.
When[drain, threshold=0.7] tank.level > 0.5 & tank.pressure > 0.5:
    emerge draining(why="<b id=planted>bold</b>")

When[hot] tank.heat > 0.5:
    mark "<img id=planted src=x onerror=alert(1)>"
    deviation[overheated] type="</td><script id=planted>alert(1)</script>", level=medium

Param margin = 0.1 [0, 1]

Evolve margin every 5 ticks:
    adjust margin +0.01
