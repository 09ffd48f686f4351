//! Folds the members of each parent into one value.

use std::ops::Range;

use fearless_simd::{Simd, SimdFrom, f64x8};
use worldscript_stdlib::LARGEST;

use super::Executor;
use super::vector::{Float, Vector};
use crate::opcode::Fold;
use crate::plan::Reduction;

/// Member `i` goes into partial result `i mod PARTIALS` whatever the vector width, which fixes how sums round.
const PARTIALS: usize = 8;

#[inline(always)]
pub(super) fn reduce<S: Simd, F: Float>(simd: S, executor: &Executor, reduction: Reduction, parents: Range<usize>) {
    let (hierarchy, cells) = (executor.hierarchy, executor.cells.cast::<F>());
    let (members, count) = (hierarchy.members(reduction.members), hierarchy.count(Some(reduction.members)));
    // SAFETY: the column is in range, and nothing in this stage writes it.
    let values = unsafe { std::slice::from_raw_parts(cells.add(reduction.from as usize), count as usize) };
    let (order, largest) = (&members.order, F::nearest(LARGEST).into());
    for parent in parents {
        let own = members.starts[parent] as usize..members.starts[parent + 1] as usize;
        macro_rules! fold {
            (|$a:ident, $b:ident| $join:expr) => {
                fold(
                    simd,
                    values,
                    order,
                    own,
                    reduction.fold.identity(),
                    #[inline(always)]
                    |$a, $b| $join,
                )
            };
        }
        let result = match reduction.fold {
            Fold::Count => own.len() as f64,
            Fold::Sum => fold!(|a, b| a + b),
            Fold::Product => fold!(|a, b| (a * b).clamp(a.splat(-largest), a.splat(largest))),
            Fold::Max => fold!(|a, b| a.max(b)),
            Fold::Min => fold!(|a, b| a.min(b)),
        };
        // SAFETY: the parents' column is in range, and each parent is one lane.
        unsafe { *cells.add(reduction.to as usize + parent) = F::nearest(result.clamp(-largest, largest)) }
    }
}

/// Joins one parent's `own` part of the members, which are in `order` unless that is empty.
#[inline(always)]
fn fold<S: Simd, F: Float>(
    simd: S,
    values: &[F],
    order: &[u32],
    own: Range<usize>,
    identity: f64,
    join: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> f64 {
    use std::array::from_fn;
    let mut partial = f64x8::broadcast(simd, identity);
    let last: [f64; PARTIALS] = if order.is_empty() {
        let (rows, rest) = values[own].as_chunks::<PARTIALS>();
        for row in rows {
            partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| row[lane].into())));
        }
        from_fn(|lane| rest.get(lane).map_or(identity, |&value| value.into()))
    } else {
        let (rows, rest) = order[own].as_chunks::<PARTIALS>();
        for row in rows {
            partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| values[row[lane] as usize].into())));
        }
        from_fn(|lane| rest.get(lane).map_or(identity, |&instance| values[instance as usize].into()))
    };
    partial = join(partial, f64x8::simd_from(simd, last));
    for distance in [4, 2, 1] {
        partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| partial.lane(lane ^ distance))));
    }
    partial.lane(0)
}
