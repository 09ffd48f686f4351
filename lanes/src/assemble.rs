//! Turns groups of jobs into batches: picks how each operand is fetched, and allocates registers.

use foldhash::HashMap;

use crate::flags::FlagIndex;
use crate::group::{Group, Store};
use crate::isa::{Instr, Opcode, decode};
use crate::job::{Source, Use, Val};
use crate::layout::{Layout, NOWHERE};
use crate::plan::{Access, Batch, Plan, Port, Reduction, Space, Stage};
use crate::readers::Readers;
use crate::schedule::{Schedule, population_of};
use crate::tuning::Tuning;
use crate::{Kinship, Machine, STRIP, TILE};

pub(crate) fn assemble(schedule: Schedule, mut kinship: Kinship) -> Machine {
    let layout = Layout::new(&schedule, &kinship);
    let Schedule { members, groups, store, seats, .. } = schedule;
    let (flags, flag_bytes) = FlagIndex::new(&groups, &store, &kinship);
    let stage_sizes: Vec<_> = groups.chunk_by(|a, b| a.stage == b.stage).map(<[_]>::len).collect();
    let (mut plan, mut tuning) = (Plan { seats, flags, ..Plan::default() }, Tuning::default());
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
    plan.indexes.shrink_to_fit();
    tuning.constants.shrink_to_fit();
    let mut first = 0;
    for size in stage_sizes {
        plan.stages.push(Stage::new(&plan.batches, first..first + size));
        first += size;
    }
    plan.readers = Readers::new(&plan, layout.world_cells);
    (plan.places, plan.rings) = (layout.places, layout.rings);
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
    Port { space: Space::Immediate, offset }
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
            self.held.insert(Value::Arg(index), Port { space: Space::Flags, offset });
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
        let (mut ports, mut scatters) = (Vec::with_capacity(operands.len() + 1), Vec::new());
        for (position, &val) in operands.iter().enumerate() {
            let value = self.value(val);
            // What one instruction alone reads may take a form that only it understands.
            let sole_reader = (self.uses_left[&value] == 1).then_some((opcode, position));
            let port = match (self.held.get(&value), value) {
                (Some(&port), _) => port,
                (None, Value::Immediate(value)) => immediate(value),
                (None, Value::Temp(_) | Value::Local(_)) => self.register(Space::Register),
                (None, Value::Arg(index)) => self.argument(index, sole_reader, &mut scatters),
            };
            self.held.insert(value, port);
            ports.push(port);
            if let Value::Arg(index) = value
                && let Use::Ring(rows) = self.group.job.uses[index]
            {
                assert!(rows > opcode.extra_rows());
                ports.push(immediate(rows - opcode.extra_rows()));
            }
        }
        self.emit(opcode, &ports);
        scatters.into_iter().for_each(|operands| self.emit(Opcode::Scatter, &operands));
    }

    fn emit(&mut self, opcode: Opcode, ports: &[Port]) {
        self.plan.code.push(Instr { opcode, operands: ports.len() as u8 });
        self.tuning.ports.extend_from_slice(ports);
        let gathers = ports.iter().filter(|port| port.space == Space::Gathered).count();
        let transfers = gathers + usize::from(matches!(opcode, Opcode::Gather | Opcode::Inherit | Opcode::Scatter));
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
        Port { space, offset: (self.scratch - size) as u32 }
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

    fn argument(&mut self, index: usize, sole_reader: Option<(Opcode, usize)>, scatters: &mut Vec<[Port; 2]>) -> Port {
        let usage = self.group.job.uses[index];
        if usage == Use::Number {
            return self.number(index, sole_reader.is_some_and(|(opcode, position)| opcode.takes_signs(position)));
        }
        let row = if let Use::Pick(lane) = usage { lane } else { 0 };
        let mut cells = self.group.column(index, self.store);
        cells.iter_mut().for_each(|var| *var = self.layout.places[*var as usize] + row);
        let access = match (usage, self.batch.population) {
            (Use::Ring(_), _) | (Use::Read | Use::Write, Some(_)) => {
                return Port { space: Space::Cells, offset: cells[0] };
            }
            (Use::Inherit(Some(ancestor)), population) => {
                let lineage = self.kinship.trace(population.expect("the world has no ancestor"), ancestor);
                return self.load(Opcode::Inherit, Space::Register, &[immediate(cells[0]), immediate(lineage)]);
            }
            (Use::Read | Use::Write, None) if self.layout.is_run(&cells) => Access::Run(cells[0]),
            _ if usage != Use::Write && cells.iter().all(|&cell| cell == cells[0]) => Access::Cell(cells[0]),
            _ => Access::Listed(self.list(&cells)),
        };
        match usage {
            Use::Write => self.batch.writes.push(access),
            Use::Read => self.batch.reads.push(access),
            _ => self.batch.restless = true,
        }
        match access {
            Access::Run(offset) => Port { space: Space::Cells, offset },
            Access::Cell(cell) => self.load(Opcode::Splat, Space::UniformRegister, &[immediate(cell)]),
            Access::Listed(first) if usage == Use::Write => {
                let register = self.register(Space::Register);
                scatters.push([register, immediate(first)]);
                register
            }
            Access::Listed(offset) if sole_reader.is_some_and(|(opcode, position)| opcode.gathers(position)) => {
                Port { space: Space::Gathered, offset }
            }
            Access::Listed(first) => {
                self.load(Opcode::Gather, Space::Register, &[Port { space: Space::Gathered, offset: first }])
            }
        }
    }

    fn list(&mut self, cells: &[u32]) -> u32 {
        let first = self.plan.indexes.len();
        self.plan.indexes.extend_from_slice(cells);
        self.plan.indexes.resize(first + self.batch.width(), cells[0]);
        first.try_into().expect("the caller checks the footprint")
    }

    fn number(&mut self, index: usize, may_be_signed: bool) -> Port {
        let column = if self.group.varies(index) { self.group.column(index, self.store) } else { Vec::new() };
        let column: &[f32] = bytemuck::cast_slice(&column);
        let port = match column {
            [] => self.tuning.uniform(f32::from_bits(self.group.job.args[index])),
            [first, rest @ ..] if may_be_signed && rest.iter().all(|number| number.abs() == first.abs()) => {
                self.tuning.signed(column)
            }
            _ => self.tuning.column(column.len(), |lane| column[lane]),
        };
        *self.tuning.knobs[self.batch.first_knob + index].insert(port)
    }
}
