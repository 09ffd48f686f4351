//! The numbers of all jobs, as the columns that instructions read. Changing one is a store.

use foldhash::HashMap;

use crate::columns::Columns;
use crate::plan::{Batch, Port, Space, Strip};
use crate::{SIGN, STRIP};

#[derive(Default)]
pub(crate) struct Tuning {
    pub constants: Columns,
    /// The operands of all instructions. They are here because a number moves when its lanes first differ.
    pub ports: Vec<Port>,
    /// Where each argument of each batch is, if it is a number that the code uses.
    pub knobs: Vec<Option<Port>>,
    /// By batch and argument, for a number that is stored once: each lane that is about to change, with the bits that will.
    flips: HashMap<(usize, usize), Vec<[u32; 2]>>,
}

impl Clone for Tuning {
    fn clone(&self) -> Self {
        Self {
            constants: self.constants.clone(),
            ports: self.ports.clone(),
            knobs: self.knobs.clone(),
            ..Self::default()
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.constants.clone_from(&source.constants);
        self.ports.clone_from(&source.ports);
        self.knobs.clone_from(&source.knobs);
    }
}

// Numbers come and go as their bits.
impl Tuning {
    /// Stores one number for all lanes.
    pub fn uniform(&mut self, number: u32) -> Port {
        let offset = self.constants.grow(1);
        self.constants.words_mut()[offset as usize..].fill(number);
        Port::new(Space::Constants, offset)
    }

    /// Stores numbers that differ only in their signs, if these do.
    pub fn signed(&mut self, numbers: &[u32]) -> Option<Port> {
        let size = numbers[0] & !SIGN;
        let port = numbers.iter().all(|number| number & !SIGN == size).then(|| self.uniform(size))?;
        let first = self.constants.grow((numbers.len().div_ceil(STRIP) + 3).div_ceil(size_of::<Strip>()));
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.constants.words_mut()[first as usize..]);
        for (byte, strip) in bytes.iter_mut().zip(numbers.chunks(STRIP)) {
            *byte = strip.iter().rfold(0, |byte, number| byte << 1 | u8::from(number & SIGN != 0));
        }
        Some(Port { space: Space::Signed, ..port })
    }

    #[inline]
    pub fn get(&self, port: Port, lane: usize) -> u32 {
        let words = self.constants.words();
        let signs = || bytemuck::cast_slice::<_, u8>(&words[port.offset as usize + STRIP..])[lane / STRIP];
        let is_negated = port.space == Space::Signed && signs() >> (lane % STRIP) & 1 == 1;
        words[port.word(lane)] | if is_negated { SIGN } else { 0 }
    }

    /// Sets one argument in one lane, or with no lane in all. Where lanes share a number, that waits for
    /// [`settle`](Self::settle), and no lane may be set twice before then.
    #[inline]
    pub fn set(&mut self, batches: &[Batch], (batch, arg): (usize, usize), lane: Option<usize>, number: u32) {
        let Some(port) = self.knobs[batches[batch].first_knob + arg] else { return };
        match lane {
            None => self.constants.words_mut()[port.word(0)..][..STRIP].fill(number),
            Some(lane) if port.stride > 0 => self.constants.words_mut()[port.word(lane)] = number,
            Some(lane) => {
                let flipped = self.get(port, lane) ^ number;
                if flipped != 0 {
                    self.flips.entry((batch, arg)).or_default().push([lane as u32, flipped]);
                }
            }
        }
    }

    /// A shared number stays one if all its lanes have changed alike, and otherwise becomes a column.
    pub fn settle(&mut self, batches: &[Batch]) {
        for ((batch, arg), flips) in std::mem::take(&mut self.flips) {
            let (batch, first) = (&batches[batch], flips[0][1]);
            let old = self.knobs[batch.first_knob + arg].expect("it was set");
            let are_alike = flips.len() == batch.lanes && flips.iter().all(|&[_, flipped]| flipped == first);
            if are_alike && (old.is_uniform() || first & SIGN == 0) {
                self.constants.words_mut()[old.word(0)..][..STRIP].iter_mut().for_each(|word| *word ^= first);
                continue;
            }
            let mut numbers = match old.is_uniform() {
                true => vec![self.get(old, 0); batch.lanes],
                false => (0..batch.lanes).map(|lane| self.get(old, lane)).collect(),
            };
            flips.into_iter().for_each(|[lane, flipped]| numbers[lane as usize] ^= flipped);
            let port = self.constants.weave(Space::Constants, &[numbers])[0];
            self.ports[batch.ports.clone()]
                .iter_mut()
                .filter(|reader| **reader == old)
                .for_each(|reader| *reader = port);
            self.knobs[batch.first_knob + arg] = Some(port);
        }
    }
}
