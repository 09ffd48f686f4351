//! Keeps one copy of each shape.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use worldscript_bytecode::{Action, Attributes, Op, Payload, RefKind, Reg, Scope, Shape, ShapeId, StateId};

use crate::digest::Digest;

/// A shape that is still in the buffers it was built in, so that looking one up allocates nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Form<'s> {
    pub scope: Scope,
    pub code: &'s [Op],
    pub result: Reg,
    pub refs: &'s [RefKind],
    pub numbers: u32,
    pub attributes: Attributes,
    pub actions: &'s [Action],
    pub otherwise: &'s [Action],
}

#[derive(Default)]
pub struct Shapes {
    known: HashTable<Known>,
    hasher: RandomState,
}

struct Known {
    id: ShapeId,
    hash: u64,
    digest: u64,
}

impl Shapes {
    /// Returns the shape's position in `shapes`, and its digest.
    pub fn intern(&mut self, form: Form, shapes: &mut Vec<Shape>) -> (ShapeId, u64) {
        let hash = self.hasher.hash_one(form);
        let matches = |known: &Known| known.hash == hash && Form::of(&shapes[known.id.index()]) == form;
        let entry = self.known.entry(hash, matches, |known| known.hash).or_insert_with(|| {
            shapes.push(form.to_shape());
            Known { id: ShapeId(shapes.len() as u32 - 1), hash, digest: form.digest() }
        });
        (entry.get().id, entry.get().digest)
    }
}

impl<'s> Form<'s> {
    fn of(shape: &'s Shape) -> Self {
        let &Shape { scope, ref code, result, ref refs, numbers, attributes, ref actions, ref otherwise } = shape;
        Self { scope, code, result, refs, numbers, attributes, actions, otherwise }
    }

    fn to_shape(self) -> Shape {
        let Self { scope, result, numbers, attributes, .. } = self;
        let (actions, otherwise) = (self.actions.into(), self.otherwise.into());
        Shape { scope, code: self.code.into(), result, refs: self.refs.into(), numbers, attributes, actions, otherwise }
    }

    /// It leaves out the ids of states, which change with the rest of the program. The row's names imply them.
    fn digest(self) -> u64 {
        let mut digest = Digest::default();
        (self.code, self.attributes, self.actions.len()).hash(&mut digest);
        for action in self.actions.iter().chain(self.otherwise) {
            let Action::Emerge { event, payload } = action else {
                action.hash(&mut digest);
                continue;
            };
            event.hash(&mut digest);
            for entry in payload {
                match entry.value {
                    Payload::Instance(_) => Payload::Instance(StateId(0)).hash(&mut digest),
                    value => value.hash(&mut digest),
                }
            }
        }
        digest.finish()
    }
}
