// What the changelog tells a program of version 0.1 to write, with the results that it had then.
State s [wind[0,360] = 0 (Δmax=0.3), air[0,100] = 31, slight = 0.105, yes = 1, no = 0]
When[reference=2] air > 30: emerge hot
When[reference=0.02] slight > 0.1: emerge noticeable
When yes & yes & no: emerge voted

//! input 1 wind = 0
//! input 2 wind = 360
//! input 2 air = 31.2
//! expect 2 wind = 108
//! expect 1 no event hot
//! expect 2 event hot
//! expect 1 no event noticeable
//! expect 1 event voted
