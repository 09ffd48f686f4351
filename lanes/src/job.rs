//! Jobs: straight-line code over variables, written as if for one lane.

use bytemuck::{Pod, Zeroable};
use worldscript_stdlib::Precision;

use crate::arguments::Arguments;
use crate::opcode::{Instruction, Kind, Opcode, decode};

/// An index into the populations of a [`Hierarchy`](crate::Hierarchy); `None` is the world, which has one lane.
pub type Population = Option<u32>;

/// A number for each lane of a population, which outlives the job that writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    pub id: u32,
    pub population: Population,
}

/// When a job runs, and what kind of run a machine makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Occasion {
    #[default]
    Tick,
    /// A Tick on which something may take its first value. It runs the jobs of any Tick too.
    Start,
    /// Before the first Tick.
    Setup,
}

impl Occasion {
    /// Whether a run of this kind includes a job.
    #[inline]
    pub(crate) fn runs(self, job: Self) -> bool {
        self == job || (self, job) == (Self::Start, Self::Tick)
    }
}

/// A kind of yes-or-no result. The machine keeps a bit for each lane, and can count and list those that are raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flag(pub u8);

/// Jobs of different families never share a batch. Giving the jobs that work on the same things the same family, in the
/// same order, lines their lanes up, which turns gathers into plain loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Family(u32);

impl Family {
    const PARTS: u32 = 32;

    /// Numbers may collide, at some cost in speed.
    pub const fn new(number: u32) -> Self {
        Self(number.wrapping_mul(Self::PARTS))
    }

    /// A batch has the lanes of one part after those of another, in the order of these numbers.
    pub const fn part(self, part: u32) -> Self {
        assert!(part < Self::PARTS);
        Self(self.whole().0 + part)
    }

    pub(crate) const fn whole(self) -> Self {
        Self::new(self.0 / Self::PARTS)
    }
}

/// An operand within one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Val(u32);

pub(crate) enum Source {
    Temp(usize),
    Arg(usize),
    Immediate(u32),
}

impl Val {
    pub(crate) const fn new(source: Source) -> Self {
        match source {
            Source::Temp(index) => Self((index as u32) << 2),
            Source::Arg(index) => Self((index as u32) << 2 | 1),
            Source::Immediate(value) => Self(value << 2 | 2),
        }
    }

    pub(crate) const fn source(self) -> Source {
        match self.0 & 3 {
            0 => Source::Temp((self.0 >> 2) as usize),
            1 => Source::Arg((self.0 >> 2) as usize),
            _ => Source::Immediate(self.0 >> 2),
        }
    }

    pub(crate) const fn argument(self) -> Option<usize> {
        if let Source::Arg(position) = self.source() { Some(position) } else { None }
    }

    /// A whole number that is part of the code, and so the same for every lane of a batch.
    pub const fn immediate(value: u32) -> Self {
        assert!(value < 1 << 30);
        Self::new(Source::Immediate(value))
    }
}

/// How a job uses one of its arguments. Jobs can share a batch only if they agree in these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    Number,
    Read,
    /// A variable of the world, or of this ancestor, read from a population.
    Inherit(Population),
    /// One lane of a population's variable, which the next argument gives.
    Pick,
    /// That next argument.
    Lane,
    /// Any lanes of a variable of the job's population.
    Across,
    Write,
    /// This many rows that only this job touches.
    Ring(u32),
    Flag(Flag),
}

impl Use {
    fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::Inherit(_) | Self::Pick | Self::Across)
    }
}

/// An argument that is a variable.
pub(crate) struct Touch {
    pub arg: usize,
    pub writes: bool,
    /// Whether a lane of a population touches only its own, in a program that runs in order.
    pub own_lane: bool,
}

/// A job under construction. It writes a variable once at most, and after that must not use what it read from it before.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub population: Population,
    pub family: Family,
    pub occasion: Occasion,
    pub(crate) code: Vec<Instruction>,
    pub(crate) operands: Vec<Val>,
    pub(crate) uses: Vec<Use>,
    /// One for each use. Changing them makes another job of the same form.
    pub args: Arguments,
    pub(crate) temps: usize,
    /// A hash of the uses that can differ without end, and of where it is [set apart](Self::set_apart).
    pub(crate) digest: u64,
}

impl Job {
    /// Empties the job and keeps its buffers.
    #[inline]
    pub fn begin(&mut self, population: Population, precision: Precision) {
        (self.population, self.family, self.temps, self.digest) = (population, Family::default(), 0, 0);
        self.code.clear();
        self.operands.clear();
        self.uses.clear();
        self.args.words.clear();
        self.args.precision = precision;
    }

    /// How many arguments it has been given, which is the position of the next.
    #[inline]
    pub fn arguments(&self) -> usize {
        self.uses.len()
    }

    #[inline]
    pub(crate) fn id(&self, argument: usize) -> u32 {
        self.args.word(argument, 0)
    }

    /// Each of its numbers, after its position among the arguments.
    #[inline]
    pub fn numbers(&self) -> impl Iterator<Item = (usize, f64)> {
        let numbers = (0..self.uses.len()).filter(|&index| matches!(self.uses[index], Use::Number));
        numbers.map(|index| (index, self.args.number(index)))
    }

    /// The position among its arguments of an operand that is a number.
    pub(crate) fn number_position(&self, val: Val) -> Option<usize> {
        val.argument().filter(|&position| self.uses[position] == Use::Number)
    }

    /// What one lane takes, as a [`Footprint`](crate::Footprint) counts it.
    pub fn work(&self) -> usize {
        decode(&self.code, &self.operands)
            .map(|(opcode, operands)| opcode.signature().work(operands.len()))
            .sum::<usize>()
            .max(2)
    }

    /// Whether the two differ only in their arguments, families and populations.
    #[inline]
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        (self.occasion, self.digest) == (other.occasion, other.digest)
            && bytemuck::cast_slice::<_, u32>(&self.operands) == bytemuck::cast_slice::<_, u32>(&other.operands)
            && self.code == other.code
            && self.uses == other.uses
    }

    /// Its operands, each with what its instruction takes it for.
    pub(crate) fn kinded_operands(&self) -> impl Iterator<Item = (Val, Kind)> {
        let instructions = decode(&self.code, &self.operands);
        instructions.flat_map(|(opcode, operands)| operands.iter().copied().zip(opcode.signature().kinds()))
    }

    #[inline]
    fn mark(&mut self, word: u32) {
        self.digest = (self.digest.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    #[inline(always)]
    pub(crate) fn argument(&mut self, usage: Use, id: u32) -> Val {
        let position = self.uses.len();
        match usage {
            Use::Ring(size) | Use::Inherit(Some(size)) => self.mark(size << 8 ^ position as u32),
            _ => self.mark(position as u32),
        }
        self.uses.push(usage);
        self.args.push_id(id);
        Val::new(Source::Arg(position))
    }

    /// Keeps it out of the large batches of jobs that do not say so before the same argument.
    pub fn set_apart(&mut self) {
        self.mark(!(self.uses.len() as u32));
    }

    /// A number that [`Machine::set_numbers`](crate::Machine::set_numbers) can change.
    #[inline(always)]
    pub fn number(&mut self, value: f64) -> Val {
        self.uses.push(Use::Number);
        self.args.push_number(value);
        Val::new(Source::Arg(self.uses.len() - 1))
    }

    /// Reads a variable of this job's population or of an ancestor.
    #[inline(always)]
    pub fn read(&mut self, var: Var) -> Val {
        let usage = if var.population == self.population { Use::Read } else { Use::Inherit(var.population) };
        self.argument(usage, var.id)
    }

    pub fn pick(&mut self, var: Var, lane: u32) -> Val {
        let picked = self.argument(Use::Pick, var.id);
        self.argument(Use::Lane, lane);
        picked
    }

    /// Reads a variable of this job's population at each instance's neighbours.
    pub fn read_across(&mut self, var: Var) -> Val {
        assert!(var.population.is_some() && var.population == self.population);
        self.argument(Use::Across, var.id)
    }

    /// The ring of an instruction, and the length of its window.
    pub fn ring(&mut self, var: Var, opcode: Opcode, length: u32) -> [Val; 2] {
        [self.argument(Use::Ring(opcode.ring_rows(length)), var.id), Val::immediate(length)]
    }

    /// A flag to raise, and what it is about.
    #[inline]
    pub fn flag(&mut self, flag: Flag, subject: u32) -> Val {
        self.argument(Use::Flag(flag), subject)
    }

    /// Adds an instruction with `N` results.
    #[inline]
    pub fn emit<const N: usize>(&mut self, opcode: Opcode, inputs: &[Val]) -> [Val; N] {
        debug_assert_eq!(N, opcode.signature().outputs());
        let results = std::array::from_fn(|index| Val::new(Source::Temp(self.temps + index)));
        self.temps += N;
        self.push(opcode, &results, inputs);
        results
    }

    #[inline]
    fn push(&mut self, opcode: Opcode, outputs: &[Val], inputs: &[Val]) {
        self.code
            .push(Instruction { opcode, operands: (outputs.len() + inputs.len()).try_into().expect("few operands") });
        self.operands.extend_from_slice(outputs);
        self.operands.extend_from_slice(inputs);
    }

    #[inline]
    pub fn op(&mut self, opcode: Opcode, inputs: &[Val]) -> Val {
        self.emit::<1>(opcode, inputs)[0]
    }

    /// Writes a value, which stays usable. That is free if no variable has been read since the value was made.
    #[inline]
    pub fn write(&mut self, var: Var, value: Val) {
        debug_assert_eq!(var.population, self.population);
        let place = self.argument(Use::Write, var.id);
        self.push(Opcode::Copy, &[place], &[value]);
    }

    /// Whether each instruction has the operands that its signature asks for.
    pub(crate) fn is_well_formed(&self) -> bool {
        let fits = |(val, kind): (&Val, Kind)| {
            let given = match val.source() {
                Source::Temp(_) => return matches!(kind, Kind::Output | Kind::Input | Kind::Gatherable | Kind::Slope),
                Source::Immediate(_) => return matches!(kind, Kind::Immediate | Kind::Joins),
                Source::Arg(index) => match self.uses[index] {
                    Use::Number | Use::Read | Use::Inherit(_) | Use::Pick => Kind::Input,
                    Use::Lane => return false,
                    Use::Across => Kind::Column,
                    Use::Write => Kind::Output,
                    Use::Ring(_) => Kind::Ring,
                    Use::Flag(_) => Kind::Flag,
                },
            };
            given == kind || given == Kind::Input && matches!(kind, Kind::Gatherable | Kind::Slope)
        };
        decode(&self.code, &self.operands).all(|(opcode, operands)| {
            let signature = opcode.signature();
            signature.admits(operands.len()) && operands.iter().zip(signature.kinds()).all(fits)
        })
    }

    /// Whether it can run in order with the others of its population, as one program. A reduction has no code, and cannot.
    pub(crate) fn is_joinable(&self) -> bool {
        self.population.is_some() && self.occasion == Occasion::Tick && !self.code.is_empty()
    }

    pub(crate) fn touches(&self) -> impl Iterator<Item = Touch> {
        let joinable = self.is_joinable();
        self.uses.iter().enumerate().filter_map(move |(arg, usage)| match usage {
            Use::Number | Use::Lane | Use::Flag(_) => None,
            Use::Read => Some(Touch { arg, writes: false, own_lane: joinable }),
            Use::Inherit(_) | Use::Pick | Use::Across => Some(Touch { arg, writes: false, own_lane: false }),
            Use::Write | Use::Ring(_) => Some(Touch { arg, writes: true, own_lane: joinable }),
        })
    }

    /// The same job, in which instructions write variables themselves wherever no read in between could notice.
    pub(crate) fn without_copies(&self) -> Self {
        let mut job = Self { uses: self.uses.clone(), args: self.args.clone(), ..self.emptied() };
        // By temporary, the instruction that made it and the variable that it has become.
        let (mut makers, mut homes, mut last_read) = (vec![0; self.temps], vec![None; self.temps], 0);
        let home = |val: Val, homes: &[Option<Val>]| match val.source() {
            Source::Temp(temp) => homes[temp].unwrap_or(val),
            _ => val,
        };
        for (position, (opcode, operands)) in decode(&self.code, &self.operands).enumerate() {
            if let (Opcode::Copy, &[place, value]) = (opcode, operands)
                && let Source::Temp(temp) = home(value, &homes).source()
                && makers[temp] >= last_read
            {
                homes[temp] = Some(place);
                continue;
            }
            for (index, operand) in operands.iter().enumerate() {
                match operand.source() {
                    Source::Temp(temp) if index < opcode.signature().outputs() => makers[temp] = position,
                    Source::Arg(arg) if self.uses[arg].is_read() => last_read = position,
                    _ => {}
                }
            }
            job.push(opcode, &[], operands);
        }
        job.operands.iter_mut().for_each(|operand| *operand = home(*operand, &homes));
        job
    }

    fn emptied(&self) -> Self {
        let Self { population, family, occasion, temps, .. } = *self;
        Self { population, family, occasion, temps, ..Self::default() }
    }

    /// Runs another job of the same population after this one, with these arguments.
    pub(crate) fn append(&mut self, next: &Job, words: &[u32]) {
        let (temps, args) = (self.temps, self.uses.len());
        self.operands.extend(next.operands.iter().map(|val| match val.source() {
            Source::Temp(index) => Val::new(Source::Temp(temps + index)),
            Source::Arg(index) => Val::new(Source::Arg(args + index)),
            Source::Immediate(_) => *val,
        }));
        self.code.extend_from_slice(&next.code);
        self.uses.extend_from_slice(&next.uses);
        self.args.words.extend_from_slice(words);
        self.temps += next.temps;
    }
}
