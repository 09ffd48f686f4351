//! Checks that a plan stays within its memory, so that a mistake in planning is a panic and not a stray write.

use crate::isa::{Opcode, decode};
use crate::plan::{Plan, Port, Space};
use crate::tuning::Tuning;
use crate::{Kinship, STRIP, TILE};

pub(crate) fn audit(plan: &Plan, tuning: &Tuning, kinship: &Kinship, cells: usize) {
    let within =
        |first: u32, length: usize, size: usize| assert!(first as usize + length <= size, "a port is out of range");
    assert!(plan.indexes.words().iter().all(|&cell| (cell as usize) < cells), "an index is out of range");
    for batch in &plan.batches {
        if let Some(reduction) = batch.reduction {
            within(reduction.from, kinship.count(Some(reduction.members)) as usize, cells);
            within(reduction.to, batch.lanes, cells);
        }
        let width = batch.width();
        for (opcode, ports) in decode(&plan.code[batch.code.clone()], &tuning.ports[batch.ports.clone()]) {
            for (position, port) in ports.iter().enumerate() {
                let (extent, constants) = (port.word(width - 1) + 1 - port.offset as usize, tuning.constants.words());
                match port.space {
                    Space::Register => within(port.offset, width.min(TILE), plan.scratch * STRIP),
                    Space::UniformRegister => within(port.offset, STRIP, plan.scratch * STRIP),
                    Space::Cells => within(port.offset, width, cells),
                    Space::Constants => within(port.offset, extent, constants.len()),
                    Space::Signed => within(port.offset, STRIP + (width / STRIP + 3).div_ceil(4), constants.len()),
                    Space::Gathered => within(port.offset, extent, plan.indexes.words().len()),
                    Space::Flags => within(port.offset, width / STRIP, plan.flags.words() * 8),
                    Space::Immediate => {}
                }
                let may_be_woven = matches!(port.space, Space::Constants | Space::Gathered);
                assert!(may_be_woven || *port == Port::new(port.space, port.offset), "a stride is wrong");
                let writable = matches!(port.space, Space::Register | Space::Cells) || opcode == Opcode::Splat;
                assert!(writable || position >= opcode.outputs(), "an output is read-only");
            }
            match opcode {
                Opcode::Splat => within(ports[1].offset, 1, cells),
                Opcode::Inherit => within(ports[1].offset, kinship.lineage_rows(ports[2].offset), cells),
                Opcode::Lag | Opcode::Mean | Opcode::Fit | Opcode::Queue => {
                    let (ring, length) = (ports[opcode.outputs()], ports[opcode.outputs() + 1].offset);
                    assert!(ring.space == Space::Cells && length > 0);
                    within(ring.offset, (length + opcode.extra_rows()) as usize * width, cells);
                }
                _ => {}
            }
        }
    }
}
