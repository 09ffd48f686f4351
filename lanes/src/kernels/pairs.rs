//! The `(strength, amount)` operands of a merge.

use arrayvec::ArrayVec;

use super::column::{At, Column, Listed, Source};
use super::tile::Tile;
use super::vector::{Float, Mask, Strip, Vector};
use crate::plan::{Operand, Space};
use crate::{MOST_PAIRS, STRIP};

pub(super) type Pair = [Operand; 2];

pub(super) trait Pairs<'a, F: Float> {
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, pairs: &'a [Pair]) -> Self;

    fn each<P: Vector<Float = F>>(&self, at: At<P>, visit: impl FnMut(P, P));

    /// Whether it is known that none has any strength.
    #[inline(always)]
    fn are_idle<P: Vector<Float = F>>(&self, _: At<P>) -> bool {
        false
    }
}

/// Any.
pub(super) struct Varied<F> {
    pairs: ArrayVec<(Source<F>, Column<F>), MOST_PAIRS>,
    /// The rules of a model often fire for few of its instances.
    is_often_idle: bool,
}

impl<F: Float> Pairs<'_, F> for Varied<F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, pairs: &[Pair]) -> Self {
        let mut all = Self { pairs: ArrayVec::new(), is_often_idle: !V::IS_SHORT && tile.population.is_some() };
        for &[strength, amount] in pairs {
            all.pairs.push((tile.source(strength), tile.column(amount)));
        }
        all
    }

    #[inline(always)]
    fn each<P: Vector<Float = F>>(&self, at: At<P>, mut visit: impl FnMut(P, P)) {
        for &(strength, amount) in &self.pairs {
            visit(strength.load(at), amount.stream(at));
        }
    }

    #[inline(always)]
    fn are_idle<P: Vector<Float = F>>(&self, at: At<P>) -> bool {
        self.is_often_idle && {
            let mut strongest = at.splat(0.0);
            for (strength, _) in &self.pairs {
                strongest = strongest.max_size(strength.load(at));
            }
            !strongest.is_positive().any()
        }
    }
}

/// Those of the world's fields, as they usually are. First come the strengths of a field's own rules, in plain columns of
/// cells. The others are gathered, and their lists are interleaved, as are all the amounts.
pub(super) struct Interleaved<'a, F> {
    own: &'a [Pair],
    cells: Column<F>,
    lists: Listed<F>,
    amounts: Column<F>,
}

fn count_own(pairs: &[Pair]) -> usize {
    pairs.iter().take_while(|[strength, _]| strength.space == Space::Cells && strength.stride == 1).count()
}

impl<F> Interleaved<'_, F> {
    #[inline(always)]
    pub fn fits(pairs: &[Pair]) -> bool {
        pairs[0][1].space == Space::Constants
            && Operand::are_interleaved(Space::Constants, pairs.iter().map(|pair| pair[1]))
            && Operand::are_interleaved(Space::Gathered, pairs[count_own(pairs)..].iter().map(|pair| pair[0]))
    }
}

impl<'a, F: Float> Pairs<'a, F> for Interleaved<'a, F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, pairs: &'a [Pair]) -> Self {
        let (own, others) = pairs.split_at(count_own(pairs));
        let lists = tile.listed_among(others.first().unwrap_or(&pairs[0])[0], 0, others.len());
        Self { own, cells: tile.column(Operand::new(Space::Cells, 0)), lists, amounts: tile.column(pairs[0][1]) }
    }

    #[inline(always)]
    fn each<P: Vector<Float = F>>(&self, at: At<P>, mut visit: impl FnMut(P, P)) {
        let mut amounts = self.amounts;
        for [strength, _] in self.own {
            let strength = Column { stride: 1, ..self.cells.shifted(strength.offset as usize) };
            visit(Source::Column(strength).load(at), amounts.stream_strided(at));
            amounts = amounts.shifted(STRIP);
        }
        for position in 0..self.lists.stride {
            let list = Listed { indexes: self.lists.indexes.wrapping_add(position * STRIP), ..self.lists };
            visit(list.load(at), amounts.stream_strided(at));
            amounts = amounts.shifted(STRIP);
        }
    }
}
