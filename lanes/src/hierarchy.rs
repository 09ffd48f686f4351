//! How many instances each population has, and which parent each belongs to.

use crate::{Population, STRIP};

#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    populations: Vec<Members>,
    lineages: Vec<Lineage>,
    /// The position of each population's lineage to an ancestor.
    traced: foldhash::HashMap<(u32, u32), u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Members {
    count: u32,
    parent: Population,
    /// Each instance's parent; empty under the world.
    parents: Vec<u32>,
    /// Where each parent's members start, and where the last one's end.
    pub starts: Vec<u32>,
    /// The instances sorted by parent; empty if that is their own order.
    pub order: Vec<u32>,
    stale: bool,
}

/// Each instance's row in one of its ancestors, padded to whole strips.
#[derive(Clone, Debug)]
struct Lineage {
    population: u32,
    ancestor: u32,
    rows: Vec<u32>,
}

impl Hierarchy {
    /// Declares a population, before or after its parent. `parents` has a row of the parent for each instance, or is
    /// empty under the world.
    pub fn declare(&mut self, population: u32, count: u32, parent: Population, parents: Vec<u32>) {
        assert!(count > 0 && parents.len() == if parent.is_some() { count as usize } else { 0 });
        let known = self.populations.len().max(population as usize + 1);
        self.populations.resize_with(known, Members::default);
        self.populations[population as usize] = Members { count, parent, parents, stale: true, ..Members::default() };
    }

    pub fn count(&self, population: Population) -> u32 {
        population.map_or(1, |population| self.members(population).count)
    }

    pub fn parent(&self, population: u32) -> Population {
        self.members(population).parent
    }

    pub fn parents(&self, population: u32) -> &[u32] {
        &self.members(population).parents
    }

    /// The row in `ancestor`, which may be the population itself, of one instance.
    pub fn ancestor_row(&self, mut population: Population, mut row: u32, ancestor: Population) -> u32 {
        while let Some(members) = population.filter(|_| population != ancestor).map(|own| self.members(own)) {
            (population, row) = (members.parent, members.parents.get(row as usize).copied().unwrap_or(0));
        }
        row
    }

    pub(crate) fn reparent(&mut self, population: u32, instance: u32, parent: u32) {
        let members = &mut self.populations[population as usize];
        members.parents[instance as usize] = parent;
        members.stale = true;
    }

    pub(crate) fn members(&self, population: u32) -> &Members {
        &self.populations[population as usize]
    }

    /// Asks for a table of each instance's row in an ancestor, and returns its number.
    pub(crate) fn trace(&mut self, population: u32, ancestor: u32) -> u32 {
        *self.traced.entry((population, ancestor)).or_insert_with(|| {
            self.lineages.push(Lineage { population, ancestor, rows: Vec::new() });
            self.lineages.len() as u32 - 1
        })
    }

    pub(crate) fn lineage(&self, number: u32) -> &[u32] {
        &self.lineages[number as usize].rows
    }

    /// How many rows the ancestor of a lineage has.
    pub(crate) fn lineage_rows(&self, number: u32) -> usize {
        self.members(self.lineages[number as usize].ancestor).count as usize
    }

    /// Brings the tables that follow from `parents` up to date, and checks that every parent exists.
    pub(crate) fn refresh(&mut self) {
        for index in 0..self.populations.len() {
            let groups = self.count(self.populations[index].parent);
            self.populations[index].regroup(groups as usize);
        }
        let mut lineages = std::mem::take(&mut self.lineages);
        for Lineage { population, ancestor, rows } in &mut lineages {
            let count = self.members(*population).count;
            rows.clear();
            rows.extend((0..count).map(|row| self.ancestor_row(Some(*population), row, Some(*ancestor))));
            rows.resize(rows.len().next_multiple_of(STRIP), 0);
        }
        self.lineages = lineages;
    }
}

impl Members {
    fn regroup(&mut self, groups: usize) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        self.starts.clear();
        self.starts.resize(groups + 1, 0);
        self.parents.iter().for_each(|&parent| self.starts[1..][parent as usize] += 1);
        (1..groups).for_each(|group| self.starts[group] += self.starts[group - 1]);
        self.starts[groups] = self.count;
        self.order.clear();
        if !self.parents.is_sorted() {
            self.order.extend(0..self.count);
            self.order.sort_unstable_by_key(|&instance| (self.parents[instance as usize], instance));
        }
    }
}
