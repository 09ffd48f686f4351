//! Instances join an open population, change their parents and leave it, between two Ticks.

use std::ops::Range;

use worldscript_bytecode::fingerprint::{hash_name, mix};
use worldscript_bytecode::{FieldId, Instances, Members, StateId};
use worldscript_lanes::NO_PARENT;
use worldscript_stdlib::Axis;

use crate::evolve::Evolver;
use crate::executable::Executable;
use crate::key::{Key, OfField};
use crate::lower::salts;
use crate::simulation::Simulation;
use crate::tape::Edit;
use crate::{FeedError, World};

/// An instance that is about to leave, and the one that will take its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    pub state: StateId,
    pub row: u32,
    pub last: u32,
}

impl World {
    /// The row of the instance with this id in an open population, which it joins if it is new. `None` if the
    /// population is full, which the next Tick records as a deviation.
    pub fn admit(&mut self, state: StateId, id: &str) -> Result<Option<u32>, FeedError> {
        let (members, ceiling) = (self.instances.of(Some(state)), self.ceiling(state)?);
        if let Some(row) = members.find(id) {
            return Ok(Some(row));
        }
        if !crate::census::is_fit_id(id) {
            return Err(FeedError::BadId);
        }
        let row = members.count;
        if row == ceiling {
            self.change(|simulation, _| simulation.refused += 1);
            return Ok(None);
        }
        self.note(|| Edit::Admit(state, id.into()));
        self.instances.push(state, id);
        let Self { executable, live, evolver, instances, .. } = self;
        for simulation in with_twin(live, evolver) {
            simulation.machine.push(state.0);
            simulation.welcome(executable, state, row..row + 1, instances.of(Some(state)));
        }
        Ok(Some(row))
    }

    /// Removes an instance of an open population, with its readings, windows, deviations and queued delays. Its members
    /// are left with no parent, and the last instance takes its row.
    pub fn remove(&mut self, state: StateId, instance: u32) -> Result<(), FeedError> {
        self.ceiling(state)?;
        self.check_instance(state, instance)?;
        let (program, last) = (&self.executable.program, self.count(Some(state)) - 1);
        self.readings.retain_mut(|reading| {
            let row = Some(reading.instance).filter(|_| program.field(reading.field).state == state);
            reading.instance = if row == Some(last) { instance } else { reading.instance };
            row != Some(instance)
        });
        self.note(|| Edit::Remove(state, instance));
        self.instances.turn_over(state, &[instance], 0);
        self.change(|simulation, executable| simulation.leave(executable, state, instance));
        Ok(())
    }

    /// Moves an instance to another parent, from the next Tick on.
    pub fn adopt(&mut self, state: StateId, instance: u32, parent: u32) -> Result<(), FeedError> {
        let program = self.program();
        let parents = program.parent(state).ok_or_else(|| FeedError::NoParent(program.state_name(state).into()))?;
        self.check_instance(state, instance)?;
        self.check_instance(parents, parent)?;
        if self.parent_of(state, instance) != Some(parent) {
            self.note(|| Edit::Adopt(state, instance, parent));
        }
        self.change(|simulation, executable| simulation.reparent(executable, state, instance, parent));
        Ok(())
    }

    /// Gives one instance a value at once, as a cell of an instance table does.
    pub fn set_cell(&mut self, field: FieldId, instance: u32, value: f64) -> Result<(), FeedError> {
        if !self.program().field(field).role.is_settable() {
            return Err(FeedError::Derived(self.program().field_name(field).to_string()));
        }
        self.check_instance(self.program().field(field).state, instance)?;
        self.note(|| Edit::SetCell(field, instance, value));
        let cell = (instance, self.program().precision.round(value));
        self.change(|simulation, executable| simulation.take_cells(executable, field, [cell].into_iter()));
        Ok(())
    }

    /// An instance's row in the population that it belongs to, if it has a parent there.
    pub fn parent_of(&self, state: StateId, instance: u32) -> Option<u32> {
        self.live.machine.hierarchy().parents(state.0).get(instance as usize).copied().filter(|&row| row != NO_PARENT)
    }

    fn ceiling(&self, state: StateId) -> Result<u32, FeedError> {
        self.program().ceiling(Some(state)).ok_or_else(|| FeedError::Closed(self.program().state_name(state).into()))
    }

    /// Tells the past that searches replay.
    fn note(&mut self, edit: impl FnOnce() -> Edit) {
        if let Some(evolver) = &mut self.evolver {
            evolver.edited(&self.executable.program, edit());
        }
    }

    pub(crate) fn change(&mut self, change: impl Fn(&mut Simulation, &Executable)) {
        with_twin(&mut self.live, &mut self.evolver).for_each(|simulation| change(simulation, &self.executable));
    }
}

/// A twin must differ from the world in nothing but its candidate.
pub(crate) fn with_twin<'a>(
    live: &'a mut Simulation,
    evolver: &'a mut Option<Box<Evolver>>,
) -> impl Iterator<Item = &'a mut Simulation> {
    evolver.as_mut().and_then(|evolver| evolver.running_twin()).into_iter().chain([live])
}

impl Simulation {
    /// Starts the instances that have just been given these rows.
    pub(crate) fn welcome(&mut self, executable: &Executable, state: StateId, rows: Range<u32>, members: &Members) {
        let hash = |row| hash_name(members.id(row).expect("an open population has ids"));
        let hashes = Vec::from_iter(rows.clone().map(hash));
        self.show_identities(executable, state, rows.start, hashes.iter().map(|&hash| mix(hash, 1)));
        if let Some(edges) = executable.edges_of(state) {
            rows.clone().for_each(|row| self.machine.attach(state.0, row, edges.node(members.id(row).unwrap_or(""))));
        }
        self.start_newcomers(executable, state, rows.start as usize, &hashes);
        self.show_count(executable, state);
    }

    fn leave(&mut self, executable: &Executable, state: StateId, row: u32) {
        for child in self.machine.hierarchy().children(state.0).to_vec() {
            let members = Vec::from_iter(self.machine.hierarchy().members_of(child, row).rev());
            members.into_iter().for_each(|member| self.reparent(executable, StateId(child), member, NO_PARENT));
        }
        self.forget_readings(executable, state, &[row]);
        self.machine.swap_remove(state.0, row);
        self.show_count(executable, state);
    }

    /// For instances that are about to leave, in this order.
    pub(crate) fn forget_readings(&mut self, executable: &Executable, state: StateId, rows: &[u32]) {
        for field in executable.program.fields_of(state) {
            let values = self.cells_of(executable, field, OfField::Value);
            let cells = rows.iter().map(|&row| values.start + row as usize);
            cells.zip(values.clone().rev()).for_each(|(cell, last)| self.log.swap_remove(cell, last));
        }
        let is_affected = |field: FieldId| executable.program.field(field).state == state;
        let lasts = (0..self.machine.hierarchy().count(Some(state.0))).rev();
        rows.iter().zip(lasts).for_each(|(&row, last)| self.log.renumber(is_affected, row, last));
    }

    pub(crate) fn reparent(&mut self, executable: &Executable, state: StateId, instance: u32, parent: u32) {
        let former = self.machine.hierarchy().parents(state.0)[instance as usize];
        if former != parent {
            // It may empty a group, or give one its first member.
            self.starting = self.starting
                || executable.analysis.waiting.is_possible()
                    && ![former, parent].iter().all(|&group| self.has_other_member(executable, state, group, instance));
            self.machine.reparent(state.0, instance, parent);
            self.set(executable, Key::HasParent(state), instance, f64::from(parent != NO_PARENT));
        }
    }

    /// Whether a group is sure to have something for each aggregate, with this member or without.
    fn has_other_member(&self, executable: &Executable, state: StateId, group: u32, member: u32) -> bool {
        const TRIED: usize = 8;
        let (hierarchy, waiting) = (self.machine.hierarchy(), &executable.analysis.waiting);
        let has_values = |row| {
            let mut fields = executable.program.fields_of(state).filter(|&field| waiting.may_wait(field));
            fields.all(|field| self.get(executable, Key::Field(field, OfField::Ready), row) == Some(1.0))
        };
        group != NO_PARENT
            && hierarchy.children(state.0).is_empty()
            && hierarchy.members_of(state.0, group).filter(|&row| row != member).take(TRIED).any(has_values)
    }

    fn show_count(&mut self, executable: &Executable, state: StateId) {
        self.set(executable, Key::Count(state), 0, self.machine.hierarchy().count(Some(state.0)).into());
        self.starting = true;
    }

    fn show_identities(
        &mut self,
        executable: &Executable,
        state: StateId,
        first_row: u32,
        hashes: impl Iterator<Item = u64>,
    ) {
        let firsts = [0, 1].map(|part| executable.cell(&self.machine, Key::Identity(state, part)));
        let [Some(first), Some(second)] = firsts else { return };
        let mut cells = self.machine.cells_mut();
        for (row, [one, other]) in (first_row as usize..).zip(hashes.map(salts)) {
            cells.set(first + row, one);
            cells.set(second + row, other);
        }
    }

    pub(crate) fn show_parents(&mut self, executable: &Executable, state: StateId, first_row: usize) {
        if let Some(first) = executable.cell(&self.machine, Key::HasParent(state)) {
            let parents = self.machine.hierarchy().parents(state.0)[first_row..].to_vec();
            let have = parents.iter().map(|&parent| f64::from(parent != NO_PARENT));
            self.machine.cells_mut().write(first + first_row..first + first_row + parents.len(), have);
        }
    }

    /// Tells the jobs how many instances there are, who and where they are, and which of them have a parent.
    pub(crate) fn show_membership(&mut self, executable: &Executable, instances: &Instances) {
        for (key, var) in executable.vars.without_subjects() {
            match (key, self.machine.place(var)) {
                (Key::Count(state), _) => self.show_count(executable, state),
                (Key::Identity(state, 0), _) => {
                    let members = instances.of(Some(state));
                    let hash = |row| members.id(row).map_or_else(|| mix(row.into(), 0), |id| mix(hash_name(id), 1));
                    self.show_identities(executable, state, 0, (0..members.count).map(hash));
                }
                (Key::HasParent(state), _) => self.show_parents(executable, state, 0),
                (Key::Row(state), Some(first)) => {
                    let rows = 0..instances.of(Some(state)).count;
                    self.machine.cells_mut().write(first..first + rows.len(), rows.map(f64::from));
                }
                (Key::Coordinate(state, axis), Some(first)) => {
                    let [rows, columns] =
                        executable.program.grid(Some(state)).expect("the verifier has seen that it is one");
                    let all =
                        (0..rows * columns).map(|cell| if axis == Axis::Row { cell / columns } else { cell % columns });
                    self.machine.cells_mut().write(first..first + all.len(), all.map(f64::from));
                }
                _ => {}
            }
        }
    }
}
