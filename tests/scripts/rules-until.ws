State input [air:°C[0,40], stop]
State cooled = cooling × 1 (Δmax=1)
When[cool, sustain=2] air > 23 until air < 22 or stop: emerge cooling
else: emerge idle

//! case it starts late, and outlasts its first condition
//! input 1 air = 24
//! input 1 stop = 0
//! input 3 air = 22
//! input 5 air = 21.9
//! expect 1 no event cooling
//! expect 2 event cooling
//! expect 4 event cooling
//! expect 4 cooled = 1
//! expect 5 no event cooling
//! expect 5 event idle
//! case the second condition wins a tie
//! input 1 air = 24
//! input 1 stop = 1
//! expect 3 no event cooling
//! case its numbers come after the first condition's
//! patch 1 cool.constant[2] = 20
//! input 1 air = 24
//! input 1 stop = 0
//! input 3 air = 21
//! expect 4 event cooling
