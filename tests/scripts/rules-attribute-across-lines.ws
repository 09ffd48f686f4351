// Within brackets a line may end anywhere, also after an attribute whose name is reserved.
State s [x = 1]
When[持续 // two Ticks
    = 2] x > 0.5: emerge steady

//! expect 1 no event steady
//! expect 2 event steady
