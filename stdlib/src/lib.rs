//! The built-in names of WorldScript, each with its Chinese and English spelling and its meaning in one place.
//!
//! Images store these enums by position, so a new variant goes at the end.

#[macro_use]
mod vocabulary;

mod deviation;
mod fold;
mod gauge;
mod level;
mod setting;
mod trend;

pub use deviation::{Automatic, Status};
pub use fold::fold;
pub use gauge::{BuiltinState, Gauge};
pub use level::Level;
pub use setting::Setting;
pub use trend::Projection;
