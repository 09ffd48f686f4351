//! The numbers of all jobs, as the columns that instructions read. Changing one is a store.

use crate::STRIP;
use crate::plan::{Batch, Port, Space, Strip};

#[derive(Default)]
pub(crate) struct Tuning {
    pub constants: Vec<Strip>,
    /// The operands of all instructions. They are here because a number moves when its lanes first differ.
    pub ports: Vec<Port>,
    /// Where each argument of each batch is, if it is a number that the code uses.
    pub knobs: Vec<Option<Port>>,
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
    /// Stores one number for all lanes.
    pub fn uniform(&mut self, number: f32) -> Port {
        Port { space: Space::UniformConstant, ..self.column(1, |_| number) }
    }

    /// Stores a number for each lane, repeating the last to fill a strip.
    pub fn column(&mut self, lanes: usize, number: impl Fn(usize) -> f32) -> Port {
        let offset = (self.constants.len() * STRIP).try_into().expect("the caller checks the footprint");
        let strip = |first: usize| Strip(std::array::from_fn(|lane| number((first + lane).min(lanes - 1))));
        self.constants.extend((0..lanes).step_by(STRIP).map(strip));
        Port { space: Space::Constants, offset }
    }

    /// Stores numbers that differ only in their signs.
    pub fn signed(&mut self, numbers: &[f32]) -> Port {
        let port = Port { space: Space::Signed, ..self.uniform(numbers[0].abs()) };
        let first = self.constants.len();
        self.constants.resize(first + numbers.len().div_ceil(8 * size_of::<Strip>()), Strip::default());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.constants[first..]);
        for (byte, strip) in bytes.iter_mut().zip(numbers.chunks(STRIP)) {
            *byte = strip.iter().rfold(0, |byte, number| byte << 1 | u8::from(number.is_sign_negative()));
        }
        port
    }

    fn get(&self, port: Port, lane: usize) -> f32 {
        let numbers: &[f32] = &bytemuck::cast_slice(&self.constants)[port.offset as usize..];
        let is_negative = || bytemuck::cast_slice::<_, u8>(&numbers[STRIP..])[lane / STRIP] >> (lane % STRIP) & 1 == 1;
        match port.space {
            Space::Constants => numbers[lane],
            Space::Signed if is_negative() => -numbers[0],
            _ => numbers[0],
        }
    }

    /// Sets one argument in one lane, or with no lane in all. A number stored once becomes a column when it must.
    pub fn set(&mut self, batch: &Batch, arg: usize, lane: Option<usize>, number: f32) {
        let Some(mut port) = self.knobs[batch.first_knob + arg] else { return };
        if let Some(lane) = lane.filter(|_| port.space != Space::Constants) {
            if self.get(port, lane).to_bits() == number.to_bits() {
                return;
            }
            let numbers: Vec<_> = (0..batch.lanes).map(|lane| self.get(port, lane)).collect();
            let old = std::mem::replace(&mut port, self.column(batch.lanes, |lane| numbers[lane]));
            self.ports[batch.ports.clone()]
                .iter_mut()
                .filter(|reader| **reader == old)
                .for_each(|reader| *reader = port);
            self.knobs[batch.first_knob + arg] = Some(port);
        }
        let numbers: &mut [f32] = &mut bytemuck::cast_slice_mut(&mut self.constants)[port.offset as usize..];
        numbers[lane.map_or(0..STRIP, |lane| lane..lane + 1)].fill(number);
    }
}
