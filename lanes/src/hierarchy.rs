//! How many instances each population has, and which parent each belongs to.
//!
//! The rows of a population have no gaps. In an open one a newcomer takes the next row, and the last instance takes the
//! row of one that goes.

use crate::member_lists::{MemberLists, MemberRows};
use crate::topology::Matching;
use crate::{Population, STRIP, Topology};

/// The parent of an instance that has none, which only happens where a population is open.
pub const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    populations: Vec<Members>,
    lineages: Vec<Lineage>,
    /// The position of each population's lineage to an ancestor.
    traced: foldhash::HashMap<(u32, u32), u32>,
}

#[derive(Clone, Debug, Default)]
struct Members {
    count: u32,
    /// The most that there may be, if the population is open.
    ceiling: Option<u32>,
    parent: Population,
    /// Each instance's parent; empty under the world.
    parents: Vec<u32>,
    member_lists: MemberLists,
    topology: Option<Topology>,
    /// The populations that belong to it, and its own lineages.
    children: Vec<u32>,
    lineages: Vec<u32>,
}

/// All that changes in one population between two Ticks, in this order.
#[derive(Default)]
pub struct Turnover {
    /// The parent of every instance, if any has moved.
    pub parents: Option<Vec<u32>>,
    /// The rows that leave, highest first. The last instance takes each.
    pub leaving: Vec<u32>,
    /// The parent of each newcomer.
    pub joining: Vec<u32>,
}

/// Each instance's row in one of its ancestors, or 0 if it has none, padded to whole strips of the capacity.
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
        assert!(parents.len() == if parent.is_some() { count as usize } else { 0 });
        let known = self.populations.len().max(population as usize + 1);
        self.populations.resize_with(known, Members::default);
        self.populations[population as usize] = Members { count, parent, parents, ..Members::default() };
    }

    /// Lets instances join a declared population, up to a ceiling, and leave it.
    pub fn open(&mut self, population: u32, ceiling: u32) {
        let members = &mut self.populations[population as usize];
        assert!(members.count.max(1) <= ceiling);
        members.ceiling = Some(ceiling);
    }

    #[inline]
    pub fn count(&self, population: Population) -> u32 {
        population.map_or(1, |population| self.members(population).count)
    }

    /// The instances that it has memory for.
    pub fn capacity(&self, population: Population) -> u32 {
        population.and_then(|population| self.members(population).ceiling).unwrap_or(self.count(population))
    }

    pub fn is_open(&self, population: Population) -> bool {
        population.is_some_and(|population| self.members(population).ceiling.is_some())
    }

    pub(crate) fn parent(&self, population: u32) -> Population {
        self.members(population).parent
    }

    pub fn parents(&self, population: u32) -> &[u32] {
        &self.members(population).parents
    }

    /// The populations that belong to this one.
    pub fn children(&self, population: u32) -> &[u32] {
        &self.members(population).children
    }

    /// The instances of a population that belong to this row of its parent, in order.
    pub fn members_of(&self, population: u32, parent: u32) -> impl DoubleEndedIterator<Item = u32> + '_ {
        let (run, list) = match self.member_lists(population).of(parent as usize) {
            MemberRows::Run(run) => (run, &[][..]),
            MemberRows::List(list) => (0..0, list),
        };
        run.map(|row| row as u32).chain(list.iter().copied())
    }

    /// The row in `ancestor`, which may be the population itself, of one instance; else [`NO_PARENT`].
    pub fn ancestor_row(&self, mut population: Population, mut row: u32, ancestor: Population) -> u32 {
        while let Some(members) = population.filter(|_| population != ancestor).map(|own| self.members(own)) {
            let parent = || members.parents.get(row as usize).copied().unwrap_or(NO_PARENT);
            (population, row) = (members.parent, members.parent.map_or(0, |_| parent()));
        }
        row
    }

    fn members(&self, population: u32) -> &Members {
        &self.populations[population as usize]
    }

    #[inline]
    pub(crate) fn member_lists(&self, population: u32) -> &MemberLists {
        &self.members(population).member_lists
    }

    #[inline]
    pub fn topology(&self, population: u32) -> Option<&Topology> {
        self.members(population).topology.as_ref()
    }

    /// Gives a declared population its neighbours.
    pub(crate) fn connect(&mut self, population: u32, topology: Topology) {
        self.populations[population as usize].topology = Some(topology);
    }

    /// Asks for a table of each instance's row in an ancestor, and returns its number.
    pub(crate) fn trace(&mut self, population: u32, ancestor: u32) -> u32 {
        *self.traced.entry((population, ancestor)).or_insert_with(|| {
            self.populations[population as usize].lineages.push(self.lineages.len() as u32);
            self.lineages.push(Lineage { population, ancestor, rows: Vec::new() });
            self.lineages.len() as u32 - 1
        })
    }

    pub(crate) fn lineage(&self, number: u32) -> &[u32] {
        &self.lineages[number as usize].rows
    }

    /// How many rows the ancestor of a lineage may have.
    pub(crate) fn lineage_rows(&self, number: u32) -> usize {
        self.capacity(Some(self.lineages[number as usize].ancestor)) as usize
    }

    /// Makes the tables that follow from `parents`, and checks that every parent exists.
    pub(crate) fn index(&mut self) {
        for own in 0..self.populations.len() {
            let Some(parent) = self.populations[own].parent else { continue };
            self.populations[parent as usize].children.push(own as u32);
            let (count, is_open) = (self.count(Some(parent)) as usize, self.is_open(Some(parent)));
            let members = &mut self.populations[own];
            let are_runs = !is_open && members.ceiling.is_none() && members.parents.is_sorted();
            members.member_lists =
                if are_runs { MemberLists::runs } else { MemberLists::lists }(&members.parents, count);
        }
        (0..self.lineages.len()).for_each(|number| self.retrace_all(number));
    }

    fn retrace_all(&mut self, number: usize) {
        let Lineage { population, ancestor, ref mut rows } = self.lineages[number];
        let (mut rows, mut level) = (std::mem::take(rows), self.members(population));
        rows.resize((self.capacity(Some(population)) as usize).next_multiple_of(STRIP), 0);
        let own = &mut rows[..level.count as usize];
        own.copy_from_slice(&level.parents);
        while let Some(parent) = level.parent.filter(|&parent| parent != ancestor) {
            level = self.members(parent);
            own.iter_mut().for_each(|row| *row = level.parents.get(*row as usize).copied().unwrap_or(NO_PARENT));
        }
        own.iter_mut().for_each(|row| *row = if *row == NO_PARENT { 0 } else { *row });
        self.lineages[number].rows = rows;
    }

    fn traced_row(&self, population: u32, row: u32, ancestor: u32) -> u32 {
        Some(self.ancestor_row(Some(population), row, Some(ancestor))).filter(|&row| row != NO_PARENT).unwrap_or(0)
    }

    /// Brings the lineages of an instance and of its descendants up to date.
    fn retrace(&mut self, population: u32, row: u32) {
        for nth in 0..self.members(population).lineages.len() {
            let number = self.members(population).lineages[nth] as usize;
            self.lineages[number].rows[row as usize] = self.traced_row(population, row, self.lineages[number].ancestor);
        }
        for child in self.children(population).to_vec() {
            Vec::from_iter(self.members_of(child, row)).into_iter().for_each(|member| self.retrace(child, member));
        }
    }

    /// It takes time in proportion to the members of the two parents and the instance's descendants.
    pub(crate) fn reparent(&mut self, population: u32, instance: u32, parent: u32) {
        let count = self.count(self.members(population).parent);
        assert!(parent < count || parent == NO_PARENT);
        let Members { parents, member_lists, .. } = &mut self.populations[population as usize];
        if let Some(list) = member_lists.list_mut(parents, parents[instance as usize] as usize) {
            list.remove(list.partition_point(|&row| row < instance));
        }
        if let Some(list) = member_lists.list_mut(parents, parent as usize) {
            list.insert(list.partition_point(|&row| row < instance), instance);
        }
        parents[instance as usize] = parent;
        self.retrace(population, instance);
    }

    /// Adds an instance with no parent and no members to an open population, and gives its row.
    pub(crate) fn push(&mut self, population: u32) -> u32 {
        let members = &mut self.populations[population as usize];
        let row = members.count;
        assert!(members.ceiling.is_some_and(|ceiling| row < ceiling));
        members.count += 1;
        members.parents.extend(members.parent.map(|_| NO_PARENT));
        for child in self.children(population).to_vec() {
            self.populations[child as usize].lists_mut().push(Vec::new());
        }
        row
    }

    /// Removes an instance that has no members from an open population.
    pub(crate) fn swap_remove(&mut self, population: u32, row: u32) {
        let last = self.count(Some(population)) - 1;
        assert!(self.is_open(Some(population)) && row <= last);
        for child in self.children(population).to_vec() {
            let members = &mut self.populations[child as usize];
            assert!(members.lists_mut().swap_remove(row as usize).is_empty());
            let moved = members.lists_mut().get(row as usize).cloned().unwrap_or_default();
            moved.into_iter().for_each(|member| members.parents[member as usize] = row);
        }
        if let Some(&parent) = self.members(population).parents.last() {
            // The last row's members are gone from it, so there is nothing to trace there.
            let members = &mut self.populations[population as usize];
            members.lists_mut().get_mut(parent as usize).map(Vec::pop);
            members.parents.pop();
            if row < last {
                self.reparent(population, row, parent);
            }
        } else if row < last {
            self.retrace(population, row);
        }
        self.populations[population as usize].vacate(row);
    }

    /// Makes many changes at once, in time that follows the size of the population and of its relatives. The members of
    /// those that leave are left with no parent.
    pub(crate) fn turn_over(&mut self, population: u32, turnover: &Turnover) {
        let (members, Turnover { parents, leaving, joining }) = (&mut self.populations[population as usize], turnover);
        let (before, has_parent) = (members.count, members.parent.is_some());
        parents.iter().for_each(|parents| members.parents.copy_from_slice(parents));
        for &row in leaving {
            has_parent.then(|| members.parents.swap_remove(row as usize));
            members.vacate(row);
        }
        members.parents.extend(joining.iter().take_while(|_| has_parent));
        members.count += joining.len() as u32;
        let is_resized = leaving.len() + joining.len() > 0;
        assert!(!is_resized || members.ceiling.is_some_and(|ceiling| members.count <= ceiling));
        self.sort_members(population);

        let children = if is_resized { self.children(population).to_vec() } else { Vec::new() };
        if !children.is_empty() && !leaving.is_empty() {
            let rows = turnover.renumbering(before);
            for &child in &children {
                let parents = self.populations[child as usize].parents.iter_mut();
                parents.for_each(|parent| *parent = rows.get(*parent as usize).copied().unwrap_or(NO_PARENT));
            }
        }
        children.into_iter().for_each(|child| self.sort_members(child));
        for number in 0..self.lineages.len() {
            let mut line = std::iter::successors(Some(self.lineages[number].population), |&own| self.parent(own));
            if line.any(|own| own == population) {
                self.retrace_all(number);
            }
        }
    }

    /// It also checks that every parent exists.
    fn sort_members(&mut self, population: u32) {
        if let Some(parent) = self.parent(population) {
            let (count, members) = (self.count(Some(parent)), &mut self.populations[population as usize]);
            members.member_lists.sort(&members.parents, count as usize);
        }
    }

    /// Says which node of an open population's network a newcomer is.
    pub(crate) fn attach(&mut self, population: u32, row: u32, node: u32) {
        self.populations[population as usize].matching().into_iter().for_each(|matching| matching.set(row, node));
    }
}

impl Turnover {
    /// The new row of each of so many instances, or [`NO_PARENT`] if it leaves.
    pub fn renumbering(&self, count: u32) -> Vec<u32> {
        let (mut survivors, mut rows) = (Vec::from_iter(0..count), vec![NO_PARENT; count as usize]);
        self.leaving.iter().for_each(|&row| _ = survivors.swap_remove(row as usize));
        survivors.into_iter().zip(0..).for_each(|(old, new)| rows[old as usize] = new);
        rows
    }
}

impl Members {
    fn lists_mut(&mut self) -> &mut Vec<Vec<u32>> {
        self.member_lists.lists_mut(&self.parents)
    }

    fn matching(&mut self) -> Option<&mut Matching> {
        if let Some(Topology::Network(network)) = &mut self.topology { network.matching.as_mut() } else { None }
    }

    /// Counts one instance less, after the last has taken its row.
    fn vacate(&mut self, row: u32) {
        self.count -= 1;
        let last = self.count;
        self.matching().into_iter().for_each(|matching| matching.swap_remove(row, last));
    }
}
