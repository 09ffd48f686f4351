//! Which units a patch reaches.

use worldscript_bytecode::{FieldId, Role, RuleId, RuleSlot, Settings, Slew, Slot};
use worldscript_lanes::Lists;
use worldscript_stdlib::Setting;

use super::contributions::is_left_to_reader;
use super::{Context, Unit, merge};
use crate::Subject;
use crate::analysis::{Effect, Literal, Modifier, Parameters};

/// By parameter, the units that have it among their numbers. Any other slot says by itself which those are.
#[derive(Default)]
pub(crate) struct Readers(Lists<Unit>);

/// The unit that has the amount of a modification among its numbers.
fn holder(Context { program, analysis, .. }: Context, rule: RuleId, effect: &Effect) -> Unit {
    let field = program.rule(rule).id(effect.target.field);
    match (is_left_to_reader(analysis, field, effect), effect.is_delayed) {
        (false, _) => Unit::Rule(rule),
        (true, false) => Unit::Settle(field),
        (true, true) => Unit::Delays(rule),
    }
}

impl Readers {
    pub fn new(cx @ Context { program, analysis, .. }: Context) -> Self {
        if program.parameters.is_empty() || analysis.parameters == Parameters::Variables {
            return Self::default();
        }
        let mut all = Vec::new();
        for rule in (0..program.rule_count()).map(RuleId) {
            let row = program.rule(rule);
            all.extend(row.parameters().map(|id| (id, Unit::Rule(rule))));
            for effect in &analysis.shapes.of(program, rule).effects {
                if let Some((Literal::Parameter(at), _)) = effect.literal {
                    all.push((row.id(at), holder(cx, rule, effect)));
                }
            }
        }
        let derived = program.computed.iter().map(|&field| Unit::Update(field));
        let guards = program.guards().into_iter().map(Unit::Guard);
        let objectives = analysis.objectives.iter().copied().map(Unit::Objective);
        for unit in derived.chain(guards).chain(objectives).chain(Unit::initials(program)) {
            let ids = unit.code(cx).into_iter().flat_map(|code| code.row.parameters());
            all.extend(ids.map(|id| (id, unit)));
        }
        Self(Lists::new(program.parameters.len(), all.iter().map(|&(id, unit)| (id.0, unit))))
    }

    /// Lists the units whose numbers depend on a slot, unless that is a setting.
    pub fn add(&self, cx @ Context { program, analysis, .. }: Context, slot: Slot, units: &mut Vec<Unit>) {
        let of_field = |field| [Unit::Update(field), Unit::Settle(field)];
        match slot {
            Slot::Rule(rule, RuleSlot::Amount(nth)) if !analysis.shapes.of(program, rule).flows => {
                units.push(holder(cx, rule, analysis.shapes.effect(program, Modifier { rule, nth })));
            }
            Slot::Rule(rule, _) => units.push(Unit::Rule(rule)),
            Slot::DeltaMax(field) | Slot::Fusion(field, _) | Slot::Point(field, _) => units.extend(of_field(field)),
            Slot::Link(link) => units.extend(of_field(program.links[link.index()].target)),
            Slot::Parameter(parameter) => units.extend(self.0.get(parameter.index())),
            Slot::Setting(_) => {}
        }
    }
}

impl Unit {
    /// Those whose numbers have changed since the settings were these.
    pub fn following<'a>(cx: Context<'a>, former: &Settings) -> impl Iterator<Item = Self> + use<'a> {
        let Context { program, analysis, .. } = cx;
        let both = |setting: Setting| [former[setting as usize], cx.setting(setting)];
        let [threshold, reference, delta_max, sensitivity] =
            [Setting::Threshold, Setting::Reference, Setting::DeltaMax, Setting::Sensitivity]
                .map(|setting| both(setting)[0] != both(setting)[1]);
        let turbulent = both(Setting::DeltaMax).map(|share| merge::can_be_turbulent(cx.precision().round(share)));
        let rules = (analysis.shapes)
            .rules(program, move |facts| threshold && facts.follows_threshold || reference && facts.follows_reference);
        let fields = program.fields.iter().zip((0..).map(FieldId));
        let fields = fields.take_while(move |_| reference || delta_max || sensitivity).flat_map(move |(field, id)| {
            let steps = delta_max && field.slew == Slew::Setting;
            let updates = steps || reference && matches!(field.role, Role::Derived(_));
            let settles = steps && (field.role == Role::Aggregated || turbulent[0] != turbulent[1])
                || sensitivity && !analysis.restraints.get(id.index()).is_empty()
                || cx.is_traced(Subject::Field(id));
            updates.then_some(Self::Update(id)).into_iter().chain(settles.then_some(Self::Settle(id)))
        });
        let guards = (threshold || reference).then(|| program.guards()).into_iter().flatten();
        rules
            .map(Self::Rule)
            .chain(fields)
            .chain(guards.map(Self::Guard))
            .chain(analysis.objectives.iter().copied().take_while(move |_| reference).map(Self::Objective))
            .chain(Self::initials(program).take_while(move |_| reference))
    }
}
