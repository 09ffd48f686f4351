//! The resolved tree: one rule or formula in which no name is left.
//!
//! [Resolving](crate::resolve) builds it from the syntax tree, [checking](crate::check) settles its scales in place, and
//! [emitting](crate::emit) turns it into a row. Its operations are those of the image, so a new one needs nothing here.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;
use worldscript_bytecode::spec::Range;
use worldscript_bytecode::{Direction, FieldId, Image, Op, Place, Recording, Ref, RefKind, Scope, StateId, Verb};
use worldscript_grammar::Span;
use worldscript_stdlib::{Duration, UnitRule};

use crate::length::Length;
use crate::literal::Literal;

#[derive(Default)]
pub struct Tree {
    pub span: Span,
    /// The finest population that it names.
    pub scope: Scope,
    pub purpose: Purpose,
    /// The condition or formula, unless that has an error.
    pub root: Option<NodeId>,
    pub header: Header,
    /// Those that have no error, with those of `否则` last.
    pub actions: Vec<Action>,
    /// What each [`Ref`] in it stands for, in the order of the source.
    pub references: Vec<Reference>,
    nodes: Vec<Node>,
}

/// What the root of a tree stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Condition,
    /// The value of this field.
    Field(FieldId),
    /// What a search lessens.
    Loss,
}

impl Purpose {
    pub fn field(self) -> Option<FieldId> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId(u32);

pub type Operands = SmallVec<[NodeId; 4]>;

pub struct Node {
    pub span: Span,
    pub kind: NodeKind,
    pub operands: Operands,
    /// For an operand of `距离`: the field on whose scale checking has found it to be.
    pub scaled_as: Option<FieldId>,
    /// What the Ticks of its operation stand for.
    pub duration: Option<Duration>,
}

pub enum NodeKind {
    /// Checking takes the suffix off one that meets a field.
    Literal(Literal),
    /// Checking gives a comparison its basis.
    Operation(Op),
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub kind: RefKind,
    /// For a text its interned name, and for a rule the position of its site.
    pub id: u32,
    pub span: Span,
}

/// What a rule's brackets and its place say.
#[derive(Default)]
pub struct Header {
    pub threshold: Option<f64>,
    pub release: Option<f64>,
    pub sustain: Option<Length>,
    pub cooldown: Option<Length>,
    pub rising: bool,
    pub dormant: bool,
    pub forecast: Option<Ref>,
    /// The outermost `&` of a rule, or `连续融合` of a derived field.
    pub weighted: Option<NodeId>,
    /// Empty, or one for each of its operands.
    pub weights: Vec<f64>,
    /// Empty, or the `R` of each comparison in the condition.
    pub references: Vec<Literal>,
}

pub struct Action {
    pub span: Span,
    pub otherwise: bool,
    pub kind: ActionKind,
}

pub enum ActionKind {
    Modify {
        target: Place,
        verb: Verb,
        amount: NodeId,
        schedule: Schedule,
    },
    /// Each datum comes after its key.
    Emerge {
        event: Ref,
        payload: Vec<(Ref, Datum)>,
        schedule: Schedule,
    },
    Mark(Ref),
    Record(Recording),
    Cancel {
        rule: Ref,
        factor: Option<f64>,
    },
    Recall(Ref),
    Flow {
        ends: [Option<Place>; 2],
        amount: NodeId,
        meter: Option<Ref>,
    },
    /// Each value comes after its field.
    Spawn {
        state: Ref,
        values: Vec<(Ref, NodeId)>,
    },
    Remove(Ref),
    Move {
        state: Ref,
        toward: Option<(Ref, Direction)>,
    },
}

/// When a modification or an event takes effect.
#[derive(Clone, Copy)]
pub enum Schedule {
    Now,
    Feedback,
    Delayed { ends: [Length; 2], gain: Option<f64> },
}

#[derive(Clone, Copy)]
pub enum Datum {
    Value(NodeId),
    Text(Ref),
    Instance(StateId),
}

impl Tree {
    /// Empties it and keeps its buffers.
    pub fn reset(&mut self, span: Span) {
        (self.span, self.scope, self.purpose, self.root, self.header) =
            (span, None, Purpose::Condition, None, Header::default());
        self.actions.clear();
        self.references.clear();
        self.nodes.clear();
    }

    #[inline]
    pub fn add(&mut self, span: Span, kind: NodeKind, operands: Operands) -> NodeId {
        self.nodes.push(Node { span, kind, operands, scaled_as: None, duration: None });
        NodeId(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn refer(&mut self, kind: RefKind, id: u32, span: Span) -> Ref {
        self.references.push(Reference { kind, id, span });
        Ref(self.references.len() as u32 - 1)
    }

    #[inline]
    pub fn id<Id: From<u32>>(&self, at: Ref) -> Id {
        self.references[at.index()].id.into()
    }

    /// The field that a reference names, itself or through its Track.
    #[inline]
    pub fn field(&self, image: &Image, at: Ref) -> FieldId {
        let Reference { kind, id, .. } = self.references[at.index()];
        if kind == RefKind::Track { image.tracks[id as usize].field } else { FieldId(id) }
    }

    pub fn op(&self, id: NodeId) -> Option<&Op> {
        if let NodeKind::Operation(op) = &self[id].kind { Some(op) } else { None }
    }

    /// Its operations in the order of the source, each with its place.
    pub fn operations(&self) -> impl Iterator<Item = (&Op, Span)> {
        (0..self.nodes.len() as u32).map(NodeId).filter_map(|id| Some((self.op(id)?, self[id].span)))
    }

    /// Whether a node's value is in \[0,1\] whatever it reads.
    pub fn is_degree(&self, id: NodeId) -> bool {
        let is_fraction = |&end: &NodeId| self.constant(end).is_some_and(|end| (0.0..=1.0).contains(&end));
        self.op(id).map(Op::spec).is_some_and(|spec| {
            spec.is_degree()
                || matches!(spec.range, Range::Operand) && self.is_degree(self[id].operands[0])
                || spec.units == UnitRule::Bounded && self[id].operands.iter().rev().take(2).all(is_fraction)
        })
    }

    /// Whether `test` passes for a field or counter (`None`) that shows through in a node's value, which it does unless
    /// it lies under a degree.
    pub fn exposes(&self, image: &Image, id: NodeId, test: &mut impl FnMut(Option<FieldId>) -> bool) -> bool {
        let Some(op) = self.op(id).filter(|_| !self.is_degree(id)) else { return false };
        match (op, op.spec().field()) {
            _ if op.spec().is_quantity => test(None),
            (Op::Gauge(_) | Op::Age(_) | Op::Count(_), _) => test(None),
            (_, Some(read)) => test(Some(self.field(image, read.at))),
            _ => self[id].operands.iter().any(|&operand| self.exposes(image, operand, test)),
        }
    }

    /// The value of a node that is just a number.
    #[inline]
    pub fn constant(&self, id: NodeId) -> Option<f64> {
        if let NodeKind::Literal(literal) = self[id].kind { Some(literal.alone()) } else { None }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<NodeId> for Tree {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}
