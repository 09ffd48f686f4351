//! Chance as a pure function of names and numbers, so that it does not depend on layout or on what ran before.
//!
//! Changing anything here changes what every stored image does with a given seed.

/// The finaliser of SplitMix64, over a running state.
pub(crate) fn stir(state: u64, word: u64) -> u64 {
    let mut bits = (state ^ word).wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

pub(crate) fn of_name(name: impl std::fmt::Display) -> u64 {
    worldscript_stdlib::fold(&name.to_string()).bytes().fold(0, |state, byte| stir(state, byte.into()))
}

/// Uniform on \[0,1).
pub(crate) fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
