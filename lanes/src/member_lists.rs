//! The members of each parent, in the order of their rows.

use std::ops::Range;

use crate::{NO_PARENT, prefetch};

#[derive(Clone, Debug)]
pub(crate) enum MemberLists {
    /// Where each parent's members start, and where the last one's end, for as long as they lie in that order.
    Runs(Vec<u32>),
    /// The same after some have moved, with a list for each parent that has gained or lost one.
    Edited { starts: Vec<u32>, lists: Vec<Option<Vec<u32>>> },
    /// Where they start in a list of all rows. It is quick to make afresh when many instances have moved.
    Sorted { starts: Vec<u32>, rows: Vec<u32> },
    /// These are quick to change one instance at a time.
    Lists(Vec<Vec<u32>>),
}

impl Default for MemberLists {
    fn default() -> Self {
        Self::Runs(Vec::new())
    }
}

/// The rows of one parent's members.
pub(crate) enum MemberRows<'a> {
    Run(Range<usize>),
    List(&'a [u32]),
}

/// Each instance that has a parent, after that parent.
fn adopted(parents: &[u32]) -> impl Iterator<Item = (usize, u32)> {
    parents.iter().zip(0..).filter(|&(&parent, _)| parent != NO_PARENT).map(|(&parent, row)| (parent as usize, row))
}

/// The same, asking ahead for each parent's entry of a table, since instances that have moved lie in no order.
#[inline(always)]
fn scattered(parents: &[u32], table: *const u32) -> impl Iterator<Item = (usize, u32)> {
    const AHEAD: usize = 24;
    let later = |row: u32| parents.get(row as usize + AHEAD).map_or(0, |&parent| parent as usize);
    adopted(parents).inspect(move |&(_, row)| prefetch(table.wrapping_add(later(row))))
}

/// Makes `starts` hold `shift` zeros, and then how many members the first 1, 2 and more of `count` parents have.
fn count_into(starts: &mut Vec<u32>, shift: usize, parents: &[u32], count: usize) {
    starts.clear();
    starts.resize(shift + count, 0);
    let (sizes, mut total) = (&mut starts[shift..], 0);
    scattered(parents, sizes.as_ptr()).for_each(|(parent, _)| sizes[parent] += 1);
    for size in sizes {
        total += *size;
        *size = total;
    }
}

impl MemberLists {
    /// `parents` is sorted, and has for each instance one of `count` parents.
    pub fn runs(parents: &[u32], count: usize) -> Self {
        let mut starts = Vec::new();
        count_into(&mut starts, 1, parents, count);
        Self::Runs(starts)
    }

    pub fn lists(parents: &[u32], count: usize) -> Self {
        let mut lists = vec![Vec::new(); count];
        adopted(parents).for_each(|(parent, row)| lists[parent].push(row));
        Self::Lists(lists)
    }

    /// A counting sort, into the memory of the last.
    pub fn sort(&mut self, parents: &[u32], count: usize) {
        let (mut starts, mut rows) = match std::mem::take(self) {
            Self::Sorted { starts, rows } => (starts, rows),
            Self::Runs(_) | Self::Edited { .. } | Self::Lists(_) => Default::default(),
        };
        count_into(&mut starts, 2, parents, count);
        rows.resize(starts.pop().unwrap_or(0) as usize, 0);
        for (parent, row) in scattered(parents, starts.as_ptr()) {
            rows[starts[parent + 1] as usize] = row;
            starts[parent + 1] += 1;
        }
        *self = Self::Sorted { starts, rows };
    }

    /// `parents` must be as they were when these were last changed.
    pub fn lists_mut(&mut self, parents: &[u32]) -> &mut Vec<Vec<u32>> {
        match self {
            Self::Lists(lists) => lists,
            Self::Runs(starts) | Self::Edited { starts, .. } | Self::Sorted { starts, .. } => {
                *self = Self::lists(parents, starts.len() - 1);
                self.lists_mut(parents)
            }
        }
    }

    /// The same for one parent, if there is such.
    pub fn list_mut(&mut self, parents: &[u32], parent: usize) -> Option<&mut Vec<u32>> {
        if let Self::Runs(starts) = self {
            *self = Self::Edited { lists: vec![None; starts.len() - 1], starts: std::mem::take(starts) };
        }
        let Self::Edited { starts, lists } = self else { return self.lists_mut(parents).get_mut(parent) };
        Some(lists.get_mut(parent)?.get_or_insert_with(|| (starts[parent]..starts[parent + 1]).collect()))
    }

    #[inline(always)]
    pub fn of(&self, parent: usize) -> MemberRows<'_> {
        let run = |starts: &[u32]| starts[parent] as usize..starts[parent + 1] as usize;
        match self {
            Self::Runs(starts) => MemberRows::Run(run(starts)),
            Self::Edited { starts, lists } => {
                lists[parent].as_deref().map_or(MemberRows::Run(run(starts)), MemberRows::List)
            }
            Self::Sorted { starts, rows } => MemberRows::List(&rows[run(starts)]),
            Self::Lists(lists) => match lists[parent][..] {
                [first, .., last] if (last - first) as usize + 1 == lists[parent].len() => {
                    MemberRows::Run(first as usize..last as usize + 1)
                }
                ref list => MemberRows::List(list),
            },
        }
    }
}
