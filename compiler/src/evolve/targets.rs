//! From the words of an Evolve block to slots of the patch table.

use foldhash::HashMap;
use worldscript_bytecode::{
    Action, DeviationId, FieldId, Image, LinkId, ParameterId, Role, RuleId, RuleSlot, Slot, nearest,
};
use worldscript_grammar::ast::{Adjustment, Count, Evolve, EvolveStepKind, Path, Phrase};
use worldscript_grammar::phrase::{self, Aspect, Subject};
use worldscript_grammar::{Message, Span, message};
use worldscript_stdlib::fold;

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, Fault, list, no_target, nothing_to_evolve};
use crate::index::Meaning;
use crate::names::Symbol;
use crate::outline::lines;

pub enum Target {
    Rules(Vec<RuleId>),
    Parameter(ParameterId),
    /// A derived field or the target of a link.
    Field(FieldId),
}

/// The ways to come by a rule's id.
pub struct Roster<'r> {
    /// By its position among the sites.
    pub ids: &'r [RuleId],
    /// By the place of its `新增规则`.
    pub added: HashMap<Span, RuleId>,
    /// By the events that it raises and the deviations that it records.
    raising: Vec<Vec<RuleId>>,
    recording: Vec<Vec<RuleId>>,
}

impl<'r> Roster<'r> {
    pub fn new(image: &Image, ids: &'r [RuleId], added: HashMap<Span, RuleId>) -> Self {
        let (mut raising, mut recording) =
            (vec![Vec::new(); image.events.len()], vec![Vec::new(); image.deviations.len()]);
        for (id, row) in (0..).map(RuleId).zip(image.rules.rows(&image.shapes)) {
            for (action, _) in row.shape.all_actions() {
                let rules = match *action {
                    Action::Emerge { event, .. } => &mut raising[row.refs[event.index()] as usize],
                    Action::Record(record) => &mut recording[row.refs[record.deviation.index()] as usize],
                    _ => continue,
                };
                rules.extend((rules.last() != Some(&id)).then_some(id));
            }
        }
        Self { ids, added, raising, recording }
    }
}

impl Compiler<'_> {
    pub(super) fn header_target(&mut self, block: &Evolve, roster: &Roster) -> Checked<Target> {
        let named = self.first_target(phrase::evolve_targets(self.source, block.target), roster)?;
        let target = match named {
            Some((target, _)) => target,
            None => self.recording_rules(block, roster)?.ok_or_else(|| self.no_target(block.target.span))?,
        };
        if self.options.verbose {
            let (words, meaning) = (block.target.text(self.source), self.describe(&target));
            self.report.note(block.target.span, || message!("`{words}` means {meaning}", "`{words}` 指 {meaning}"));
        }
        Ok(target)
    }

    /// The rules that record the deviations which a block searches by.
    fn recording_rules(&self, block: &Evolve, roster: &Roster) -> Checked<Option<Target>> {
        let mut deviations = Vec::new();
        for step in lines(block) {
            if let EvolveStepKind::Search(phrase) = step.kind {
                deviations.push(self.search(phrase)?.0);
            }
        }
        deviations.sort_unstable();
        deviations.dedup();
        let mut rules: Vec<_> = deviations.iter().flat_map(|id| &roster.recording[id.index()]).copied().collect();
        rules.sort_unstable();
        rules.dedup();
        Ok((!rules.is_empty()).then_some(Target::Rules(rules)))
    }

    fn first_target(&self, readings: Vec<Subject>, roster: &Roster) -> Checked<Option<(Target, Option<Aspect>)>> {
        for Subject { name, aspect } in readings {
            if let Some(target) = name.map(|name| self.find_target(name, roster)).transpose()?.flatten() {
                return Ok(Some((target, aspect)));
            }
        }
        Ok(None)
    }

    fn find_target(&self, name: Path, roster: &Roster) -> Checked<Option<Target>> {
        if let Some(&site) = self.names.rules.get(&*fold(name.text(self.source))) {
            self.bind_rule(name.span);
            return Ok(Some(Target::Rules(vec![roster.ids[site as usize]])));
        }
        Ok(match self.find(name, None)? {
            Some(Symbol::Event(event)) => Some(Target::Rules(roster.raising[event.index()].clone())),
            Some(Symbol::Parameter(parameter)) => Some(Target::Parameter(parameter)),
            Some(Symbol::Field(field)) => {
                let derived = matches!(self.image.field(field).role, Role::Derived(_));
                (derived || !self.image.links_into(field).is_empty()).then_some(Target::Field(field))
            }
            _ => None,
        })
    }

    fn no_target(&self, span: Span) -> Fault {
        let parameters = self.image.parameters.iter().map(|parameter| self.image.text(parameter.name));
        let known = self.rule_names().chain(self.spelled(&self.image.events)).chain(parameters);
        no_target(span, span.text(self.source)).suggesting(nearest(span.text(self.source), known))
    }

    /// The deviation and the aspect of a `根据` line.
    pub(super) fn search(&self, phrase: Phrase) -> Checked<(DeviationId, Aspect)> {
        let readings = phrase::searches(self.source, phrase);
        let found = readings.iter().find_map(|reading| {
            let deviation = *self.names.deviations.get(&*fold(reading.deviation.text(self.source)))?;
            self.bind(reading.deviation.span, Meaning::Deviation(deviation));
            Some((deviation, reading.aspect))
        });
        found.ok_or_else(|| {
            let span = readings.last().map_or(phrase.span, |reading| reading.deviation.span);
            self.unknown_among(span, message!("deviation", "偏差"), self.spelled(&self.image.deviations))
        })
    }

    /// What a `修正` line changes.
    pub(super) fn adjusted_slots(&mut self, line: &Adjustment, header: &Target, roster: &Roster) -> Checked<Vec<Slot>> {
        let span = line.subject.span;
        let readings = phrase::adjustments(self.source, line.subject);
        let of_header = readings.iter().find(|reading| reading.name.is_none()).map(|reading| reading.aspect);
        let own = self.first_target(readings, roster)?;
        let (target, aspect) = match (&own, of_header) {
            (Some((target, aspect)), _) => (target, *aspect),
            (None, Some(aspect)) => (header, aspect),
            (None, None) => return Err(self.no_target(span)),
        };
        let (aspect, position) = match (target, aspect) {
            (Target::Parameter(_), _) => (Aspect::Threshold, line.index),
            // All of a rule's amounts can change together, but weights only trade against each other.
            (Target::Rules(_), Some(aspect)) if aspect != Aspect::Weight => (aspect, line.index),
            (_, Some(aspect)) => (aspect, line.index.or(Some(Count { span, value: 1 }))),
            (_, None) => {
                let name = span.text(self.source);
                let wanted =
                    message!("`{name} threshold`, `… weight` or `… coefficient`", " `{name}阈值`、`…权重` 或 `…系数`");
                return Err(self.expected(span, wanted));
            }
        };
        self.required_slots(target, aspect, position.map(|position| position.value), span)
    }

    pub(super) fn searched_slots(&mut self, target: &Target, aspect: Aspect, span: Span) -> Checked<Vec<Slot>> {
        self.required_slots(target, aspect, None, span)
    }

    /// Every number of a target that can evolve.
    pub(super) fn all_slots(&mut self, target: &Target, span: Span) -> Checked<Vec<Slot>> {
        let aspects = [Aspect::Threshold, Aspect::Weight, Aspect::Coefficient];
        let slots: Vec<_> =
            aspects.into_iter().flat_map(|aspect| self.slots(target, aspect)).map(|(_, slot)| slot).collect();
        self.grow(slots.len(), span)?;
        Ok(slots)
    }

    /// Positions count from 1.
    fn required_slots(
        &mut self,
        target: &Target,
        aspect: Aspect,
        position: Option<u32>,
        span: Span,
    ) -> Checked<Vec<Slot>> {
        let all = self.slots(target, aspect);
        self.grow(all.len(), span)?;
        let wanted = all.into_iter().filter(|&(index, _)| position.is_none_or(|position| position == index + 1));
        let slots: Vec<_> = wanted.map(|(_, slot)| slot).collect();
        if slots.is_empty() {
            return Err(nothing_to_evolve(span, self.describe(target), numbers(aspect, position)));
        }
        if self.options.verbose {
            self.evolved.push((span, slots.clone()));
        }
        Ok(slots)
    }

    /// Each slot after its index among those of its owner.
    fn slots(&self, target: &Target, aspect: Aspect) -> Vec<(u32, Slot)> {
        let image = &self.image;
        match *target {
            Target::Parameter(parameter) => vec![(0, Slot::Parameter(parameter))],
            Target::Field(_) if aspect == Aspect::Threshold => Vec::new(),
            Target::Field(field) => match image.field(field).role {
                Role::Derived(formula) => {
                    let count = image
                        .formulas
                        .shapes
                        .get(formula.index())
                        .map_or(0, |id| image.shapes[id.index()].weight_count());
                    (0..count).map(|index| (index, Slot::Fusion(field, index))).collect()
                }
                _ => (0..).zip(image.links_into(field).map(|link| Slot::Link(LinkId(link as u32)))).collect(),
            },
            Target::Rules(ref rules) => {
                let of_rule = |&rule: &RuleId| {
                    let slots = image.shapes[image.rules.shapes[rule.index()].index()].slots();
                    slots.filter_map(move |slot| Some((index_within(slot, aspect)?, Slot::Rule(rule, slot))))
                };
                rules.iter().flat_map(of_rule).collect()
            }
        }
    }

    fn describe(&self, target: &Target) -> String {
        match *target {
            Target::Rules(ref rules) => list(rules.iter().map(|&rule| self.image.rule_name(rule))),
            Target::Parameter(parameter) => list([self.image.text(self.image.parameters[parameter.index()].name)]),
            Target::Field(field) => list([self.field_name(field)]),
        }
    }
}

fn index_within(slot: RuleSlot, aspect: Aspect) -> Option<u32> {
    match (slot, aspect) {
        (RuleSlot::Threshold, Aspect::Threshold) => Some(0),
        (RuleSlot::Weight(index), Aspect::Weight) => Some(index),
        (RuleSlot::Amount(index), Aspect::Coefficient | Aspect::Step) => Some(index),
        _ => None,
    }
}

fn numbers(aspect: Aspect, position: Option<u32>) -> Message {
    let index = position.map_or_else(String::new, |position| format!("[{position}]"));
    match aspect {
        Aspect::Threshold => message!("threshold{index}", "阈值{index}"),
        Aspect::Weight => message!("weight{index}", "权重{index}"),
        Aspect::Coefficient => message!("coefficient{index}", "系数{index}"),
        Aspect::Step => message!("step{index}", "步长{index}"),
    }
}
