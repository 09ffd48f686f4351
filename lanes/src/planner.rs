//! Puts each job into the earliest stage that its variables allow, beside the jobs that are like it.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::isa::{Fold, decode};
use crate::job::{Job, Population, Use, Var};
use crate::{Kinship, Machine, STRIP};

/// Jobs are numbered in the order in which they were submitted.
pub type JobId = u32;

#[derive(Default)]
pub struct Planner {
    pub(crate) vars: Vec<VarInfo>,
    pub(crate) groups: Vec<Group>,
    pub(crate) seats: Vec<Seat>,
    index: HashTable<u32>,
    /// No job of the world goes into an earlier stage than this.
    floor: u32,
    last_world_stage: u32,
}

pub(crate) struct VarInfo {
    pub population: Population,
    /// Whether someone outside the machine reads it, or a later Tick does.
    pub kept: bool,
    written: Stamp,
    read: Stamp,
}

/// When a variable was last touched: twice the stage, plus 1 unless a lane of a population touched only its own.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stamp(u32);

impl Stamp {
    fn new(stage: u32, own_lane: bool) -> Self {
        Self(2 * stage + u32::from(!own_lane))
    }

    /// The jobs of a population run in order within a stage, so they need not wait for each other.
    fn first_free_stage(self, own_lane: bool) -> u32 {
        if own_lane { self.0.div_ceil(2) } else { self.0 / 2 + 1 }
    }
}

/// A batch in the making.
pub(crate) struct Group {
    pub stage: u32,
    hash: u64,
    /// The code of all its lanes. A reduction has none, and reads its first argument and writes its second.
    pub job: Job,
    pub fold: Option<Fold>,
    /// For a group of the world: its jobs so far.
    pub lanes: usize,
    /// Each argument lane by lane, or nothing while all lanes agree with `job.args`.
    pub columns: Vec<Vec<u32>>,
}

/// Where a job went: its lane in a batch of the world, or its first argument in a population's.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub batch: u32,
    pub at: u32,
}

/// What a machine will take, known before any of it is allocated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The operands that the costliest Tick moves, which is roughly proportional to its time.
    pub work: u64,
    /// An upper bound on the numbers that it stores.
    pub cells: u64,
}

impl Footprint {
    pub const fn bytes(self) -> u64 {
        self.cells.saturating_mul(4)
    }
}

impl Group {
    pub fn arg(&self, index: usize, lane: usize) -> u32 {
        *self.columns.get(index).and_then(|column| column.get(lane)).unwrap_or(&self.job.args[index])
    }

    pub fn lanes(&self, kinship: &Kinship) -> usize {
        if self.job.population.is_some() { kinship.count(self.job.population) as usize } else { self.lanes }
    }

    pub fn work(&self, kinship: &Kinship) -> u64 {
        let code = decode(&self.job.code, &self.job.operands);
        let per_lane: usize = code.map(|(opcode, operands)| opcode.work(operands.len())).sum();
        per_lane.max(2) as u64 * self.lanes(kinship).next_multiple_of(STRIP) as u64
    }

    fn takes(&self, stage: u32, job: &Job) -> bool {
        let own = &self.job;
        (self.stage, own.population, own.only_at_start) == (stage, job.population, job.only_at_start)
            && (job.population.is_some()
                || own.family == job.family
                    && own.operands == job.operands
                    && own.code == job.code
                    && own.uses == job.uses)
    }

    /// Gives the job its place in the batch.
    fn admit(&mut self, job: &Job) -> usize {
        if job.population.is_some() {
            self.job.append(job);
            return self.job.args.len() - job.args.len();
        }
        for ((column, &first), &arg) in self.columns.iter_mut().zip(&self.job.args).zip(&job.args) {
            if !column.is_empty() || arg != first {
                column.resize(self.lanes, first);
                column.push(arg);
            }
        }
        self.lanes += 1;
        self.lanes - 1
    }
}

impl Planner {
    /// A new variable, 0 until something writes it. One that is not `kept` must be written before it is read on each
    /// Tick, and may then live in a register.
    pub fn var(&mut self, population: Population, kept: bool) -> Var {
        self.vars.push(VarInfo { population, kept, written: Stamp::default(), read: Stamp::default() });
        Var { id: self.vars.len() as u32 - 1, population }
    }

    pub fn next_job(&self) -> JobId {
        self.seats.len() as JobId
    }

    /// Keeps later jobs of the world after all earlier ones, so that like jobs meet in one stage.
    pub fn barrier(&mut self) {
        self.floor = self.last_world_stage + 1;
    }

    pub fn submit(&mut self, job: &Job) {
        let stage = self.claim_stage(job, job.population.is_some() && !job.only_at_start);
        let hash = match job.population {
            Some(population) => FixedState::default().hash_one((stage, population)),
            None => {
                let opcodes = job.code.iter().fold(0u64, |sum, instr| sum.rotate_left(6) ^ instr.opcode as u64);
                let operands: &[u8] = bytemuck::cast_slice(&job.operands);
                let sizes = job.uses.iter().fold(0u64, |sum, usage| match *usage {
                    Use::Ring(size) | Use::Pick(size) => sum.rotate_left(11) ^ u64::from(size),
                    _ => sum.rotate_left(1) ^ u64::from(*usage == Use::Number),
                });
                FixedState::default().hash_one((stage, job.family, opcodes, sizes, operands))
            }
        };
        let groups = &mut self.groups;
        let seat = match self.index.find(hash, |&group| groups[group as usize].takes(stage, job)) {
            Some(&batch) => Seat { batch, at: groups[batch as usize].admit(job) as u32 },
            None => {
                let batch = groups.len() as u32;
                let columns = if job.population.is_some() { Vec::new() } else { vec![Vec::new(); job.args.len()] };
                groups.push(Group { stage, hash, job: job.clone(), fold: None, lanes: 1, columns });
                self.index.insert_unique(hash, batch, |&group| groups[group as usize].hash);
                Seat { batch, at: 0 }
            }
        };
        self.seats.push(seat);
    }

    /// Folds the members' values of `from` into `to`, a variable of their parent.
    pub fn reduce(&mut self, fold: Fold, from: Var, to: Var, only_at_start: bool) {
        let (uses, args) = (vec![Use::Read, Use::Write], vec![from.id, to.id]);
        let job = Job { population: from.population, only_at_start, uses, args, ..Job::default() };
        let stage = self.claim_stage(&job, false);
        self.groups.push(Group { stage, hash: 0, job, fold: Some(fold), lanes: 1, columns: Vec::new() });
    }

    /// The first stage in which the job sees what earlier jobs wrote and spoils nothing that they read.
    fn claim_stage(&mut self, job: &Job, joinable: bool) -> u32 {
        let accesses = || {
            job.uses.iter().zip(&job.args).filter_map(move |(usage, &var)| match usage {
                Use::Number | Use::Flag(_) => None,
                Use::Read => Some((var as usize, false, joinable)),
                Use::Inherit(_) | Use::Pick(_) => Some((var as usize, false, false)),
                Use::Write | Use::Ring(_) => Some((var as usize, true, joinable)),
            })
        };
        let mut stage = if job.population.is_none() { self.floor.max(1) } else { 1 };
        for (var, writes, own_lane) in accesses() {
            let VarInfo { written, read, .. } = self.vars[var];
            stage = stage.max(if writes { written.max(read) } else { written }.first_free_stage(own_lane));
        }
        for (var, writes, own_lane) in accesses() {
            let info = &mut self.vars[var];
            let stamp = if writes { &mut info.written } else { &mut info.read };
            *stamp = Stamp::new(stage, own_lane).max(*stamp);
        }
        if job.population.is_none() {
            self.last_world_stage = self.last_world_stage.max(stage);
        }
        stage
    }

    pub fn footprint(&self, kinship: &Kinship) -> Footprint {
        let work = self.groups.iter().map(|group| group.work(kinship)).sum();
        Footprint { work, cells: crate::layout::cells_needed(self, kinship) }
    }

    /// # Panics
    /// If the [`footprint`](Self::footprint) is 2³² cells or more, or a job picks a lane that its population lacks.
    pub fn finish(self, kinship: Kinship) -> Machine {
        crate::assemble::assemble(self, kinship)
    }
}
