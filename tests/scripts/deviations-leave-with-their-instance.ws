// A query sees nothing of an instance that has gone, as it would after a save and a resume.
State moth ×1~2 [wing = 1]
State worry = deviations.query("burnt", low)

When wing > 0.5:
    deviation[singed] type=burnt
    remove moth

//! expect 1 deviation singed
//! expect 2 worry = 0
