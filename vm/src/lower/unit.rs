//! The runs of jobs that a patch lowers again, and which of them each slot reaches.

use worldscript_bytecode::{FieldId, Program, Role, RuleId, RuleSlot, Settings, Slot};
use worldscript_lanes::{JobId, Packed};
use worldscript_stdlib::Setting;

use super::merge::can_be_turbulent;
use super::shares::is_left_to_reader;
use crate::survey::{Modifier, Survey};

/// Jobs whose numbers a patch can change. They are submitted in one run, so that they can be found from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Rule(RuleId),
    /// What a field does in the first phase: it steps, is derived, or takes its first aggregate.
    Update(FieldId),
    /// What gives a field its goal later on: aggregation, or the merge.
    Settle(FieldId),
    /// The timeline of a rule that has one.
    Delays(RuleId),
    /// The conditions of all Evolve blocks.
    Guards,
}

impl Unit {
    pub fn count(program: &Program) -> usize {
        2 * program.fields.len() + program.rule_count() as usize + 1
    }

    /// Its place among all but timelines, roughly in the order in which they are lowered.
    #[inline]
    fn index(self, program: &Program) -> usize {
        let guards = program.fields.len() + program.rule_count() as usize;
        match self {
            Self::Update(field) => field.index(),
            Self::Rule(rule) | Self::Delays(rule) => program.fields.len() + rule.index(),
            Self::Guards => guards,
            Self::Settle(field) => guards + 1 + field.index(),
        }
    }

    /// Those whose numbers depend on a slot of a rule, field or link.
    pub fn reading(program: &Program, survey: &Survey, slot: Slot) -> [Option<Self>; 2] {
        let of_field = |field| [Some(Self::Update(field)), Some(Self::Settle(field))];
        match slot {
            Slot::Rule(rule, RuleSlot::Amount(nth)) => {
                let effect = survey.shapes.effect(program, Modifier { rule, nth });
                let field = program.rule(rule).id(effect.target.field);
                match (is_left_to_reader(survey, field, effect), effect.is_delayed) {
                    (false, _) => [Some(Self::Rule(rule)), None],
                    (true, false) => [Some(Self::Settle(field)), None],
                    (true, true) => [Some(Self::Delays(rule)), None],
                }
            }
            Slot::Rule(rule, _) => [Some(Self::Rule(rule)), None],
            Slot::DeltaMax(field) | Slot::Fusion(field, _) => of_field(field),
            Slot::Link(link) => of_field(program.links[link.index()].target),
            Slot::Setting(_) | Slot::Parameter(_) => [None, None],
        }
    }

    /// Those whose numbers change when the settings go from the first of these to the second.
    pub fn following<'a>(
        program: &'a Program,
        survey: &'a Survey,
        settings: [&Settings; 2],
    ) -> impl Iterator<Item = Self> + use<'a> {
        let both = |setting: Setting| settings.map(|settings| settings[setting as usize]);
        let [threshold, reference, delta_max, sensitivity] =
            [Setting::Threshold, Setting::Reference, Setting::DeltaMax, Setting::Sensitivity]
                .map(|setting| both(setting)[0] != both(setting)[1]);
        let turbulent = both(Setting::DeltaMax).map(|share| can_be_turbulent(share as f32));

        let rules = survey
            .shapes
            .rules(program, move |facts| threshold && facts.follows_threshold || reference && facts.follows_reference);
        let fields = program.fields.iter().zip((0..).map(FieldId));
        let fields = fields.take_while(move |_| reference || delta_max || sensitivity).flat_map(move |(field, id)| {
            let steps = delta_max && field.delta_max.is_none();
            let updates = steps || reference && matches!(field.role, Role::Derived(_));
            let settles = steps && (field.role == Role::Aggregated || turbulent[0] != turbulent[1])
                || sensitivity && !survey.restraints.get(id.index()).is_empty();
            updates.then_some(Self::Update(id)).into_iter().chain(settles.then_some(Self::Settle(id)))
        });
        rules.map(Self::Rule).chain(fields).chain((threshold || reference).then_some(Self::Guards))
    }
}

/// The first job of each unit, while the world is planned.
pub(crate) struct Noted {
    by_index: Vec<JobId>,
    /// In the order of their rules.
    delays: Vec<(RuleId, JobId)>,
}

/// The same afterwards. Most units are one job, so its distance from the unit's index takes few bits.
pub(crate) struct FirstJobs {
    by_index: Packed,
    delays: Box<[(RuleId, JobId)]>,
}

impl Noted {
    pub fn new(program: &Program) -> Self {
        Self { by_index: vec![0; Unit::count(program)], delays: Vec::new() }
    }

    #[inline]
    pub(super) fn note(&mut self, unit: Unit, program: &Program, job: JobId) {
        match unit {
            Unit::Delays(rule) => self.delays.push((rule, job)),
            _ => self.by_index[unit.index(program)] = job,
        }
    }
}

impl FirstJobs {
    pub fn new(Noted { by_index, delays }: Noted) -> Self {
        let distances = by_index.iter().enumerate().map(|(index, &job)| job + (by_index.len() - index) as u32);
        Self { by_index: Packed::new(distances), delays: delays.into() }
    }

    #[inline]
    pub(super) fn of(&self, unit: Unit, program: &Program) -> JobId {
        if let Unit::Delays(rule) = unit {
            return self.delays[self.delays.partition_point(|&(other, _)| other < rule)].1;
        }
        let index = unit.index(program);
        self.by_index.get(index) - (self.by_index.len() - index) as u32
    }
}
