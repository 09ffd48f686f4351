//! What many rules can share: code, attributes and actions, with holes for fields and numbers.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use worldscript_stdlib::{Duration, Level, Sign};

use crate::spec::Range;
use crate::{InRow, Instruction, Num, Op, Place, Ref, Reg, Scope, Softness, StateId};

/// The form of a rule. A formula has one too, with default attributes and no actions.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a> {
    pub header: &'a Header,
    /// Positions in `instructions`: the code of the condition or formula, and then that of amounts and payloads.
    pub(crate) code: &'a [u32],
    pub(crate) instructions: &'a [Instruction],
}

/// A shape that owns its code, for building or changing one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeBuf {
    pub header: Header,
    pub code: Vec<Instruction>,
}

/// All of a shape but its code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Header {
    pub scope: Scope,
    /// The last register of the condition or formula.
    pub result: Reg,
    /// What each of a row's references points at.
    pub refs: Vec<RefKind>,
    /// How many numbers a row has.
    pub numbers: u32,
    pub attributes: Attributes,
    pub actions: Vec<Action>,
    /// The actions of `否则`.
    pub otherwise: Vec<Action>,
    /// The counts of Ticks that stand for durations, in order.
    pub durations: Vec<(InRow, Duration)>,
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
    State,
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
        timing: Timing,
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
    /// Only ever alone in its rule.
    Flow(Flow),
    /// A new instance of the referenced population, with a value for some of its fields.
    Spawn {
        state: Ref,
        values: Box<[(Ref, Reg)]>,
    },
    /// Of the running instance. The reference, here and in `Move`, is to its population.
    Remove(Ref),
    /// To a neighbour of its parent: any, or that where the referenced field lies furthest in this direction.
    Move {
        state: Ref,
        toward: Option<(Ref, Direction)>,
    },
}

impl Action {
    pub fn timing(&self) -> Timing {
        match *self {
            Self::Modify(Modification { timing, .. }) | Self::Emerge { timing, .. } => timing,
            _ => Timing::Now,
        }
    }

    /// The population whose instances it adds, removes or moves.
    pub fn population(&self) -> Option<Ref> {
        match *self {
            Self::Spawn { state, .. } | Self::Remove(state) | Self::Move { state, .. } => Some(state),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flow {
    pub from: Option<Place>,
    pub to: Option<Place>,
    pub amount: Reg,
    /// The field that shows what it moved, if it has a name.
    pub meter: Option<Ref>,
}

impl Flow {
    /// Each of its ends, with the way in which a positive amount moves that.
    pub fn ends(self) -> impl Iterator<Item = (Place, Direction)> {
        [self.from.zip(Some(Direction::Down)), self.to.zip(Some(Direction::Up))].into_iter().flatten()
    }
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

impl Direction {
    pub const fn sign(self) -> f64 {
        if let Self::Up = self { 1.0 } else { -1.0 }
    }

    pub const fn opposite(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

impl From<Direction> for Sign {
    fn from(direction: Direction) -> Self {
        Self::Positive.flipped(direction == Direction::Down)
    }
}

impl Header {
    /// Every action in source order, with whether it belongs to `否则`.
    pub fn all_actions(&self) -> impl Iterator<Item = (&Action, bool)> {
        let then = self.actions.iter().map(|action| (action, false));
        then.chain(self.otherwise.iter().map(|action| (action, true)))
    }

    #[inline]
    pub fn flow(&self) -> Option<Flow> {
        if let [Action::Flow(flow)] = *self.actions { Some(flow) } else { None }
    }

    /// Whether any of its actions is delayed.
    pub fn delays(&self) -> bool {
        self.all_actions().any(|(action, _)| matches!(action.timing(), Timing::Delayed { .. }))
    }

    /// The fields that it modifies, or that it flows between.
    pub fn targets(&self) -> impl Iterator<Item = Place> {
        let ends = self.flow().into_iter().flat_map(Flow::ends).map(|(end, _)| end);
        self.modifications().map(|(modification, _)| modification.target).chain(ends)
    }

    /// Every modification in source order, with whether it belongs to `否则`.
    pub fn modifications(&self) -> impl Iterator<Item = (&Modification, bool)> {
        self.all_actions().filter_map(|(action, otherwise)| match action {
            Action::Modify(modification) => Some((modification, otherwise)),
            _ => None,
        })
    }
}

impl Deref for Shape<'_> {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        self.header
    }
}

impl PartialEq for Shape<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.code().eq(other.code())
    }
}

impl<'a> Shape<'a> {
    #[inline(always)]
    pub fn instruction(self, reg: Reg) -> &'a Instruction {
        &self.instructions[self.code[reg.index()] as usize]
    }

    #[inline(always)]
    pub fn op(self, reg: Reg) -> &'a Op {
        &self.instruction(reg).op
    }

    /// The registers that a register's instruction reads, left to right.
    #[inline(always)]
    pub fn operands(self, reg: Reg) -> &'a [Reg] {
        &self.instruction(reg).operands
    }

    /// Each instruction with the register that it writes.
    #[inline]
    pub fn code(self) -> impl ExactSizeIterator<Item = (Reg, &'a Instruction)> + DoubleEndedIterator + Clone {
        (self.code.iter().enumerate()).map(move |(reg, &at)| (Reg(reg as u32), &self.instructions[at as usize]))
    }

    /// The code of the condition or formula, without that of amounts and payloads.
    pub fn condition(self) -> impl ExactSizeIterator<Item = (Reg, &'a Instruction)> + DoubleEndedIterator + Clone {
        self.code().take(self.result.index() + 1)
    }

    #[inline]
    pub fn ops(self) -> impl ExactSizeIterator<Item = &'a Op> + Clone {
        self.code().map(|(_, instruction)| &instruction.op)
    }

    /// A register and all that it is computed from, each before its operands and those from the left.
    pub fn subtree(self, root: Reg) -> impl Iterator<Item = Reg> + 'a {
        let mut unvisited = vec![root];
        std::iter::from_fn(move || unvisited.pop().inspect(|&reg| unvisited.extend(self.operands(reg).iter().rev())))
    }

    /// The position of each instruction among [those of all shapes](crate::Shapes::instructions).
    #[inline]
    pub fn positions(self) -> &'a [u32] {
        self.code
    }

    /// The comparisons of the condition, in the order of its code.
    pub fn comparisons(self) -> impl Iterator<Item = Softness> + 'a {
        self.condition().filter_map(|(_, instruction)| instruction.op.softness())
    }

    /// Their registers, by ordinal.
    pub fn comparisons_in_order(self) -> Vec<Reg> {
        let numbered = self.condition().filter_map(|(reg, it)| Some((it.op.softness()?.ordinal, reg)));
        let mut numbered: Vec<_> = numbered.collect();
        numbered.sort_unstable();
        numbered.into_iter().map(|(_, reg)| reg).collect()
    }

    /// The condition that makes a rule hold, and that of `直到`.
    pub fn start_and_stop(self) -> (Reg, Option<Reg>) {
        match (self.op(self.result), self.operands(self.result)) {
            (Op::Until, &[start, stop]) => (start, Some(stop)),
            _ => (self.result, None),
        }
    }

    /// Whether a rule of this shape counts Ticks, or otherwise remembers that it held.
    pub fn is_timed(self) -> bool {
        let Attributes { rising, sustain, cooldown, release, .. } = self.attributes;
        rising || sustain.or(cooldown).or(release).is_some() || self.start_and_stop().1.is_some()
    }

    /// The field or Track on whose scale a register's value lies, if it is that field at some time or smoothed.
    #[inline]
    pub fn scale_of(self, mut reg: Reg) -> Option<Ref> {
        loop {
            match self.op(reg).spec().range {
                Range::Scale(at) => return Some(at),
                Range::Operand => reg = self.operands(reg)[0],
                _ => return None,
            }
        }
    }

    /// How many weights its outermost chain or fusion has; 0 without one.
    pub fn weight_count(self) -> u32 {
        self.attributes.weighted.map_or(0, |reg| self.operands(reg).len() as u32)
    }

    /// Where a row has the weight of an operand of a chain or fusion, if the source gives it.
    #[inline]
    pub fn weight(self, of: Reg, nth: u32) -> Option<Num> {
        self.attributes.weights.filter(|_| self.attributes.weighted == Some(of)).map(|first| Num(first.0 + nth))
    }

    /// What an operand weighs otherwise.
    #[inline]
    pub fn default_weight(self, of: Reg) -> f64 {
        1.0 / self.operands(of).len() as f64
    }

    /// Where a row has the `R` of a comparison, if the source gives it.
    #[inline]
    pub fn reference(self, softness: Softness) -> Option<Num> {
        Some(Num(self.attributes.references?.0 + softness.ordinal?))
    }

    pub fn to_buf(self) -> ShapeBuf {
        ShapeBuf {
            header: self.header.clone(),
            code: self.code().map(|(_, instruction)| instruction.clone()).collect(),
        }
    }
}
