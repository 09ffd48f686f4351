//! From the words of an Evolve block to slots of the patch table.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{
    Action, DeviationId, FieldId, Image, LinkId, Op, ParameterId, Role, Row, RuleId, RuleSlot, Shapes, Slot, Spelling,
    nearest,
};
use worldscript_grammar::ast::{Evolve, EvolveStepKind, Goal, Key, Path, Phrase, Search, Word};
use worldscript_grammar::phrase::{self, Aspect, Subject};
use worldscript_grammar::{Language, Message, Span, message};

use crate::binary::BinaryFields;
use crate::diagnostics::{Checked, Fault, blind_search, list, no_target, nothing_to_evolve};
use crate::index::Meaning;
use crate::names::{Lookup, Symbol, suggest};
use crate::outline::lines;
use crate::rows::Rows;
use crate::rules::{Origin, Site};

/// What an Evolve block can name.
pub enum Evolvable {
    Rules(Vec<RuleId>),
    Parameter(ParameterId),
    /// A derived field or the target of a link.
    Field(FieldId),
}

/// The ways to come by a rule's id.
pub struct RuleIndex<'r> {
    /// By its position among the sites.
    ids: &'r [RuleId],
    /// By the place of its `新增规则`.
    added: HashMap<Span, RuleId>,
    /// By the events that it raises and the deviations that it records.
    raising: Vec<Vec<RuleId>>,
    recording: Vec<Vec<RuleId>>,
    /// The parameters in the conditions under which each deviation is recorded.
    detecting: HashSet<(DeviationId, ParameterId)>,
    /// By rule: whether its condition is only ever 0 or 1.
    are_binary: Vec<bool>,
    /// Few programs need it.
    weighed: OnceCell<HashSet<(Slot, FieldId)>>,
}

impl<'r> RuleIndex<'r> {
    pub fn new(image: &Image, shapes: &Shapes, (sites, ids): (&[Site], &'r [RuleId]), binary: &BinaryFields) -> Self {
        let added = sites.iter().zip(ids).filter(|(site, _)| site.origin == Origin::Evolve);
        let added = added.map(|(site, &id)| (site.rule.span, id)).collect();
        let (mut raising, mut recording) =
            (vec![Vec::new(); image.events.len()], vec![Vec::new(); image.deviations.len()]);
        let mut detecting = HashSet::default();
        for (id, row) in (0..).map(RuleId).zip(image.rules.rows(shapes)) {
            for (action, _) in row.shape.all_actions() {
                let rules = match *action {
                    Action::Emerge { event, .. } => &mut raising[row.refs[event.index()] as usize],
                    Action::Record(record) => {
                        let deviation: DeviationId = row.id(record.deviation);
                        detecting.extend(condition_parameters(row).map(|parameter| (deviation, parameter)));
                        &mut recording[deviation.index()]
                    }
                    _ => continue,
                };
                rules.extend((rules.last() != Some(&id)).then_some(id));
            }
        }
        let are_binary = image.rules.rows(shapes).map(|row| binary.is_binary(row)).collect();
        Self { ids, added, raising, recording, detecting, are_binary, weighed: OnceCell::new() }
    }

    /// The rule whose threshold this is, if no threshold makes a difference to it.
    pub fn idle_threshold(&self, slot: Slot) -> Option<RuleId> {
        let Slot::Rule(rule, RuleSlot::Threshold) = slot else { return None };
        self.are_binary[rule.index()].then_some(rule)
    }

    pub fn at_site(&self, site: u32) -> RuleId {
        self.ids[site as usize]
    }

    pub fn added(&self, span: Span) -> RuleId {
        self.added[&span]
    }
}

pub struct Finder<'f, 'a> {
    names: Lookup<'f, 'a>,
    rows: &'f Rows<'a>,
    rules: &'f RuleIndex<'f>,
}

impl<'f, 'a> Finder<'f, 'a> {
    pub fn new(names: Lookup<'f, 'a>, rows: &'f Rows<'a>, rules: &'f RuleIndex<'f>) -> Self {
        Self { names, rows, rules }
    }

    pub fn header_target(&self, block: &Evolve) -> Checked<Evolvable> {
        let named = self.first_target(phrase::evolve_targets(self.names.cx.source(), block.target))?;
        let target = match named {
            Some((target, _)) => target,
            None => self.recording_rules(block)?.ok_or_else(|| self.no_target(block.target.span))?,
        };
        self.names.cx.note_meaning(block.target.span, || {
            let Message { english, chinese } = self.describe(&target);
            message!("{english}", " {chinese}")
        });
        Ok(target)
    }

    /// The rules that record the deviations which a block searches by.
    fn recording_rules(&self, block: &Evolve) -> Checked<Option<Evolvable>> {
        let mut deviations = Vec::new();
        for step in lines(block) {
            if let EvolveStepKind::Search(&Search { goal: Goal::Deviation(phrase), .. }) = step.kind {
                deviations.push(self.search(phrase)?.0);
            }
        }
        deviations.sort_unstable();
        deviations.dedup();
        let mut rules: Vec<_> = deviations.iter().flat_map(|id| &self.rules.recording[id.index()]).copied().collect();
        rules.sort_unstable();
        rules.dedup();
        Ok((!rules.is_empty()).then_some(Evolvable::Rules(rules)))
    }

    fn first_target(&self, readings: Vec<Subject>) -> Checked<Option<(Evolvable, Option<Aspect>)>> {
        for Subject { name, aspect } in readings {
            if let Some(target) = name.map(|name| self.find_target(name)).transpose()?.flatten() {
                return Ok(Some((target, aspect)));
            }
        }
        Ok(None)
    }

    fn find_target(&self, name: Path) -> Checked<Option<Evolvable>> {
        if let Some(site) = self.names.symbols.rule(self.names.cx.qualified(name)) {
            self.names.cx.record(|recorder| _ = recorder.rule(self.names, name.span));
            return Ok(Some(Evolvable::Rules(vec![self.rules.at_site(site)])));
        }
        Ok(match self.names.find(name, None)? {
            Some(Symbol::Event(event)) => Some(Evolvable::Rules(self.rules.raising[event.index()].clone())),
            Some(Symbol::Parameter(parameter)) => Some(Evolvable::Parameter(parameter)),
            Some(Symbol::Field(field)) => {
                let derived = matches!(self.names.image.field(field).role, Role::Derived(_));
                (derived || !self.names.image.links_into(field).is_empty()).then_some(Evolvable::Field(field))
            }
            _ => None,
        })
    }

    fn no_target(&self, span: Span) -> Fault {
        let parameters = self.names.image.parameters.iter().map(|parameter| self.names.image.text(parameter.name));
        let known = suggest::rule_names(self.names.image)
            .chain(suggest::spelled(self.names.image, &self.names.image.events))
            .chain(parameters);
        no_target(span, span.text(self.names.cx.source())).suggesting(nearest(self.names.cx.text(span), known))
    }

    /// The deviation and the aspect of a `根据` line.
    pub fn search(&self, phrase: Phrase) -> Checked<(DeviationId, Aspect)> {
        let readings = phrase::searches(self.names.cx.source(), phrase);
        let found = readings.iter().find_map(|reading| {
            let deviation = self.names.symbols.deviation(self.names.cx.qualified(reading.deviation))?;
            self.names.cx.record(|recorder| {
                recorder.bind(self.names.cx.last_word(reading.deviation.span), Meaning::Deviation(deviation))
            });
            Some((deviation, reading.aspect))
        });
        let is_value =
            |word: Word| matches!(self.names.find(Path { span: word.span }, None), Ok(Some(Symbol::Field(_))));
        if let Some(field) = readings.iter().map(|it| it.deviation).find(|&word| found.is_none() && is_value(word)) {
            let name = self.names.cx.text(field);
            let wanted = message!(
                "a deviation, or this field in brackets and then keys: `using ({name}) adjust a, b`",
                "一个偏差，或给这个字段加上括号并列出要修正的键：`根据 ({name}) 修正 a, b`"
            );
            return Err(self.names.cx.expected(field.span, wanted));
        }
        found.ok_or_else(|| {
            let span = readings.last().map_or(phrase.span, |reading| reading.deviation.span);
            suggest::among(
                self.names.cx,
                span,
                message!("deviation", "偏差"),
                suggest::spelled(self.names.image, &self.names.image.deviations),
            )
        })
    }

    /// What a `根据` line tunes: nothing that decides when its deviation is recorded, since hiding one is the easiest cure.
    pub fn searched_slots(
        &self,
        target: &Evolvable,
        (deviation, aspect): (DeviationId, Aspect),
        span: Span,
    ) -> Checked<Vec<Slot>> {
        let detects = |rule: &RuleId| self.rules.recording[deviation.index()].binary_search(rule).is_ok();
        let mut slots = match target {
            Evolvable::Rules(rules) if aspect == Aspect::Weight && rules.iter().any(detects) => {
                let (detectors, others) = rules.iter().partition::<Vec<RuleId>, _>(|rule| detects(rule));
                let mut both = self.slots(&Evolvable::Rules(detectors), Aspect::Step);
                both.extend(self.slots(&Evolvable::Rules(others), aspect));
                self.names.cx.grow(both.len(), span)?;
                self.names.cx.report().note(span, || {
                    message!(
                        "the weights of a rule that records the deviation could hide it, so its amounts are tuned instead",
                        "调整记录该偏差的规则的权重会掩盖偏差，因此改为调整它的修改量"
                    )
                });
                both.into_iter().map(|(_, slot)| slot).collect()
            }
            _ => self.required_slots(target, aspect, None, span)?,
        };
        slots.retain(|slot| match *slot {
            Slot::Rule(rule, own) => !detects(&rule) || matches!(own, RuleSlot::Amount(_)),
            Slot::Parameter(parameter) => !self.rules.detecting.contains(&(deviation, parameter)),
            _ => true,
        });
        let name = self.names.image.text(self.names.image.deviations[deviation.index()].name);
        if slots.is_empty() { Err(blind_search(span, name)) } else { Ok(slots) }
    }

    /// What follows `修正`. Weights with no position stand for the `usual` one, or else for all.
    pub fn adjusted_slots(&self, key: Key, header: &Evolvable, usual: Option<u32>) -> Checked<Vec<Slot>> {
        let (span, index) = (key.subject.span, key.index.map(|index| index.value));
        let readings = phrase::adjustments(self.names.cx.source(), key.subject);
        let of_header = readings.iter().find(|reading| reading.name.is_none()).map(|reading| reading.aspect);
        let weighed = readings.iter().find(|reading| reading.aspect == Some(Aspect::Weight)).and_then(|it| it.name);
        let own = self.first_target(readings)?;
        if let Some(name) = weighed.filter(|_| own.is_none() && index.is_none())
            && let Some(Symbol::Field(field)) = self.names.find(name, None)?
        {
            return self.weights_of(field, header, span);
        }
        let (target, aspect) = match (&own, of_header) {
            (Some((target, aspect)), _) => (target, *aspect),
            (None, Some(aspect)) => (header, aspect),
            (None, None) => return Err(self.no_target(span)),
        };
        let (aspect, position) = match (target, aspect) {
            (Evolvable::Parameter(_), _) => (Aspect::Threshold, index),
            // All of a rule's amounts can change together, but weights only trade against each other.
            (Evolvable::Rules(_), Some(aspect)) if aspect != Aspect::Weight => (aspect, index),
            (_, Some(aspect)) => (aspect, index.or(usual)),
            (_, None) => {
                let name = self.names.cx.text(span);
                let wanted =
                    message!("`{name}.threshold`, `….weight` or `….coefficient`", " `{name}阈值`、`…权重` 或 `…系数`");
                return Err(self.names.cx.expected(span, wanted));
            }
        };
        self.required_slots(target, aspect, position, span)
    }

    /// For `修正 湿度权重`: in each chain or fusion of the target, the weight of the one part that reads the field.
    fn weights_of(&self, field: FieldId, target: &Evolvable, span: Span) -> Checked<Vec<Slot>> {
        let all = self.slots(target, Aspect::Weight);
        self.names.cx.grow(all.len(), span)?;
        let weighed = self.rules.weighed.get_or_init(|| weighed_fields(self.names.image, self.rows));
        let slots =
            Vec::from_iter(all.into_iter().map(|(_, slot)| slot).filter(|&slot| weighed.contains(&(slot, field))));
        if !slots.is_empty() && slots.windows(2).all(|pair| pair[0].weight(0) != pair[1].weight(0)) {
            return Ok(slots);
        }
        let wanted = message!(
            "a field that exactly one part of the `&` or `fuse` reads, or a position such as `weight[2]`",
            "恰好被 `&` 或 `连续融合` 的一个分项读取的字段，或 `权重[2]` 这样的位置"
        );
        Err(self.names.cx.expected(span, wanted))
    }

    /// Every number of a target that can evolve.
    pub fn all_slots(&self, target: &Evolvable, span: Span) -> Checked<Vec<Slot>> {
        let aspects = [Aspect::Threshold, Aspect::Weight, Aspect::Coefficient];
        let slots: Vec<_> =
            aspects.into_iter().flat_map(|aspect| self.slots(target, aspect)).map(|(_, slot)| slot).collect();
        self.names.cx.grow(slots.len(), span)?;
        Ok(slots)
    }

    /// Positions count from 1.
    fn required_slots(
        &self,
        target: &Evolvable,
        aspect: Aspect,
        position: Option<u32>,
        span: Span,
    ) -> Checked<Vec<Slot>> {
        let all = self.slots(target, aspect);
        self.names.cx.grow(all.len(), span)?;
        let wanted = all.into_iter().filter(|&(index, _)| position.is_none_or(|position| position == index + 1));
        let slots: Vec<_> = wanted.map(|(_, slot)| slot).collect();
        if slots.is_empty() {
            return Err(nothing_to_evolve(span, self.describe(target), numbers(aspect, position)));
        }
        Ok(slots)
    }

    /// Each slot after its index among those of its owner.
    fn slots(&self, target: &Evolvable, aspect: Aspect) -> Vec<(u32, Slot)> {
        let (image, shapes) = (self.names.image, self.rows.shapes());
        match *target {
            Evolvable::Parameter(parameter) => vec![(0, Slot::Parameter(parameter))],
            Evolvable::Field(_) if matches!(aspect, Aspect::Threshold | Aspect::Amount | Aspect::Constant) => {
                Vec::new()
            }
            Evolvable::Field(field) => match image.field(field).role {
                Role::Derived(formula) => {
                    let count = self
                        .rows
                        .output()
                        .formulas
                        .shapes
                        .get(formula.index())
                        .map_or(0, |&id| shapes.get(id).weight_count());
                    (0..count).map(|index| (index, Slot::Fusion(field, index))).collect()
                }
                _ => (0..).zip(image.links_into(field).map(|link| Slot::Link(LinkId(link as u32)))).collect(),
            },
            Evolvable::Rules(ref rules) => {
                let of_rule = |&rule: &RuleId| {
                    let slots = shapes.get(image.rules.shapes[rule.index()]).slots();
                    slots.filter_map(move |slot| Some((index_within(slot, aspect)?, Slot::Rule(rule, slot))))
                };
                rules.iter().flat_map(of_rule).collect()
            }
        }
    }

    fn describe(&self, target: &Evolvable) -> Message {
        let image = self.names.image;
        let [english, chinese] = [Spelling::English, Spelling::Chinese].map(|spelling| match *target {
            Evolvable::Rules(ref rules) => list(rules.iter().map(|&rule| image.rule_label(rule, spelling))),
            Evolvable::Parameter(parameter) => list([image.parameter_name(parameter)]),
            Evolvable::Field(field) => list([image.field_name(field)]),
        });
        Message { english, chinese }
    }
}

fn condition_parameters(row: Row<'_>) -> impl Iterator<Item = ParameterId> {
    let ops = row.shape.condition().map(move |(reg, _)| row.shape.op(reg));
    ops.filter_map(move |op| if let Op::Parameter(at) = *op { Some(row.id(at)) } else { None })
}

/// Each weight, with each field that its part reads.
fn weighed_fields(image: &Image, rows: &Rows) -> HashSet<(Slot, FieldId)> {
    let formulas = Vec::<Row>::from_iter(rows.formulas());
    let of_rules = (0..).map(|rule| Slot::Rule(RuleId(rule), RuleSlot::Weight(0))).zip(image.rules.rows(rows.shapes()));
    let of_fields = (0..).zip(&image.fields).filter_map(|(id, field)| match field.role {
        Role::Derived(formula) => Some((Slot::Fusion(FieldId(id), 0), *formulas.get(formula.index())?)),
        _ => None,
    });
    let mut weighed = HashSet::default();
    for (first, row) in of_rules.chain(of_fields) {
        for (&part, nth) in row.shape.attributes.weighted.into_iter().flat_map(|reg| row.shape.operands(reg)).zip(0..) {
            let reads = row.shape.subtree(part).filter_map(|reg| row.shape.op(reg).spec().field());
            weighed.extend(reads.filter_map(|read| Some((first.weight(nth)?, image.field_at(&row, read.at)))));
        }
    }
    weighed
}

fn index_within(slot: RuleSlot, aspect: Aspect) -> Option<u32> {
    match (slot, aspect) {
        (RuleSlot::Threshold, Aspect::Threshold) => Some(0),
        (RuleSlot::Weight(index), Aspect::Weight) => Some(index),
        (RuleSlot::Amount(index), Aspect::Coefficient | Aspect::Amount | Aspect::Step) => Some(index),
        (RuleSlot::Constant(index), Aspect::Constant) => Some(index),
        _ => None,
    }
}

fn numbers(aspect: Aspect, position: Option<u32>) -> Message {
    let index = position.map_or_else(String::new, |position| format!("[{position}]"));
    let [english, chinese] = [Language::English, Language::Chinese].map(|language| aspect.keyword().spelling(language));
    message!("{english}{index}", "{chinese}{index}")
}
