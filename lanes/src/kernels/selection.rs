//! Runs the scattered lanes that a selection vector lists, by copying their operands into a small batch of their own.
//!
//! The kernels then work on full strips, and each copying loop waits for many cache lines at once.

use worldscript_stdlib::Precision;

use super::vector::Float;
use super::{Executor, Scratch, prefetch};
use crate::STRIP;
use crate::plan::{Access, Batch, Operand, Plan, Space};
use crate::ramp_index::Change;

pub(crate) const MOST_SELECTED: usize = 128;

/// The small batch's operands, but for its numbers, which lie after the registers.
#[derive(Default)]
pub(crate) struct Selection {
    operands: Vec<Operand>,
    indexes: Vec<[u32; MOST_SELECTED]>,
    flags: Vec<[u16; MOST_SELECTED / STRIP]>,
    changes: Vec<Change>,
}

impl Selection {
    /// For batches of up to this many operands.
    pub fn make_room(&mut self, plan: &Plan, operands: usize, scratch: &mut Scratch) {
        scratch.registers.grow_to((plan.scratch + operands * MOST_SELECTED) * plan.precision.bytes());
        if self.indexes.len() < operands {
            self.operands.reserve(operands);
            self.indexes.resize(operands, [0; _]);
            self.flags.resize(operands, [0; _]);
            self.changes.resize(MOST_SELECTED, Change::default());
        }
    }
}

impl Executor<'_> {
    /// The batch must be one that can be skipped, and the lanes must differ. It reports the changes of cells that are
    /// [in a run](Access::Run).
    pub fn run_selected(
        &mut self,
        (index, lanes): (usize, &[u32]),
        (selection, scratch): (&mut Selection, &mut Scratch),
        report: impl FnMut(&[Change]),
    ) {
        let batch = &self.plan.batches[index];
        assert!(
            !batch.always_runs && lanes.len() <= batch.lanes && lanes.iter().all(|&it| (it as usize) < batch.lanes)
        );
        match self.plan.precision {
            Precision::Single => self.run_selected_as::<f32>((batch, lanes), (selection, scratch), report),
            Precision::Double => self.run_selected_as::<f64>((batch, lanes), (selection, scratch), report),
        }
    }

    fn run_selected_as<F: Float>(
        &mut self,
        (batch, lanes): (&Batch, &[u32]),
        (selection, scratch): (&mut Selection, &mut Scratch),
        mut report: impl FnMut(&[Change]),
    ) {
        let (operands, first_slot, pool) = (&self.operands[batch.operands.clone()], self.plan.scratch, self.constants);
        let slots = scratch.registers.words_mut::<F>()[first_slot..].as_chunks_mut::<MOST_SELECTED>().0;
        let each_lane = || lanes.iter().map(|&lane| lane as usize);
        self.prefetch_lanes::<F>(operands, lanes);
        selection.operands.clear();
        for (position, &operand) in operands.iter().enumerate() {
            let (slot, is_new) = slot_of(batch, operands, position);
            let register = Operand::new(Space::Register, (first_slot + slot * MOST_SELECTED) as u32);
            selection.operands.push(match operand.space {
                Space::Register | Space::Invariant | Space::Scalar | Space::Immediate => operand,
                Space::Cells if operand.is_uniform() => operand,
                Space::Cells if !is_new => register,
                Space::Cells => {
                    let cells = &self.cells_as::<F>()[operand.offset as usize..];
                    copy(&mut slots[slot], each_lane().map(|lane| cells[lane]));
                    register
                }
                Space::Constants => {
                    let columns = pool.columns.words::<F>();
                    copy(&mut slots[slot], each_lane().map(|lane| columns[operand.word(lane)]));
                    register
                }
                Space::Signed => {
                    copy(&mut slots[slot], each_lane().map(pool.signed_lanes(operand)).map(F::nearest));
                    register
                }
                Space::Gathered => {
                    copy(&mut selection.indexes[slot], each_lane().map(|lane| self.indexes[operand.word(lane)]));
                    let named = &selection.indexes[slot][..lanes.len()];
                    named.iter().for_each(|&cell| prefetch(self.cells.cast::<F>().wrapping_add(cell as usize)));
                    // Padding is gathered too, and what another machine left there may be out of range.
                    selection.indexes[slot][lanes.len()..lanes.len().next_multiple_of(STRIP)].fill(0);
                    Operand { stride: 1, offset: (slot * MOST_SELECTED) as u32, ..operand }
                }
                Space::Replicas => unreachable!("selected lanes gather"),
                Space::Flags => Operand::new(Space::Flags, (slot * MOST_SELECTED / 8) as u32),
            });
        }

        let small = [Batch { lanes: lanes.len(), operands: 0..operands.len(), ..batch.without_accesses() }];
        let (indexes, flags) = (selection.indexes.as_flattened(), selection.flags.as_mut_ptr().cast());
        Executor { batches: &small, operands: &selection.operands, indexes, flags, ..*self }.run_batches(0..1, scratch);

        let slots = scratch.registers.words::<F>()[first_slot..].as_chunks::<MOST_SELECTED>().0;
        for (position, &operand) in operands.iter().enumerate() {
            if operand.space == Space::Flags {
                for (at, lane) in each_lane().enumerate() {
                    let raised = bytemuck::bytes_of(&selection.flags[position])[at / 8] >> (at % 8) & 1;
                    // SAFETY: the operand is in range for every lane of its batch, and nothing else runs.
                    let byte = unsafe { &mut *self.flags.add(operand.offset as usize + lane / 8) };
                    *byte = *byte & !(1 << (lane % 8)) | raised << (lane % 8);
                }
            } else if is_written(batch, operand) && slot_of(batch, operands, position).1 {
                let (cells, changes, mut count) = (self.cells_as::<F>(), &mut selection.changes, 0);
                // Which of them have changed is unpredictable, so there is no branch on that.
                for (cell, &value) in each_lane().map(|lane| operand.offset as usize + lane).zip(&slots[position]) {
                    let before: f64 = std::mem::replace(&mut cells[cell], value).into();
                    changes[count] = Change { cell, before };
                    count += usize::from(before.to_bits() != value.into().to_bits());
                }
                report(&changes[..count]);
            }
        }
    }

    fn prefetch_lanes<F: Float>(&self, operands: &[Operand], lanes: &[u32]) {
        for operand in operands {
            let words = |first: *const u8, size: usize| {
                lanes.iter().for_each(|&lane| prefetch(first.wrapping_add(size * operand.word(lane as usize))));
            };
            let bits =
                |first: *const u8| lanes.iter().for_each(|&lane| prefetch(first.wrapping_add(lane as usize / 8)));
            match operand.space {
                Space::Cells if !operand.is_uniform() => words(self.cells, size_of::<F>()),
                Space::Constants => words(self.constants.columns.words().as_ptr(), size_of::<F>()),
                Space::Gathered => words(self.indexes.as_ptr().cast(), size_of::<u32>()),
                Space::Signed => bits(self.constants.signs(*operand).as_ptr()),
                Space::Flags => bits(self.flags.wrapping_add(operand.offset as usize)),
                Space::Cells
                | Space::Register
                | Space::Invariant
                | Space::Scalar
                | Space::Replicas
                | Space::Immediate => {}
            }
        }
    }
}

fn is_written(batch: &Batch, operand: Operand) -> bool {
    batch.writes.iter().any(|write| matches!(*write, Access::Run(at) if operand == Operand::new(Space::Cells, at)))
}

/// An operand's slot, and whether it is the first there. Cells that are written have one slot for all their uses.
fn slot_of(batch: &Batch, operands: &[Operand], position: usize) -> (usize, bool) {
    let operand = operands[position];
    let earlier = is_written(batch, operand).then(|| operands[..position].iter().position(|&other| other == operand));
    earlier.flatten().map_or((position, true), |slot| (slot, false))
}

#[inline]
fn copy<T>(slot: &mut [T], words: impl Iterator<Item = T>) {
    slot.iter_mut().zip(words).for_each(|(place, word)| *place = word);
}
