//! Folds the members of each parent into one value.

use std::ops::Range;

use fearless_simd::{Simd, SimdFrom, f64x8};
use worldscript_stdlib::LARGEST;

use super::Executor;
use super::vector::{Float, Vector};
use crate::hierarchy::Family;
use crate::opcode::Fold;
use crate::plan::{Batch, Reduction};

/// Member `i` goes into partial result `i mod PARTIALS` whatever the vector width, which fixes how sums round.
const PARTIALS: usize = 8;

#[inline(always)]
pub(super) fn reduce<S: Simd, F: Float>(
    simd: S,
    executor: &Executor,
    batch: &Batch,
    reduction: Reduction,
    parents: Range<usize>,
) {
    let (hierarchy, cells) = (executor.hierarchy, executor.cells.cast::<F>());
    let count = hierarchy.count(Some(reduction.members)) as usize;
    // SAFETY: the column is in range, and nothing in this stage writes it.
    let values = unsafe { std::slice::from_raw_parts(cells.add(reduction.from as usize), count) };
    let largest = F::nearest(LARGEST).into();
    for parent in parents {
        let own = batch.population.map_or(Family::Run(0..count), |_| hierarchy.family(reduction.members, parent));
        macro_rules! fold {
            (|$a:ident, $b:ident| $join:expr) => {
                fold(
                    simd,
                    values,
                    own,
                    reduction.fold.identity(),
                    #[inline(always)]
                    |$a, $b| $join,
                )
            };
        }
        let result = match reduction.fold {
            Fold::Count => match own {
                Family::Run(run) => run.len() as f64,
                Family::List(list) => list.len() as f64,
            },
            Fold::Sum => fold!(|a, b| a + b),
            Fold::Product => fold!(|a, b| (a * b).clamp(a.splat(-largest), a.splat(largest))),
            Fold::Max => fold!(|a, b| a.max(b)),
            Fold::Min => fold!(|a, b| a.min(b)),
        };
        // SAFETY: the parents' column is in range, and each parent is one lane.
        unsafe { *cells.add(reduction.to as usize + parent) = F::nearest(result.clamp(-largest, largest)) }
    }
}

/// Joins the values of one parent's members.
#[inline(always)]
fn fold<S: Simd, F: Float>(
    simd: S,
    values: &[F],
    own: Family,
    identity: f64,
    join: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> f64 {
    use std::array::from_fn;
    let mut partial = f64x8::broadcast(simd, identity);
    let last: [f64; PARTIALS] = match own {
        Family::Run(run) => {
            let (rows, rest) = values[run].as_chunks::<PARTIALS>();
            for row in rows {
                partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| row[lane].into())));
            }
            from_fn(|lane| rest.get(lane).map_or(identity, |&value| value.into()))
        }
        Family::List(list) => {
            let (rows, rest) = list.as_chunks::<PARTIALS>();
            for row in rows {
                partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| values[row[lane] as usize].into())));
            }
            from_fn(|lane| rest.get(lane).map_or(identity, |&instance| values[instance as usize].into()))
        }
    };
    partial = join(partial, f64x8::simd_from(simd, last));
    for distance in [4, 2, 1] {
        partial = join(partial, f64x8::simd_from(simd, from_fn(|lane| partial.lane(lane ^ distance))));
    }
    partial.lane(0)
}
