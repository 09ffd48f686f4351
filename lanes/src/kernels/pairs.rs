//! The `(strength, amount)` operands of a merge.

use arrayvec::ArrayVec;

use super::column::{At, Column, Listed, Source};
use super::tile::Tile;
use super::vector::{Mask, Strip, Vector};
use crate::plan::{Operand, Space};
use crate::{MOST_PAIRS, STRIP};

pub(super) type Pair = [Operand; 2];
type Found<F> = (Source<F>, Column<F>);

pub(super) trait Pairs<'a, V: Strip> {
    fn new(tile: &'a Tile<V>, pairs: &'a [Pair]) -> Self;

    fn each<P: Vector<Float = V::Float>>(&self, at: At<P>, visit: impl FnMut(P, P));

    /// Whether it is known that none has any strength.
    #[inline(always)]
    fn are_idle<P: Vector<Float = V::Float>>(&self, _: At<P>) -> bool {
        false
    }
}

/// Any. For half a strip, it does not pay to find where they are beforehand.
pub(super) struct Varied<'a, V: Strip> {
    tile: &'a Tile<'a, V>,
    operands: &'a [Pair],
    found: ArrayVec<Found<V::Float>, MOST_PAIRS>,
}

impl<'a, V: Strip> Pairs<'a, V> for Varied<'a, V> {
    #[inline(always)]
    fn new(tile: &'a Tile<V>, operands: &'a [Pair]) -> Self {
        let mut pairs = Self { tile, operands, found: ArrayVec::new() };
        for &[strength, amount] in if V::IS_SHORT { &[] } else { operands } {
            pairs.found.push((tile.source(strength), tile.column(amount)));
        }
        pairs
    }

    #[inline(always)]
    fn each<P: Vector<Float = V::Float>>(&self, at: At<P>, mut visit: impl FnMut(P, P)) {
        if V::IS_SHORT {
            for &[strength, amount] in self.operands {
                visit(self.tile.source(strength).load(at), self.tile.column(amount).load(at));
            }
        } else {
            for &(strength, amount) in &self.found {
                visit(strength.load(at), amount.stream(at));
            }
        }
    }

    /// The rules of a model often fire for few of its instances.
    #[inline(always)]
    fn are_idle<P: Vector<Float = V::Float>>(&self, at: At<P>) -> bool {
        !V::IS_SHORT && self.tile.population.is_some() && {
            let mut strongest = at.splat(0.0);
            for (strength, _) in &self.found {
                strongest = strongest.max_size(strength.load(at));
            }
            !strongest.is_positive().any()
        }
    }
}

/// Those of the world's fields, as they usually are. First come the strengths of a field's own rules, in plain columns of
/// cells. The others are gathered or else all replicas, and are interleaved, as are all the amounts.
pub(super) struct Interleaved<'a, F> {
    own: &'a [Pair],
    cells: Column<F>,
    others: Source<F>,
    other_count: usize,
    amounts: Column<F>,
}

fn count_own(pairs: &[Pair]) -> usize {
    pairs.iter().take_while(|[strength, _]| strength.space == Space::Cells && strength.stride == 1).count()
}

impl<F> Interleaved<'_, F> {
    #[inline(always)]
    pub fn fits(pairs: &[Pair]) -> bool {
        let (others, space) = (&pairs[count_own(pairs)..], pairs[pairs.len() - 1][0].space);
        pairs[0][1].space == Space::Constants
            && Operand::are_interleaved(Space::Constants, pairs.iter().map(|pair| pair[1]))
            && (others.is_empty() || matches!(space, Space::Gathered | Space::Replicas))
            && Operand::are_interleaved(space, others.iter().map(|pair| pair[0]))
    }
}

impl<'a, V: Strip> Pairs<'a, V> for Interleaved<'a, V::Float> {
    #[inline(always)]
    fn new(tile: &Tile<V>, pairs: &'a [Pair]) -> Self {
        let (own, others) = pairs.split_at(count_own(pairs));
        let (cells, amounts) = (tile.column(Operand::new(Space::Cells, 0)), tile.column(pairs[0][1]));
        Self {
            own,
            cells,
            others: tile.source(others.first().unwrap_or(&pairs[0])[0]),
            other_count: others.len(),
            amounts,
        }
    }

    #[inline(always)]
    fn each<P: Vector<Float = V::Float>>(&self, at: At<P>, mut visit: impl FnMut(P, P)) {
        let mut amounts = self.amounts;
        for [strength, _] in self.own {
            let strength = Column { stride: 1, ..self.cells.shifted(strength.offset as usize) };
            visit(Source::Column(strength).load(at), amounts.stream_strided(at));
            amounts = amounts.shifted(STRIP);
        }
        for shift in (0..self.other_count).map(|position| position * STRIP) {
            let strength = match self.others {
                Source::Column(replicas) => replicas.shifted(shift).stream_strided(at),
                Source::Listed(lists) => Listed { indexes: lists.indexes.wrapping_add(shift), ..lists }.load(at),
            };
            visit(strength, amounts.stream_strided(at));
            amounts = amounts.shifted(STRIP);
        }
    }
}
