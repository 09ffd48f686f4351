//! The meaning of a Tick, written as jobs for the lane machine.
//!
//! Each function here describes one rule, field, Track or deviation as if it were the only one. The planner makes
//! batches of them, and keeps the order of [`Lowering::tick`] wherever two jobs share a variable. Where
//! many are alike, a [`stencil`] spares describing all but one.

mod aggregate;
mod ahead;
mod condition;
mod cursor;
mod delay;
mod deviation;
mod emit;
mod event;
mod expression;
mod field;
mod fold;
mod merge;
mod ramps;
mod rule;
mod shares;
mod stencil;
mod track;
mod unit;

use foldhash::HashMap;
use smallvec::SmallVec;
use worldscript_bytecode::{FieldId, PatchTable, Program, Role, Scope};
use worldscript_lanes::{Form, Job, JobId, Kinship, Machine, Planner, Val, Var};

pub(crate) use deviation::{ALARM_STREAK, grip_base};
pub(crate) use field::delta_max;
pub(crate) use merge::SIGNED;
pub(crate) use stencil::Stencils;
pub(crate) use unit::{FirstJobs, Noted, Unit};

use self::ahead::AHEAD;
use self::stencil::Stencil;
use crate::Subject;
use crate::key::{Key, Vars};
use crate::profile::{Phase, Purpose, Roster};
use crate::survey::{Families, Survey};

/// Comparisons with a threshold forgive this much rounding.
pub(crate) const SLACK: f32 = worldscript_stdlib::TOLERANCE as f32;

/// Where jobs go.
pub(crate) enum Target<'a> {
    Plan {
        planner: &'a mut Planner,
        vars: &'a mut Vars,
        first_jobs: &'a mut Noted,
        kinship: &'a Kinship,
        roster: Option<&'a mut Roster>,
    },
    /// Only their numbers matter: they replace those of the jobs from `next` on.
    Retune { machine: &'a mut Machine, first_jobs: &'a FirstJobs, next: JobId },
    /// They have blanks, and stand for those of many rules or fields.
    Stencil(&'a mut Stencil),
}

impl Target<'_> {
    /// `form` remembers the job's form, for when it comes again with other arguments.
    #[inline]
    fn submit(&mut self, job: &Job, form: &mut Option<Form>, purpose: Purpose) {
        match self {
            Self::Plan { planner, roster, .. } => {
                let form = *form.get_or_insert_with(|| planner.form_of(job));
                planner.submit(form, job);
                if let Some(roster) = roster {
                    roster.push((purpose, job.work() as u32));
                }
            }
            Self::Retune { machine, next, .. } => {
                machine.retune(*next, job);
                *next += 1;
            }
            Self::Stencil(stencil) => stencil.add(job),
        }
    }
}

pub(crate) struct Lowering<'a> {
    program: &'a Program,
    patches: &'a PatchTable,
    survey: &'a Survey,
    families: &'a Families,
    traced: &'a [Subject],
    target: Target<'a>,
    /// The job in hand.
    job: &'a mut Job,
    purpose: Purpose,
    /// The buffers of jobs that were done aside.
    spare_jobs: Vec<Job>,
    stencils: Option<&'a mut Stencils>,
    /// While faults are watched for: whether the code so far divided by zero or took an undefined power.
    fault: Option<Option<Val>>,
    /// Each event as the rules of another scope read it.
    events_within: HashMap<(Key, Scope), Var>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        program: &'a Program,
        patches: &'a PatchTable,
        (survey, families): (&'a Survey, &'a Families),
        traced: &'a [Subject],
        target: Target<'a>,
        job: &'a mut Job,
    ) -> Self {
        let (spare_jobs, events_within) = (Vec::new(), HashMap::default());
        let purpose = Purpose { phase: Phase::Fields, rule: None };
        Self {
            program,
            patches,
            survey,
            families,
            traced,
            target,
            job,
            purpose,
            spare_jobs,
            stencils: None,
            fault: None,
            events_within,
        }
    }

    /// They must be for this program and this kind of target.
    pub fn with_stencils(self, stencils: &'a mut Stencils) -> Self {
        stencils.follow(self.patches.settings());
        Self { stencils: Some(stencils), ..self }
    }

    /// Lowers the whole Tick, phase by phase.
    pub fn tick(&mut self) {
        let program = self.program;
        let with_role =
            |role| (0..program.fields.len() as u32).map(FieldId).filter(move |&id| program.field(id).role == role);
        let shapes = &self.survey.shapes;
        let rules = |predicts| shapes.rules(program, move |facts| facts.predicts == predicts).map(Unit::Rule);

        self.units(with_role(Role::Plain).chain(program.computed.iter().copied()).map(Unit::Update));
        self.barrier();
        self.units(rules(false));
        self.barrier();
        self.enter(Phase::Aggregation);
        for &field in program.computed.iter().filter(|&&field| program.field(field).role == Role::Aggregated) {
            self.unit(Unit::Settle(field));
        }
        self.enter(Phase::Trends);
        (0..program.tracks.len() as u32).for_each(|track| self.track(track.into()));
        self.units(rules(true));
        self.enter(Phase::Rules);
        self.unit(Unit::Guards);
        self.units(shapes.rules(program, |facts| facts.delays).map(Unit::Delays));
        self.enter(Phase::Deviations);
        self.deviations();
        self.barrier();
        self.enter(Phase::Merge);
        self.units(with_role(Role::Plain).map(Unit::Settle));
        self.enter(Phase::Events);
        (0..program.events.len() as u32).for_each(|event| self.event(event.into()));
        self.histories();
    }

    pub fn units(&mut self, mut units: impl Iterator<Item = Unit>) {
        loop {
            let few: SmallVec<[Unit; AHEAD]> = units.by_ref().take(AHEAD).collect();
            self.expect(&few);
            few.iter().for_each(|&unit| self.unit(unit));
            if few.len() < AHEAD {
                return;
            }
        }
    }

    fn unit(&mut self, unit: Unit) {
        match &mut self.target {
            Target::Plan { planner, first_jobs, .. } => first_jobs.note(unit, self.program, planner.next_job()),
            Target::Retune { first_jobs, next, .. } => *next = first_jobs.of(unit, self.program),
            Target::Stencil(_) => {}
        }
        match unit {
            Unit::Rule(rule) => self.rule(rule),
            Unit::Delays(rule) => self.delays(rule),
            Unit::Guards => self.program.guards().into_iter().for_each(|formula| self.guard(formula)),
            Unit::Update(field) => match self.program.field(field).role {
                Role::Plain => self.step(field),
                Role::Derived(formula) => self.derive(field, formula),
                Role::Aggregated => self.first_aggregate(field),
                Role::Outside => {}
            },
            Unit::Settle(field) => match self.program.field(field).role {
                Role::Plain => self.merge(field),
                Role::Aggregated => self.aggregate(field),
                Role::Derived(_) | Role::Outside => {}
            },
        }
    }

    fn enter(&mut self, phase: Phase) {
        self.purpose = Purpose { phase, rule: None };
    }

    fn barrier(&mut self) {
        if let Target::Plan { planner, .. } = &mut self.target {
            planner.barrier();
            // What comes next is of other patterns, and needs the room.
            self.stencils.iter_mut().for_each(|stencils| stencils.clear());
        }
    }
}
