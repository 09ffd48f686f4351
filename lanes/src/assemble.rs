//! Turns groups of jobs into batches, and picks how each operand is fetched.

use foldhash::HashSet;
use worldscript_stdlib::FloatVec;

use crate::buffer::Buffer;
use crate::constants::ConstantPool;
use crate::crossings::BLOCK;
use crate::flags::FlagIndex;
use crate::gate::Gate;
use crate::group::Group;
use crate::job::{Source, Use};
use crate::layout::{Layout, NOWHERE};
use crate::numbering::Numbering;
use crate::opcode::{Instruction, Kind, Opcode, TRANSFER_COST, decode};
use crate::operands::{code_of, never_invariant};
use crate::plan::{Access, Batch, Operand, Plan, Reduction, Space, Stage};
use crate::ramp_read::{PlainRamp, RampRead, ramps_on_variables};
use crate::registers::{RegisterAllocator, Value};
use crate::schedule::{Member, Schedule, population_of};
use crate::{Fold, Hierarchy, Join, Machine, Packed, PlanError, STRIP, tile_lanes};

pub(crate) fn assemble(schedule: Schedule, mut hierarchy: Hierarchy) -> Result<Machine, PlanError> {
    check_picks(&schedule, &hierarchy)?;
    let layout = Layout::new(&schedule, &hierarchy);
    let Schedule { precision, members, groups, locations, is_of_copies, .. } = schedule;
    let (flags, flag_bytes) = FlagIndex::new(&groups, &hierarchy);
    let stage_sizes: Vec<_> = groups.chunk_by(|a, b| a.stage == b.stage).map(<[_]>::len).collect();
    let room = |is_wanted: fn(Use) -> bool| {
        let wanted = |group: &Group| group.job.uses.iter().filter(|&&usage| is_wanted(usage)).count();
        groups.iter().map(|group| wanted(group) * (group.lanes + STRIP)).sum::<usize>()
    };
    let indexes = Buffer::with_room(
        size_of::<u32>() * room(|it| matches!(it, Use::Read | Use::Write | Use::Inherit(None) | Use::Pick)),
    );
    let mut plan = Plan { precision, locations, flags, indexes, world_cells: layout.world_cells, ..Plan::default() };
    let mut constants = ConstantPool::new(precision, room(|usage| usage == Use::Number));
    let mut flag_bytes = flag_bytes.into_iter();
    for group in groups {
        let (population, lanes) = (group.job.population, group.lanes(&hierarchy));
        let batch = Batch {
            population,
            lanes,
            occasion: group.job.occasion,
            always_runs: population.is_some() || group.job.code.iter().any(|it| !it.opcode.signature().is_pure),
            code: plan.code.len()..plan.code.len(),
            operands: constants.operands.len()..constants.operands.len(),
            first_argument: constants.arguments.len(),
            instances: group.packed_instances(),
            work: group.work(&hierarchy),
            ..Batch::default()
        };
        let (code, values) = code_of(&group, &layout);
        let mut registers = RegisterAllocator::new(batch.width().min(tile_lanes(precision)), values.iter().copied());
        let flags = group.job.uses.iter().enumerate().filter(|(_, usage)| matches!(usage, Use::Flag(_)));
        for ((index, _), offset) in flags.zip(&mut flag_bytes) {
            registers.bind(Value::Arg(index), Operand::new(Space::Flags, offset));
        }
        let (group, layout) = (&group, &layout);
        let (hierarchy, plan, constants) = (&mut hierarchy, &mut plan, &mut constants);
        let has_invariants = population.is_some() && !is_of_copies;
        Assembler {
            has_invariants,
            never_invariant: if has_invariants { never_invariant(&code, &values) } else { HashSet::default() },
            ramps: if batch.always_runs { Vec::new() } else { ramps_on_variables(&group.job) },
            group,
            layout,
            members: &members,
            hierarchy,
            plan,
            constants,
            batch,
            registers,
        }
        .run(&code, &values);
    }
    let mut first = 0;
    for size in stage_sizes {
        let stage = Stage::new(&plan.batches, first..first + size);
        plan.peak_work = plan.peak_work.max(stage.work);
        plan.stages.push(stage);
        first += size;
    }
    plan.numbering = Numbering::new(&plan);
    plan.places = Packed::new(layout.places.iter().map(|&cell| if cell == NOWHERE { 0 } else { cell + 1 }));
    (plan.rings, plan.cells) = (layout.rings, layout.cells.next_multiple_of(BLOCK));
    plan.open_columns = layout.open_columns;
    hierarchy.index();
    Machine::new(plan, constants, hierarchy)
}

fn check_picks(schedule: &Schedule, hierarchy: &Hierarchy) -> Result<(), PlanError> {
    let are_there = |group: &Group| {
        (0..group.job.uses.len()).filter(|&index| group.job.uses[index] == Use::Pick).all(|index| {
            let mut picks = group.ids(index).into_iter().zip(group.offsets(index));
            picks.all(|(var, lane)| lane < schedule.lanes_of(var, hierarchy))
        })
    };
    PlanError::unless(schedule.groups.iter().all(are_there), "a job picks a lane that its population lacks")
}

/// The columns that one instruction is the first to use, and what it writes to scattered cells.
#[derive(Default)]
struct Pending {
    /// Those of ramps that gather are a second stream, which goes unread while replicas hold their lines.
    numbers: [(Vec<Value>, Vec<FloatVec>); 2],
    /// The stream of the operand in hand.
    stream: usize,
    lists: (Vec<usize>, Vec<Vec<u32>>),
    scatters: Vec<[Operand; 2]>,
}

struct Assembler<'a> {
    /// Whether the numbers that all lanes share are sure to stay so.
    has_invariants: bool,
    never_invariant: HashSet<Value>,
    ramps: Vec<PlainRamp>,
    group: &'a Group,
    layout: &'a Layout,
    members: &'a [Member],
    hierarchy: &'a mut Hierarchy,
    plan: &'a mut Plan,
    constants: &'a mut ConstantPool,
    batch: Batch,
    registers: RegisterAllocator,
}

const fn immediate(offset: u32) -> Operand {
    Operand::new(Space::Immediate, offset)
}

impl Assembler<'_> {
    fn run(mut self, code: &[Instruction], values: &[Value]) {
        let job = &self.group.job;
        if let Some(fold) = self.group.fold {
            self.reduction(fold);
        }
        if !self.ramps.is_empty() && !values.iter().any(|value| matches!(value, Value::Joins(_))) {
            self.batch.gate = Gate::of(job).map(Box::new);
        }
        self.constants.arguments.resize(self.batch.first_argument + job.arguments(), None);
        for (opcode, values) in decode(code, values) {
            self.instruction(opcode, values);
            values.iter().for_each(|&value| self.registers.release(value));
        }
        (self.batch.code.end, self.batch.operands.end) = (self.plan.code.len(), self.constants.operands.len());
        self.plan.scratch = self.plan.scratch.max(self.registers.used);
        self.plan.batches.push(self.batch);
    }

    fn reduction(&mut self, fold: Fold) {
        let members = self.batch.population.expect("only populations are reduced");
        let [from, to] = [0, 1].map(|index| self.layout.places[self.group.job.id(index) as usize]);
        self.batch.population = population_of(self.members, self.group.job.id(1));
        assert!(self.batch.population.is_none_or(|parent| self.hierarchy.parent(members) == Some(parent)));
        self.batch.lanes = self.hierarchy.capacity(self.batch.population) as usize;
        self.batch.reduction = Some(Reduction { fold, members, from, to });
        if self.batch.population.is_none() {
            self.batch.writes.push(Access::Cell(to));
        }
    }

    fn instruction(&mut self, opcode: Opcode, values: &[Value]) {
        let mut pending = Pending::default();
        for (&value, kind) in values.iter().zip(opcode.signature().kinds()) {
            let (is_x, lists) = (kind == Kind::Gatherable && opcode.has_ramps(), pending.lists.0.len());
            // What one instruction alone reads may take a form that only it understands.
            let kind = if self.registers.is_last_use(value) { kind } else { Kind::Input };
            let place = match value {
                _ if self.registers.place(value).is_some() => None,
                Value::Immediate(value) => Some(immediate(value)),
                Value::Joins(position) => {
                    let joins = self.group.operands(position).into_iter().map(|joins| match joins.source() {
                        Source::Immediate(joins) => Join::as_number(joins),
                        Source::Temp(_) | Source::Arg(_) => unreachable!("the job is well formed"),
                    });
                    pending.numbers[0].extend([(value, FloatVec::rounded(self.constants.precision, joins))]);
                    None
                }
                Value::Temp(_) if opcode == Opcode::Place => Some(self.registers.reserve(value)),
                Value::Temp(_) | Value::Local(_) => Some(self.registers.allocate()),
                Value::Arg(_) if pending.numbers.iter().any(|(values, _)| values.contains(&value)) => None,
                Value::Arg(index) if self.group.job.uses[index] == Use::Number => {
                    self.number(index, kind, &mut pending)
                }
                Value::Arg(index) => self.variable(index, kind, &mut pending),
            };
            place.into_iter().for_each(|place| self.registers.bind(value, place));
            if is_x {
                pending.stream = pending.lists.0.len() - lists;
            }
        }
        self.store_columns(&pending);
        let mut operands: Vec<_> = values.iter().filter_map(|&value| self.registers.place(value)).collect();
        if self.is_invariant(opcode, values, &operands) {
            operands[0] = Operand::new(Space::Invariant, operands[0].offset);
            self.registers.bind(values[0], operands[0]);
        }
        self.emit(opcode, &operands);
        pending.scatters.into_iter().for_each(|operands| self.emit(Opcode::Scatter, &operands));
    }

    /// Whether it gives every instance the same one temporary result, so that a strip of them is enough.
    fn is_invariant(&self, opcode: Opcode, values: &[Value], operands: &[Operand]) -> bool {
        self.has_invariants
            && opcode.signature().is_pure
            && matches!(values[0], Value::Temp(_) | Value::Local(_))
            && !self.never_invariant.contains(&values[0])
            && opcode.signature().outputs() == 1
            && operands[1..].iter().all(|operand| operand.is_uniform() && operand.space != Space::Flags)
    }

    fn store_columns(&mut self, Pending { numbers, lists, .. }: &Pending) {
        for (values, columns) in numbers {
            for (&value, operand) in values.iter().zip(self.constants.interleave(columns)) {
                if let Value::Arg(index) = value {
                    self.constants.arguments[self.batch.first_argument + index] = Some(operand);
                }
                self.registers.bind(value, operand);
            }
        }
        for (&index, operand) in lists.0.iter().zip(self.plan.indexes.interleave(Space::Gathered, &lists.1)) {
            self.note(index, Access::Listed(operand));
            self.registers.bind(Value::Arg(index), operand);
        }
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.plan.code.push(Instruction { opcode, operands: operands.len() as u16 });
        self.constants.operands.extend_from_slice(operands);
        let lists = operands.iter().filter(|operand| operand.space == Space::Gathered).count();
        self.batch.work += ((lists + usize::from(opcode == Opcode::Inherit)) * TRANSFER_COST * self.batch.lanes) as u64;
    }

    /// Emits an instruction that fills a new register.
    fn load(&mut self, opcode: Opcode, inputs: &[Operand]) -> Operand {
        let register = self.registers.allocate();
        self.emit(opcode, &[&[register], inputs].concat());
        register
    }

    /// Where a variable is, unless it has become one of the pending columns.
    fn variable(&mut self, index: usize, kind: Kind, pending: &mut Pending) -> Option<Operand> {
        let usage = self.group.job.uses[index];
        let mut cells = self.group.ids(index);
        cells.iter_mut().for_each(|var| *var = self.layout.places[*var as usize]);
        cells.iter_mut().zip(self.group.offsets(index)).for_each(|(cell, offset)| *cell += offset);
        self.batch.always_runs |= usage == Use::Pick && cells.iter().any(|&it| it as usize >= self.layout.world_cells);
        let access = match (usage, self.batch.population) {
            (Use::Ring(_) | Use::Across, _) | (Use::Read | Use::Write, Some(_)) => {
                return Some(Operand::new(Space::Cells, cells[0]));
            }
            (Use::Inherit(Some(ancestor)), population) => {
                let lineage = self.hierarchy.trace(population.expect("the world has no ancestor"), ancestor);
                return Some(self.load(Opcode::Inherit, &[immediate(cells[0]), immediate(lineage)]));
            }
            (Use::Read | Use::Write, None) if self.layout.is_run(&cells) => Access::Run(cells[0]),
            _ if usage != Use::Write && cells.iter().all(|&cell| cell == cells[0]) => Access::Cell(cells[0]),
            _ if kind == Kind::Gatherable => {
                pending.lists.extend([(index, cells)]);
                return None;
            }
            _ => Access::Listed(self.plan.indexes.interleave(Space::Gathered, &[cells])[0]),
        };
        self.note(index, access);
        Some(match access {
            Access::Run(offset) => Operand::new(Space::Cells, offset),
            Access::Cell(offset) => Operand { space: Space::Cells, stride: 0, offset },
            Access::Listed(list) if usage == Use::Write => {
                let register = self.registers.allocate();
                pending.scatters.push([register, list]);
                register
            }
            Access::Listed(list) => self.load(Opcode::Gather, &[list]),
        })
    }

    fn note(&mut self, index: usize, access: Access) {
        let ramps = self.ramps.iter().filter(|ramp| ramp.x == index);
        let is_alone = ramps.clone().count() == 1;
        let ramps = ramps.map(|&PlainRamp { numbers, in_gate, .. }| RampRead { access, numbers, is_alone, in_gate });
        match self.group.job.uses[index] {
            Use::Write => self.batch.writes.push(access),
            _ if ramps.clone().next().is_some() => self.batch.ramps.extend(ramps),
            _ => self.batch.reads.push(access),
        }
    }

    /// Where a number is, unless it has become one of the pending columns.
    fn number(&mut self, index: usize, kind: Kind, pending: &mut Pending) -> Option<Operand> {
        let operand = if self.group.varies(index) {
            let column = self.group.numbers(index);
            let signed = (kind == Kind::Slope).then(|| self.constants.signed(column.as_slice())).flatten();
            pending.numbers[pending.stream].extend(signed.is_none().then_some((Value::Arg(index), column)));
            signed
        } else {
            Some(self.constants.scalar(self.group.job.args.number(index)))
        };
        self.constants.arguments[self.batch.first_argument + index] = operand;
        operand
    }
}
