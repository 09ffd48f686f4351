//! Every job in its batch, before any of them has memory.

use crate::group::{Group, Store};
use crate::{JobId, Kinship, Machine, Packed, Population, Var};

pub struct Schedule {
    /// How many variables there are.
    pub(crate) vars: usize,
    /// Those that belong to populations, in order.
    pub(crate) members: Vec<Member>,
    /// In the order in which they run.
    pub(crate) groups: Vec<Group>,
    pub(crate) store: Store,
    pub(crate) seats: Seats,
}

pub(crate) struct Member {
    pub var: Var,
    /// Whether someone outside the machine reads it, or a later Tick does.
    pub kept: bool,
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

impl Schedule {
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

/// The population of a variable, given those of a schedule that have one.
pub(crate) fn population_of(members: &[Member], id: u32) -> Population {
    members[members.binary_search_by_key(&id, |member| member.var.id).ok()?].var.population
}

/// Where a job went: its lane in a batch of the world, or its first argument in a population's.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub batch: u32,
    pub at: u32,
}

const SIGNPOSTS: usize = 256;

/// Each job's seat, as one number that counts through all batches.
#[derive(Default)]
pub(crate) struct Seats {
    firsts: Vec<u32>,
    /// The batch of every [`SIGNPOSTS`]th number, and one beyond the last.
    signposts: Vec<u32>,
    numbers: Packed,
}

impl Seats {
    pub fn new(groups: &[Group], seats: impl Iterator<Item = Seat> + Clone) -> Self {
        let sizes = groups.iter().map(|group| (group.lanes + group.job.args.len()) as u32);
        let firsts: Vec<_> = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        let end = groups.iter().map(|group| group.lanes + group.job.args.len()).sum::<usize>() + SIGNPOSTS;
        let batch_of = |number| firsts.partition_point(|&first| first as usize <= number).saturating_sub(1) as u32;
        let signposts = (0..end).step_by(SIGNPOSTS).map(batch_of).collect();
        Self { numbers: Packed::new(seats.map(|seat| firsts[seat.batch as usize] + seat.at)), signposts, firsts }
    }

    #[inline]
    pub fn expect(&self, job: JobId) {
        self.numbers.expect(job as usize);
    }

    #[inline]
    pub fn get(&self, job: JobId) -> Option<Seat> {
        let number = ((job as usize) < self.numbers.len()).then(|| self.numbers.get(job as usize))?;
        let [least, most] = [0, 1].map(|next| self.signposts[number as usize / SIGNPOSTS + next] as usize);
        let batch = least + self.firsts[least + 1..=most].partition_point(|&first| first <= number);
        Some(Seat { batch: batch as u32, at: number - self.firsts[batch] })
    }
}
