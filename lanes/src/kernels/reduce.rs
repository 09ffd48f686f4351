//! Folds the members of each parent into one value.

use std::ops::Range;

use fearless_simd::{Simd, SimdFrom, f64x8};
use worldscript_stdlib::LARGEST;

use super::tile::Tile;
use super::vector::{Float, Strip, Vector};
use super::{Executor, prefetch};
use crate::member_lists::{MemberLists, MemberRows};
use crate::opcode::Fold;
use crate::plan::{Batch, Operand, Reduction};

/// Member `i` goes into partial result `i mod PARTIALS` whatever the vector width, which fixes how sums round.
const PARTIALS: usize = 8;

/// The partial results are then joined in pairs, which lie this far apart in each round.
const DISTANCES: [usize; 3] = [4, 2, 1];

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
    match batch.population.map(|_| hierarchy.member_lists(reduction.members)) {
        None => out.fill(of_members(simd, reduction.fold, values, MemberRows::Run(0..count))),
        Some(MemberLists::Runs(starts) | MemberLists::Sorted { starts, .. }) if reduction.fold == Fold::Count => {
            let sizes = starts[parents.start + 1..].iter().zip(&starts[parents]).map(|(end, start)| end - start);
            out.iter_mut().zip(sizes).for_each(|(out, size)| *out = F::nearest((size as i32).into()));
        }
        // Most parents have no members, as the cells of a grid have no animals, so this goes by the members.
        Some(member_lists @ MemberLists::Sorted { starts, rows }) if rows.len() < starts.len() => {
            out.fill(of_members(simd, reduction.fold, values, MemberRows::Run(0..0)));
            let (parent_of, mut last) = (hierarchy.parents(reduction.members), usize::MAX);
            for at in starts[parents.start] as usize..starts[parents.end] as usize {
                let later = rows.get(at + MEMBERS_AHEAD).map_or(0, |&row| row as usize);
                prefetch(parent_of.as_ptr().wrapping_add(later));
                prefetch(values.as_ptr().wrapping_add(later));
                let parent = parent_of[rows[at] as usize] as usize;
                if std::mem::replace(&mut last, parent) != parent {
                    out[parent - parents.start] = of_members(simd, reduction.fold, values, member_lists.of(parent));
                }
            }
        }
        Some(member_lists) => {
            for (out, parent) in out.iter_mut().zip(parents) {
                *out = of_members(simd, reduction.fold, values, member_lists.of(parent));
            }
        }
    }
}

#[inline(always)]
fn of_members<S: Simd, F: Float>(simd: S, how: Fold, values: &[F], own: MemberRows) -> F {
    let largest = F::nearest(LARGEST).into();
    let result = match (how, &own) {
        (Fold::Count, MemberRows::Run(run)) => run.len() as f64,
        (Fold::Count, MemberRows::List(list)) => list.len() as f64,
        // The partial sums would come to the same.
        (Fold::Sum, &MemberRows::List(&[one])) => 0.0 + values[one as usize].into(),
        (Fold::Sum, &MemberRows::List(&[one, other])) => {
            0.0 + values[one as usize].into() + values[other as usize].into()
        }
        // Each gets a loop of its own.
        (Fold::Sum, _) => fold(simd, values, own, Fold::Sum),
        (Fold::Product, _) => fold(simd, values, own, Fold::Product),
        (Fold::Max, _) => fold(simd, values, own, Fold::Max),
        (Fold::Min, _) => fold(simd, values, own, Fold::Min),
    };
    F::nearest(result.clamp(-largest, largest))
}

#[inline(always)]
fn join<F: Float, W: Vector<Float = f64>>(how: Fold, a: W, b: W) -> W {
    match how {
        Fold::Sum | Fold::Count => a + b,
        Fold::Product => saturate::<F, W>(a * b),
        Fold::Max => a.max(b),
        Fold::Min => a.min(b),
    }
}

#[inline(always)]
fn saturate<F: Float, W: Vector<Float = f64>>(wide: W) -> W {
    let largest = wide.splat(F::nearest(LARGEST).into());
    wide.clamp(-largest, largest)
}

/// Joins the values of one parent's members.
#[inline(always)]
fn fold<S: Simd, F: Float>(simd: S, values: &[F], own: MemberRows, how: Fold) -> f64 {
    use std::array::from_fn;
    let identity = how.identity();
    let mut partial = f64x8::broadcast(simd, identity);
    let last: [f64; PARTIALS] = match own {
        MemberRows::Run(run) => {
            let (rows, rest) = values[run].as_chunks::<PARTIALS>();
            for row in rows {
                partial = join::<F, _>(how, partial, f64x8::simd_from(simd, from_fn(|lane| row[lane].into())));
            }
            from_fn(|lane| rest.get(lane).map_or(identity, |&value| value.into()))
        }
        MemberRows::List(list) => {
            let (rows, rest) = list.as_chunks::<PARTIALS>();
            for row in rows {
                // A list is in order, and after a few moves most of it is still in runs.
                let (first, last) = (row[0] as usize, row[PARTIALS - 1] as usize);
                let members = match <&[F; PARTIALS]>::try_from(&values[first..=last]) {
                    Ok(run) => f64x8::simd_from(simd, from_fn(|lane| run[lane].into())),
                    Err(_) => f64x8::simd_from(simd, from_fn(|lane| values[row[lane] as usize].into())),
                };
                partial = join::<F, _>(how, partial, members);
            }
            from_fn(|lane| rest.get(lane).map_or(identity, |&instance| values[instance as usize].into()))
        }
    };
    partial = join::<F, _>(how, partial, f64x8::simd_from(simd, last));
    for distance in DISTANCES {
        partial = join::<F, _>(how, partial, f64x8::simd_from(simd, from_fn(|lane| partial.lane(lane ^ distance))));
    }
    partial.lane(0)
}

/// The same for a small population in each lane, whose members are the operands.
#[inline(always)]
pub(super) fn side_by_side<V: Strip>(tile: &Tile<V>, operands: &[Operand], how: Fold) {
    for at in tile.strips() {
        let mut partials = [V::Wide::broadcast(tile.simd, how.identity()); PARTIALS];
        for (nth, &member) in operands[1..].iter().enumerate() {
            let value = tile.source(member).load(at).widened();
            partials[nth % PARTIALS] = join::<V::Float, _>(how, partials[nth % PARTIALS], value);
        }
        for distance in DISTANCES {
            for nth in 0..distance {
                partials[nth] = join::<V::Float, _>(how, partials[nth], partials[nth + distance]);
            }
        }
        tile.column(operands[0]).store(at, V::rounded(saturate::<V::Float, _>(partials[0])));
    }
}
