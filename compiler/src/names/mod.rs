//! What names mean. The [`Symbols`] hold what is declared, and a [`Lookup`] applies the rules of scope to them.

mod fields;
mod interner;
mod lookup;
pub mod suggest;
mod symbols;

pub use fields::{FieldEntry, Prefetcher};
pub use interner::{Interner, Name};
pub use lookup::{Lookup, Symbol, unit_key};
pub use symbols::Symbols;
