//! Chooses which gathers of a stage may read [replicas](crate::replicas), and the filters that keep those.

use std::ops::Range;

use foldhash::HashSet;

use crate::STRIP;
use crate::changes::{Changes, NotedCells};
use crate::constants::ConstantPool;
use crate::crossings::{BLOCK, Crossings, RowLayout, gathered_ramps, may_replicate};
use crate::plan::{Batch, Operand, Plan, Space};
use crate::replica_costs::Costs;

/// What a push, a block and a row of [`Crossings`] cost, in gathers spared.
const CROSSING_COST: usize = 10;
const BLOCK_COST: usize = 40;
const ROW_COST: usize = 8;
/// The same for a push, a row and an unfiltered replica of [`Changes`].
const CHANGE_COST: usize = 8;
const CHANGES_ROW_COST: usize = 2;
const UNFILTERED_COST: usize = 3;
/// Emptier rows would take much memory.
const LEAST_IN_A_ROW: usize = 8;
/// Changes need so many times the reads that crossings do, since they spare only gathers that miss the nearest cache.
const CHANGES_FROM: usize = 20;

/// The replicas of one stage that one filter keeps.
pub(crate) struct ReplicaSet {
    pub stage: usize,
    pub filter: Filter,
    pub gathers: Vec<Gather>,
    /// Where the last of them ends.
    pub words: usize,
    /// With more pushes than this, gathering is quicker.
    pub most_pushes: usize,
}

pub(crate) enum Filter {
    Crossings(Crossings),
    Changes(Changes),
}

/// An operand that could read replicas.
#[derive(Clone, Copy)]
pub(crate) struct Gather {
    /// Among all operands.
    pub position: usize,
    list: Operand,
    pub lanes: usize,
}

impl Gather {
    pub fn all_of<'a>(batch: &'a Batch, constants: &'a ConstantPool) -> impl Iterator<Item = Self> + Clone {
        let positions = if may_replicate(batch) { batch.operands.clone() } else { 0..0 };
        let all = positions.map(|position| Self { position, list: constants.operands[position], lanes: batch.lanes });
        all.filter(|gather| gather.list.space == Space::Gathered)
    }

    /// Those of its ramps, or else the others.
    fn some_of(batch: &Batch, constants: &ConstantPool, of_ramps: bool) -> Vec<Self> {
        let lists = HashSet::from_iter(gathered_ramps(batch).map(|(_, list)| list.offset));
        Self::all_of(batch, constants).filter(|gather| lists.contains(&gather.list.offset) == of_ramps).collect()
    }

    /// Where its cells are listed in [`Plan::indexes`].
    pub fn words(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.lanes).map(|lane| self.list.word(lane) as u32)
    }
}

fn count_reads(gathers: &[Gather]) -> usize {
    gathers.iter().map(|gather| gather.lanes).sum()
}

pub(crate) struct Chooser<'a> {
    pub plan: &'a Plan,
    pub constants: &'a ConstantPool,
    pub noted: &'a NotedCells,
    pub costs: Costs,
    /// The fewest reads of a set. With 0 it makes all that it can, whether they pay or not.
    pub least: usize,
    /// How many times the usual cost a push has.
    pub push_cost: usize,
}

impl Chooser<'_> {
    pub fn sets_of(&self, stage: usize) -> impl Iterator<Item = ReplicaSet> + use<> {
        let batches = &self.plan.batches[self.plan.stages[stage].batches.clone()];
        let crossings = self.crossings(stage, batches);
        let changes = self.changes(stage, batches, crossings.is_none());
        crossings.into_iter().chain(changes)
    }

    fn crossings(&self, stage: usize, batches: &[Batch]) -> Option<ReplicaSet> {
        let of_ramps = |batch| Gather::some_of(batch, self.constants, true);
        let least = self.least.saturating_mul(self.costs.crossings_from);
        let gathers = self.if_many(batches.iter().flat_map(of_ramps).collect(), least)?;
        let layout = RowLayout::new(self.plan, batches);
        let scan = BLOCK_COST * layout.blocks().count() + ROW_COST * layout.rows();
        let filter = || Filter::Crossings(Crossings::new(self.plan, batches, layout, self.constants));
        self.if_paying(stage, gathers, [scan, CROSSING_COST], filter)
    }

    /// It takes all the gathers that are left of a batch or none, since a mixture runs in slower kernels.
    fn changes(&self, stage: usize, batches: &[Batch], with_ramps: bool) -> Option<ReplicaSet> {
        let is_noted = |word: u32| self.noted.contains(self.plan.indexes.words::<u32>()[word as usize] as usize);
        let mut gathers = Vec::new();
        for batch in batches {
            let mut own = Gather::some_of(batch, self.constants, false);
            own.extend(Gather::some_of(batch, self.constants, true).into_iter().filter(|_| with_ramps));
            let mut unfiltered = own.iter().flat_map(Gather::words).filter(|&word| !is_noted(word));
            if self.least == 0 || unfiltered.nth(count_reads(&own) / (2 * UNFILTERED_COST)).is_none() {
                gathers.extend_from_slice(&own);
            }
        }
        let gathers = self.if_many(gathers, self.least.saturating_mul(CHANGES_FROM))?;
        let most_rows = if self.least == 0 { usize::MAX } else { count_reads(&gathers) / LEAST_IN_A_ROW };
        let filter = Changes::new(self.plan, self.noted, gathers.iter().flat_map(Gather::words), most_rows)?;
        let scan = CHANGES_ROW_COST * filter.rows.len() + UNFILTERED_COST * filter.unfiltered.len();
        self.if_paying(stage, gathers, [scan, CHANGE_COST], || Filter::Changes(filter))
    }

    /// Making a filter takes a pass over all blocks.
    fn if_many(&self, gathers: Vec<Gather>, least: usize) -> Option<Vec<Gather>> {
        (count_reads(&gathers) >= least.max(self.plan.world_cells / BLOCK)).then_some(gathers)
    }

    /// Takes what a run of the filter costs, and what each push adds.
    fn if_paying(
        &self,
        stage: usize,
        gathers: Vec<Gather>,
        [scan, push]: [usize; 2],
        filter: impl FnOnce() -> Filter,
    ) -> Option<ReplicaSet> {
        let reads = count_reads(&gathers);
        let most_pushes = if self.least == 0 {
            reads
        } else {
            (scan <= reads / 2).then(|| (reads - scan) / (push * self.push_cost))?
        };
        let words = gathers.iter().map(|it| it.list.word(it.lanes.next_multiple_of(STRIP) - 1) + 1).max()?;
        Some(ReplicaSet { stage, filter: filter(), gathers, words, most_pushes })
    }
}

impl Filter {
    /// How many cells it compares with what they were.
    pub fn compared_cells(&self) -> usize {
        match self {
            Self::Crossings(filter) => filter.blocks.len() * BLOCK,
            Self::Changes(_) => 0,
        }
    }

    /// The blocks, or else the rows, of one of so many parts with about the same work.
    pub fn part(&self, part: usize, parts: usize) -> Range<usize> {
        let start = |part| match self {
            Self::Crossings(filter) if parts == 1 => filter.blocks.len() * part,
            Self::Crossings(Crossings { blocks, rows, .. }) => {
                blocks.partition_point(|block| block.rows.start < rows.len() * part / parts)
            }
            Self::Changes(filter) => filter.rows.len() * part / parts,
        };
        start(part)..start(part + 1)
    }
}
