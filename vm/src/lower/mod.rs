//! The meaning of a Tick, written as jobs for the lane machine.
//!
//! Each function here describes one rule, field, Track or deviation as if it were the only one. The planner makes
//! batches of them, and keeps the order of [`Lowering::tick`] wherever two jobs share a variable.

mod aggregate;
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
use worldscript_bytecode::{FieldId, PatchTable, Program, Role, RuleId, RuleSlot, Scope, Slot};
use worldscript_lanes::{Job, JobId, Kinship, Machine, Planner, Val, Var};

pub(crate) use deviation::{ALARM_STREAK, grip_base};
pub(crate) use field::delta_max;
pub(crate) use merge::SIGNED;
pub(crate) use rule::is_announced;

use crate::Subject;
use crate::key::{Key, Vars};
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
    pub fn index(self, program: &Program) -> usize {
        match self {
            Self::Update(field) => 2 * field.index(),
            Self::Settle(field) => 2 * field.index() + 1,
            Self::Rule(rule) => 2 * program.fields.len() + rule.index(),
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

/// Where jobs go.
pub(crate) enum Target<'a> {
    Plan {
        planner: &'a mut Planner,
        vars: &'a mut Vars,
        first_jobs: &'a mut [JobId],
        kinship: &'a Kinship,
    },
    /// Only their numbers matter: they replace those of the jobs from this one on.
    Retune {
        machine: &'a mut Machine,
        next: JobId,
    },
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
        Self { program, patches, survey, families, traced, target, job, fault: None, events_within: HashMap::default() }
    }

    /// Lowers the whole Tick, phase by phase.
    pub fn tick(&mut self) {
        let program = self.program;
        let with_role =
            |role| (0..program.fields.len() as u32).map(FieldId).filter(move |&id| program.field(id).role == role);
        let rules = |predicts| {
            let all = (0..program.rule_count()).map(RuleId);
            all.filter(move |&rule| program.rule(rule).shape.attributes.forecast.is_some() == predicts)
        };

        with_role(Role::Plain).chain(program.computed.iter().copied()).for_each(|field| self.unit(Unit::Update(field)));
        self.barrier();
        rules(false).for_each(|rule| self.unit(Unit::Rule(rule)));
        self.barrier();
        for &field in program.computed.iter().filter(|&&field| program.field(field).role == Role::Aggregated) {
            self.unit(Unit::Settle(field));
        }
        (0..program.tracks.len() as u32).for_each(|track| self.track(track.into()));
        rules(true).for_each(|rule| self.unit(Unit::Rule(rule)));
        program.guards().into_iter().for_each(|formula| self.guard(formula));
        self.delays();
        self.deviations();
        self.barrier();
        with_role(Role::Plain).for_each(|field| self.unit(Unit::Settle(field)));
        (0..program.events.len() as u32).for_each(|event| self.event(event.into()));
        self.histories();
    }

    pub fn unit(&mut self, unit: Unit) {
        if let Target::Plan { planner, first_jobs, .. } = &mut self.target {
            first_jobs[unit.index(self.program)] = planner.next_job();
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

    fn barrier(&mut self) {
        if let Target::Plan { planner, .. } = &mut self.target {
            planner.barrier();
        }
    }
}
