//! What a compiled WorldScript program is: the [`Image`], its instruction set ([`Op`]) and its patch table ([`Slot`]).
//!
//! An image says what a program means and nothing about a machine. Lanes, vector widths and fused kernels are chosen
//! by the VM when it loads one.

mod code;
mod evolution;
mod ids;
mod image;
mod shape;
mod slot;
mod table;

pub use code::*;
pub use evolution::*;
pub use ids::*;
pub use image::*;
pub use shape::*;
pub use slot::*;
pub use table::*;
