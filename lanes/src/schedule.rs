//! Every job in its batch, before any of them has memory.

use worldscript_stdlib::Precision;

use crate::group::Group;
use crate::{Hierarchy, JobId, Machine, Packed, PlanError, Population, Var};

pub struct Schedule {
    pub(crate) precision: Precision,
    /// How many variables there are.
    pub(crate) vars: usize,
    /// Those that belong to populations, in order.
    pub(crate) members: Vec<Member>,
    /// Those of unrolled populations instead, each with its number of instances.
    pub(crate) short_columns: Vec<(u32, u8)>,
    /// In the order in which they run.
    pub(crate) groups: Vec<Group>,
    pub(crate) locations: Locations,
    /// Whether a number that the lanes of a population share may come to differ between them.
    pub(crate) is_of_copies: bool,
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
    /// An upper bound on its memory.
    pub bytes: u64,
}

impl Schedule {
    pub fn footprint(&self, hierarchy: &Hierarchy) -> Footprint {
        let work = self.groups.iter().map(|group| group.work(hierarchy)).sum();
        Footprint { work, bytes: crate::layout::bytes_needed(self, hierarchy) }
    }

    /// How many lanes a variable has.
    pub(crate) fn lanes_of(&self, var: u32, hierarchy: &Hierarchy) -> u32 {
        match self.short_columns.binary_search_by_key(&var, |column| column.0) {
            Ok(at) => self.short_columns[at].1.into(),
            Err(_) => hierarchy.capacity(population_of(&self.members, var)),
        }
    }

    /// # Panics
    /// If the [`footprint`](Self::footprint) is 16 GiB or more, since cells are numbered with 32 bits.
    pub fn finish(self, hierarchy: Hierarchy) -> Result<Machine, PlanError> {
        crate::assemble::assemble(self, hierarchy)
    }
}

/// The population of a variable, given those of a schedule that have one.
pub(crate) fn population_of(members: &[Member], id: u32) -> Population {
    members[members.binary_search_by_key(&id, |member| member.var.id).ok()?].var.population
}

/// Where a job went: its first lane in a batch of the world, or its first argument in a population's.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub batch: u32,
    pub at: u32,
}

const SAMPLED: usize = 256;

/// Each job's location, as one number that counts through all batches.
#[derive(Default)]
pub(crate) struct Locations {
    firsts: Vec<u32>,
    /// The batch of every [`SAMPLED`]th number, and one beyond the last.
    samples: Vec<u32>,
    numbers: Packed,
}

impl Locations {
    pub fn new(groups: &[Group], locations: impl Iterator<Item = Location> + Clone) -> Self {
        let sizes = groups.iter().map(|group| (group.lanes + group.job.arguments()) as u32);
        let firsts: Vec<_> = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        let end = groups.iter().map(|group| group.lanes + group.job.arguments()).sum::<usize>() + SAMPLED;
        let batch_of = |number| firsts.partition_point(|&first| first as usize <= number).saturating_sub(1) as u32;
        let samples = (0..end).step_by(SAMPLED).map(batch_of).collect();
        Self {
            numbers: Packed::new(locations.map(|location| firsts[location.batch as usize] + location.at)),
            samples,
            firsts,
        }
    }

    #[inline]
    pub fn prefetch(&self, job: JobId) {
        self.numbers.prefetch(job as usize);
    }

    #[inline]
    pub fn get(&self, job: JobId) -> Option<Location> {
        let number = ((job as usize) < self.numbers.len()).then(|| self.numbers.get(job as usize))?;
        let [least, most] = [0, 1].map(|next| self.samples[number as usize / SAMPLED + next] as usize);
        let batch = least + self.firsts[least + 1..=most].partition_point(|&first| first <= number);
        Some(Location { batch: batch as u32, at: number - self.firsts[batch] })
    }
}
