//! Gathers in memory the table that a [`TableWriter`](super::TableWriter) would write.

use indexmap::IndexSet;
use worldscript_bytecode::{Instances, StateId};

use super::Watch;
use crate::{Column, Frame, World};

/// A row of values for each Tick, or in long form for each instance and Tick, as a [`Frame`].
pub struct FrameWriter {
    watch: Watch,
    has_times: bool,
    ticks: Vec<i64>,
    /// One for each Tick, and each row's position among them.
    times: (Vec<String>, Vec<i64>),
    members: IdColumn,
    parents: IdColumn,
    values: Vec<Vec<f64>>,
}

/// Instances of one population, by their ids if they have such, and else by their rows.
#[derive(Default)]
struct IdColumn {
    words: IndexSet<String>,
    codes: Vec<i64>,
    /// Each row's code, for as long as the instances are these.
    by_row: Vec<i64>,
    instances: Instances,
}

impl IdColumn {
    fn extend(&mut self, world: &World, state: StateId, rows: impl Iterator<Item = Option<u32>>) {
        if !self.instances.is_copy_of(world.instances()) {
            self.instances = world.instances().clone();
            let ids = self.instances.of(Some(state)).ids.iter().flat_map(|ids| ids.by_row());
            self.by_row = ids.map(|id| self.words.insert_full(id.clone()).0 as i64).collect();
        }
        let code = |row: u32| self.by_row.get(row as usize).copied().unwrap_or(row.into());
        self.codes.extend(rows.map(|row| row.map_or(-1, code)));
    }

    fn finish(self, world: &World, state: StateId) -> Column {
        match world.instances().of(Some(state)).ids {
            Some(_) => Column::Texts { words: self.words.into_iter().collect(), codes: self.codes },
            None if self.codes.contains(&-1) => {
                Column::Numbers(self.codes.into_iter().map(|row| if row < 0 { f64::NAN } else { row as f64 }).collect())
            }
            None => Column::Integers(self.codes),
        }
    }
}

impl FrameWriter {
    pub fn new(watch: Watch, has_times: bool) -> Self {
        let (values, (ticks, times, members, parents)) = (vec![Vec::new(); watch.columns.len()], Default::default());
        Self { watch, has_times, ticks, times, members, parents, values }
    }

    /// Takes the values at the end of the last Tick.
    pub fn write(&mut self, world: &World, time: &str) {
        let count = world.count(self.watch.population);
        self.ticks.resize(self.ticks.len() + count as usize, world.tick() as i64);
        if self.has_times {
            self.times.1.resize(self.ticks.len(), self.times.0.len() as i64);
            self.times.0.push(time.to_owned());
        }
        if let Some(state) = self.watch.population {
            self.members.extend(world, state, (0..count).map(Some));
            if let Some(parent) = world.program().parent(state) {
                self.parents.extend(world, parent, (0..count).map(|instance| world.vm().parent_of(state, instance)));
            }
        }
        for (column, values) in self.watch.columns.iter_mut().zip(&mut self.values) {
            let rounding = column.probe.rounding;
            values.extend((0..count).map(|instance| rounding.round(column.sample(world, instance))));
        }
    }

    pub fn finish(self, world: &World) -> Frame {
        let Self { watch, has_times, ticks, times: (words, codes), members, parents, values } = self;
        let times = has_times.then_some(Column::Texts { words, codes });
        let members = watch.population.map(|state| members.finish(world, state));
        let parents = watch.parent(world.program()).map(|state| parents.finish(world, state));
        let keys = [Some(Column::Integers(ticks)), times, members, parents].into_iter().flatten();
        let names = watch.heading(world, has_times).into_iter().map(|column| column.0.to_owned());
        Frame { columns: names.zip(keys.chain(values.into_iter().map(Column::Numbers))).collect() }
    }
}
