//! The numbers of all jobs, as instructions read them. Changing one is a store.

use foldhash::HashMap;
use worldscript_stdlib::{FloatVec, Floats, Precision};

use crate::buffer::Buffer;
use crate::plan::{Batch, Operand, Space};

#[derive(Default)]
pub(crate) struct ConstantPool {
    pub precision: Precision,
    /// The numbers in which the lanes of a batch differ.
    pub columns: Buffer,
    /// Those that they share, side by side, and how many there are.
    pub scalars: Buffer,
    scalar_count: usize,
    /// The operands of all instructions. They are here because a number moves when its lanes first differ.
    pub operands: Vec<Operand>,
    /// Where each argument of each batch is, if it is a number that the code uses.
    pub arguments: Vec<Option<Operand>>,
    /// By batch and argument, for a number that is stored once: each lane that is about to change, with its new number.
    pending: HashMap<(usize, usize), Vec<(u32, f64)>>,
}

impl Clone for ConstantPool {
    fn clone(&self) -> Self {
        let mut twin = Self::default();
        twin.clone_from(self);
        twin
    }

    fn clone_from(&mut self, source: &Self) {
        (self.precision, self.scalar_count) = (source.precision, source.scalar_count);
        self.columns.clone_from(&source.columns);
        self.scalars.clone_from(&source.scalars);
        self.operands.clone_from(&source.operands);
        self.arguments.clone_from(&source.arguments);
    }
}

impl ConstantPool {
    /// With room for so many numbers in columns.
    pub fn new(precision: Precision, room: usize) -> Self {
        Self { precision, columns: Buffer::with_room(room * precision.bytes()), ..Self::default() }
    }

    /// Stores one number for all lanes.
    pub fn scalar(&mut self, number: f64) -> Operand {
        let offset = self.take_scalars(1);
        self.scalars.floats_mut(self.precision).set(offset, number);
        Operand { space: Space::Scalar, stride: 0, offset: offset as u32 }
    }

    /// Stores numbers that differ only in their signs, if these do.
    pub fn signed(&mut self, numbers: Floats) -> Option<Operand> {
        let magnitude = numbers.get(0).abs();
        let operand = numbers.iter().all(|number| number.abs() == magnitude).then(|| self.scalar(magnitude))?;
        let first = self.take_scalars(Self::sign_words(numbers.len(), self.precision));
        let bytes = &mut self.scalars.words_mut::<u8>()[first * self.precision.bytes()..];
        let set = |(lane, number): (usize, f64)| bytes[lane / 8] |= u8::from(number.is_sign_negative()) << (lane % 8);
        numbers.iter().enumerate().for_each(set);
        Some(Operand { space: Space::Signed, ..operand })
    }

    /// How many scalars the signs of so many lanes take the place of.
    pub fn sign_words(lanes: usize, precision: Precision) -> usize {
        lanes.div_ceil(precision.bits() as usize)
    }

    /// Stores the columns of one instruction, which have the pool's precision.
    pub fn interleave(&mut self, columns: &[FloatVec]) -> Vec<Operand> {
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for column in columns {
            match column {
                FloatVec::Single(numbers) => narrow.push(numbers),
                FloatVec::Double(numbers) => wide.push(numbers),
            }
        }
        match self.precision {
            Precision::Single => self.columns.interleave::<f32>(Space::Constants, &narrow),
            Precision::Double => self.columns.interleave::<f64>(Space::Constants, &wide),
        }
    }

    fn take_scalars(&mut self, count: usize) -> usize {
        self.scalar_count += count;
        self.scalars.grow_to(self.scalar_count * self.precision.bytes());
        self.scalar_count - count
    }

    /// Where a number is that the code of a batch uses.
    #[inline]
    pub fn argument(&self, batch: &Batch, position: usize) -> Operand {
        self.arguments[batch.first_argument + position].expect("the code uses it")
    }

    #[inline]
    pub fn get(&self, operand: Operand, lane: usize) -> f64 {
        match operand.space {
            Space::Constants => self.columns.floats(self.precision).get(operand.word(lane)),
            Space::Signed => self.signed_lanes(operand)(lane),
            _ => self.scalars.floats(self.precision).get(operand.offset as usize),
        }
    }

    /// Gives each lane's number of a [signed](Self::signed) operand. Signs are unpredictable, so it does not branch on them.
    #[inline]
    pub fn signed_lanes(&self, operand: Operand) -> impl Fn(usize) -> f64 {
        let magnitude = self.scalars.floats(self.precision).get(operand.offset as usize).to_bits();
        let signs = self.signs(operand);
        move |lane| f64::from_bits(magnitude ^ u64::from(signs[lane / 8] >> (lane % 8)) << 63)
    }

    /// The bytes from those of a signed operand's signs on.
    #[inline]
    pub fn signs(&self, operand: Operand) -> &[u8] {
        &self.scalars.words()[(operand.offset as usize + 1) * self.precision.bytes()..]
    }

    /// Sets one argument in one lane, or with no lane in all. Where lanes share a number, that waits for
    /// [`commit`](Self::commit), and no lane may be set twice before then. Returns whether that is a change.
    #[inline]
    pub fn set(&mut self, batches: &[Batch], (batch, arg): (usize, usize), lane: Option<usize>, number: f64) -> bool {
        let Some(operand) = self.arguments[batches[batch].first_argument + arg] else { return false };
        let number = self.precision.round(number);
        let is_new = self.get(operand, lane.unwrap_or(0)).to_bits() != number.to_bits();
        match lane {
            _ if !is_new => {}
            None => self.scalars.floats_mut(self.precision).set(operand.offset as usize, number),
            Some(lane) if operand.stride > 0 => self.columns.floats_mut(self.precision).set(operand.word(lane), number),
            Some(lane) => self.pending.entry((batch, arg)).or_default().push((lane as u32, number)),
        }
        is_new
    }

    /// A shared number stays one if all its lanes have changed alike, and otherwise becomes a column. Returns the
    /// batches whose operands have moved.
    pub fn commit(&mut self, batches: &[Batch]) -> Vec<usize> {
        let mut moved = Vec::new();
        for ((index, arg), changes) in std::mem::take(&mut self.pending) {
            let batch = &batches[index];
            let old = self.arguments[batch.first_argument + arg].expect("it was set");
            if let Some(shared) = self.shared(old, &changes).filter(|_| changes.len() == batch.lanes) {
                self.scalars.floats_mut(self.precision).set(old.offset as usize, shared);
                continue;
            }
            let mut numbers: Vec<_> = (0..batch.lanes).map(|lane| self.get(old, lane)).collect();
            changes.into_iter().for_each(|(lane, number)| numbers[lane as usize] = number);
            let new = self.interleave(&[FloatVec::rounded(self.precision, numbers)])[0];
            self.operands[batch.operands.clone()].iter_mut().filter(|it| **it == old).for_each(|it| *it = new);
            self.arguments[batch.first_argument + arg] = Some(new);
            moved.push(index);
        }
        moved
    }

    /// The one scalar, if there is such, that gives each of these lanes its new number.
    fn shared(&self, operand: Operand, changes: &[(u32, f64)]) -> Option<f64> {
        let scalar = |&(lane, number): &(u32, f64)| match operand.space {
            Space::Signed => number * self.get(operand, lane as usize).signum(),
            _ => number,
        };
        let first = scalar(&changes[0]);
        let fits = operand.space != Space::Signed || first.is_sign_positive();
        (fits && changes.iter().all(|change| scalar(change).to_bits() == first.to_bits())).then_some(first)
    }
}
