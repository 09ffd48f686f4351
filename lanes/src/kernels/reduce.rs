//! Folds the members of each parent into one value.

use std::ops::Range;

use worldscript_stdlib::LARGEST;

use super::Executor;
use super::vector::Float;
use crate::opcode::Fold;
use crate::plan::Reduction;

/// Member `i` goes into partial result `i mod PARTIALS` whatever the vector width, which fixes how sums round.
const PARTIALS: usize = 8;

#[inline(always)]
pub(super) fn reduce<F: Float>(executor: &Executor, reduction: Reduction, parents: Range<usize>) {
    let (hierarchy, cells) = (executor.hierarchy, executor.cells.cast::<F>());
    let (members, count) = (hierarchy.members(reduction.members), hierarchy.count(Some(reduction.members)));
    // SAFETY: the column is in range, and nothing in this stage writes it.
    let values = unsafe { std::slice::from_raw_parts(cells.add(reduction.from as usize), count as usize) };
    let (order, largest) = (&members.order, F::nearest(LARGEST).into());
    for parent in parents {
        let own = members.starts[parent] as usize..members.starts[parent + 1] as usize;
        let result = match reduction.fold {
            Fold::Count => own.len() as f64,
            Fold::Sum => fold(values, order, own, 0.0, |a, b| a + b),
            Fold::Product => fold(values, order, own, 1.0, |a, b| (a * b).clamp(-largest, largest)),
            Fold::Max => fold(values, order, own, -largest, |a, b| if a > b { a } else { b }),
            Fold::Min => fold(values, order, own, largest, |a, b| if a < b { a } else { b }),
        };
        // SAFETY: the parents' column is in range, and each parent is one lane.
        unsafe { *cells.add(reduction.to as usize + parent) = F::nearest(result.clamp(-largest, largest)) }
    }
}

#[inline(always)]
fn fold<F: Float>(
    values: &[F],
    order: &[u32],
    own: Range<usize>,
    identity: f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let mut partial = [identity; PARTIALS];
    if order.is_empty() {
        let (rows, rest) = values[own].as_chunks::<PARTIALS>();
        for row in rows {
            (0..PARTIALS).for_each(|lane| partial[lane] = join(partial[lane], row[lane].into()));
        }
        let last: [f64; PARTIALS] = std::array::from_fn(|lane| rest.get(lane).map_or(identity, |&value| value.into()));
        (0..PARTIALS).for_each(|lane| partial[lane] = join(partial[lane], last[lane]));
    } else {
        for (member, &instance) in order[own].iter().enumerate() {
            partial[member % PARTIALS] = join(partial[member % PARTIALS], values[instance as usize].into());
        }
    }
    let [a, b, c, d, e, f, g, h] = partial;
    join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)))
}
