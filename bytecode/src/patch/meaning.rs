//! What each number of a row stands for, and so what a source could have said in its place.

use worldscript_stdlib::{LARGEST, Precision, Setting, UnitRule};

use crate::spec::Range;
use crate::{
    Action, Direction, Flow, Instruction, Modification, NARROWEST, Num, Payload, Ref, Reg, Shape, Timing, Verb,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    Free,
    /// Compared with or set on the referenced field or Track.
    OnScale(Ref),
    /// In the unit of the referenced field or Track, but not bound to its range, as 2 is in `温度 + 2`.
    Beside(Ref),
    /// Added to or taken from the referenced field.
    Amount(Ref),
    Factor(Option<Direction>),
    /// A threshold, a weight or `解除`.
    Share,
    Reference,
    Sustain,
    Cooldown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
}

impl Bounds {
    pub const ANY: Self = Self::new(-LARGEST, LARGEST);
    pub const UNSIGNED: Self = Self::new(0.0, LARGEST);
    pub const SPAN: Self = Self::new(NARROWEST, 2.0 * LARGEST);
    pub const SHARE: Self = Self::new(0.0, 1.0);
    pub const SWITCH: Self = Self { whole: true, ..Self::SHARE };
    pub const DELTA_MAX: Self = Self::of(Setting::DeltaMax);
    /// Past this, a float no longer holds every whole number.
    const TICKS: Self = Self { low: 0.0, high: (1 << 24) as f64, whole: true };

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high, whole: false }
    }

    pub const fn of(setting: Setting) -> Self {
        let range = setting.bounds();
        Self { low: *range.start(), high: *range.end(), whole: setting.is_whole() }
    }

    /// Numbers are judged as the floats that they become, so a bound of 0.7 admits 0.7 in either precision.
    #[inline]
    pub fn spans(self, number: f64, precision: Precision) -> bool {
        (precision.round(self.low)..=precision.round(self.high)).contains(&precision.round(number))
    }

    #[inline]
    pub fn admits(self, number: f64, precision: Precision) -> bool {
        self.spans(number, precision) && (!self.whole || number.fract() == 0.0)
    }
}

impl Meaning {
    /// The bounds that hold whatever fields a row names.
    pub fn bounds(self) -> Bounds {
        match self {
            Self::Free | Self::OnScale(_) | Self::Beside(_) | Self::Factor(None) => Bounds::ANY,
            Self::Amount(_) | Self::Reference => Bounds::UNSIGNED,
            Self::Factor(Some(Direction::Up)) => Bounds::new(1.0, LARGEST),
            Self::Factor(Some(Direction::Down)) | Self::Share => Bounds::SHARE,

            Self::Sustain => Bounds { low: 1.0, ..Bounds::TICKS },
            Self::Cooldown => Bounds::TICKS,
        }
    }

    fn of_amount(modification: &Modification) -> Self {
        match modification.verb {
            Verb::Add(_) => Self::Amount(modification.target.field),
            Verb::Multiply(promised) => Self::Factor(promised),
            Verb::Set => Self::OnScale(modification.target.field),
        }
    }
}

impl Shape<'_> {
    /// Calls `visit` once for each use of a number, in no particular order.
    pub(crate) fn each_number(&self, mut visit: impl FnMut(Num, Meaning)) {
        self.op(self.result).constant().into_iter().for_each(|at| visit(at, Meaning::Free));
        for (_, reader) in self.code() {
            for &reg in &reader.operands {
                self.op(reg).constant().into_iter().for_each(|at| visit(at, self.meaning_in(reader, reg)));
            }
        }
        self.each_amount(&mut visit);
        self.each_attribute(self.comparisons().count() as u32, visit);
    }

    /// Those of them that actions read.
    #[inline]
    pub(crate) fn each_amount(&self, mut visit: impl FnMut(Num, Meaning)) {
        for (action, _) in self.all_actions() {
            let meaning = if let Action::Modify(it) = action { Meaning::of_amount(it) } else { Meaning::Free };
            action.operands().filter_map(|reg| self.op(reg).constant()).for_each(|at| visit(at, meaning));
        }
    }

    /// Those that are not in its code, given how many comparisons its condition has.
    #[inline]
    pub(crate) fn each_attribute(&self, comparisons: u32, mut visit: impl FnMut(Num, Meaning)) {
        for (action, _) in self.all_actions() {
            if let Action::Modify(Modification { timing: Timing::Delayed { gain: Some(at), .. }, .. })
            | Action::Emerge { timing: Timing::Delayed { gain: Some(at), .. }, .. }
            | Action::Cancel { factor: Some(at), .. } = *action
            {
                visit(at, Meaning::Free);
            }
        }
        let attributes = &self.attributes;
        for (first, count, meaning) in [
            (attributes.threshold, 1, Meaning::Share),
            (attributes.weights, self.weight_count(), Meaning::Share),
            (attributes.references, comparisons, Meaning::Reference),
            (attributes.sustain, 1, Meaning::Sustain),
            (attributes.cooldown, 1, Meaning::Cooldown),
            (attributes.release, 1, Meaning::Share),
        ] {
            if let Some(first) = first {
                first.run(count).for_each(|at| visit(at, meaning));
            }
        }
    }

    /// The meaning of the number in `reg`, which `reader` reads.
    fn meaning_in(&self, reader: &Instruction, reg: Reg) -> Meaning {
        let other = match (reader.op.spec().units, &reader.operands[..]) {
            (UnitRule::Degrees | UnitRule::Product | UnitRule::Quotient, _) | (_, []) => return Meaning::Free,
            (UnitRule::Chosen | UnitRule::Mapped, _) => return Meaning::Free,
            (_, &[first, second]) if first == reg => second,
            (_, &[first, ..]) => first,
        };
        match self.scale_of(other).filter(|_| reader.op.softness().is_some()) {
            Some(scale) => Meaning::OnScale(scale),
            None => self.unit_of(other).map_or(Meaning::Free, Meaning::Beside),
        }
    }

    /// The field or Track in whose unit a register's value is.
    fn unit_of(&self, reg: Reg) -> Option<Ref> {
        let spec = self.op(reg).spec();
        match (spec.range, spec.units, self.operands(reg)) {
            (Range::Scale(at) | Range::Change(at), ..) => Some(at),
            (_, UnitRule::Same, &[inner]) => self.unit_of(inner),
            (_, UnitRule::Same, &[a, b]) => self.scale_of(b).or(self.scale_of(a)),
            _ => None,
        }
    }
}

impl Num {
    /// This position and those after it, `count` in all.
    pub(crate) fn run(self, count: u32) -> impl Iterator<Item = Num> {
        (0..count).map(move |offset| Num(self.0.saturating_add(offset)))
    }
}

impl Action {
    /// The registers that this action reads, left to right.
    pub fn operands(&self) -> impl Iterator<Item = Reg> + '_ {
        let (amount, payload, values): (_, &[_], &[_]) = match self {
            Action::Modify(Modification { amount, .. }) | Action::Flow(Flow { amount, .. }) => {
                (Some(*amount), &[], &[])
            }
            Action::Emerge { payload, .. } => (None, payload, &[]),
            Action::Spawn { values, .. } => (None, &[], values),
            _ => (None, &[], &[]),
        };
        let payload = payload.iter().filter_map(|entry| match entry.value {
            Payload::Value(reg) => Some(reg),
            _ => None,
        });
        amount.into_iter().chain(payload).chain(values.iter().map(|&(_, value)| value))
    }
}
