//! A running world, addressed by name.

use std::sync::{Arc, OnceLock};

use worldscript_bytecode::{Instances, Program, Readable, Scope, Slot, StateId};
use worldscript_grammar::message;
use worldscript_stdlib::{Setting, Stamp};
use worldscript_vm::{self as vm, Departure};

use crate::names::Destination;
use crate::number::Rounding;
use crate::{Directory, Error, Event, ExperienceLibrary, Parameter, Readings, Result, WorldOptions, event, patch};

/// Feed it, step it, read it. A steady Tick allocates nothing.
pub struct World {
    pub(crate) vm: vm::World,
    directory: OnceLock<Directory>,
    /// Patches since the last Tick, and those that landed just before it.
    landing: Vec<Vec<(Slot, f64)>>,
    landed: Vec<Vec<(Slot, f64)>>,
    /// For each id of the last readings, its row, unless it found no room.
    admitted: Vec<Option<u32>>,
    /// How often that has happened.
    pub(crate) refused: u64,
}

/// A name that has been looked up once, to be read on every Tick.
#[derive(Clone, Debug)]
pub struct Probe {
    pub name: String,
    pub(crate) readable: Readable,
    pub(crate) rounding: Rounding,
    /// In an open population, the instance is looked up each time, and may have yet to come.
    pub(crate) id: Option<(StateId, Box<str>)>,
}

impl Probe {
    pub(crate) fn new(program: &Program, name: String, readable: Readable) -> Self {
        Self { name, readable, rounding: Rounding::of(program, readable), id: None }
    }
}

impl From<vm::World> for World {
    fn from(vm: vm::World) -> Self {
        Self {
            vm,
            directory: OnceLock::new(),
            landing: Vec::new(),
            landed: Vec::new(),
            admitted: Vec::new(),
            refused: 0,
        }
    }
}

impl World {
    pub fn new(program: Arc<Program>, options: WorldOptions) -> Result<Self> {
        Ok(vm::World::new(program, options)?.into())
    }

    pub fn program(&self) -> &Arc<Program> {
        self.vm.program()
    }

    pub fn instances(&self) -> &Instances {
        self.vm.instances()
    }

    /// The machine underneath, which takes ids rather than names and gives whole columns.
    pub fn vm(&self) -> &vm::World {
        &self.vm
    }

    /// The number of finished Ticks.
    pub fn tick(&self) -> u64 {
        self.vm.tick()
    }

    /// Whether stability has been under the collapse threshold for 50 Ticks in a row.
    pub fn collapsed(&self) -> bool {
        self.vm.collapsed()
    }

    /// A reading for the next Tick, on the field's own scale. One bad name refuses them all. One under a new id
    /// adds an instance to an open population.
    pub fn feed(&mut self, readings: &[(impl AsRef<str>, f64)]) -> Result<()> {
        let directory = self.directory.get_or_init(|| Directory::new(self));
        let mut resolved = Readings::default();
        for (name, value) in readings {
            let Destination { field, member } = directory.inlet(name.as_ref())?;
            let address = member.address(|| self.vm.program().field(field).state, &mut resolved);
            resolved.values.extend(address.map(|address| (field, address, *value)));
        }
        self.apply(&resolved)
    }

    /// Readings and changes of membership for the next Tick.
    #[inline]
    pub fn apply(&mut self, readings: &Readings) -> Result<()> {
        if !readings.scenario.is_empty() || readings.ids.iter().len() + readings.moves.len() + self.admitted.len() > 0 {
            self.rearrange(readings)?;
        }
        if let Some(start) = readings.start {
            self.vm.set_time(start);
        }
        for &(field, instance, value) in &readings.values {
            if let Some(instance) = self.row_at(instance) {
                self.vm.feed(field, instance, value)?;
            }
        }
        Ok(())
    }

    /// All of some readings but their values.
    #[inline(never)]
    fn rearrange(&mut self, readings: &Readings) -> Result<()> {
        if !readings.scenario.is_empty() {
            self.select_scenario(&readings.scenario)?;
        }
        if readings.ids.iter().len() > 0 {
            self.vm.turn_over();
        }
        self.admitted.resize(readings.ids.iter().len(), None);
        for ((state, id), row) in readings.ids.iter().zip(&mut self.admitted) {
            // Instances mostly come in the same order as on the last Tick.
            if row.is_none_or(|row| self.vm.instance_id(state, row) != Some(id)) {
                *row = self.vm.admit(state, id)?;
                self.refused += u64::from(row.is_none());
            }
        }
        for &(state, instance, parent) in &readings.moves {
            if let Some((instance, parent)) = self.row_at(instance).zip(self.row_at(parent)) {
                self.vm.adopt(state, instance, parent)?;
            }
        }
        Ok(())
    }

    /// The row for an address of the readings that were applied last.
    #[inline]
    pub(crate) fn row_at(&self, address: u32) -> Option<u32> {
        address.checked_sub(Readings::BY_ID).map_or(Some(address), |nth| *self.admitted.get(nth as usize)?)
    }

    /// Says when the next Tick starts. Later ones follow it by their length.
    pub fn set_time(&mut self, start: Stamp) {
        self.vm.set_time(start);
    }

    /// An error if the program reads the calendar and nothing has given the next Tick a time.
    #[inline]
    pub fn check_time(&self) -> Result<()> {
        if !self.vm.lacks_time() {
            return Ok(());
        }
        Err(Error::input(message!(
            "the program reads the calendar, but its Ticks have no time; pass --time with a column of dates, or write `Settings [start = \"2027-01-01 00:00\"]`",
            "程序读取了日历，但 Tick 没有对应的时间；请用 --time 指定日期列，或写 `配置 [起始时间 = \"2027-01-01 00:00\"]`"
        )))
    }

    /// Whether the source says how long a Tick is, or a patch does for a program that depends on it.
    pub(crate) fn has_tick_length(&self) -> bool {
        let is_patched = self.vm.patches().get(Slot::Setting(Setting::TickSeconds)).is_some();
        self.program().settings.iter().any(|given| given.0 == Setting::TickSeconds)
            || is_patched && self.program().measures_time()
    }

    /// Changes slots of the patch table before the next Tick. One bad entry refuses them all. In a program with
    /// durations, the length of a Tick can be given only before the first.
    pub fn patch(&mut self, patch: &[(impl AsRef<str>, f64)]) -> Result<()> {
        self.apply_patch(patch, self.tick() == 0)
    }

    /// The same for what is set when a run starts or resumes, which may give the Tick another length at any time.
    pub fn configure(&mut self, patch: &[(impl AsRef<str>, f64)]) -> Result<()> {
        self.apply_patch(patch, true)
    }

    fn apply_patch(&mut self, patch: &[(impl AsRef<str>, f64)], may_retime: bool) -> Result<()> {
        let slots = patch::resolve(self.program(), patch)?;
        if let Some(seconds) = self.vm.new_tick_length(&[], &slots).filter(|_| may_retime) {
            self.vm.patches().check(self.program(), &slots)?;
            self.vm.retime(seconds)?;
        }
        if !slots.is_empty() {
            self.vm.patch(&slots)?;
            self.landing.push(slots);
        }
        Ok(())
    }

    /// As [`patch`](Self::patch), where `None` lets a slot follow the source and the settings again.
    pub fn amend(&mut self, edits: &[(impl AsRef<str>, Option<f64>)]) -> Result<()> {
        let (mut forgotten, mut entries) = (Vec::new(), Vec::new());
        for (key, value) in edits {
            let slot = self.program().slot(key.as_ref())?;
            match *value {
                Some(value) => entries.push((slot, value)),
                None => forgotten.push(slot),
            }
        }
        self.vm.repatch(&forgotten, &entries)?;
        entries.extend(forgotten.into_iter().map(|slot| (slot, self.vm.patches().value(self.program(), slot))));
        self.landing.extend((!entries.is_empty()).then_some(entries));
        Ok(())
    }

    /// Every slot of the patch table, as it stands.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        patch::list(self.program(), self.vm.patches().clone())
    }

    /// From the next Tick on, each Evolve block that lists this scenario runs with its values.
    pub fn select_scenario(&mut self, name: &str) -> Result<()> {
        Ok(self.vm.select_scenario(name)?)
    }

    /// While it is frozen, evolution proposes and stores nothing. A harmful change is still rolled back.
    pub fn freeze_evolution(&mut self, frozen: bool) {
        self.vm.freeze_evolution(frozen);
    }

    pub fn is_evolution_frozen(&self) -> bool {
        self.vm.is_evolution_frozen()
    }

    /// What `沉淀` has stored, and what has been imported.
    pub fn experience(&self) -> ExperienceLibrary {
        ExperienceLibrary::new(self.vm.experiences())
    }

    /// Keeps the better entry of each name and scenario.
    pub fn import_experience(&mut self, library: &ExperienceLibrary) -> Result<()> {
        Ok(self.vm.import_experiences(&library.entries)?)
    }

    /// Runs one Tick.
    pub fn step(&mut self) {
        self.land_patches();
        self.vm.step();
    }

    /// Commits the last Tick's births, deaths and moves now, and not when the next begins. `leaving` is told of each
    /// death first, for whoever keeps something by row.
    #[inline]
    pub fn turn_over(&mut self, mut leaving: impl FnMut(&World, Departure)) {
        self.vm.departures().into_iter().for_each(|departure| leaving(self, departure));
        self.vm.turn_over();
    }

    /// The same, timed by a profiler that was made for this world.
    pub fn step_profiled(&mut self, profiler: &mut vm::Profiler) {
        self.land_patches();
        profiler.step(&mut self.vm);
    }

    fn land_patches(&mut self) {
        self.landed.clear();
        self.landed.append(&mut self.landing);
    }

    /// Any readable name: `环境.温度`, `单车[3].车速`, `水位.趋势.速率`, `系统.稳定性指数`, an event or a parameter.
    /// A value that waits for a reading is NaN.
    pub fn read(&self, name: &str) -> Result<f64> {
        Ok(self.value(&self.probe(name)?))
    }

    pub fn probe(&self, name: &str) -> Result<Probe> {
        Probe::find(self.program(), name, self.instances())
    }

    /// The value as output prints it: a reading of 13.6 is 13.6.
    pub fn value(&self, probe: &Probe) -> f64 {
        probe.rounding.round(self.raw_value(probe))
    }

    #[inline]
    pub(crate) fn raw_value(&self, probe: &Probe) -> f64 {
        let readable = match &probe.id {
            None => Some(probe.readable),
            Some((state, id)) => self.instances().of(Some(*state)).find(id).map(|row| probe.readable.of_instance(row)),
        };
        readable.and_then(|readable| self.vm.read(readable)).unwrap_or(f64::NAN)
    }

    /// What the last Tick put in the event stream, starting with the patches that landed before it.
    pub fn events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        self.for_each_event(|event| events.push(event));
        events
    }

    /// As [`events`](Self::events), without holding them all at once.
    pub fn for_each_event(&self, mut take: impl FnMut(Event)) {
        self.patch_events().for_each(&mut take);
        self.vm.notices(|notice| take(self.event_of(notice)));
    }

    pub(crate) fn patch_events(&self) -> impl Iterator<Item = Event> {
        self.landed.iter().map(|slots| Event {
            tick: self.tick(),
            time: None,
            what: event::of_patch(self.program(), slots),
        })
    }

    pub(crate) fn event_of(&self, notice: vm::Notice) -> Event {
        Event { tick: self.tick(), time: None, what: event::of_notice(&self.vm, notice) }
    }

    /// After a reload. The patches that the next Tick is to report keep their keys.
    pub(crate) fn forget_ids_of(&mut self, old: &Program) {
        let new = self.vm.program();
        for patch in &mut self.landing {
            *patch = patch.iter().filter_map(|&(slot, value)| Some((new.find_slot(&old.key(slot))?, value))).collect();
        }
        self.landing.retain(|patch| !patch.is_empty());
        self.landed.clear();
        self.directory = OnceLock::new();
    }

    pub(crate) fn count(&self, scope: Scope) -> u32 {
        self.vm.count(scope)
    }
}
