//! Runs scattered lanes of a batch, by copying their operands into a small batch of their own.
//!
//! The kernels then work on full strips, and each copying loop waits for many cache lines at once.

use super::{Board, Scratch, prefetch};
use crate::STRIP;
use crate::plan::{Access, Batch, Plan, Port, Space};

pub(crate) const MOST_PICKED: usize = 128;

/// The small batch's operands, but for its numbers, which lie after the registers.
#[derive(Default)]
pub(crate) struct Picker {
    ports: Vec<Port>,
    indexes: Vec<[u32; MOST_PICKED]>,
    flags: Vec<[u8; MOST_PICKED / STRIP]>,
}

impl Picker {
    /// For batches of up to this many operands.
    pub fn make_room(&mut self, plan: &Plan, ports: usize, scratch: &mut Scratch) {
        scratch.registers(plan.scratch + ports * MOST_PICKED / STRIP);
        if self.indexes.len() < ports {
            self.ports.reserve(ports);
            self.indexes.resize(ports, [0; _]);
            self.flags.resize(ports, [0; _]);
        }
    }
}

impl Board<'_> {
    /// The batch must be of the world and have no rings, and the lanes must differ.
    pub fn run_picked(&mut self, index: usize, lanes: &[u32], picker: &mut Picker, scratch: &mut Scratch) {
        let (batch, first_slot) = (&self.plan.batches[index], self.plan.scratch * STRIP);
        assert!(
            !batch.restless && lanes.len() <= batch.lanes && lanes.iter().all(|&lane| (lane as usize) < batch.lanes)
        );
        let ports = &self.ports[batch.ports.clone()];
        let slots = scratch.registers(0)[first_slot..].as_chunks_mut::<MOST_PICKED>().0;
        let each_lane = || lanes.iter().map(|&lane| lane as usize);

        self.fetch_ahead(ports, lanes);
        picker.ports.clear();
        for (position, &port) in ports.iter().enumerate() {
            let (slot, is_new) = slot_of(batch, ports, position);
            let (numbers, register) =
                (&mut slots[slot], Port::new(Space::Register, (first_slot + slot * MOST_PICKED) as u32));
            picker.ports.push(match port.space {
                Space::Cells if !is_new => register,
                Space::Cells => {
                    let cells = &self.cells()[port.offset as usize..];
                    copy(numbers, each_lane().map(|lane| cells[lane]));
                    register
                }
                Space::Constants if port.stride > 0 => {
                    let constants = self.tuning.constants.words();
                    copy(numbers, each_lane().map(|lane| f32::from_bits(constants[port.word(lane)])));
                    register
                }
                Space::Signed => {
                    copy(numbers, each_lane().map(|lane| f32::from_bits(self.tuning.get(port, lane))));
                    register
                }
                Space::Gathered => {
                    let indexes = self.plan.indexes.words();
                    copy(&mut picker.indexes[slot], each_lane().map(|lane| indexes[port.word(lane)]));
                    // Padding is gathered too, and what another machine left there may be out of range.
                    picker.indexes[slot][lanes.len()..lanes.len().next_multiple_of(STRIP)].fill(0);
                    Port { stride: 1, offset: (slot * MOST_PICKED) as u32, ..port }
                }
                Space::Flags => Port::new(Space::Flags, (slot * MOST_PICKED / STRIP) as u32),
                _ => port,
            });
        }

        let small = [Batch { lanes: lanes.len(), ports: 0..ports.len(), ..batch.bare() }];
        let (indexes, flags) = (picker.indexes.as_flattened(), picker.flags.as_mut_ptr().cast());
        Board { batches: &small, ports: &picker.ports, indexes, flags, ..*self }.run_batches(0..1, scratch);

        let slots = scratch.registers(0)[first_slot..].as_chunks::<MOST_PICKED>().0;
        for (position, &port) in ports.iter().enumerate() {
            if port.space == Space::Flags {
                for (at, lane) in each_lane().enumerate() {
                    let raised = picker.flags[position][at / STRIP] >> (at % STRIP) & 1;
                    // SAFETY: the port is in range for every lane of its batch, and nothing else runs.
                    let byte = unsafe { &mut *self.flags.add(port.offset as usize + lane / STRIP) };
                    *byte = *byte & !(1 << (lane % STRIP)) | raised << (lane % STRIP);
                }
            } else if is_written(batch, port) && slot_of(batch, ports, position).1 {
                let cells = &mut self.cells()[port.offset as usize..];
                each_lane().zip(&slots[position]).for_each(|(lane, &value)| cells[lane] = value);
            }
        }
    }

    fn fetch_ahead(&self, ports: &[Port], lanes: &[u32]) {
        for port in ports {
            let first = match port.space {
                Space::Cells => self.cells.cast_const().cast(),
                Space::Constants => self.tuning.constants.words().as_ptr(),
                Space::Gathered => self.indexes.as_ptr(),
                _ => continue,
            };
            if port.stride > 0 {
                lanes.iter().for_each(|&lane| prefetch(first.wrapping_add(port.word(lane as usize))));
            }
        }
    }
}

fn is_written(batch: &Batch, port: Port) -> bool {
    port.space == Space::Cells
        && batch.writes.iter().any(|write| matches!(*write, Access::Run(at) if at == port.offset))
}

/// An operand's slot, and whether it is the first there. Cells that are written have one slot for all their uses.
fn slot_of(batch: &Batch, ports: &[Port], position: usize) -> (usize, bool) {
    let port = ports[position];
    let earlier = is_written(batch, port).then(|| ports[..position].iter().position(|&other| other == port));
    earlier.flatten().map_or((position, true), |slot| (slot, false))
}

#[inline]
fn copy<T>(slot: &mut [T], words: impl Iterator<Item = T>) {
    slot.iter_mut().zip(words).for_each(|(place, word)| *place = word);
}
