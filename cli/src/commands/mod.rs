//! One module for each command: its options, and what it prints.

pub mod bench;
pub mod build;
pub mod check;
pub mod inspect;
pub mod params;
pub mod run;
pub mod select;
pub mod test;
