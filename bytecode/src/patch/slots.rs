//! The slots of a program: which exist, what the source says in each, and its bounds.

use std::hint::black_box;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use worldscript_stdlib::{Interval, Setting};

use super::{Absence, Bounds, Layout, Meaning, PatchError};
use crate::{FieldId, LinkId, Num, ParameterId, Program, Ref, Reg, Role, Row, RuleId, RuleSlot, Scale, Slot};

pub(super) struct Description {
    pub unpatched: Unpatched,
    pub bounds: Bounds,
    pub span: f64,
}

/// What a slot holds until it is patched.
pub(super) enum Unpatched {
    Fixed(f64),
    /// A number of a row, whose decimal digits take time to find.
    Stored(f64),
    Setting(Setting),
    /// The default `R` of this comparison of a rule.
    Reference(RuleId, Reg),
}

impl Description {
    fn new(unpatched: Unpatched, bounds: Bounds) -> Self {
        Self { unpatched, bounds, span: 1.0 }
    }

    fn written(number: f64, bounds: Bounds) -> Self {
        Self::new(Unpatched::Fixed(number), bounds)
    }

    fn attribute(row: &Row, at: Num, meaning: Meaning) -> Self {
        Self::new(Unpatched::Stored(row.number(at)), meaning.bounds())
    }

    fn weight(row: &Row, nth: u32) -> Option<Self> {
        let weighted = row.shape.attributes.weighted.filter(|_| nth < row.shape.weight_count())?;
        Some(match row.shape.weight(weighted, nth) {
            Some(at) => Self::attribute(row, at, Meaning::Share),
            None => Self::written(row.shape.default_weight(weighted), Bounds::SHARE),
        })
    }
}

impl Program {
    /// Every slot, in the order of [`Slot`].
    pub fn slots(&self) -> impl Iterator<Item = Slot> + '_ {
        let fields = || (0..self.fields.len() as u32).map(FieldId);
        let rules = (0..self.rule_count()).map(RuleId);
        (Setting::ALL.into_iter().map(Slot::Setting))
            .chain((0..self.parameters.len() as u32).map(ParameterId).map(Slot::Parameter))
            .chain(rules.flat_map(|rule| self.rule(rule).shape.slots().map(move |slot| Slot::Rule(rule, slot))))
            .chain(fields().filter(|&field| self.field(field).delta_max().is_some()).map(Slot::DeltaMax))
            .chain(fields().flat_map(|field| (0..self.fusion_count(field)).map(move |nth| Slot::Fusion(field, nth))))
            .chain((0..self.links.len() as u32).map(LinkId).map(Slot::Link))
            .chain(fields().flat_map(|field| self.points(field).map(|(slot, _)| slot)))
    }

    pub fn has_slot(&self, slot: Slot) -> bool {
        // The shape alone answers for these, and their descriptions would wait for a row and a field.
        let layout = |rule: RuleId| (rule.0 < self.rule_count()).then(|| self.layout(&self.rule(rule)));
        match slot {
            Slot::Rule(rule, RuleSlot::Constant(nth)) => {
                layout(rule).is_some_and(|it| it.constants.len() > nth as usize)
            }
            Slot::Rule(rule, RuleSlot::Reference(nth)) => {
                layout(rule).is_some_and(|it| it.comparisons.len() > nth as usize)
            }
            Slot::Rule(rule, RuleSlot::Amount(nth)) => {
                layout(rule).and_then(|it| *it.amounts.get(nth as usize)?).is_some()
            }
            _ => self.describe(slot).is_some(),
        }
    }

    /// The values that the source could have given a slot. Panics if the program has no such slot.
    pub fn bounds(&self, slot: Slot) -> RangeInclusive<f64> {
        let bounds = self.existing(slot).bounds;
        self.precision.shortest(bounds.low)..=self.precision.shortest(bounds.high)
    }

    /// Whether it takes only whole numbers. Panics if the program has no such slot.
    pub fn is_whole(&self, slot: Slot) -> bool {
        self.existing(slot).bounds.whole
    }

    /// What `εmax` is a share of: the span of the field on whose scale the number is, else 1. On an open range it
    /// is the size of the number, if that is more. Panics if the program has no such slot.
    pub fn span(&self, slot: Slot) -> f64 {
        self.precision.shortest(self.existing(slot).span)
    }

    /// The slots that a patch of this one changes: all the weights of its chain or fusion, or else itself.
    pub fn tied(&self, slot: Slot) -> impl Iterator<Item = Slot> + use<> {
        let count = match slot {
            Slot::Rule(rule, RuleSlot::Weight(_)) => self.rule(rule).shape.weight_count(),
            Slot::Fusion(field, _) => self.fusion_count(field),
            _ => 1,
        };
        (0..count).map(move |nth| slot.weight(nth).unwrap_or(slot))
    }

    /// [`Shape::number_slots`](crate::Shape::number_slots), worked out once for each shape.
    pub fn number_slots(&self, row: &Row) -> &[Option<RuleSlot>] {
        &self.layout(row).slots
    }

    /// The slots, in order, that a rule has whether or not its row has a number for them.
    pub fn attribute_slots(&self, row: &Row) -> &[RuleSlot] {
        &self.layout(row).attributes
    }

    /// The slots of a field's curves, each with the number of its formula that it patches.
    pub fn points(&self, field: FieldId) -> impl Iterator<Item = (Slot, Num)> + '_ {
        let points = self.derivation(field).map_or(&[][..], |row| &self.layout(&row).points);
        (0..).map(move |nth| Slot::Point(field, nth)).zip(points.iter().copied())
    }

    pub(crate) fn fusion_count(&self, field: FieldId) -> u32 {
        self.derivation(field).map_or(0, |row| row.shape.weight_count())
    }

    /// Checks each entry. Describing a slot takes several cache misses in a row, so short loops go first, in which those
    /// of a few entries overlap.
    pub(super) fn admit_all(&self, entries: &[(Slot, f64)]) -> Result<(), PatchError> {
        entries.chunks(32).try_for_each(|few| {
            let rules = few.iter().filter_map(|entry| match entry.0 {
                Slot::Rule(rule, _) if rule.0 < self.rule_count() => Some(rule),
                _ => None,
            });
            self.touch_rules(rules.clone());
            for row in rules.map(|rule| self.rule(rule)) {
                black_box((row.refs.first().copied(), row.numbers.iter().next()));
            }
            few.iter().try_for_each(|&(slot, value)| self.admit(slot, value))
        })
    }

    fn admit(&self, slot: Slot, value: f64) -> Result<(), PatchError> {
        let Some(Description { bounds, .. }) = self.describe(slot) else {
            let cause = Absence::OtherProgram;
            return Err(PatchError::Unknown { key: format!("{slot:?}"), cause, nearest: None });
        };
        if !bounds.spans(value, self.precision) {
            Err(PatchError::OutOfBounds { key: self.keys(slot), value, bounds: self.bounds(slot) })
        } else if bounds.whole && value.fract() != 0.0 {
            Err(PatchError::NotWhole { key: self.keys(slot), value })
        } else {
            Ok(())
        }
    }

    pub(super) fn existing(&self, slot: Slot) -> Description {
        self.describe(slot).expect("the slot is one of this program's")
    }

    fn describe(&self, slot: Slot) -> Option<Description> {
        Some(match slot {
            Slot::Setting(setting) => Description::written(self.setting(setting), Bounds::of(setting)),
            Slot::Parameter(id) => {
                let parameter = self.parameters.get(id.index())?;
                let bounds = parameter.bounds.map_or(Bounds::ANY, |[low, high]| Bounds::new(low, high));
                Description { span: parameter.span, ..Description::written(parameter.value, bounds) }
            }
            Slot::Rule(rule, _) if rule.0 >= self.rule_count() => return None,
            Slot::Rule(rule, slot) => self.describe_in(rule, slot)?,
            Slot::DeltaMax(field) => {
                Description::written(self.fields.get(field.index())?.delta_max()?, Bounds::DELTA_MAX)
            }
            Slot::Fusion(field, nth) => Description::weight(&self.derivation(field)?, nth)?,
            Slot::Point(field, nth) => {
                let row = &self.derivation(field)?;
                let at = *self.layout(row).points.get(nth as usize)?;
                Description { span: row.number(at).abs().max(1.0), ..self.constant(row, at) }
            }
            Slot::Link(link) => Description::written(self.links.get(link.index())?.coefficient, Bounds::UNSIGNED),
        })
    }

    fn describe_in(&self, rule: RuleId, slot: RuleSlot) -> Option<Description> {
        let row = &self.rule(rule);
        let attributes = &row.shape.attributes;
        Some(match slot {
            RuleSlot::Threshold if row.shape.flow().is_some() => return None,
            RuleSlot::Threshold => match attributes.threshold {
                Some(at) => Description::attribute(row, at, Meaning::Share),
                None => Description::new(Unpatched::Setting(Setting::Threshold), Bounds::SHARE),
            },
            RuleSlot::Weight(nth) => Description::weight(row, nth)?,
            RuleSlot::Constant(nth) => self.constant(row, *self.layout(row).constants.get(nth as usize)?),
            RuleSlot::Amount(nth) => self.constant(row, (*self.layout(row).amounts.get(nth as usize)?)?),
            RuleSlot::Reference(nth) => {
                let reg = *self.layout(row).comparisons.get(nth as usize)?;
                let softness = row.shape.op(reg).softness()?;
                let span = softness.basis.field().and_then(|at| self.rounded_scale(row, at).span()).unwrap_or(1.0);
                let stored = row.shape.reference(softness).map(|at| Unpatched::Stored(row.number(at)));
                let unpatched = stored.unwrap_or(Unpatched::Reference(rule, reg));
                Description { unpatched, bounds: Meaning::Reference.bounds(), span }
            }
            RuleSlot::Enabled => Description::written(f64::from(!attributes.dormant), Bounds::SWITCH),
            RuleSlot::Sustain => Description::attribute(row, attributes.sustain?, Meaning::Sustain),
            RuleSlot::Cooldown => Description::attribute(row, attributes.cooldown?, Meaning::Cooldown),
            RuleSlot::Release => Description::attribute(row, attributes.release?, Meaning::Share),
        })
    }

    fn constant(&self, row: &Row, at: Num) -> Description {
        let number = row.number(at);
        let meaning = self.layout(row).meanings[at.index()];
        let mut description = Description::attribute(row, at, meaning);
        if let Meaning::OnScale(field) | Meaning::Beside(field) | Meaning::Amount(field) = meaning {
            let scale = self.rounded_scale(row, field);
            description.span = scale.span().unwrap_or(number.abs().max(1.0));
            if let Meaning::OnScale(_) = meaning {
                // A patch can always go back to what the image says.
                let Interval { low, high } = scale.interval();
                description.bounds = Bounds::new(low.min(number), high.max(number));
            }
        }
        description
    }

    fn rounded_scale(&self, row: &Row, field: Ref) -> Scale {
        self.scale(self.field_at(row, field)).rounded(self.precision)
    }

    fn derivation(&self, field: FieldId) -> Option<Row<'_>> {
        match self.fields.get(field.index())?.role {
            Role::Derived(formula) => Some(self.formula(formula)),
            _ => None,
        }
    }

    fn layout(&self, row: &Row) -> &Layout {
        let layouts = self.layouts.get_or_init(|| (0..self.shapes.len()).map(|_| OnceLock::new()).collect());
        layouts[row.shape_id.index()].get_or_init(|| Box::new(Layout::new(row.shape)))
    }
}

impl Slot {
    /// Another weight of the same chain or fusion, if this is a weight.
    pub fn weight(self, nth: u32) -> Option<Self> {
        match self {
            Self::Rule(rule, RuleSlot::Weight(_)) => Some(Self::Rule(rule, RuleSlot::Weight(nth))),
            Self::Fusion(field, _) => Some(Self::Fusion(field, nth)),
            _ => None,
        }
    }
}
