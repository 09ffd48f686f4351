//! A filter that finds the replicas of the cells that [`Opcode::Ramps`] and [`Opcode::Gate`] have changed.
//!
//! Few strengths change from one Tick to the next, and the kernel that stores one has the old one at hand. It *notes*
//! each that differs in a bit, so nothing need compare them later.

use crate::Lists;
use crate::constants::ConstantPool;
use crate::crossings::{BLOCK, may_replicate};
use crate::opcode::{Opcode, decode};
use crate::plan::{Access, Operand, Plan};

/// The cells of the world that only one instruction writes, which notes their changes on every Tick.
pub(crate) struct NotedCells(Vec<u64>);

impl NotedCells {
    pub fn new(plan: &Plan, constants: &ConstantPool) -> Self {
        let [mut noted, mut written] = [(); 2].map(|()| vec![0; plan.world_cells.div_ceil(BLOCK)]);
        for batch in &plan.batches {
            let code = || decode(&plan.code[batch.code.clone()], &constants.operands[batch.operands.clone()]);
            for &write in &batch.writes {
                let notes = |(opcode, operands): (Opcode, &[Operand])| {
                    let is_output = matches!(write, Access::Run(first) if first == operands[0].offset);
                    opcode.has_ramps() && is_output && operands[0].can_be_noted()
                };
                let is_noted = may_replicate(batch) && code().any(notes);
                for cell in (0..batch.lanes).map(|lane| write.cell(lane, &plan.indexes)) {
                    let (block, bit) = (cell / BLOCK, 1 << (cell % BLOCK));
                    noted[block] = noted[block] & !bit | if is_noted { bit & !written[block] } else { 0 };
                    written[block] |= bit;
                }
            }
        }
        Self(noted)
    }

    #[inline]
    pub fn contains(&self, cell: usize) -> bool {
        self.0.get(cell / BLOCK).is_some_and(|bits| bits >> (cell % BLOCK) & 1 == 1)
    }
}

#[derive(Default)]
pub(crate) struct Changes {
    pub rows: Vec<Row>,
    /// For each replica of each row, where its cell is listed in [`Plan::indexes`].
    pub words: Vec<[u32; BLOCK]>,
    /// The same for the replicas of cells whose changes are not noted. They are pushed on every run.
    pub unfiltered: Vec<u32>,
}

/// At most one replica for each cell of a block.
pub(crate) struct Row {
    pub block: u32,
    /// A bit for each cell that has one.
    pub cells: u64,
}

impl Changes {
    /// For the replicas at these words, unless they take more than so many rows.
    pub fn new(
        plan: &Plan,
        noted: &NotedCells,
        words: impl Iterator<Item = u32> + Clone,
        most_rows: usize,
    ) -> Option<Self> {
        let cell = |word: u32| plan.indexes.words::<u32>()[word as usize] as usize;
        let (blocks, is_noted) = (plan.world_cells.div_ceil(BLOCK), |&word: &u32| noted.contains(cell(word)));
        let by_block = Lists::new(blocks, words.clone().filter(is_noted).map(|it| ((cell(it) / BLOCK) as u32, it)));
        let mut filter = Self { unfiltered: words.filter(|word| !is_noted(word)).collect(), ..Self::default() };
        for block in 0..blocks {
            let mut next_rows = [filter.rows.len(); BLOCK];
            for &word in by_block.get(block) {
                let cell = cell(word) % BLOCK;
                let row = next_rows[cell];
                if row == most_rows {
                    return None;
                }
                if row == filter.rows.len() {
                    filter.rows.push(Row { block: block as u32, cells: 0 });
                    filter.words.push([0; BLOCK]);
                }
                (filter.words[row][cell], next_rows[cell]) = (word, row + 1);
                filter.rows[row].cells |= 1 << cell;
            }
        }
        Some(filter)
    }
}
