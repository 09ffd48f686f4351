//! A second opinion on what WorldScript programs mean.
//!
//! [`generate`] draws a random program in a small [`model`] of the language, with readings and patches for it.
//! [`print`] turns the model into source for the real toolchain, and [`reference`] interprets it one number at a time.
//! Nothing here shares code with the compiler or the VM, except the names of the built-ins.

pub mod generate;
pub mod model;
pub mod patch;
pub mod print;
pub mod real;
pub mod reference;

/// Runs the Rust examples of the docs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
#[doc = include_str!("../../docs/snapshots.md")]
#[doc = include_str!("../../docs/sweeps.md")]
struct Docs;
