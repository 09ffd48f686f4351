//! The code that touches lanes, and the only `unsafe` in the project.
//!
//! It rests on two invariants, which [`audit`] checks before a plan first runs:
//!
//! - **In range.** Every operand is of the kind that its instruction takes, and lies within the memory of its machine
//!   for all the lanes of its batch, padding included. So does every index. The verifier proves an image's references
//!   in range, and the layout gives each variable that they name its cells. A patch that moves an operand is audited too.
//!   Replicas stand in for audited lists, at the same offsets of a buffer that reaches to the end of the last. Changes
//!   are noted only for outputs that have a bit for each of their cells.
//! - **Independent.** Within a stage no lane touches a cell that another lane writes, since the scheduler puts a job
//!   after every job whose variables it conflicts with. Threads take whole strips, and a strip's flags are whole bytes.

#![allow(unsafe_code)]

/// Evaluates an expression with `$simd` as the best of the listed x86 levels that the processor has. Few processors
/// stop at SSE4.2, and each level that is built adds to the time to compile.
macro_rules! with_simd {
    ($level:expr, [$($as_level:ident),+], $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        $(if let Some($simd) = $level.$as_level() { $body } else)+ { unreachable!("every x86-64 processor has SSE2") }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!($level, $simd => $body);
    }};
}

/// Makes a kernel a function of its own, with the processor's features, so that it has all the registers to itself.
macro_rules! apart {
    ($tile:expr, $kernel:expr) => {
        crate::kernels::interpreter::outline(
            $tile.simd,
            #[inline(always)]
            || $kernel,
        )
    };
}

/// The same for a short kernel, which on half a strip would cost less than the call.
macro_rules! outlined {
    ($tile:expr, $kernel:expr) => {
        if V::IS_SHORT { $kernel } else { apart!($tile, $kernel) }
    };
}

/// Runs the body on packs of strips in which each value takes up to so many of the processor's registers, and then on
/// each strip that is left over. Where even one strip takes more, it runs on the parts of each.
macro_rules! each_pack {
    ($tile:expr, $registers:literal, |$at:ident| $body:block) => {
        if const { !V::IS_SHORT && 4 * V::REGISTERS <= $registers } {
            for $at in $tile.packs::<4>() $body
            for $at in $tile.strips_after::<4>() $body
        } else if const { !V::IS_SHORT && 2 * V::REGISTERS <= $registers } {
            for $at in $tile.packs::<2>() $body
            for $at in $tile.strips_after::<2>() $body
        } else if const { !V::IS_SHORT && V::REGISTERS > $registers } {
            for $at in $tile.parts() $body
        } else {
            for $at in $tile.strips() $body
        }
    };
}

pub(crate) mod audit;
mod chance;
mod column;
mod deviations;
mod elementary;
mod executor;
mod interpreter;
mod joins;
mod math;
mod memory;
mod merge;
mod narrow;
mod neighbours;
mod pack;
mod pairs;
mod pool;
mod prefetch;
mod push;
mod ramps;
mod reduce;
mod selection;
mod tile;
mod transfer;
mod vector;
mod windows;

pub use deviations::fade;
pub use executor::Clock;
pub(crate) use executor::{Executor, Scratch};
pub(crate) use memory::prefer_huge_pages;
pub use memory::release_freed_memory;
pub(crate) use narrow::NarrowColumns;
pub(crate) use pool::ThreadPool;
pub use prefetch::{prefetch, prefetch_slice};
pub(crate) use push::Push;
pub(crate) use selection::{MOST_SELECTED, Selection};
