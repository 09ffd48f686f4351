//! Turns groups of jobs into batches: picks how each operand is fetched, and allocates registers.

use foldhash::HashMap;

use crate::columns::Columns;
use crate::flags::FlagIndex;
use crate::group::{Group, Store};
use crate::isa::{Instr, Opcode, decode};
use crate::job::{Source, Use, Val};
use crate::layout::{Layout, NOWHERE};
use crate::plan::{Access, Batch, Plan, Port, Reduction, Space, Stage};
use crate::readers::Readers;
use crate::schedule::{Schedule, population_of};
use crate::tuning::Tuning;
use crate::{Kinship, Machine, Packed, STRIP, TILE};

pub(crate) fn assemble(schedule: Schedule, mut kinship: Kinship) -> Machine {
    let layout = Layout::new(&schedule, &kinship);
    let Schedule { members, groups, store, seats, .. } = schedule;
    let (flags, flag_bytes) = FlagIndex::new(&groups, &store, &kinship);
    let stage_sizes: Vec<_> = groups.chunk_by(|a, b| a.stage == b.stage).map(<[_]>::len).collect();
    let room = |is_wanted: fn(Use) -> bool| {
        let wanted = |group: &Group| group.job.uses.iter().filter(|&&usage| is_wanted(usage)).count();
        Columns::with_room(groups.iter().map(|group| wanted(group) * (group.lanes.div_ceil(STRIP) + 2)).sum())
    };
    let indexes = room(|usage| matches!(usage, Use::Read | Use::Write | Use::Pick(_)));
    let (mut plan, mut tuning) = (Plan { seats, flags, indexes, ..Plan::default() }, Tuning::default());
    tuning.constants = room(|usage| usage == Use::Number);
    let mut flag_bytes = flag_bytes.into_iter();
    for group in groups {
        let batch = Batch {
            population: group.job.population,
            lanes: group.lanes(&kinship),
            only_at_start: group.job.only_at_start,
            restless: group.job.population.is_some() || group.job.code.iter().any(|instr| instr.opcode.reads_clock()),
            code: plan.code.len()..plan.code.len(),
            ports: tuning.ports.len()..tuning.ports.len(),
            first_knob: tuning.knobs.len(),
            reads: Vec::new(),
            writes: Vec::new(),
            reduction: None,
            work: group.work(&kinship),
        };
        for (index, usage) in group.job.uses.iter().enumerate() {
            if let Use::Pick(lane) = *usage {
                let exists = |var| lane < kinship.count(population_of(&members, var));
                assert!(group.column(index, &store).into_iter().all(exists), "the caller checks picked lanes");
            }
        }
        let assembler = Assembler {
            group: &group,
            store: &store,
            layout: &layout,
            kinship: &mut kinship,
            plan: &mut plan,
            tuning: &mut tuning,
            flag_bytes: flag_bytes
                .by_ref()
                .take(group.job.uses.iter().filter(|usage| matches!(usage, Use::Flag(_))).count())
                .collect(),
            batch,
            held: HashMap::default(),
            uses_left: HashMap::default(),
            free: Vec::new(),
            scratch: 0,
        };
        assembler.run();
    }
    drop(store);
    let mut first = 0;
    for size in stage_sizes {
        plan.stages.push(Stage::new(&plan.batches, first..first + size));
        first += size;
    }
    plan.readers = Readers::new(&plan, layout.world_cells);
    plan.places = Packed::new(layout.places.iter().map(|&cell| if cell == NOWHERE { 0 } else { cell + 1 }));
    plan.rings = layout.rings;
    kinship.refresh();
    Machine::new(plan, tuning, kinship, layout.cells)
}

/// What an operand stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    Temp(usize),
    Arg(usize),
    /// A variable that never leaves its register.
    Local(u32),
    Immediate(u32),
}

/// The columns that one instruction is the first to use, by argument, and what it writes to scattered cells.
#[derive(Default)]
struct Loom {
    numbers: (Vec<usize>, Vec<Vec<u32>>),
    lists: (Vec<usize>, Vec<Vec<u32>>),
    scatters: Vec<[Port; 2]>,
}

struct Assembler<'a> {
    group: &'a Group,
    store: &'a Store,
    layout: &'a Layout,
    kinship: &'a mut Kinship,
    plan: &'a mut Plan,
    tuning: &'a mut Tuning,
    /// The first byte of each of the group's flags.
    flag_bytes: Vec<u32>,
    batch: Batch,
    /// Where each value is, from its first use to its last.
    held: HashMap<Value, Port>,
    uses_left: HashMap<Value, usize>,
    free: Vec<Port>,
    scratch: usize,
}

const fn immediate(offset: u32) -> Port {
    Port::new(Space::Immediate, offset)
}

impl Assembler<'_> {
    fn run(mut self) {
        let job = &self.group.job;
        if let Some(fold) = self.group.fold {
            self.reduction(fold);
        }
        self.tuning.knobs.resize(self.batch.first_knob + job.args.len(), None);
        let flags = job.uses.iter().enumerate().filter(|(_, usage)| matches!(usage, Use::Flag(_)));
        for ((index, _), &offset) in flags.zip(&self.flag_bytes) {
            self.held.insert(Value::Arg(index), Port::new(Space::Flags, offset));
        }
        for &val in &job.operands {
            *self.uses_left.entry(self.value(val)).or_default() += 1;
        }
        for (opcode, operands) in decode(&job.code, &job.operands) {
            self.instruction(opcode, operands);
            operands.iter().for_each(|&val| self.release(self.value(val)));
        }
        (self.batch.code.end, self.batch.ports.end) = (self.plan.code.len(), self.tuning.ports.len());
        self.plan.scratch = self.plan.scratch.max(self.scratch / STRIP);
        self.plan.batches.push(self.batch);
    }

    fn reduction(&mut self, fold: crate::Fold) {
        let members = self.batch.population.expect("only populations are reduced");
        let [from, to] = [0, 1].map(|index| self.layout.places[self.group.job.args[index] as usize]);
        self.batch.population = self.kinship.parent(members);
        self.batch.lanes = self.kinship.count(self.batch.population) as usize;
        self.batch.reduction = Some(Reduction { fold, members, from, to });
        if self.batch.population.is_none() {
            self.batch.writes.push(Access::Cell(to));
        }
    }

    fn value(&self, val: Val) -> Value {
        match val.source() {
            Source::Temp(index) => Value::Temp(index),
            Source::Immediate(value) => Value::Immediate(value),
            Source::Arg(index) => match (self.group.job.uses[index], self.group.job.args[index]) {
                (Use::Read | Use::Write, var) if self.layout.places[var as usize] == NOWHERE => Value::Local(var),
                _ => Value::Arg(index),
            },
        }
    }

    fn instruction(&mut self, opcode: Opcode, operands: &[Val]) {
        let mut loom = Loom::default();
        for (position, &val) in operands.iter().enumerate() {
            let value = self.value(val);
            // What one instruction alone reads may take a form that only it understands.
            let sole_reader = (self.uses_left[&value] == 1).then_some((opcode, position));
            let port = match value {
                _ if self.held.contains_key(&value) => continue,
                Value::Immediate(value) => Some(immediate(value)),
                Value::Temp(_) | Value::Local(_) => Some(self.register(Space::Register)),
                Value::Arg(index) if loom.numbers.0.contains(&index) => continue,
                Value::Arg(index) => self.argument(index, sole_reader, &mut loom),
            };
            self.held.extend(port.map(|port| (value, port)));
        }
        self.weave(&loom);

        let mut ports = Vec::with_capacity(operands.len() + 1);
        for value in operands.iter().map(|&val| self.value(val)) {
            ports.push(self.held[&value]);
            if let Value::Arg(index) = value
                && let Use::Ring(rows) = self.group.job.uses[index]
            {
                assert!(rows > opcode.extra_rows());
                ports.push(immediate(rows - opcode.extra_rows()));
            }
        }
        self.emit(opcode, &ports);
        loom.scatters.into_iter().for_each(|operands| self.emit(Opcode::Scatter, &operands));
    }

    fn weave(&mut self, Loom { numbers, lists, .. }: &Loom) {
        for (&index, port) in numbers.0.iter().zip(self.tuning.constants.weave(Space::Constants, &numbers.1)) {
            self.tuning.knobs[self.batch.first_knob + index] = Some(port);
            self.held.insert(Value::Arg(index), port);
        }
        for (&index, port) in lists.0.iter().zip(self.plan.indexes.weave(Space::Gathered, &lists.1)) {
            self.note(self.group.job.uses[index], Access::Listed(port));
            self.held.insert(Value::Arg(index), port);
        }
    }

    fn emit(&mut self, opcode: Opcode, ports: &[Port]) {
        self.plan.code.push(Instr { opcode, operands: ports.len() as u8 });
        self.tuning.ports.extend_from_slice(ports);
        let lists = ports.iter().filter(|port| port.space == Space::Gathered).count();
        let transfers = lists + usize::from(opcode == Opcode::Inherit);
        self.batch.work += (transfers * Opcode::Gather.work(0) * self.batch.lanes) as u64;
    }

    /// Emits an instruction that fills a new register.
    fn load(&mut self, opcode: Opcode, space: Space, inputs: &[Port]) -> Port {
        let register = self.register(space);
        self.emit(opcode, &[&[register], inputs].concat());
        register
    }

    fn register(&mut self, space: Space) -> Port {
        if let Some(free) = self.free.iter().rposition(|port| port.space == space) {
            return self.free.remove(free);
        }
        let size = if space == Space::Register { self.batch.width().min(TILE) } else { STRIP };
        self.scratch += size;
        Port::new(space, (self.scratch - size) as u32)
    }

    /// Counts one use of a value, and frees its register after the last.
    fn release(&mut self, value: Value) {
        let uses_left = self.uses_left.get_mut(&value).expect("counted before");
        *uses_left -= 1;
        if *uses_left == 0 {
            let port = self.held.remove(&value);
            self.free.extend(port.filter(|port| matches!(port.space, Space::Register | Space::UniformRegister)));
        }
    }

    /// Where an argument is, unless it has gone on the loom.
    fn argument(&mut self, index: usize, sole_reader: Option<(Opcode, usize)>, loom: &mut Loom) -> Option<Port> {
        let usage = self.group.job.uses[index];
        if usage == Use::Number {
            return self.number(
                index,
                sole_reader.is_some_and(|(opcode, position)| opcode.takes_signs(position)),
                loom,
            );
        }
        let row = if let Use::Pick(lane) = usage { lane } else { 0 };
        let mut cells = self.group.column(index, self.store);
        cells.iter_mut().for_each(|var| *var = self.layout.places[*var as usize] + row);
        let access = match (usage, self.batch.population) {
            (Use::Ring(_), _) | (Use::Read | Use::Write, Some(_)) => return Some(Port::new(Space::Cells, cells[0])),
            (Use::Inherit(Some(ancestor)), population) => {
                let lineage = self.kinship.trace(population.expect("the world has no ancestor"), ancestor);
                return Some(self.load(Opcode::Inherit, Space::Register, &[immediate(cells[0]), immediate(lineage)]));
            }
            (Use::Read | Use::Write, None) if self.layout.is_run(&cells) => Access::Run(cells[0]),
            _ if usage != Use::Write && cells.iter().all(|&cell| cell == cells[0]) => Access::Cell(cells[0]),
            _ if sole_reader.is_some_and(|(opcode, position)| opcode.gathers(position)) => {
                loom.lists.extend([(index, cells)]);
                return None;
            }
            _ => Access::Listed(self.plan.indexes.weave(Space::Gathered, &[cells])[0]),
        };
        self.note(usage, access);
        Some(match access {
            Access::Run(offset) => Port::new(Space::Cells, offset),
            Access::Cell(cell) => self.load(Opcode::Splat, Space::UniformRegister, &[immediate(cell)]),
            Access::Listed(list) if usage == Use::Write => {
                let register = self.register(Space::Register);
                loom.scatters.push([register, list]);
                register
            }
            Access::Listed(list) => self.load(Opcode::Gather, Space::Register, &[list]),
        })
    }

    fn note(&mut self, usage: Use, access: Access) {
        match usage {
            Use::Write => self.batch.writes.push(access),
            Use::Read => self.batch.reads.push(access),
            _ => self.batch.restless = true,
        }
    }

    fn number(&mut self, index: usize, may_be_signed: bool, loom: &mut Loom) -> Option<Port> {
        let port = if self.group.varies(index) {
            let column = self.group.column(index, self.store);
            let signed = may_be_signed.then(|| self.tuning.signed(&column)).flatten();
            loom.numbers.extend(signed.is_none().then_some((index, column)));
            signed
        } else {
            Some(self.tuning.uniform(self.group.job.args[index]))
        };
        self.tuning.knobs[self.batch.first_knob + index] = port;
        port
    }
}
