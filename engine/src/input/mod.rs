//! Feeds a world from a table: columns become fields, and rows Ticks.

mod binding;
mod clock;
mod columns;
mod instances;
mod meter;
mod pace;
mod readings;
mod report;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, Instances, Members, Program, StateId};
use worldscript_stdlib::Setting;
use worldscript_vm::Sampler;

use self::binding::{Binder, Binding, Key, Sink};
pub use self::clock::parse_duration;
pub use self::instances::read_instances;
pub use self::meter::{ColumnReport, Faults};
pub use self::pace::LONGEST_GAP;
use self::pace::{Pace, Place, RowTime};
pub use self::readings::Readings;
pub use self::report::InputReport;
use crate::names::{Destination, Destinations, sensors};
use crate::table::{Format, Reason, Row, Source, Table, plain};
use crate::{Patch, Result, World};

#[derive(Clone, Debug, Default)]
pub struct InputOptions {
    pub format: Format,
    /// Columns, each with the field of another name that it feeds.
    pub map: Vec<(String, String)>,
    /// The column with each row's time, or several with its parts from the year down.
    pub time: Vec<String>,
    /// A `strftime` pattern, `seconds`, `milliseconds` or `excel`.
    pub time_format: Option<String>,
    /// Places rows in Ticks of this length by their time. Without it, or a length in the source, row k feeds Tick k.
    pub tick: Option<Duration>,
    /// Columns that say whether something really happened, for [`Score`](crate::Score).
    pub labels: Vec<String>,
}

impl InputOptions {
    /// The patch that tells a world how long its Ticks are. Empty without [`tick`](Self::tick).
    pub fn tick_length(&self) -> Patch {
        Vec::from_iter(self.tick.map(|tick| (Setting::TickSeconds.english().to_owned(), tick.as_secs_f64())))
    }

    /// Which of these columns an input would read. The rest of a frame need not be filled in.
    pub fn reads(&self, program: &Arc<Program>, columns: &[String]) -> Result<Vec<bool>> {
        // Ids may not be known yet. A column for an instance that cannot be found counts as wanted.
        let unmapped = Self { map: Vec::new(), ..self.clone() };
        let binder = Binder::new(Destinations::new(program, Instances::declared(program)), &unmapped)?;
        let is_mapped = |column: &str| self.map.iter().any(|(from, _)| plain(from) == plain(column));
        Ok(columns.iter().map(|column| is_mapped(column) || binder.wants(column.trim())).collect())
    }
}

/// A table, read one Tick at a time in constant memory.
pub struct Input {
    name: String,
    options: InputOptions,
    table: Table,
    binder: Binder,
    /// One for each column seen so far.
    bindings: Vec<Binding>,
    /// The column that feeds each sink.
    feeders: HashMap<Sink, usize>,
    /// The sensors that some column must feed.
    needed: Vec<FieldId>,
    sampler: Sampler,
    members: Option<LongForm>,
    pace: Pace,
    row: Row,
    /// A row that has been read and waits for its Tick.
    waiting: Option<Placed>,
    time: String,
    rows: u64,
    ticks: u64,
    ended: bool,
}

/// The population that a table in long form is about.
struct LongForm {
    state: StateId,
    ids: Members,
    parents: Option<(StateId, Members)>,
}

#[derive(Clone, Copy)]
struct Placed {
    place: Place,
    member: Option<u32>,
}

impl Input {
    /// Reads as far as the header, and refuses a table that lacks a column which the program or the options need.
    pub fn open(source: Source, world: &World, mut options: InputOptions) -> Result<Self> {
        let program = world.program();
        if !options.time.is_empty() && program.settings.iter().any(|given| given.0 == Setting::TickSeconds) {
            options.tick.get_or_insert(Duration::from_secs_f64(world.vm().setting(Setting::TickSeconds)));
        }
        // An instance table, or the one behind a snapshot, may have given a population's sensor all that it gets.
        let is_needed = |&field: &FieldId| program.scope(field).is_none() || world.vm().count_fed(field) == 0;
        let (name, binder) =
            (source.name.clone(), Binder::new(Destinations::new(program, world.instances().clone()), &options)?);
        let table =
            Table::open(source, &options.format, &|column| binder.wants(column)).map_err(|error| error.at(&name))?;
        let (pace, row, time) = (Pace::new(&options), Row::default(), String::new());
        let mut input = Self {
            name,
            options,
            table,
            binder,
            pace,
            row,
            time,
            bindings: Vec::new(),
            feeders: HashMap::default(),
            needed: sensors(program).filter(is_needed).collect(),
            sampler: Sampler::default(),
            members: None,
            waiting: None,
            rows: 0,
            ticks: 0,
            ended: false,
        };
        if input.table.has_header() {
            let bound = input.bind_new_columns(world).and_then(|()| input.check_columns());
            bound.map_err(|error| error.at(&input.name))?;
        }
        Ok(input)
    }

    /// Fills `readings` for the next Tick. False once the table has ended.
    pub fn next(&mut self, world: &World, readings: &mut Readings) -> Result<bool> {
        readings.clear();
        readings.labels.resize(self.options.labels.len(), None);
        self.gather(world, readings).map_err(|error| error.at(&self.name))
    }

    pub fn has_times(&self) -> bool {
        !self.options.time.is_empty()
    }

    /// Roughly how far into its file the table has been read.
    pub fn bytes_read(&self) -> u64 {
        self.table.bytes_read()
    }

    /// Whether reading on may have to wait for a pipe, so that now is the time to flush output.
    pub fn is_drained(&self) -> bool {
        !self.ended && self.table.is_drained()
    }

    fn gather(&mut self, world: &World, readings: &mut Readings) -> Result<bool> {
        let (tick, mut rows, mut room) = (self.ticks + 1, 0_u64, 4096);
        loop {
            if self.waiting.is_none() {
                self.waiting = self.fetch(world)?;
            }
            let Some(Placed { place, member }) = self.waiting.take_if(|waiting| waiting.place.tick == tick) else {
                break;
            };
            self.take_row(world, member, readings)?;
            rows += 1;
            if place.closes {
                break;
            }
            // However many rows fall in one Tick, memory follows the size of the world.
            if readings.len() > room {
                readings.condense(world.program(), &mut self.sampler);
                room = room.max(2 * readings.len());
            }
        }
        if rows == 0 && self.waiting.is_none() {
            return Ok(false);
        }
        if rows > 1 {
            readings.condense(world.program(), &mut self.sampler);
            readings.values.extend(self.sampler.drain(world.program()));
        }
        self.ticks = tick;
        self.pace.write_time(tick, &mut readings.time);
        Ok(true)
    }

    /// Reads on to the next row that belongs to some Tick.
    fn fetch(&mut self, world: &World) -> Result<Option<Placed>> {
        while !self.ended && self.table.read(&mut self.row, &|column| self.binder.wants(column))? {
            self.rows += 1;
            let line = self.row.line;
            if self.bindings.len() < self.table.columns.names.len() {
                self.bind_new_columns(world).map_err(|error| error.on_line(line))?;
            }
            if let Some(placed) = self.place_row().map_err(|error| error.on_line(line))? {
                return Ok(Some(placed));
            }
        }
        self.ended = true;
        Ok(None)
    }

    fn place_row(&mut self) -> Result<Option<Placed>> {
        let (row, bindings) = (&self.row, &self.bindings);
        let cell = |key| row.cells().find(|&(column, _)| bindings[column].key == Some(key)).map(|(_, text)| text);
        if (self.pace.is_by_time() || self.members.is_some() && self.table.has_header()) && row.is_blank() {
            return Ok(None);
        }
        self.time.clear();
        for part in (0..self.options.time.len()).filter_map(|part| cell(Key::Time(part))) {
            self.time.push_str(if self.time.is_empty() { "" } else { " " });
            self.time.push_str(part);
        }
        let mut marks = RowTime { line: row.line, time: &self.time, member: None, tick: None };
        if let Some(LongForm { state, ids, .. }) = &self.members {
            let id = cell(Key::Id).or_else(|| cell(Key::IdOf(*state)));
            (marks.member, marks.tick) = (id.and_then(|id| ids.find(id)), cell(Key::Tick));
            let is_for_member = |(sink, _): &(Sink, _)| matches!(sink, Sink::Field(Destination::Member(_)));
            let needs_id = || row.columns().any(|column| bindings[column].sinks.iter().any(is_for_member));
            if marks.member.is_none() && (id.is_some() || needs_id()) {
                self.table.skipped.note(Reason::UnknownInstance, row.line);
                return Ok(None);
            }
        }
        Ok(self.pace.place(&marks, &mut self.table.skipped)?.map(|place| Placed { place, member: marks.member }))
    }

    fn take_row(&mut self, world: &World, member: Option<u32>, readings: &mut Readings) -> Result<()> {
        readings.time.clone_from(&self.time);
        for &(column, number) in &self.row.numbers {
            for (sink, meter) in &mut self.bindings[column].sinks {
                readings.take(*sink, member, meter.read_number(number, self.row.line, &self.table.notation));
            }
        }
        for (column, text) in self.row.cells() {
            let Binding { key, sinks } = &mut self.bindings[column];
            for (sink, meter) in sinks {
                readings.take(*sink, member, meter.read(text, self.row.line, &self.table.notation)?);
            }
            if *key == Some(Key::Scenario) && !text.is_empty() {
                match world.vm().has_scenario(text) {
                    true => text.clone_into(&mut readings.scenario),
                    false => self.table.skipped.note(Reason::UnknownScenario, self.row.line),
                }
            }
            if let (Some(member), Some(LongForm { state, parents: Some((parent, ids)), .. })) = (member, &self.members)
                && *key == Some(Key::IdOf(*parent))
                && !text.is_empty()
            {
                match ids.find(text) {
                    Some(parent) => readings.moves.push((*state, member, parent)),
                    None => self.table.skipped.note(Reason::UnknownParent, self.row.line),
                }
            }
        }
        Ok(())
    }
}
