//! Loop fusion: makes fewer passes over a population.
//!
//! A rule that reads a field of the world waits for that field's step, and so lands a stage after the steps of its own
//! population. Where nothing in between depends on the earlier jobs, they can wait too, and both are one program.

use foldhash::HashMap;

use crate::group::Group;
use crate::job::Touch;
use crate::schedule::Location;

/// The groups that could still be put off to a later stage.
#[derive(Default)]
struct Candidates {
    /// By population.
    latest: HashMap<u32, usize>,
    /// By variable, those that read it and those that write it, each with whether a lane touches only its own.
    touching: HashMap<u32, [Vec<(usize, bool)>; 2]>,
}

/// Returns for each group the one that now has its jobs, and where its arguments start there.
pub(crate) fn fuse(groups: &mut [Group]) -> Vec<Location> {
    let mut hosts = Vec::from_iter((0..groups.len() as u32).map(|batch| Location { batch, at: 0 }));
    let mut order = Vec::from_iter(groups.iter().enumerate().map(|(index, group)| (group.stage, index)));
    order.sort_unstable();
    let joined = |group: &Group| group.job.population.filter(|_| group.job.is_joinable());
    let last: HashMap<_, _> = order.iter().filter_map(|&(_, index)| Some((joined(&groups[index])?, index))).collect();
    let mut candidates = Candidates::default();
    for of_stage in order.chunk_by(|one, other| one.0 == other.0) {
        for &(_, index) in of_stage {
            candidates.keep_ahead_of(index, groups);
        }
        for &(stage, index) in of_stage {
            let Some(population) = joined(&groups[index]) else { continue };
            let host = candidates.latest.remove(&population).unwrap_or(index);
            if last[&population] != index {
                candidates.add(population, host, &groups[index]);
            }
            if host != index {
                let later = std::mem::take(&mut groups[index].job);
                hosts[index] = Location { batch: host as u32, at: groups[host].job.arguments() as u32 };
                groups[host].job.append(&later, &later.args.words);
                groups[host].stage = stage;
            }
        }
    }
    hosts
}

impl Candidates {
    fn add(&mut self, population: u32, host: usize, group: &Group) {
        self.latest.insert(population, host);
        for Touch { arg, writes, own_lane } in group.job.touches() {
            let others = &mut self.touching.entry(group.job.id(arg)).or_default()[usize::from(writes)];
            others.extend((others.last() != Some(&(host, own_lane))).then_some((host, own_lane)));
        }
    }

    /// Drops those that must have finished before a group begins.
    fn keep_ahead_of(&mut self, index: usize, groups: &[Group]) {
        for Touch { arg, writes, own_lane } in groups[index].job.touches() {
            if self.latest.is_empty() {
                return;
            }
            for var in groups[index].ids(arg) {
                let lists =
                    self.touching.get_mut(&var).into_iter().flat_map(|lists| &mut lists[usize::from(!writes)..]);
                for (other, _) in lists.flat_map(|list| list.extract_if(.., |other| !(own_lane && other.1))) {
                    let population = groups[other].job.population.expect("only those of populations are added");
                    if self.latest.get(&population) == Some(&other) {
                        self.latest.remove(&population);
                    }
                }
            }
        }
    }
}
