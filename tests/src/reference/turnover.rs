//! Births, deaths and moves, which are marked on one Tick and committed before the next.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::initial_cell;
use super::merge::Origin;
use super::{Deviation, Interpreter, Subject, Tick, Witness};
use crate::model::{Lure, Program, WORLD};
use crate::real::Real;

/// The ids of a population's instances, and the next newborn's.
pub(super) struct Roster {
    ids: Vec<usize>,
    next: usize,
}

/// One action of one instance of a rule. Its order is that of committing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step {
    pub rule: usize,
    pub otherwise: bool,
    pub nth: usize,
    pub instance: usize,
}

pub(super) enum Mark {
    Birth { state: usize, values: Vec<(usize, Real)> },
    Death,
    Move(Option<Lure>),
}

/// Which neighbour is drawn is the implementation's choice, so an instance may be under any of several parents.
type Whereabouts = BTreeSet<usize>;

/// What the marks do to one population.
#[derive(Default)]
struct Changes {
    parents: Vec<Whereabouts>,
    dead: BTreeSet<usize>,
    born: Vec<(Whereabouts, Vec<(usize, Real)>)>,
}

impl Roster {
    pub fn new(count: usize) -> Self {
        Self { ids: (0..count).collect(), next: count }
    }
}

impl Interpreter {
    /// Commits the marks of the last Tick, as the witness has. Returns the witness's numbers that are wrong.
    pub fn turn_over(&mut self, program: &mut Program, witness: Witness) -> Vec<(Subject, Real, f64)> {
        let (mut disagreements, mut newborn) = (Vec::new(), Vec::new());
        for (state, Changes { mut parents, dead, born }) in self.plan(program).into_iter().enumerate().skip(1) {
            for &row in dead.iter().rev() {
                parents.swap_remove(row);
                self.remove(program, state, row, parents.len());
            }
            for (whereabouts, values) in born {
                newborn.push((state, parents.len(), values));
                parents.push(whereabouts);
                let Roster { ids, next } = &mut self.rosters[state];
                ids.push(std::mem::replace(next, *next + 1));
            }
            let mut choose = |subject, allowed: &Whereabouts| {
                let (seen, first) = (witness(subject), *allowed.first().expect("it is somewhere"));
                allowed.iter().copied().find(|&number| number as f64 == seen).unwrap_or_else(|| {
                    disagreements.push((subject, Real::exactly(first as f64), seen));
                    first
                })
            };
            program.states[state].count = choose(Subject::Count(state), &[parents.len()].into());
            let chosen = parents.iter().enumerate().map(|(row, allowed)| choose(Subject::Parent(state, row), allowed));
            program.parents.insert(state, chosen.collect());
            if program.states[state].ceiling.is_some() {
                for (row, &id) in self.rosters[state].ids.iter().enumerate() {
                    choose(Subject::Id(state, row), &[id].into());
                }
            }
        }
        let mut tick = Tick::new(program, self, witness);
        newborn.into_iter().for_each(|(state, row, values)| tick.welcome(state, row, &values));
        disagreements.into_iter().chain(tick.verdict.disagreements).collect()
    }

    /// By state.
    fn plan(&mut self, program: &Program) -> Vec<Changes> {
        let unchanged = |state: usize| {
            let parent = |row| program.ancestor(state, row, program.states[state].parent.unwrap_or(WORLD));
            let parents = (0..program.states[state].count).map(|row| parent(row).into_iter().collect());
            Changes { parents: parents.collect(), ..Changes::default() }
        };
        let mut all = Vec::from_iter((0..program.states.len()).map(unchanged));
        for (Step { rule, instance, .. }, mark) in BTreeMap::from_iter(std::mem::take(&mut self.marks)) {
            let scope = program.rules[rule].scope;
            match mark {
                Mark::Death => _ = all[scope].dead.insert(instance),
                Mark::Move(lure) => {
                    let place = program.states[scope].parent.expect("it moves among its parents");
                    let from = &mut all[scope].parents[instance];
                    *from = from.iter().flat_map(|&row| self.destinations(program, place, row, lure)).collect();
                }
                Mark::Birth { state, values } => {
                    let climb = program.lineage(scope).take_while(|&level| Some(level) != program.states[state].parent);
                    let whereabouts = climb.fold(Whereabouts::from([instance]), |rows, level| {
                        rows.into_iter().flat_map(|row| all[level].parents[row].clone()).collect()
                    });
                    let Changes { parents, dead, born } = &mut all[state];
                    match Some(parents.len() - dead.len() + born.len()) == program.states[state].ceiling {
                        true => self.has_refused_a_birth = true,
                        false => born.push((whereabouts, values)),
                    }
                }
            }
        }
        all
    }

    /// Where a move from this row of `place` may end.
    fn destinations(&self, program: &Program, place: usize, row: usize, lure: Option<Lure>) -> Vec<usize> {
        let mut choices = Vec::from_iter(program.spaces[&place].neighbours(row).into_iter().map(|(other, _)| other));
        if let Some(Lure { field, inverted }) = lure {
            let score = |other: usize| self.cells[field][other].value.middle() * if inverted { -1.0 } else { 1.0 };
            choices.retain(|&other| self.cells[field][other].ready);
            let best = choices.iter().map(|&other| score(other)).fold(f64::NEG_INFINITY, f64::max);
            choices.retain(|&other| score(other) == best);
        }
        if choices.is_empty() { vec![row] } else { choices }
    }

    /// The last instance takes the row.
    fn remove(&mut self, program: &Program, state: usize, row: usize, last: usize) {
        fn take_out<T>(columns: &mut [Vec<T>], row: usize, is_own: impl Fn(usize) -> bool) {
            (0..columns.len()).filter(|&index| is_own(index)).for_each(|index| _ = columns[index].swap_remove(row));
        }
        take_out(&mut self.cells, row, |field| program.fields[field].state == state);
        take_out(&mut self.events, row, |event| program.events[event] == state);
        take_out(&mut self.timers, row, |rule| program.rules[rule].scope == state);
        take_out(&mut self.fits, row, |track| program.fields[program.tracks[track].field].state == state);
        self.windows[state].swap_remove(row);
        self.rosters[state].ids.swap_remove(row);

        let stays = |owner: usize, instance: &mut usize| {
            let was = *instance;
            *instance = if (owner, was) == (state, last) { row } else { was };
            (owner, was) != (state, row)
        };
        let runs = |origin: &mut Origin| stays(program.rules[origin.rule].scope, &mut origin.instance);
        self.queue.retain_mut(|change| runs(&mut change.origin));
        self.coming.retain_mut(|event| runs(&mut event.origin));
        let mut records = Vec::from_iter(std::mem::take(&mut self.records));
        records.retain_mut(|(deviation, _)| match deviation {
            Deviation::Declared(name, instance) => stays(program.deviations[*name], instance),
            Deviation::Automatic(_) => true,
        });
        self.records.extend(records);
    }
}

impl Tick<'_> {
    /// A newborn remembers nothing, and its fields are as if they had always had their first values.
    fn welcome(&mut self, state: usize, row: usize, values: &[(usize, Real)]) {
        fn add<T: Clone>(columns: &mut [Vec<T>], blank: T, is_own: impl Fn(usize) -> bool) {
            (0..columns.len()).filter(|&index| is_own(index)).for_each(|index| columns[index].push(blank.clone()));
        }
        let (program, world) = (self.program, &mut *self.world);
        add(&mut world.events, Real::ZERO, |event| program.events[event] == state);
        add(&mut world.timers, Default::default(), |rule| program.rules[rule].scope == state);
        add(&mut world.fits, Default::default(), |track| program.fields[program.tracks[track].field].state == state);
        world.windows[state].push(BTreeMap::new());
        for field in (0..program.fields.len()).filter(|&field| program.fields[field].state == state) {
            let cell = initial_cell(program, field, row, self.world.behaviours[field].is_sensor, self.witness);
            self.world.cells[field].push(cell);
            self.compute_initial_value(field, row..row + 1);
            let cell = &mut self.world.cells[field][row];
            cell.history = vec![cell.value; self.world.tick + 1];
            if let Some(&(_, value)) = values.iter().find(|&&(given, _)| given == field) {
                // As a cell of an instance table does, it counts as a reading where there is no plain initial value.
                let is_reading = !cell.ready || program.fields[field].initial_formula.is_some();
                let value = self.confirm_value(field, row, value);
                self.start(field, row, value);
                self.world.cells[field][row].started = is_reading;
            }
        }
    }
}
