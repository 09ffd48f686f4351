//! All the shapes of an image, in flat pools.
//!
//! A varied program has hundreds of thousands of shapes, but few different instructions and headers. So each of those
//! is stored once, and a shape is one index of a header and one for each instruction.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::{Header, Instruction, Shape, ShapeBuf, ShapeId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shapes {
    instructions: Vec<Instruction>,
    headers: Vec<Header>,
    /// By shape.
    #[serde(with = "crate::column")]
    header_ids: Vec<u32>,
    /// Where each shape's part of `code` ends.
    #[serde(with = "crate::column")]
    code_ends: Vec<u32>,
    #[serde(with = "crate::column")]
    code: Vec<u32>,
}

impl Shapes {
    pub fn len(&self) -> usize {
        self.header_ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.header_ids.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, id: ShapeId) -> Shape<'_> {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.code_ends[previous]);
        let code = &self.code[start as usize..self.code_ends[id.index()] as usize];
        Shape { header: self.header(id), code, instructions: &self.instructions }
    }

    #[inline(always)]
    pub fn header(&self, id: ShapeId) -> &Header {
        &self.headers[self.header_position(id)]
    }

    /// Among those that are stored once for all shapes.
    #[inline(always)]
    pub fn header_position(&self, id: ShapeId) -> usize {
        self.header_ids[id.index()] as usize
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Shape<'_>> {
        (0..self.len() as u32).map(|id| self.get(ShapeId(id)))
    }

    /// Every instruction that any shape has, once.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    pub(crate) fn headers(&self) -> &[Header] {
        &self.headers
    }

    /// Whether [`get`](Self::get) finds every shape within the pools.
    pub(crate) fn is_consistent(&self) -> bool {
        let are_within =
            |ids: &[u32], pool: usize| ids.iter().copied().reduce(u32::max).is_none_or(|id| (id as usize) < pool);
        self.header_ids.len() == self.code_ends.len()
            && self.code_ends.is_sorted()
            && self.code_ends.last().map_or(0, |&end| end as usize) == self.code.len()
            && are_within(&self.header_ids, self.headers.len())
            && are_within(&self.code, self.instructions.len())
    }

    /// These shapes in this order. The pools follow it too, so nothing is left of the order in which they were added.
    pub fn reordered(&self, order: impl IntoIterator<Item = ShapeId>) -> Self {
        let mut shapes = Self { code: Vec::with_capacity(self.code.len()), ..Self::default() };
        let (mut headers, mut instructions) = (vec![None; self.headers.len()], vec![None; self.instructions.len()]);
        for id in order {
            shapes.header_ids.push(moved(
                self.header_ids[id.index()],
                &mut headers,
                &self.headers,
                &mut shapes.headers,
            ));
            let code = self.get(id).code.iter();
            shapes
                .code
                .extend(code.map(|&at| moved(at, &mut instructions, &self.instructions, &mut shapes.instructions)));
            shapes.code_ends.push(shapes.code.len() as u32);
        }
        shapes
    }
}

/// The position in a new pool of an item of the old, which goes there when it is first asked for.
fn moved<T: Clone>(at: u32, positions: &mut [Option<u32>], old: &[T], new: &mut Vec<T>) -> u32 {
    *positions[at as usize].get_or_insert_with(|| {
        new.push(old[at as usize].clone());
        new.len() as u32 - 1
    })
}

/// Fills the pools of a [`Shapes`].
#[derive(Default)]
pub struct ShapesBuilder {
    shapes: Shapes,
    instructions: IndexSet<Instruction, RandomState>,
    headers: IndexSet<Header, RandomState>,
    /// The shapes that were interned, each with its hash.
    known: HashTable<(u64, ShapeId)>,
    hasher: RandomState,
}

impl ShapesBuilder {
    /// What has been added so far.
    pub fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    pub fn finish(self) -> Shapes {
        self.shapes
    }

    /// Adds a shape, even if there is one like it.
    pub fn push(&mut self, shape: &ShapeBuf) -> ShapeId {
        let Shapes { instructions, headers, header_ids, code_ends, code } = &mut self.shapes;
        header_ids.push(pooled(&shape.header, &mut self.headers, headers));
        code.extend(shape.code.iter().map(|instruction| pooled(instruction, &mut self.instructions, instructions)));
        code_ends.push(code.len() as u32);
        ShapeId(header_ids.len() as u32 - 1)
    }

    /// Adds a shape unless it is known. Finding a known one allocates nothing.
    pub fn intern(&mut self, shape: &ShapeBuf) -> ShapeId {
        let hash = self.hasher.hash_one(shape);
        let is_same = |known: Shape| *known.header == shape.header && known.code().map(|it| it.1).eq(&shape.code);
        if let Some(&(_, id)) = self.known.find(hash, |&(known, id)| known == hash && is_same(self.shapes.get(id))) {
            return id;
        }
        let id = self.push(shape);
        self.known.insert_unique(hash, (hash, id), |known| known.0);
        id
    }
}

fn pooled<T: Clone + Eq + std::hash::Hash>(item: &T, index: &mut IndexSet<T, RandomState>, pool: &mut Vec<T>) -> u32 {
    index.get_index_of(item).unwrap_or_else(|| {
        pool.push(item.clone());
        index.insert_full(item.clone()).0
    }) as u32
}

impl FromIterator<ShapeBuf> for Shapes {
    fn from_iter<I: IntoIterator<Item = ShapeBuf>>(shapes: I) -> Self {
        let mut builder = ShapesBuilder::default();
        shapes.into_iter().for_each(|shape| _ = builder.push(&shape));
        builder.finish()
    }
}
