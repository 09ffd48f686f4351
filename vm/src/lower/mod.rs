//! The meaning of a Tick, written as jobs for the lane machine.
//!
//! Each function here describes one rule, field, Track or deviation as if it were the only one. The planner makes
//! batches of them, and keeps the order of [`Lowering::tick`] wherever two jobs share a variable.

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
mod rule;
mod shares;
mod track;

use foldhash::HashMap;
use smallvec::SmallVec;
use worldscript_bytecode::{FieldId, PatchTable, Program, Role, RuleId, RuleSlot, Scope, Slot};
use worldscript_lanes::{Job, JobId, Kinship, Machine, Packed, Planner, Val, Var};

pub(crate) use deviation::{ALARM_STREAK, grip_base};
pub(crate) use field::delta_max;
pub(crate) use merge::SIGNED;
pub(crate) use rule::is_announced;

use self::ahead::AHEAD;
use crate::Subject;
use crate::key::{Key, Vars};
use crate::profile::{Phase, Purpose, Roster};
use crate::survey::{Families, Survey};

/// Comparisons with a threshold forgive this much rounding.
pub(crate) const SLACK: f32 = 1e-5;

/// Jobs whose numbers a patch can change. They are submitted in one run, so that they can be found from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Rule(RuleId),
    /// What a field does in the first phase: it steps, is derived, or takes its first aggregate.
    Update(FieldId),
    /// What gives a field its goal later on: aggregation, or the merge.
    Settle(FieldId),
}

impl Unit {
    pub fn count(program: &Program) -> usize {
        2 * program.fields.len() + program.rule_count() as usize
    }

    /// Its place among all, roughly in the order in which they are lowered.
    fn index(self, program: &Program) -> usize {
        match self {
            Self::Update(field) => field.index(),
            Self::Rule(rule) => program.fields.len() + rule.index(),
            Self::Settle(field) => program.fields.len() + program.rule_count() as usize + field.index(),
        }
    }

    /// Those whose numbers depend on a slot of a rule, field or link.
    pub fn reading(program: &Program, survey: &Survey, slot: Slot) -> [Option<Self>; 2] {
        let of_field = |field| [Some(Self::Update(field)), Some(Self::Settle(field))];
        match slot {
            Slot::Rule(rule, RuleSlot::Amount(index)) => {
                let row = program.rule(rule);
                let (modification, _) = row.shape.modifications().nth(index as usize).expect("the slot exists");
                let in_merge = shares::fixed_amount(survey, &row, modification).is_some();
                [Some(if in_merge { Self::Settle(row.id(modification.target.field)) } else { Self::Rule(rule) }), None]
            }
            Slot::Rule(rule, _) => [Some(Self::Rule(rule)), None],
            Slot::DeltaMax(field) | Slot::Fusion(field, _) => of_field(field),
            Slot::Link(link) => of_field(program.links[link.index()].target),
            Slot::Setting(_) | Slot::Parameter(_) => [None, None],
        }
    }
}

/// The first job of each unit. Most units are one job, so its distance from the unit's index takes few bits.
pub(crate) struct FirstJobs(Packed);

impl FirstJobs {
    pub fn new(by_unit: &[JobId]) -> Self {
        Self(Packed::new(by_unit.iter().enumerate().map(|(index, &job)| job + (by_unit.len() - index) as u32)))
    }

    fn of(&self, unit: Unit, program: &Program) -> JobId {
        let index = unit.index(program);
        self.0.get(index) - (self.0.len() - index) as u32
    }
}

/// Where jobs go.
pub(crate) enum Target<'a> {
    Plan {
        planner: &'a mut Planner,
        vars: &'a mut Vars,
        first_jobs: &'a mut [JobId],
        kinship: &'a Kinship,
        roster: Option<&'a mut Roster>,
    },
    /// Only their numbers matter: they replace those of the jobs from `next` on.
    Retune { machine: &'a mut Machine, first_jobs: &'a FirstJobs, next: JobId },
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
            fault: None,
            events_within,
        }
    }

    /// Lowers the whole Tick, phase by phase.
    pub fn tick(&mut self) {
        let program = self.program;
        let with_role =
            |role| (0..program.fields.len() as u32).map(FieldId).filter(move |&id| program.field(id).role == role);
        let rules = |predicts| {
            let all = (0..program.rule_count()).map(RuleId);
            all.filter(move |&rule| program.shape_of(rule).attributes.forecast.is_some() == predicts).map(Unit::Rule)
        };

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
        program.guards().into_iter().for_each(|formula| self.guard(formula));
        self.delays();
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
            Target::Plan { planner, first_jobs, .. } => first_jobs[unit.index(self.program)] = planner.next_job(),
            Target::Retune { first_jobs, next, .. } => *next = first_jobs.of(unit, self.program),
        }
        match unit {
            Unit::Rule(rule) => self.rule(rule),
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
        }
    }
}
