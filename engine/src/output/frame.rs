//! Gathers in memory the table that a [`TableWriter`](super::TableWriter) would write.

use worldscript_bytecode::StateId;

use super::Watch;
use crate::{Column, Frame, World};

/// A row of values for each Tick, or in long form for each instance and Tick, as a [`Frame`].
pub struct FrameWriter {
    watch: Watch,
    has_times: bool,
    ticks: Vec<i64>,
    /// One for each Tick.
    times: Vec<String>,
    parents: Vec<i64>,
    values: Vec<Vec<f64>>,
}

impl FrameWriter {
    pub fn new(watch: Watch, has_times: bool) -> Self {
        let values = vec![Vec::new(); watch.columns.len()];
        Self { watch, has_times, ticks: Vec::new(), times: Vec::new(), parents: Vec::new(), values }
    }

    /// Takes the values at the end of the last Tick.
    pub fn write(&mut self, world: &World, time: &str) {
        let count = world.count(self.watch.population);
        self.ticks.resize(self.ticks.len() + count as usize, world.tick() as i64);
        if self.has_times {
            self.times.push(time.to_owned());
        }
        if let Some(state) = self.watch.population.filter(|_| self.watch.parent(world.program()).is_some()) {
            self.parents.extend((0..count).map(|instance| i64::from(world.vm().parent_of(state, instance))));
        }
        for (column, values) in self.watch.columns.iter().zip(&mut self.values) {
            values.extend((0..count).map(|instance| column.probe.round(column.sample(world, instance))));
        }
    }

    pub fn finish(self, world: &World) -> Frame {
        let Self { watch, has_times, ticks, times, parents, values } = self;
        let (rows, count) = (0..ticks.len() as i64, i64::from(world.count(watch.population)));
        let times =
            has_times.then(|| Column::Texts { words: times, codes: rows.clone().map(|row| row / count).collect() });
        let members = watch.population.map(|state| ids(world, state, rows.map(|row| row % count).collect()));
        let parents = watch.parent(world.program()).map(|state| ids(world, state, parents));
        let keys = [Some(Column::Integers(ticks)), times, members, parents].into_iter().flatten();
        let names = watch.heading(world.program(), has_times).into_iter().map(str::to_owned);
        Frame { columns: names.zip(keys.chain(values.into_iter().map(Column::Numbers))).collect() }
    }
}

fn ids(world: &World, state: StateId, instances: Vec<i64>) -> Column {
    match &world.instances().of(Some(state)).ids {
        Some(ids) => Column::Texts { words: ids.by_row().to_vec(), codes: instances },
        None => Column::Integers(instances),
    }
}
