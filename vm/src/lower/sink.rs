//! Where lowered jobs go: into the planner when a world loads, and over their old numbers when it is patched.

use smallvec::SmallVec;
use worldscript_bytecode::{Program, Scope};
use worldscript_lanes::{self as lanes, JobId, Machine, Packed, Planner};

use super::prefetch::AHEAD;
use super::template::{Arguments, IdStep, Reduction, TemplateJob, Var};
use super::{Context, Template, Unit};
use crate::flag;
use crate::key::{Key, Vars, population};
use crate::profile::Purposes;

pub(crate) trait Sink {
    /// The template has the unit's numbers, and not yet its ids.
    fn take(&mut self, unit: Unit, template: &mut Template, arguments: &mut Arguments);

    /// Says that these units come next.
    fn prefetch(&self, _: &[Unit]) {}

    /// Ends a phase of the Tick.
    fn barrier(&mut self) {}
}

pub(crate) struct Planning<'a> {
    cx: Context<'a>,
    planner: Planner,
    vars: Vars,
    /// The first job of each unit that has an [index](Unit::index), and in order of the others that a patch can reach.
    first_jobs: (Vec<JobId>, Vec<(Unit, JobId)>),
    purposes: Option<&'a mut Purposes>,
}

impl<'a> Planning<'a> {
    pub fn new(cx: Context<'a>, mut planner: Planner, purposes: Option<&'a mut Purposes>) -> Self {
        cx.analysis.unrolled.iter().for_each(|&state| planner.unroll(state.0, cx.analysis.count(Some(state))));
        let vars = Vars::new(cx.program, cx.analysis, &mut planner);
        Self { cx, planner, vars, first_jobs: (vec![0; Unit::count(cx.program)], Vec::new()), purposes }
    }

    pub fn finish(self) -> (Planner, Vars, FirstJobs) {
        let (indexed, mut others) = self.first_jobs;
        others.sort_unstable();
        let distances = indexed.iter().enumerate().map(|(index, &job)| job + (indexed.len() - index) as u32);
        (self.planner, self.vars, FirstJobs { indexed: Packed::new(distances), others: others.into() })
    }

    #[inline(never)]
    fn new_var(&mut self, key: Key, scope: Scope) -> u32 {
        let is_shown = matches!(key, Key::Rule(rule, _) if self.cx.analysis.is_shown(self.cx.program, rule));
        let var = self.planner.var(population(scope), !key.is_passing() || is_shown);
        self.vars.insert(key, var);
        var.id
    }

    fn reduce(&mut self, Reduction { fold, from, to, occasion, .. }: Reduction, ids: &[u32]) {
        let var = |var: Var| lanes::Var { id: ids[var.id as usize], population: population(var.scope) };
        self.planner.reduce(fold, var(from), var(to), occasion);
    }
}

impl Sink for Planning<'_> {
    #[inline]
    fn take(&mut self, unit: Unit, template: &mut Template, Arguments { ids, .. }: &mut Arguments) {
        match unit.index(self.cx.program) {
            Some(index) => self.first_jobs.0[index] = self.planner.next_job(),
            None => self.first_jobs.1.extend(unit.has_slots().then(|| (unit, self.planner.next_job()))),
        }
        for &step in &template.id_steps {
            ids.push(match step {
                IdStep::Var(key, about, scope) => {
                    let key = about.map_or(key, |at| key.about(ids[at as usize]));
                    self.vars.id(key).unwrap_or_else(|| self.new_var(key, scope))
                }
                IdStep::Temporary(scope) => self.planner.var(population(scope), false).id,
                IdStep::Side(otherwise) => flag::side(ids[0], otherwise),
            });
        }
        let mut reductions = template.reductions.iter().peekable();
        for (nth, TemplateJob { job, is_own, form, ids: parameters, .. }) in
            template.jobs.iter_mut().map(Box::as_mut).enumerate()
        {
            while let Some(&reduction) = reductions.next_if(|reduction| reduction.after == nth) {
                self.reduce(reduction, ids);
            }
            parameters.iter().for_each(|&[argument, at]| job.set_id(argument as usize, ids[at as usize]));
            if *is_own {
                job.family = unit.subject().and_then(|it| self.cx.analysis.families.of(it)).unwrap_or_default();
            }
            let form = *form.get_or_insert_with(|| self.planner.form_of(job));
            self.planner.submit(form, job);
            if let Some(purposes) = &mut self.purposes {
                purposes.push((unit.purpose(self.cx.program), job.work() as u32));
            }
        }
    }

    fn barrier(&mut self) {
        self.planner.barrier();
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
    fn of(&self, unit: Unit, program: &Program) -> JobId {
        match unit.index(program) {
            Some(index) => self.indexed.get(index) - (self.indexed.len() - index) as u32,
            None => self.others[self.others.partition_point(|&(other, _)| other < unit)].1,
        }
    }
}

pub(crate) struct Updating<'a> {
    pub program: &'a Program,
    pub machine: &'a mut Machine,
    pub first_jobs: &'a FirstJobs,
}

impl Sink for Updating<'_> {
    #[inline]
    fn take(&mut self, unit: Unit, template: &mut Template, _: &mut Arguments) {
        for (TemplateJob { job, changed, .. }, id) in
            template.jobs.iter().map(Box::as_ref).zip(self.first_jobs.of(unit, self.program)..)
        {
            match changed {
                Some(changed) => self.machine.set_numbers(id, changed.iter().map(|&at| (at, job.number_at(at)))),
                None => self.machine.set_numbers(id, job.numbers()),
            }
        }
    }

    fn prefetch(&self, units: &[Unit]) {
        let jobs: SmallVec<[_; AHEAD]> = units.iter().map(|&unit| self.first_jobs.of(unit, self.program)).collect();
        self.machine.prefetch_numbers(&jobs);
    }
}
