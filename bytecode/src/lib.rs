//! What a compiled WorldScript program is: the [`Image`], its instruction set ([`Op`]) and its patch table ([`Slot`]).
//!
//! An image says what a program means and nothing about a machine. Lanes, vector widths and fused kernels are chosen
//! by the VM when it loads one.

mod chinese;
mod code;
pub mod column;
mod disassemble;
mod envelope;
mod evolution;
mod graph;
mod ids;
mod image;
mod limits;
mod listing;
mod names;
mod patch;
mod program;
mod shape;
mod slot;
mod sources;
mod starts;
mod table;
mod verify;
mod words;

pub use code::*;
pub use envelope::{Envelope, FileError, Noun};
pub use evolution::*;
pub use graph::{CausalGraph, Edge, Loop, Node, Pace, Sign};
pub use ids::*;
pub use image::*;
pub use limits::*;
pub use names::{NameError, Readable, nearest};
pub use patch::{Absence, PatchError, PatchTable, Settings, decimal};
pub use program::{ImageError, Program};
pub use shape::*;
pub use slot::*;
pub use table::*;
pub use words::{FiringPoint, PartsNeeded, Spelling, Words, parts_needed};
