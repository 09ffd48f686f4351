//! The numbers of all jobs, as the columns that instructions read. Changing one is a store.

use crate::STRIP;
use crate::plan::{Batch, Port, Space, Strip};

#[derive(Default)]
pub(crate) struct Tuning {
    pub constants: Vec<Strip>,
    /// The operands of all instructions. They are here because a knob moves when its lanes first differ.
    pub ports: Vec<Port>,
    /// One for each argument of each batch; only those of numbers mean anything.
    pub knobs: Vec<Knob>,
}

/// How one argument's numbers are stored.
#[derive(Clone, Copy, Default)]
pub(crate) enum Knob {
    #[default]
    Unused,
    /// Once, at this offset.
    Uniform(u32),
    /// One magnitude and a bit for each lane, which the instruction with this operand (within its batch) expands.
    Signs {
        magnitude: u32,
        bits: u32,
        operand: u32,
    },
    Column(u32),
}

impl Clone for Tuning {
    fn clone(&self) -> Self {
        Self { constants: self.constants.clone(), ports: self.ports.clone(), knobs: self.knobs.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.constants.clone_from(&source.constants);
        self.ports.clone_from(&source.ports);
        self.knobs.clone_from(&source.knobs);
    }
}

impl Tuning {
    /// Stores a column, repeating its last number to fill a strip, and returns its offset.
    pub fn store(&mut self, lanes: usize, number: impl Fn(usize) -> f32) -> u32 {
        let offset = self.constants.len() * STRIP;
        let strip = |first: usize| Strip(std::array::from_fn(|lane| number((first + lane).min(lanes - 1))));
        self.constants.extend((0..lanes).step_by(STRIP).map(strip));
        offset.try_into().expect("the caller checks the footprint")
    }

    fn numbers(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.constants)
    }

    /// Sets one argument in one lane, or with no lane in all.
    pub fn set(&mut self, batch: &Batch, signs: &[u8], arg: usize, lane: Option<usize>, number: f32) {
        let knob = batch.first_knob + arg;
        let (magnitude, bits, reader) = match (self.knobs[knob], lane) {
            (Knob::Unused, _) => return,
            (Knob::Uniform(offset), None) => return self.numbers()[offset as usize..][..STRIP].fill(number),
            (Knob::Column(offset), Some(lane)) => return self.numbers()[offset as usize + lane] = number,
            (Knob::Uniform(offset), Some(_)) => (offset, None, Port { space: Space::UniformConstant, offset }),
            (Knob::Signs { magnitude, bits, operand }, Some(_)) => {
                (magnitude, Some(bits), self.ports[batch.ports.start + operand as usize])
            }
            (_, None) => unreachable!("a batch with one job has only uniform numbers"),
        };
        let magnitude = self.numbers()[magnitude as usize];
        let old = |lane: usize| match bits {
            Some(first) if signs[first as usize + lane / STRIP] >> (lane % STRIP) & 1 == 1 => -magnitude,
            _ => magnitude,
        };
        if lane.is_some_and(|lane| old(lane).to_bits() == number.to_bits()) {
            return;
        }
        let offset = self.store(batch.lanes, |other| if Some(other) == lane { number } else { old(other) });
        // The instruction that expands signs keeps its register, which nothing reads any more.
        let first_reader = if let Knob::Signs { operand, .. } = self.knobs[knob] { operand as usize + 1 } else { 0 };
        for port in self.ports[batch.ports.clone()][first_reader..].iter_mut().filter(|port| **port == reader) {
            *port = Port { space: Space::Constants, offset };
        }
        self.knobs[knob] = Knob::Column(offset);
    }
}
