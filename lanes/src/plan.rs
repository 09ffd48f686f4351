//! A Tick as the machine runs it: stages of batches of instructions.

use std::ops::Range;

use worldscript_stdlib::Precision;

use crate::buffer::Buffer;
use crate::flags::FlagIndex;
use crate::gate::Gate;
use crate::job::Occasion;
use crate::numbering::Numbering;
use crate::opcode::{Fold, Instruction};
use crate::ramp_read::RampRead;
use crate::schedule::Locations;
use crate::{Hierarchy, Packed, Population, STRIP};

/// All that stays the same from Tick to Tick and from a world to its twin.
#[derive(Default)]
pub(crate) struct Plan {
    pub precision: Precision,
    /// How many cells there are, and how many of those, from the first, belong to the variables of the world.
    pub cells: usize,
    pub world_cells: usize,
    pub batches: Vec<Batch>,
    pub stages: Vec<Stage>,
    /// The work of the largest stage.
    pub peak_work: u64,
    pub code: Vec<Instruction>,
    /// The cells of gathers and scatters.
    pub indexes: Buffer,
    /// The most lanes of registers that any batch needs.
    pub scratch: usize,
    /// By variable, 1 more than its first cell, or 0 if it has none.
    pub places: Packed,
    pub rings: Vec<(u32, Ring)>,
    /// By population.
    pub open_columns: Vec<OpenColumns>,
    pub locations: Locations,
    pub flags: FlagIndex,
    /// Unless too few lanes could be skipped.
    pub numbering: Option<Numbering>,
}

#[derive(Clone, Copy)]
pub(crate) struct Ring {
    pub rows: usize,
    /// The distance between them.
    pub stride: usize,
}

/// A variable of an open population, or the rows of one of its rings.
pub(crate) struct OpenColumns {
    pub population: u32,
    pub first: usize,
    pub count: usize,
    pub stride: usize,
}

#[derive(Default)]
pub(crate) struct Batch {
    pub population: Population,
    /// Of an open population, all that it may come to have.
    pub lanes: usize,
    pub occasion: Occasion,
    /// Whether it must run on every Tick, because it depends on more than the world's variables.
    pub always_runs: bool,
    pub code: Range<usize>,
    /// Its operands, within [`ConstantPool::operands`](crate::constants::ConstantPool::operands).
    pub operands: Range<usize>,
    /// Where its arguments start in [`ConstantPool::arguments`](crate::constants::ConstantPool::arguments).
    pub first_argument: usize,
    /// The instance of each lane, if the jobs are those of unrolled populations.
    pub instances: Packed,
    /// The world's cells that only its ramps read, the others that it reads, and those that it writes.
    pub ramps: Vec<RampRead>,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    pub gate: Option<Box<Gate>>,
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
    Listed(Operand),
}

/// A batch whose lanes are the parents of a population, or whose one lane takes in all of it.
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
    /// The same lanes, cut into tasks of similar cost for threads to take.
    pub tasks: Vec<Vec<Slice>>,
}

#[derive(Clone)]
pub(crate) struct Slice {
    pub batch: usize,
    pub lanes: Range<usize>,
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub space: Space,
    /// How many strips lie from one of its own to the next. With 0, one number serves all lanes.
    pub stride: u16,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// A tile of scratch space.
    Register,
    Cells,
    /// A column of the constant pool.
    Constants,
    /// One number of the constant pool.
    Scalar,
    /// One number of the constant pool, and after it a sign bit for each lane.
    Signed,
    /// A register whose first lane serves all. The instruction that writes it runs on one strip.
    Invariant,
    /// The [replicas](crate::replicas) of the cells that [`Gathered`](Self::Gathered) lists at the same offset.
    Replicas,
    /// The cells listed in a column of [`Plan::indexes`].
    Gathered,
    /// A column of bits; the offset counts bytes.
    Flags,
    /// The offset is the operand.
    Immediate,
}

impl Operand {
    /// The foot and the slope of a ramp whose `x` [has them applied already](crate::crossings::Target).
    /// It names the first replica, so that it is in range as a number too.
    pub const APPLIED: Self = Self::new(Space::Replicas, 0);

    /// An operand that is interleaved with no other.
    pub const fn new(space: Space, offset: u32) -> Self {
        Self { space, stride: matches!(space, Space::Register | Space::Cells) as u16, offset }
    }

    /// Where a lane's word is, in a column.
    #[inline]
    pub const fn word(self, lane: usize) -> usize {
        self.offset as usize + lane / STRIP * STRIP * self.stride as usize + lane % STRIP
    }

    /// Whether these are all the columns that were interleaved together, in order.
    #[inline(always)]
    pub fn are_interleaved(space: Space, mut operands: impl ExactSizeIterator<Item = Self>) -> bool {
        let stride = operands.len() as u16;
        let Some(Self { offset, .. }) = operands.next().filter(|first| (first.space, first.stride) == (space, stride))
        else {
            return stride == 0;
        };
        let mut next = Self { space, stride, offset };
        for operand in operands {
            next.offset += STRIP as u32;
            if operand != next {
                return false;
            }
        }
        true
    }

    /// Whether ramps that write it can note [its changes](crate::changes), for which each strip needs bytes of its own.
    #[inline(always)]
    pub const fn can_be_noted(self) -> bool {
        matches!(self.space, Space::Cells) && (self.offset as usize).is_multiple_of(STRIP)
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
    pub const fn list(self) -> Option<Operand> {
        if let Self::Listed(list) = self { Some(list) } else { None }
    }

    #[inline]
    pub fn cell(self, lane: usize, indexes: &Buffer) -> usize {
        match self {
            Self::Run(first) => first as usize + lane,
            Self::Cell(cell) => cell as usize,
            Self::Listed(list) => indexes.words::<u32>()[list.word(lane)] as usize,
        }
    }
}

impl Plan {
    /// The first cell of each column that an open population has.
    pub fn columns_of(&self, population: u32) -> impl Iterator<Item = usize> {
        let all = &self.open_columns[self.open_columns.partition_point(|columns| columns.population < population)..];
        let own = all.iter().take_while(move |columns| columns.population == population);
        own.flat_map(|columns| (columns.first..).step_by(columns.stride).take(columns.count))
    }
}

impl Batch {
    /// The lanes that have an instance now.
    #[inline(always)]
    pub fn live_lanes(&self, hierarchy: &Hierarchy) -> usize {
        self.population.map_or(self.lanes, |_| self.lanes.min(hierarchy.count(self.population) as usize))
    }

    /// A copy with only what kernels read, which allocates nothing.
    pub fn without_accesses(&self) -> Self {
        let (instances, ramps, reads, writes, gate) = Default::default();
        Self {
            code: self.code.clone(),
            operands: self.operands.clone(),
            instances,
            ramps,
            reads,
            writes,
            gate,
            ..*self
        }
    }

    /// The lanes of the job that starts in this one.
    #[inline]
    pub fn lanes_of_job(&self, first: usize) -> Range<usize> {
        let others = (first + 1..self.instances.len()).take_while(|&lane| self.instances.get(lane) > 0);
        first..first + 1 + others.count()
    }

    pub fn width(&self) -> usize {
        self.lanes.next_multiple_of(STRIP)
    }
}

impl Stage {
    pub fn new(all: &[Batch], batches: Range<usize>) -> Self {
        /// Tasks are small enough to even out, and large enough that taking one costs little beside running it.
        const TASKS: u64 = 256;
        const LEAST_WORK: u64 = 25_000;
        /// Even with the batches that run only at starts. Threads number tasks with 16 bits.
        const MOST_TASKS: u64 = 1 << 14;

        let work =
            all[batches.clone()].iter().filter(|batch| batch.occasion == Occasion::Tick).map(|batch| batch.work).sum();
        let at_start: u64 = all[batches.clone()].iter().map(|batch| batch.work + batch.lanes as u64).sum();
        let fair = LEAST_WORK.max(work / TASKS).max(at_start / MOST_TASKS);
        let (mut tasks, mut room) = (Vec::<Vec<Slice>>::new(), 0);
        for index in batches.clone() {
            let batch = &all[index];
            let lane_work = batch.work.div_ceil(batch.lanes as u64);
            let grain = if batch.reduction.is_some() { STRIP } else { crate::TILE };
            let mut start = 0;
            while start < batch.lanes {
                if room == 0 {
                    tasks.push(Vec::new());
                    room = fair;
                }
                let end = batch.lanes.min(start + (room.div_ceil(lane_work) as usize).next_multiple_of(grain));
                tasks.last_mut().expect("pushed above").push(Slice { batch: index, lanes: start..end });
                room = room.saturating_sub(lane_work * (end - start) as u64);
                start = end;
            }
        }
        // Each thread takes a run of tasks. In every stage that should be the same part of each population.
        let (count, mut position) = (tasks.len() as u64, 0);
        tasks.sort_by_cached_key(|task| {
            let (Slice { batch, lanes }, scale) = (&task[0], u64::from(u32::MAX));
            position += 1;
            match &all[*batch] {
                Batch { population: Some(_), lanes: of, .. } => scale * lanes.start as u64 / *of as u64,
                _ => scale * position / count,
            }
        });
        Self { batches, work, tasks }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_stay_few_when_a_start_has_far_more_work_than_a_tick() {
        let batch = |lanes: usize, occasion| Batch {
            population: Some(0),
            lanes,
            occasion,
            work: 30 * lanes as u64,
            ..Batch::default()
        };
        let stage = Stage::new(&[batch(100_000_000, Occasion::Start), batch(10_000, Occasion::Tick)], 0..2);
        assert!(stage.tasks.len() <= u16::MAX.into(), "{} tasks", stage.tasks.len());
        assert_eq!(stage.tasks.iter().flatten().map(|piece| piece.lanes.len()).sum::<usize>(), 100_010_000);
    }
}
