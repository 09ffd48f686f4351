// A whole program in English.
Param limit = 0.7 [0, 1]
macro State farm [moisture, alert = low]
meso State bed ×2 of farm [water = 0.2, valve = 0]
Link bed.water aggregate→ farm.moisture (mode=max)

When[irrigate, threshold=0.9] bed.water < 0.3 and not farm.moisture > limit:
    emerge thirsty(bedID)
    raise bed.water +0.25
    set bed.valve = 0.3
    deviation[dry] type=soil, level=low
else:
    lower bed.valve 0.1
if thirsty or farm.moisture in [0.9, 1] then set farm.alert = medium

//! expect 1 event thirsty
//! expect 1 deviation dry
//! expect 2 bed[1].water = 0.45
//! expect 2 bed[0].valve = 0.3
//! expect 2 farm.moisture = 0.45
//! expect 2 no event thirsty
//! expect 3 bed[0].valve = 0.2
//! expect 3 farm.alert = 0.5
