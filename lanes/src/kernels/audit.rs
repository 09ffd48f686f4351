//! Checks a finished plan against the invariants of the kernels, so that a mistake in planning is an error and not a
//! stray write or a race. It reads only what the kernels will: instructions, operands and indexes.

use std::ops::Range;

use crate::constants::ConstantPool;
use crate::opcode::{Kind, Opcode, decode};
use crate::plan::{Batch, Operand, Plan, Space};
use crate::{Hierarchy, PlanError, STRIP, tile_lanes};

type Verdict = Result<(), PlanError>;

pub(crate) fn plan(plan: &Plan, constants: &ConstantPool, hierarchy: &Hierarchy) -> Verdict {
    let indexes = plan.indexes.words::<u32>();
    PlanError::unless(indexes.iter().all(|&cell| (cell as usize) < plan.cells), "an index is out of range")?;
    plan.batches.iter().try_for_each(|batch| operands(plan, batch, constants, hierarchy))?;
    independence(plan, constants, hierarchy)
}

fn instructions<'a>(
    plan: &'a Plan,
    batch: &Batch,
    pool: &'a ConstantPool,
) -> impl Iterator<Item = (Opcode, &'a [Operand])> {
    decode(&plan.code[batch.code.clone()], &pool.operands[batch.operands.clone()])
}

/// Each operand of a batch is of the kind that its instruction takes, and in range for all lanes.
pub(crate) fn operands(plan: &Plan, batch: &Batch, constants: &ConstantPool, hierarchy: &Hierarchy) -> Verdict {
    let (width, precision) = (batch.width(), plan.precision);
    let scalars = constants.scalars.floats(precision).len();
    for (opcode, operands) in instructions(plan, batch, constants) {
        PlanError::unless(opcode.signature().admits(operands.len()), "an instruction has too few or many operands")?;
        for (&operand, kind) in operands.iter().zip(opcode.signature().kinds()) {
            PlanError::unless(fits(operand, kind), "an operand is of the wrong kind")?;
            let column = operand.word(width - 1) + 1 - operand.offset as usize;
            let (length, size) = match operand.space {
                Space::Register | Space::Invariant => (width.min(tile_lanes(precision)), plan.scratch),
                Space::Constants => (column, constants.columns.floats(precision).len()),
                Space::Scalar => (1, scalars),
                Space::Signed => (1 + ConstantPool::sign_words(width, precision), scalars),
                Space::Gathered => (column, plan.indexes.words::<u32>().len()),
                Space::Flags => (width / 8, plan.flags.words() * 8),
                Space::Cells | Space::Immediate => continue,
                Space::Replicas => unreachable!("it fits no kind of operand in a plan"),
            };
            PlanError::unless(operand.offset as usize + length <= size, "an operand is out of range")?;
        }
    }
    each_access(plan, batch, constants, hierarchy, |_, cells| match cells {
        Cells::Own(cells) | Cells::Shared(cells) => {
            PlanError::unless(cells.end <= plan.cells, "cells are out of range")
        }
        Cells::Listed(_) => Ok(()),
    })
}

fn fits(operand: Operand, kind: Kind) -> bool {
    let is_input = matches!(kind, Kind::Input | Kind::Gatherable | Kind::Slope);
    match (operand.space, operand.stride) {
        (Space::Register, 1) | (Space::Invariant, 0) => is_input || kind == Kind::Output,
        (Space::Cells, 1) => is_input || matches!(kind, Kind::Output | Kind::Ring | Kind::Column),
        (Space::Cells | Space::Scalar, 0) => is_input,
        (Space::Constants, 1..) => is_input || kind == Kind::Joins,
        (Space::Signed, 0) => kind == Kind::Slope,
        (Space::Gathered, 1..) => matches!(kind, Kind::Gatherable | Kind::Sources | Kind::Destinations),
        // The bits of a strip are stored as one aligned word.
        (Space::Flags, 0) => kind == Kind::Flag && (operand.offset as usize).is_multiple_of(STRIP / 8),
        (Space::Immediate, 0) => matches!(kind, Kind::Immediate | Kind::Joins),
        _ => false,
    }
}

/// The cells that one operand touches.
enum Cells {
    /// Each lane has its own, in order.
    Own(Range<usize>),
    /// Any lane may touch any.
    Shared(Range<usize>),
    Listed(Operand),
}

/// Visits all the cells that a batch touches, with whether it writes them.
fn each_access(
    plan: &Plan,
    batch: &Batch,
    constants: &ConstantPool,
    hierarchy: &Hierarchy,
    mut visit: impl FnMut(bool, Cells) -> Verdict,
) -> Verdict {
    let from = |first: u32, length: usize| first as usize..first as usize + length;
    if let Some(reduction) = batch.reduction {
        visit(false, Cells::Shared(from(reduction.from, hierarchy.capacity(Some(reduction.members)) as usize)))?;
        visit(true, Cells::Own(from(reduction.to, batch.lanes)))?;
    }
    for (opcode, operands) in instructions(plan, batch, constants) {
        if opcode == Opcode::Inherit {
            visit(false, Cells::Shared(from(operands[1].offset, hierarchy.lineage_rows(operands[2].offset))))?;
        }
        for (position, (&operand, kind)) in operands.iter().zip(opcode.signature().kinds()).enumerate() {
            let cells = match operand.space {
                Space::Cells if kind == Kind::Ring => {
                    let length = operands[position + 1].offset;
                    PlanError::unless(length > 0, "a window is empty")?;
                    Cells::Own(from(operand.offset, opcode.ring_rows(length) as usize * batch.width()))
                }
                Space::Cells if kind == Kind::Column => Cells::Shared(from(operand.offset, batch.width())),
                Space::Cells if operand.is_uniform() => Cells::Shared(from(operand.offset, 1)),
                Space::Cells => Cells::Own(from(operand.offset, batch.width())),
                Space::Gathered => Cells::Listed(operand),
                _ => continue,
            };
            visit(matches!(kind, Kind::Output | Kind::Ring | Kind::Destinations), cells)?;
        }
    }
    Ok(())
}

/// Within a stage, no lane touches a cell that another lane writes.
fn independence(plan: &Plan, constants: &ConstantPool, hierarchy: &Hierarchy) -> Verdict {
    let mut writes =
        Writes { plan, by_cell: vec![0; plan.world_cells], hull: 0..0, columns: Vec::new(), stage_start: 1 };
    for stage in &plan.stages {
        let mut next_lane = writes.stage_start;
        let batches: Vec<_> = (plan.batches[stage.batches.clone()].iter())
            .map(|batch| {
                let first = next_lane;
                next_lane += if batch.population.is_some() { 1 } else { batch.lanes as u32 };
                (batch, first)
            })
            .collect();
        for &(batch, first) in &batches {
            each_access(plan, batch, constants, hierarchy, |is_write, cells| {
                is_write.then(|| writes.note(batch, first, &cells));
                Ok(())
            })?;
        }
        writes.columns.sort_unstable_by_key(|(cells, _)| cells.start);
        for &(batch, first) in &batches {
            each_access(plan, batch, constants, hierarchy, |_, cells| {
                PlanError::unless(
                    writes.allows(batch, first, &cells),
                    "a lane touches what another of its stage writes",
                )
            })?;
        }
        writes.columns.clear();
        writes.hull = 0..0;
        writes.stage_start = next_lane;
    }
    Ok(())
}

/// Who writes what in one stage. Lanes are numbered from 1 through all batches, and a population's count as one.
struct Writes<'a> {
    plan: &'a Plan,
    /// For each of the world's cells, the last lane that writes it.
    by_cell: Vec<u32>,
    /// It covers those of them that the stage writes. Gathers mostly lie outside, and then need not miss the cache.
    hull: Range<usize>,
    /// The rings and the columns of populations, each with the first lane of its batch.
    columns: Vec<(Range<usize>, u32)>,
    stage_start: u32,
}

impl Writes<'_> {
    /// Each cell with the lane that touches it. Padding counts as the last lane, whose strip it is in.
    fn by_lane(plan: &Plan, batch: &Batch, first: u32, cells: &Cells, mut visit: impl FnMut(usize, u32)) {
        let number = |lane: usize| first + lane.min(batch.lanes - 1) as u32;
        match cells {
            Cells::Own(cells) => cells.clone().enumerate().for_each(|(lane, cell)| visit(cell, number(lane))),
            Cells::Shared(cells) if batch.lanes == 1 => cells.clone().for_each(|cell| visit(cell, first)),
            Cells::Shared(cells) => cells.clone().for_each(|cell| visit(cell, 0)),
            Cells::Listed(list) => {
                for start in (0..batch.lanes).step_by(STRIP) {
                    let strip = &plan.indexes.words::<u32>()[list.word(start)..][..STRIP];
                    strip.iter().zip(start..).for_each(|(&cell, lane)| visit(cell as usize, number(lane)));
                }
            }
        }
    }

    fn note(&mut self, batch: &Batch, first: u32, cells: &Cells) {
        match cells {
            Cells::Own(cells) if cells.start >= self.plan.world_cells => self.columns.push((cells.clone(), first)),
            _ => Self::by_lane(self.plan, batch, first, cells, |cell, lane| match self.by_cell.get_mut(cell) {
                Some(writer) => {
                    *writer = lane;
                    self.hull = if self.hull.is_empty() { cell } else { self.hull.start.min(cell) }
                        ..self.hull.end.max(cell + 1);
                }
                // No lane has the number 0, so `allows` will refuse this very write.
                None => self.columns.push((cell..cell + 1, 0)),
            }),
        }
    }

    fn overlapping(&self, cells: &Range<usize>) -> impl Iterator<Item = &(Range<usize>, u32)> {
        let before_end = &self.columns[..self.columns.partition_point(|(written, _)| written.start < cells.end)];
        before_end.iter().rev().take_while(|(written, _)| written.end > cells.start)
    }

    fn allows(&self, batch: &Batch, first: u32, cells: &Cells) -> bool {
        match cells {
            Cells::Own(cells) if cells.start >= self.plan.world_cells => {
                self.overlapping(cells).all(|(written, by)| written == cells && *by == first)
            }
            Cells::Shared(cells) if cells.start >= self.plan.world_cells => self.overlapping(cells).next().is_none(),
            _ => {
                let mut is_allowed = true;
                Self::by_lane(self.plan, batch, first, cells, |cell, lane| {
                    is_allowed &= match self.by_cell.get(cell) {
                        Some(writer) => !self.hull.contains(&cell) || *writer < self.stage_start || *writer == lane,
                        None => self.overlapping(&(cell..cell + 1)).next().is_none(),
                    };
                });
                is_allowed
            }
        }
    }
}

/// No planner makes these plans, so they are made by hand.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::opcode::Instruction;
    use crate::plan::Stage;

    const LANES: usize = 32;
    const COLUMN: u32 = LANES as u32;

    /// The flaw in one stage of copies between four columns of a population, each `(to, from)` a batch of its own.
    fn flaw(copies: &[[Operand; 2]]) -> Option<&'static str> {
        let batch = |nth: usize| Batch {
            population: Some(0),
            lanes: LANES,
            code: 0..1,
            operands: 2 * nth..2 * nth + 2,
            ..Batch::default()
        };
        let made = Plan {
            cells: 4 * LANES,
            code: vec![Instruction { opcode: Opcode::Copy, operands: 2 }],
            batches: (0..copies.len()).map(batch).collect(),
            stages: vec![Stage { batches: 0..copies.len(), ..Stage::default() }],
            ..Plan::default()
        };
        let mut constants = ConstantPool::default();
        constants.scalar(1.0);
        constants.operands = copies.as_flattened().to_vec();
        match plan(&made, &constants, &Hierarchy::default()) {
            Err(PlanError::Unsound(flaw)) => Some(flaw),
            Ok(()) | Err(PlanError::OutOfMemory) => None,
        }
    }

    fn cells(first: u32) -> Operand {
        Operand::new(Space::Cells, first)
    }

    #[test]
    fn lanes_may_share_what_none_of_them_writes() {
        let shared = Operand { stride: 0, ..cells(0) };
        assert_eq!(flaw(&[[cells(COLUMN), cells(0)], [cells(2 * COLUMN), shared], [cells(3 * COLUMN); 2]]), None);
    }

    #[test]
    fn a_read_across_lanes_of_what_the_stage_writes_is_found() {
        let race = Some("a lane touches what another of its stage writes");
        assert_eq!(flaw(&[[cells(0), Operand { stride: 0, ..cells(5) }]]), race);
        assert_eq!(flaw(&[[cells(0), cells(1)]]), race);
        assert_eq!(flaw(&[[cells(COLUMN), cells(0)], [cells(2 * COLUMN), cells(COLUMN)]]), race);
    }

    #[test]
    fn an_operand_of_the_wrong_kind_or_out_of_range_is_found() {
        let scalar = |offset| Operand::new(Space::Scalar, offset);
        assert_eq!(flaw(&[[scalar(0), cells(0)]]), Some("an operand is of the wrong kind"));
        assert_eq!(flaw(&[[cells(0), Operand::new(Space::Flags, 0)]]), Some("an operand is of the wrong kind"));
        assert_eq!(flaw(&[[cells(0), scalar(1000)]]), Some("an operand is out of range"));
        assert_eq!(flaw(&[[cells(3 * COLUMN + 1), scalar(0)]]), Some("cells are out of range"));
    }
}
