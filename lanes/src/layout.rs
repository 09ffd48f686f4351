//! Gives each variable its cells.
//!
//! The variables that one instruction of a batch writes lie side by side in the order of its lanes, so that it stores
//! whole vectors. The world's variables come first, then rings and the columns of populations.

use foldhash::HashSet;

use crate::group::Group;
use crate::job::{Occasion, Use};
use crate::plan::{OpenColumns, Ring};
use crate::schedule::Schedule;
use crate::{Hierarchy, Population, STRIP, Var};

/// The place of a variable that has no cells: it is unused, or lives in a register.
pub(crate) const NOWHERE: u32 = u32::MAX;

/// Columns that start a multiple of 4 KiB apart compete for the same cache sets.
const SKEW: usize = 5 * STRIP;

pub(crate) struct Layout {
    /// Each variable's first cell.
    pub places: Vec<u32>,
    /// By variable.
    pub rings: Vec<(u32, Ring)>,
    /// All that the instances of open populations hold.
    pub open_columns: Vec<OpenColumns>,
    /// How many cells, from the first, belong to the world's variables.
    pub world_cells: usize,
    pub cells: usize,
    /// Where each block ends and its padding starts.
    block_ends: HashSet<usize>,
}

impl Layout {
    pub fn new(schedule: &Schedule, hierarchy: &Hierarchy) -> Self {
        let groups = &schedule.groups;
        let places = vec![NOWHERE; schedule.vars];
        let (rings, open_columns, block_ends) = Default::default();
        let mut layout = Self { places, rings, open_columns, world_cells: 0, cells: 0, block_ends };
        layout.place_blocks(groups);
        let later: HashSet<u32> = ring_vars(schedule).chain(schedule.members.iter().map(|it| it.var.id)).collect();
        for id in 0..schedule.vars {
            if layout.places[id] == NOWHERE && !later.contains(&(id as u32)) {
                layout.places[id] = layout.take(schedule.lanes_of(id as u32, hierarchy) as usize);
            }
        }
        layout.cells = layout.cells.next_multiple_of(STRIP);
        layout.world_cells = layout.cells;

        for group in groups {
            let width = group.lanes(hierarchy).next_multiple_of(STRIP) as u32;
            for (index, usage) in group.job.uses.iter().enumerate() {
                if let Use::Ring(rows) = *usage {
                    layout.note(group.job.population, rows as usize, hierarchy);
                    layout.place_ring(group.starts(&group.ids(index)), rows as usize, width);
                }
            }
        }
        for var in stored_columns(schedule) {
            if layout.places[var.id as usize] == NOWHERE {
                layout.note(var.population, 1, hierarchy);
                layout.places[var.id as usize] = layout.take(column_cells(var, hierarchy));
            }
        }
        layout.rings.sort_unstable_by_key(|&(var, _)| var);
        layout.open_columns.sort_by_key(|columns| columns.population);
        layout
    }

    /// Notes the columns that are placed next, if their population is open.
    fn note(&mut self, population: Population, count: usize, hierarchy: &Hierarchy) {
        let stride = (hierarchy.capacity(population) as usize).next_multiple_of(STRIP);
        let open = population.filter(|_| hierarchy.is_open(population));
        self.open_columns.extend(open.map(|population| OpenColumns { population, first: self.cells, count, stride }));
    }

    fn take(&mut self, cells: usize) -> u32 {
        self.cells += cells;
        assert!(self.cells < NOWHERE as usize, "the caller checks the footprint");
        (self.cells - cells) as u32
    }

    /// The variables that jobs of the world write.
    fn place_blocks(&mut self, groups: &[Group]) {
        let arguments = |is_of_tick: bool, wanted: Use| {
            let is_wanted =
                move |it: &&Group| it.job.population.is_none() && (it.job.occasion == Occasion::Tick) == is_of_tick;
            groups.iter().filter(is_wanted).flat_map(move |group| {
                (0..group.job.uses.len()).filter(move |&arg| group.job.uses[arg] == wanted).map(move |arg| (group, arg))
            })
        };
        arguments(true, Use::Write).for_each(|(group, arg)| self.place_block(group, &group.ids(arg)));
        // A start is rare, so it scatters what only it writes to where a Tick can read that in order.
        let written = arguments(false, Use::Write).flat_map(|(group, arg)| group.ids(arg));
        let rare = HashSet::from_iter(written.filter(|&var| self.places[var as usize] == NOWHERE));
        for (group, arg) in arguments(true, Use::Read).filter(|(group, arg)| rare.contains(&group.job.id(*arg))) {
            let vars = group.ids(arg);
            if HashSet::from_iter(vars.iter().filter(|var| rare.contains(var))).len() == vars.len() {
                self.place_block(group, &vars);
            }
        }
        arguments(false, Use::Write).for_each(|(group, arg)| self.place_block(group, &group.ids(arg)));
    }

    fn place_block(&mut self, group: &Group, vars: &[u32]) {
        if vars.iter().all(|&var| self.places[var as usize] == NOWHERE) {
            let first = self.take(vars.len().next_multiple_of(STRIP));
            group.starts(vars).for_each(|(lane, var)| self.places[var as usize] = first + lane);
            self.block_ends.insert(first as usize + vars.len());
        }
    }

    fn place_ring(&mut self, starts: impl Iterator<Item = (u32, u32)>, rows: usize, width: u32) {
        let first = self.take(rows * width as usize);
        for (lane, var) in starts {
            assert_eq!(std::mem::replace(&mut self.places[var as usize], first + lane), NOWHERE, "a ring has one job");
            self.rings.push((var, Ring { rows, stride: width as usize }));
        }
    }

    /// Whether whole vectors from the first cell on cover these cells in order and otherwise only their own padding.
    pub fn is_run(&self, cells: &[u32]) -> bool {
        let (first, end) = (cells[0] as usize, cells[0] as usize + cells.len());
        cells.iter().copied().eq(cells[0]..end as u32)
            && (cells.len().is_multiple_of(STRIP) || first.is_multiple_of(STRIP) && self.block_ends.contains(&end))
    }
}

fn ring_vars(schedule: &Schedule) -> impl Iterator<Item = u32> {
    schedule.groups.iter().flat_map(|group| {
        let rings = group.job.uses.iter().enumerate().filter(|(_, usage)| matches!(usage, Use::Ring(_)));
        rings.flat_map(|(index, _)| group.ids(index))
    })
}

fn column_cells(var: Var, hierarchy: &Hierarchy) -> usize {
    let width = (hierarchy.capacity(var.population) as usize).next_multiple_of(STRIP);
    if width < 512 { width } else { width + SKEW }
}

/// The variables of populations that need cells: all but those that are born and die within one batch.
fn stored_columns(schedule: &Schedule) -> impl Iterator<Item = Var> {
    let mut writer = foldhash::HashMap::default();
    let mut escapes = HashSet::default();
    for (batch, group) in schedule.groups.iter().enumerate() {
        for (index, usage) in group.job.uses.iter().enumerate() {
            let lanes = || group.ids(index);
            match (usage, group.job.population, group.fold) {
                (Use::Write, Some(_), None) if *writer.entry(group.job.id(index)).or_insert(batch) == batch => {}
                (Use::Read, Some(_), None) if writer.get(&group.job.id(index)) == Some(&batch) => {}
                (Use::Read | Use::Write | Use::Inherit(_) | Use::Across, Some(_), _) | (Use::Pick, ..) => {
                    escapes.extend(lanes())
                }
                _ => {}
            }
        }
    }
    schedule.members.iter().filter(move |member| member.kept || escapes.contains(&member.var.id)).map(|it| it.var)
}

/// An upper bound on what [`Layout::new`] and the assembler will allocate.
pub(crate) fn bytes_needed(schedule: &Schedule, hierarchy: &Hierarchy) -> u64 {
    let columns = stored_columns(schedule).map(|var| column_cells(var, hierarchy) as u64);
    let batches = schedule.groups.iter().flat_map(|group| {
        let width = group.lanes(hierarchy).next_multiple_of(STRIP) as u64;
        group.job.uses.iter().enumerate().map(move |(index, usage)| match usage {
            Use::Ring(rows) => u64::from(*rows) * width,
            Use::Flag(_) => width / 16 + group.lanes as u64,
            // A patch can turn a number that all lanes share into a column.
            Use::Number if group.job.population.is_none() || schedule.is_of_copies => width + STRIP as u64,
            _ if group.varies(index) || !group.instances.is_empty() => width,
            Use::Number => 1,
            _ => STRIP as u64,
        })
    });
    let short_columns = schedule.short_columns.iter().map(|&(_, instances)| u64::from(instances));
    let cells = columns.chain(short_columns).chain(batches).fold(schedule.vars as u64, u64::saturating_add);
    cells.saturating_mul(schedule.precision.bytes() as u64)
}
