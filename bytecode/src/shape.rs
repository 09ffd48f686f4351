//! What many rules can share: code, attributes and actions, with holes for fields and numbers.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::{Level, Projection};

use crate::{Num, Op, Place, Ref, Reg, Scope, StateId};

/// The form of a rule. A formula has one too, with default attributes and no actions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub scope: Scope,
    /// The code of the condition or formula, up to `result`, and then that of amounts and payloads.
    pub code: Box<[Op]>,
    pub result: Reg,
    /// What each of a row's references points at.
    pub refs: Box<[RefKind]>,
    /// How many numbers a row has.
    pub numbers: u32,
    pub attributes: Attributes,
    pub actions: Box<[Action]>,
    /// The actions of `否则`.
    pub otherwise: Box<[Action]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RefKind {
    Field,
    Parameter,
    Event,
    Deviation,
    Track,
    Rule,
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes {
    pub threshold: Option<Num>,
    /// What the weight slots belong to: a rule's outermost [`Op::Chain`], or a formula's outermost [`Op::Fuse`].
    pub weighted: Option<Reg>,
    /// The first of its weights, which sum to 1. Without them they are equal.
    pub weights: Option<Num>,
    /// The first of the `R`s, one for each comparison of the condition.
    pub references: Option<Num>,
    /// `持续`.
    pub sustain: Option<Num>,
    /// `冷却`.
    pub cooldown: Option<Num>,
    /// `解除`.
    pub release: Option<Num>,
    /// `触发=上升沿`.
    pub rising: bool,
    /// The Track whose `若预测` this is.
    pub forecast: Option<Ref>,
    /// A rule of `新增规则`, which is off until evolution switches it on.
    pub dormant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Modify(Modification),
    Emerge {
        event: Ref,
        payload: Box<[PayloadEntry]>,
    },
    /// `标记`, with the referenced text.
    Mark(Ref),
    Record(Recording),
    /// `取消`: drops what the referenced rule has queued, or scales it.
    Cancel {
        rule: Ref,
        factor: Option<Num>,
    },
    /// `使用经验`, with the referenced text as the name.
    Recall(Ref),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Modification {
    pub target: Place,
    pub verb: Verb,
    /// Without the verb's sign. `x上升` has a tenth of the span as its number.
    pub amount: Reg,
    pub timing: Timing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Verb {
    Add(Direction),
    /// With the direction that `提升` or `降低` promised, which a patch may not contradict.
    Multiply(Option<Direction>),
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Timing {
    Now,
    Feedback,
    /// `延迟=shortest~longest`, both at least 1, and `强度`.
    Delayed {
        shortest: u32,
        longest: u32,
        gain: Option<Num>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PayloadEntry {
    /// A text: the name given, or else the words of the value.
    pub key: Ref,
    pub value: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Payload {
    Value(Reg),
    Text(Ref),
    /// `路段ID`: the running instance or its ancestor in this state; 0 if that is no population.
    Instance(StateId),
}

/// `偏差[…]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Recording {
    pub deviation: Ref,
    /// A text: its type, or its name where the source gives none.
    pub kind: Ref,
    pub level: Level,
    pub priority: Level,
    pub radius: u32,
}

impl Attributes {
    /// Whether the rule counts Ticks.
    pub fn is_timed(&self) -> bool {
        self.rising || self.sustain.or(self.cooldown).or(self.release).is_some()
    }
}

impl Direction {
    pub const fn sign(self) -> f32 {
        if let Self::Up = self { 1.0 } else { -1.0 }
    }

    pub const fn opposite(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

impl Shape {
    pub fn op(&self, reg: Reg) -> &Op {
        &self.code[reg.index()]
    }

    /// Every action in source order, with whether it belongs to `否则`.
    pub fn all_actions(&self) -> impl Iterator<Item = (&Action, bool)> {
        let then = self.actions.iter().map(|action| (action, false));
        then.chain(self.otherwise.iter().map(|action| (action, true)))
    }

    /// Every modification in source order, with whether it belongs to `否则`.
    pub fn modifications(&self) -> impl Iterator<Item = (&Modification, bool)> {
        self.all_actions().filter_map(|(action, otherwise)| match action {
            Action::Modify(modification) => Some((modification, otherwise)),
            _ => None,
        })
    }

    /// The field or Track on whose scale a register's value lies, if it is that field at some time or smoothed.
    pub fn scale_of(&self, reg: Reg) -> Option<Ref> {
        match *self.op(reg) {
            Op::Field(place) | Op::Past(place, _) => Some(place.field),
            Op::Forecast(track, _) | Op::Trend(track, Projection::Prediction) => Some(track),
            Op::Smooth(inner, _) => self.scale_of(inner),
            _ => None,
        }
    }
}
