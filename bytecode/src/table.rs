//! The bulk of an image: rows that fill the holes of shapes, and the texts that name things.

use serde::{Deserialize, Serialize};

use crate::{FloatVec, Floats, Num, ParameterId, Ref, RefKind, Shape, ShapeId, TextId};

/// Rows laid end to end. Each takes as many references and numbers as its shape asks for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    #[serde(with = "crate::column")]
    pub shapes: Vec<ShapeId>,
    #[serde(with = "crate::column")]
    pub refs: Vec<u32>,
    #[serde(with = "crate::column::floats")]
    pub numbers: FloatVec,
}

/// One rule or formula.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub shape_id: ShapeId,
    pub shape: Shape<'a>,
    pub refs: &'a [u32],
    pub numbers: Floats<'a>,
}

impl<'a> Row<'a> {
    /// Those that it reads.
    pub fn parameters(self) -> impl Iterator<Item = ParameterId> + 'a {
        let refs = self.refs.iter().zip(&self.shape.header.refs);
        refs.filter(|(_, kind)| **kind == RefKind::Parameter).map(|(&id, _)| id.into())
    }

    #[inline]
    pub fn id<Id: From<u32>>(&self, at: Ref) -> Id {
        self.refs[at.index()].into()
    }

    #[inline]
    pub fn number(&self, at: Num) -> f64 {
        self.numbers.get(at.index())
    }

    /// The same as the source wrote it, for showing.
    pub fn written(&self, at: Num) -> f64 {
        self.numbers.precision().shortest(self.number(at))
    }
}

/// Every name and label of an image, end to end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Texts {
    pub joined: String,
    #[serde(with = "crate::column")]
    pub ends: Vec<u32>,
}

impl Texts {
    pub fn push(&mut self, text: &str) -> TextId {
        self.joined.push_str(text);
        self.ends.push(self.joined.len() as u32);
        TextId(self.ends.len() as u32 - 1)
    }

    #[inline]
    pub fn get(&self, id: TextId) -> &str {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.joined[start as usize..self.ends[id.index()] as usize]
    }
}

/// A text, or for a rule that has no name a 48-bit digest of what it says, shown as `规则_` and 12 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RuleName(pub u64);

impl RuleName {
    const UNNAMED: u64 = 1 << 63;
    const DIGEST: u64 = (1 << 48) - 1;

    pub const fn from_text(text: TextId) -> Self {
        Self(text.0 as u64)
    }

    pub const fn from_digest(digest: u64) -> Self {
        Self(Self::UNNAMED | digest & Self::DIGEST)
    }

    pub fn text(self) -> Option<TextId> {
        (self.0 & Self::UNNAMED == 0).then_some(TextId(self.0 as u32))
    }

    pub fn digest(self) -> Option<u64> {
        (self.0 & Self::UNNAMED != 0).then_some(self.0 & Self::DIGEST)
    }
}
