// Guesses from the light whether anybody is in an office.
// For the UCI Occupancy Detection data (Candanedo and Feldheim, 2016):
//   ws run office-occupancy.ws --input office-occupancy.txt --time date --score occupied=Occupancy

State input [Light[0,2000]]

When[lit] input.Light > 365:
    emerge occupied

//! input 1 Light = 365
//! input 2 Light = 365.5
//! expect 1 no event occupied
//! expect 2 event occupied
