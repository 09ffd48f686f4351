//! Gives each value of a batch's code a register, from its first use to its last.

use foldhash::HashMap;

use crate::plan::{Operand, Space};

/// What an operand of a job stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Temp(usize),
    Arg(usize),
    /// A variable that never leaves its register.
    Local(u32),
    Immediate(u32),
    /// Those at this position among the operands, where lanes differ in them.
    Joins(usize),
}

/// The code has no branches and registers are plentiful, so counting uses is enough, and nothing is spilled.
pub(crate) struct RegisterAllocator {
    /// The lanes of one register.
    size: usize,
    /// The lanes of all that have been made.
    pub used: usize,
    free: Vec<Operand>,
    /// Where each live value is, in a register or not.
    places: HashMap<Value, Operand>,
    uses_left: HashMap<Value, usize>,
}

impl RegisterAllocator {
    /// `uses` has a value once for each time that the code names it.
    pub fn new(size: usize, uses: impl Iterator<Item = Value>) -> Self {
        let mut uses_left = HashMap::default();
        uses.for_each(|value| *uses_left.entry(value).or_default() += 1);
        Self { size, used: 0, free: Vec::new(), places: HashMap::default(), uses_left }
    }

    /// The one that was freed last is the likeliest to be in the cache.
    pub fn allocate(&mut self) -> Operand {
        self.free.pop().unwrap_or_else(|| self.add())
    }

    /// One that no other value uses, so that it stays as it is from tile to tile. Only the first few are worth that.
    pub fn reserve(&mut self, value: Value) -> Operand {
        if self.used >= u64::BITS as usize * self.size {
            return self.allocate();
        }
        *self.uses_left.entry(value).or_default() += 1;
        self.add()
    }

    fn add(&mut self) -> Operand {
        self.used += self.size;
        Operand::new(Space::Register, (self.used - self.size) as u32)
    }

    pub fn bind(&mut self, value: Value, place: Operand) {
        self.places.insert(value, place);
    }

    pub fn place(&self, value: Value) -> Option<Operand> {
        self.places.get(&value).copied()
    }

    pub fn is_last_use(&self, value: Value) -> bool {
        self.uses_left[&value] == 1
    }

    /// Counts one use of a value, and frees its register after the last.
    pub fn release(&mut self, value: Value) {
        let uses_left = self.uses_left.get_mut(&value).expect("its uses were counted");
        *uses_left -= 1;
        if *uses_left == 0 {
            let held =
                self.places.remove(&value).filter(|place| matches!(place.space, Space::Register | Space::Invariant));
            self.free.extend(held.map(|place| Operand::new(Space::Register, place.offset)));
        }
    }
}
