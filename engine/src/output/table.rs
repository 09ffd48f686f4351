//! A row of values for each Tick, or in long form for each instance and Tick.

use worldscript_bytecode::StateId;
use worldscript_grammar::message;

use super::background::{BackgroundRows, Layout};
use super::rows::{Kind, Rows};
use super::{Sink, TableFormat, Watch};
use crate::{Error, ErrorKind, Result, World};

pub struct TableWriter {
    rows: BackgroundRows,
    watch: Watch,
    has_times: bool,
    parent: Option<StateId>,
    /// The columns that the program has lost in a reload.
    lost: Vec<bool>,
}

impl TableWriter {
    pub fn new(sink: Sink, format: TableFormat, world: &World, watch: Watch, has_times: bool) -> Result<Self> {
        let rows = Rows::new(sink, format, &watch.heading(world, has_times))?;
        let rows = BackgroundRows::new(rows, layouts(&watch, world, has_times));
        let parent = watch.parent(world.program());
        Ok(Self { lost: vec![false; watch.columns.len()], rows, watch, has_times, parent })
    }

    /// Goes on with the same columns after a reload. Those that the new program lacks stay empty.
    pub fn follow(&mut self, world: &World) -> Result<()> {
        let mut population = None;
        for (column, lost) in self.watch.columns.iter_mut().zip(&mut self.lost) {
            let fits =
                |found: &Watch| matches!(&found.columns[..], [only] if only.each.is_some() == column.each.is_some());
            let found = Watch::new(world, &[&column.probe.name]).ok().filter(fits);
            let found = found.filter(|found| population.zip(found.population).is_none_or(|(one, other)| one == other));
            *lost = found.is_none();
            if let Some(mut found) = found {
                (population, *column) = (population.or(found.population), found.columns.remove(0));
            }
        }
        let parent = population.and_then(|state| world.program().parent(state));
        if (population.is_some(), parent.is_some()) != (self.watch.population.is_some(), self.parent.is_some()) {
            let tick = world.tick();
            let fault = message!(
                "the watched population changed in the reload after Tick {tick}, so one table cannot go on",
                "所观察的群体在 Tick {tick} 之后的重载中有变，同一张表无法继续"
            );
            return Err(Error::new(ErrorKind::Name, fault));
        }
        (self.watch.population, self.parent) = (population, parent);
        self.rows.set_columns(layouts(&self.watch, world, self.has_times))
    }

    /// Writes the values at the end of the last Tick.
    pub fn write(&mut self, world: &World, time: &str) -> Result<()> {
        let (rows, vm) = (&mut self.rows, world.vm());
        for instance in 0..world.count(self.watch.population) {
            rows.push(world.tick() as f64);
            if self.has_times {
                rows.text(time);
            }
            if let Some(state) = self.watch.population {
                write_id(rows, world, state, Some(instance));
                if let Some(parent) = self.parent {
                    write_id(rows, world, parent, vm.parent_of(state, instance));
                }
            }
            for (column, &lost) in self.watch.columns.iter_mut().zip(&self.lost) {
                rows.push(if lost { f64::NAN } else { column.sample(world, instance) });
            }
            rows.end()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.rows.catch_up()?.flush()
    }

    /// Completes the file. Nothing may be written afterwards.
    pub fn close(&mut self) -> Result<()> {
        self.rows.catch_up()?.close()
    }
}

fn layouts(watch: &Watch, world: &World, has_times: bool) -> Vec<Layout> {
    let keys = watch.heading(world, has_times).into_iter().filter_map(|(_, kind)| match kind {
        Kind::Integer => Some(Layout::Integer),
        Kind::Text => Some(Layout::Text),
        Kind::Number => None,
    });
    keys.chain(watch.columns.iter().map(|column| Layout::Number(column.probe.rounding))).collect()
}

fn write_id(rows: &mut BackgroundRows, world: &World, state: StateId, instance: Option<u32>) {
    match instance.map(|row| world.vm().instance_id(state, row).ok_or(row)) {
        Some(Ok(id)) => rows.text(id),
        Some(Err(row)) => rows.push(row.into()),
        None => rows.push(f64::NAN),
    }
}
