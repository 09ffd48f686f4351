//! A Tick as the machine runs it: stages of batches of instructions.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::columns::Columns;
use crate::flags::FlagIndex;
use crate::isa::{Fold, Instr};
use crate::readers::Readers;
use crate::schedule::Seats;
use crate::{Packed, Population, STRIP};

/// One vector's worth of cells, aligned so that no load straddles a cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Strip(pub [f32; STRIP]);

/// All that stays the same from Tick to Tick and from a world to its twin.
#[derive(Default)]
pub(crate) struct Plan {
    pub batches: Vec<Batch>,
    pub stages: Vec<Stage>,
    pub code: Vec<Instr>,
    /// The cells of gathers and scatters.
    pub indexes: Columns,
    /// The strips of scratch space that the hungriest batch needs.
    pub scratch: usize,
    /// By variable, 1 more than its first cell, or 0 if it has none.
    pub places: Packed,
    pub rings: Vec<(u32, u32)>,
    pub seats: Seats,
    pub flags: FlagIndex,
    pub readers: Option<Readers>,
}

pub(crate) struct Batch {
    pub population: Population,
    pub lanes: usize,
    pub only_at_start: bool,
    /// Whether it must run on every Tick, because it depends on more than the world's variables.
    pub restless: bool,
    pub code: Range<usize>,
    /// Its operands, within [`Tuning::ports`](crate::tuning::Tuning::ports).
    pub ports: Range<usize>,
    /// Where its arguments start in [`Tuning::knobs`](crate::tuning::Tuning::knobs).
    pub first_knob: usize,
    /// The world's cells that it reads and writes.
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    pub reduction: Option<Reduction>,
    pub work: u64,
}

/// Which cell each lane of a batch touches.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Consecutive ones from this on.
    Run(u32),
    /// The same one.
    Cell(u32),
    /// Those in a column of [`Plan::indexes`].
    Listed(Port),
}

/// A batch whose lanes are the parents of a population.
#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    pub fold: Fold,
    pub members: u32,
    pub from: u32,
    pub to: u32,
}

/// Batches that are independent of each other, lane by lane.
#[derive(Default)]
pub(crate) struct Stage {
    pub batches: Range<usize>,
    pub work: u64,
    /// The same lanes, cut into shares of similar cost for threads to take.
    pub shares: Vec<Vec<Piece>>,
}

#[derive(Clone)]
pub(crate) struct Piece {
    pub batch: usize,
    pub lanes: Range<usize>,
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Port {
    pub space: Space,
    /// How many strips lie from one of its own to the next. With 0, one strip serves all lanes.
    pub stride: u16,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// A tile of scratch space.
    Register,
    Cells,
    Constants,
    /// One strip of scratch space, for all lanes.
    UniformRegister,
    /// One strip of constants and then a sign bit for each lane. Only the slope of a ramp can be this.
    Signed,
    /// The cells listed in [`Plan::indexes`]. Ramps take their `x` and pairs their strength like this, so that the
    /// arithmetic hides in the wait for memory. Other instructions get a gather before them.
    Gathered,
    /// A column of bits; the offset counts bytes.
    Flags,
    /// The offset is the operand.
    Immediate,
}

impl Port {
    /// An operand that is woven with no other.
    pub const fn new(space: Space, offset: u32) -> Self {
        Self { space, stride: matches!(space, Space::Register | Space::Cells) as u16, offset }
    }

    /// Where a lane's word is.
    #[inline]
    pub const fn word(self, lane: usize) -> usize {
        self.offset as usize + lane / STRIP * STRIP * self.stride as usize + lane % STRIP
    }

    /// Whether these are all the columns of one weave in a space, in order.
    #[inline(always)]
    pub fn are_woven(space: Space, ports: impl ExactSizeIterator<Item = Self>) -> bool {
        let (stride, mut next) = (ports.len() as u16, None);
        ports.fold(true, |so_far, port| {
            let offset = next.replace(port.offset + STRIP as u32).unwrap_or(port.offset);
            so_far & (port == Self { space, stride, offset })
        })
    }

    /// Whether it is one number for all lanes.
    #[inline(always)]
    pub const fn is_uniform(self) -> bool {
        self.stride == 0 && !matches!(self.space, Space::Signed)
    }

    /// Whether it is a number for each lane, all in a row.
    #[inline(always)]
    pub const fn is_plain(self) -> bool {
        self.stride == 1 && !matches!(self.space, Space::Gathered)
    }
}

impl Access {
    #[inline]
    pub fn cell(self, lane: usize, indexes: &Columns) -> usize {
        match self {
            Self::Run(first) => first as usize + lane,
            Self::Cell(cell) => cell as usize,
            Self::Listed(list) => indexes.words()[list.word(lane)] as usize,
        }
    }
}

impl Batch {
    /// A copy without the lists, which only the planning of a quiet run needs.
    pub fn bare(&self) -> Self {
        Self { code: self.code.clone(), ports: self.ports.clone(), reads: Vec::new(), writes: Vec::new(), ..*self }
    }

    pub fn width(&self) -> usize {
        self.lanes.next_multiple_of(STRIP)
    }
}

impl Stage {
    pub fn new(all: &[Batch], batches: Range<usize>) -> Self {
        /// Shares are small enough to even out, and large enough that taking one costs little beside running it.
        const SHARES: u64 = 256;
        const LEAST_SHARE: u64 = 25_000;
        /// Even with the batches that run only at starts. Threads number shares with 16 bits.
        const MOST_SHARES: u64 = 1 << 14;

        let work = all[batches.clone()].iter().filter(|batch| !batch.only_at_start).map(|batch| batch.work).sum();
        let at_start: u64 = all[batches.clone()].iter().map(|batch| batch.work + batch.lanes as u64).sum();
        let fair = LEAST_SHARE.max(work / SHARES).max(at_start / MOST_SHARES);
        let (mut shares, mut room) = (Vec::<Vec<Piece>>::new(), 0);
        for index in batches.clone() {
            let batch = &all[index];
            let lane_work = batch.work.div_ceil(batch.lanes as u64);
            let grain = if batch.reduction.is_some() { STRIP } else { crate::TILE };
            let mut start = 0;
            while start < batch.lanes {
                if room == 0 {
                    shares.push(Vec::new());
                    room = fair;
                }
                let end = batch.lanes.min(start + (room.div_ceil(lane_work) as usize).next_multiple_of(grain));
                shares.last_mut().expect("pushed above").push(Piece { batch: index, lanes: start..end });
                room = room.saturating_sub(lane_work * (end - start) as u64);
                start = end;
            }
        }
        // Each thread takes a run of shares. In every stage that should be the same part of each population.
        let (count, mut position) = (shares.len() as u64, 0);
        shares.sort_by_cached_key(|share| {
            let (Piece { batch, lanes }, scale) = (&share[0], u64::from(u32::MAX));
            position += 1;
            match &all[*batch] {
                Batch { population: Some(_), lanes: of, .. } => scale * lanes.start as u64 / *of as u64,
                _ => scale * position / count,
            }
        });
        Self { batches, work, shares }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_stay_few_when_a_start_has_far_more_work_than_a_tick() {
        let batch = |lanes: usize, only_at_start| Batch {
            population: Some(0),
            lanes,
            only_at_start,
            restless: true,
            code: 0..0,
            ports: 0..0,
            first_knob: 0,
            reads: Vec::new(),
            writes: Vec::new(),
            reduction: None,
            work: 30 * lanes as u64,
        };
        let stage = Stage::new(&[batch(100_000_000, true), batch(10_000, false)], 0..2);
        assert!(stage.shares.len() <= u16::MAX.into(), "{} shares", stage.shares.len());
        assert_eq!(stage.shares.iter().flatten().map(|piece| piece.lanes.len()).sum::<usize>(), 100_010_000);
    }
}
