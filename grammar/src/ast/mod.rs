//! The syntax tree.
//!
//! Nodes live in a [`bumpalo::Bump`], which runs no destructors, so all of them are `Copy`. They hold spans instead
//! of text: read a name with `text(source)` and compare it through [`fold`](crate::fold).
//!
//! The tree is permissive. It says what was written, and leaves to the compiler whether an attribute exists, a
//! bound is constant or a text may stand where it does. No expression is taller than
//! [`Limits::height`](crate::Limits::height), so walks may recurse.

mod declarations;
mod dynamics;
mod expressions;
mod leaves;
mod rules;

pub use declarations::*;
pub use dynamics::*;
pub use expressions::*;
pub use leaves::*;
pub use rules::*;
