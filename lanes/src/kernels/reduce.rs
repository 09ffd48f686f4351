//! Folds the members of each parent into one value.

use std::ops::Range;

use fearless_simd::{Simd, SimdFrom, f64x8};
use worldscript_stdlib::LARGEST;

use super::vector::{Float, Vector};
use super::{Executor, prefetch};
use crate::families::{Families, Family};
use crate::opcode::Fold;
use crate::plan::{Batch, Reduction};

/// Member `i` goes into partial result `i mod PARTIALS` whatever the vector width, which fixes how sums round.
const PARTIALS: usize = 8;

/// How far ahead scattered members are prefetched.
const MEMBERS_AHEAD: usize = 16;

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
    // SAFETY: the parents' column is in range, and each parent is one lane.
    let out =
        unsafe { std::slice::from_raw_parts_mut(cells.add(reduction.to as usize + parents.start), parents.len()) };
    match batch.population.map(|_| hierarchy.families(reduction.members)) {
        None => out.fill(of_family(simd, reduction.fold, values, Family::Run(0..count))),
        Some(Families::Runs(starts) | Families::Sorted { starts, .. }) if reduction.fold == Fold::Count => {
            let sizes = starts[parents.start + 1..].iter().zip(&starts[parents]).map(|(end, start)| end - start);
            out.iter_mut().zip(sizes).for_each(|(out, size)| *out = F::nearest((size as i32).into()));
        }
        // Most parents have no members, as the cells of a grid have no animals, so this goes by the members.
        Some(families @ Families::Sorted { starts, rows }) if rows.len() < starts.len() => {
            out.fill(of_family(simd, reduction.fold, values, Family::Run(0..0)));
            let (parent_of, mut last) = (hierarchy.parents(reduction.members), usize::MAX);
            for at in starts[parents.start] as usize..starts[parents.end] as usize {
                let later = rows.get(at + MEMBERS_AHEAD).map_or(0, |&row| row as usize);
                prefetch(parent_of.as_ptr().wrapping_add(later));
                prefetch(values.as_ptr().wrapping_add(later));
                let parent = parent_of[rows[at] as usize] as usize;
                if std::mem::replace(&mut last, parent) != parent {
                    out[parent - parents.start] = of_family(simd, reduction.fold, values, families.of(parent));
                }
            }
        }
        Some(families) => {
            for (out, parent) in out.iter_mut().zip(parents) {
                *out = of_family(simd, reduction.fold, values, families.of(parent));
            }
        }
    }
}

#[inline(always)]
fn of_family<S: Simd, F: Float>(simd: S, how: Fold, values: &[F], own: Family) -> F {
    let largest = F::nearest(LARGEST).into();
    macro_rules! fold {
        (|$a:ident, $b:ident| $join:expr) => {
            fold(
                simd,
                values,
                own,
                how.identity(),
                #[inline(always)]
                |$a, $b| $join,
            )
        };
    }
    let result = match (how, &own) {
        (Fold::Count, Family::Run(run)) => run.len() as f64,
        (Fold::Count, Family::List(list)) => list.len() as f64,
        // The partial sums would come to the same.
        (Fold::Sum, &Family::List(&[one])) => 0.0 + values[one as usize].into(),
        (Fold::Sum, &Family::List(&[one, other])) => 0.0 + values[one as usize].into() + values[other as usize].into(),
        (Fold::Sum, _) => fold!(|a, b| a + b),
        (Fold::Product, _) => fold!(|a, b| (a * b).clamp(a.splat(-largest), a.splat(largest))),
        (Fold::Max, _) => fold!(|a, b| a.max(b)),
        (Fold::Min, _) => fold!(|a, b| a.min(b)),
    };
    F::nearest(result.clamp(-largest, largest))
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
                // A list is in order, and after a few moves most of it is still in runs.
                let (first, last) = (row[0] as usize, row[PARTIALS - 1] as usize);
                let members = match <&[F; PARTIALS]>::try_from(&values[first..=last]) {
                    Ok(run) => f64x8::simd_from(simd, from_fn(|lane| run[lane].into())),
                    Err(_) => f64x8::simd_from(simd, from_fn(|lane| values[row[lane] as usize].into())),
                };
                partial = join(partial, members);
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
