//! Folds the members of each parent into one value.

use std::ops::Range;

use super::Board;
use crate::STRIP;
use crate::isa::{Fold, HUGE};
use crate::plan::Reduction;

#[inline(always)]
pub(super) fn reduce(board: &Board, reduction: Reduction, parents: Range<usize>) {
    let (members, count) = (board.kinship.members(reduction.members), board.kinship.count(Some(reduction.members)));
    // SAFETY: the column is in range, and nothing in this stage writes it.
    let values = unsafe { std::slice::from_raw_parts(board.cells.add(reduction.from as usize), count as usize) };
    for parent in parents {
        let own = members.starts[parent] as usize..members.starts[parent + 1] as usize;
        let order = &members.order;
        let result = match reduction.fold {
            Fold::Count => own.len() as f64,
            Fold::Sum => fold(values, order, own, 0.0, |a, b| a + b),
            Fold::Product => fold(values, order, own, 1.0, |a, b| (a * b).clamp((-HUGE).into(), HUGE.into())),
            Fold::Max => fold(values, order, own, (-HUGE).into(), |a, b| if a > b { a } else { b }),
            Fold::Min => fold(values, order, own, HUGE.into(), |a, b| if a < b { a } else { b }),
        };
        // SAFETY: the parents' column is in range, and each parent is one lane.
        unsafe { *board.cells.add(reduction.to as usize + parent) = (result as f32).clamp(-HUGE, HUGE) }
    }
}

/// Member `i` goes into partial result `i mod 8`, whatever the vector width, which fixes how sums round.
#[inline(always)]
fn fold(values: &[f32], order: &[u32], own: Range<usize>, identity: f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let mut partial = [identity; STRIP];
    if order.is_empty() {
        let (strips, rest) = values[own].as_chunks::<STRIP>();
        for strip in strips {
            (0..STRIP).for_each(|lane| partial[lane] = join(partial[lane], strip[lane].into()));
        }
        let last: [f64; STRIP] = std::array::from_fn(|lane| rest.get(lane).map_or(identity, |&value| value.into()));
        (0..STRIP).for_each(|lane| partial[lane] = join(partial[lane], last[lane]));
    } else {
        for (member, &instance) in order[own].iter().enumerate() {
            partial[member % STRIP] = join(partial[member % STRIP], values[instance as usize].into());
        }
    }
    let [a, b, c, d, e, f, g, h] = partial;
    join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)))
}
