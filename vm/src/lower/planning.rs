//! Lowers a whole Tick into a planner.
//!
//! Units are lowered a *section* at a time, on several threads. Only variables and jobs must be numbered in order, and
//! that waits until a section's tape is played.

use worldscript_bytecode::{Program, Scope};
use worldscript_lanes::{self as lanes, JobId, Packed, Planner, Recorder, Tape};
use worldscript_stdlib::Threads;

use super::driver::Sink;
use super::template::{Arguments, IdStep, Reduction, TemplateJob, Var};
use super::{Context, Driver, Template, Unit, Workspace};
use crate::flag;
use crate::key::{Key, Vars, population};
use crate::profile::Purposes;

/// The units of a section, whose tape still fits the cache.
const SECTION: usize = 1024;

#[derive(Default)]
struct Section {
    phase: usize,
    units: Vec<Unit>,
    /// How many jobs each unit has.
    jobs: Vec<u32>,
    tape: Tape,
    /// What each placeholder on the tape stands for: the variable of a key, or else a new one.
    vars: Vec<(Option<Key>, Scope)>,
    purposes: Purposes,
}

/// Also lists what each job is for, if that is asked for.
pub(crate) fn plan(
    cx: Context,
    mut planner: Planner,
    threads: Threads,
    purposes: Option<&mut Purposes>,
) -> (Planner, Vars, FirstJobs) {
    cx.analysis.unrolled.iter().for_each(|&state| planner.unroll(state.0, cx.analysis.count(Some(state))));
    let (vars, mut recorders) = (Vars::new(cx.program, cx.analysis, &mut planner), planner.recorders());
    let (mut phases, mut phase, lists_purposes) = (Unit::phases(cx), 0, purposes.is_some());
    let fill = |section: &mut Section| {
        section.units.clear();
        while let Some(units) = phases.get_mut(phase) {
            section.units.extend(units.take(SECTION));
            section.phase = phase;
            phase += usize::from(section.units.len() < SECTION);
            if !section.units.is_empty() {
                return true;
            }
        }
        false
    };
    let worker = || {
        let (mut recorder, mut workspace) = (recorders.next().expect("they never end"), Workspace::default());
        let mut phase = 0;
        move |section: &mut Section| {
            // What comes next is of other patterns, and needs the room.
            if std::mem::replace(&mut phase, section.phase) != section.phase {
                workspace.forget_templates();
            }
            let Section { units, jobs, vars, purposes, tape, .. } = section;
            let (recorder, purposes) = (&mut recorder, lists_purposes.then_some(purposes));
            Driver::new(cx, &mut workspace, Recording { cx, recorder, jobs, vars, purposes })
                .units(units.iter().copied(), true);
            recorder.change_tape(tape);
        }
    };
    let (indexed, others, ids) = (vec![0; Unit::count(cx.program)], Vec::new(), Vec::new());
    let mut playing = Playing { cx, planner, vars, phase: 0, indexed, others, ids, purposes };
    threads.pipeline(fill, worker, |section| playing.play(section));
    playing.finish()
}

struct Recording<'a> {
    cx: Context<'a>,
    recorder: &'a mut Recorder,
    jobs: &'a mut Vec<u32>,
    vars: &'a mut Vec<(Option<Key>, Scope)>,
    purposes: Option<&'a mut Purposes>,
}

impl Recording<'_> {
    fn placeholder(&mut self, key: Option<Key>, scope: Scope) -> u32 {
        self.vars.push((key, scope));
        Tape::placeholder(self.vars.len() - 1)
    }

    fn reduce(&mut self, Reduction { fold, from, to, occasion, .. }: Reduction, ids: &[u32]) {
        let var = |var: Var| lanes::Var { id: ids[var.id as usize], population: population(var.scope) };
        self.recorder.reduce(fold, var(from), var(to), occasion);
    }
}

impl Sink for Recording<'_> {
    #[inline]
    fn take(&mut self, unit: Unit, template: &mut Template, Arguments { ids, numbers }: &mut Arguments) {
        self.jobs.push(template.jobs.len() as u32);
        for &step in &template.id_steps {
            ids.push(match step {
                IdStep::Var(key, about, scope) => {
                    let (key, fields) =
                        (about.map_or(key, |at| key.about(ids[at as usize])), self.cx.program.fields.len());
                    key.fixed_id(fields as u32).unwrap_or_else(|| self.placeholder(Some(key), scope))
                }
                IdStep::Temporary(scope) => self.placeholder(None, scope),
                IdStep::Side(otherwise) => flag::side(ids[0], otherwise),
            });
        }
        let own_family = unit.subject().and_then(|it| self.cx.analysis.families.of(it)).unwrap_or_default();
        let mut reductions = template.reductions.iter().peekable();
        for (nth, it) in template.jobs.iter_mut().enumerate() {
            while let Some(&reduction) = reductions.next_if(|reduction| reduction.after == nth) {
                self.reduce(reduction, ids);
            }
            let TemplateJob { job, is_own, form, .. } = &mut **it;
            let form = *form.get_or_insert_with(|| self.recorder.form_of(job));
            let mut recorded = self.recorder.submit(form, if *is_own { own_family } else { job.family }, job);
            it.ids.iter().for_each(|&[argument, at]| recorded.set_id(argument as usize, ids[at as usize]));
            it.numbers.iter().for_each(|&[argument, at]| recorded.set_number(argument as usize, numbers[at as usize]));
            if let Some(purposes) = &mut self.purposes {
                purposes.push((unit.purpose(self.cx.program), it.job.work() as u32));
            }
        }
    }
}

struct Playing<'a> {
    cx: Context<'a>,
    planner: Planner,
    vars: Vars,
    phase: usize,
    /// The first job of each unit that has an [index](Unit::index), and of the others that a patch can reach.
    indexed: Vec<JobId>,
    others: Vec<(Unit, JobId)>,
    ids: Vec<u32>,
    purposes: Option<&'a mut Purposes>,
}

impl Playing<'_> {
    /// Leaves the section ready for more units.
    fn play(&mut self, section: &mut Section) {
        if std::mem::replace(&mut self.phase, section.phase) != section.phase {
            self.planner.barrier();
        }
        let mut first = self.planner.next_job();
        for (&unit, jobs) in section.units.iter().zip(section.jobs.drain(..)) {
            match unit.index(self.cx.program) {
                Some(index) => self.indexed[index] = first,
                None => self.others.extend(unit.has_slots().then_some((unit, first))),
            }
            first += jobs;
        }
        self.ids.clear();
        for (key, scope) in section.vars.drain(..) {
            let id = match key {
                Some(key) => self.vars.id(key).unwrap_or_else(|| self.new_var(key, scope)),
                None => self.planner.var(population(scope), false).id,
            };
            self.ids.push(id);
        }
        self.planner.play(&mut section.tape, &self.ids);
        self.purposes.iter_mut().for_each(|purposes| purposes.append(&mut section.purposes));
    }

    fn new_var(&mut self, key: Key, scope: Scope) -> u32 {
        let is_shown = matches!(key, Key::Rule(rule, _) if self.cx.analysis.is_shown(self.cx.program, rule));
        let var = self.planner.var(population(scope), !key.is_passing() || is_shown);
        self.vars.insert(key, var);
        var.id
    }

    fn finish(self) -> (Planner, Vars, FirstJobs) {
        let Self { planner, vars, indexed, mut others, .. } = self;
        others.sort_unstable();
        let distances = indexed.iter().enumerate().map(|(index, &job)| job + (indexed.len() - index) as u32);
        (planner, vars, FirstJobs { indexed: Packed::new(distances), others: others.into() })
    }
}

/// The first job of each unit that a patch can reach. The unit's other jobs follow it.
pub(crate) struct FirstJobs {
    /// Most units are one job, so its distance from the unit's index takes few bits.
    indexed: Packed,
    others: Box<[(Unit, JobId)]>,
}

impl FirstJobs {
    #[inline]
    pub(super) fn of(&self, unit: Unit, program: &Program) -> JobId {
        match unit.index(program) {
            Some(index) => self.indexed.get(index) - (self.indexed.len() - index) as u32,
            None => self.others[self.others.partition_point(|&(other, _)| other < unit)].1,
        }
    }
}
