//! Finds a field by its full name, which is most of the work of compiling a large program.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::ops::Index;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use worldscript_bytecode::{FieldId, Scope};
use worldscript_grammar::Span;
use worldscript_grammar::ast::Rule;

use crate::compiler::Compiler;
use crate::outline::walk_rule;

/// Fewer fields than this stay in the cache by themselves.
const FEWEST_WARMED: usize = 4096;

/// What the image does not keep of a field.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// `state.field`, folded.
    pub key: &'a str,
    /// Of the key.
    pub digest: u64,
    pub scope: Scope,
    /// Where it is named in its declaration.
    pub span: Span,
}

/// The facts of each of the image's fields.
#[derive(Default)]
pub struct Fields<'a> {
    facts: Vec<Facts<'a>>,
    by_key: HashTable<FieldId>,
    hasher: RandomState,
}

/// The buffers of [`Compiler::warm`].
#[derive(Default)]
pub struct Warming {
    hashes: Vec<u64>,
    fields: Vec<FieldId>,
}

impl<'a> Fields<'a> {
    pub fn with_capacity(count: usize) -> Self {
        Self { facts: Vec::with_capacity(count), by_key: HashTable::with_capacity(count), ..Self::default() }
    }

    pub fn push(&mut self, facts: Facts<'a>) {
        let id = FieldId(self.facts.len() as u32);
        self.facts.push(facts);
        let hash = |id: &FieldId| self.hasher.hash_one(self.facts[id.index()].key);
        self.by_key.insert_unique(hash(&id), id, hash);
    }

    pub fn find(&self, key: &str) -> Option<FieldId> {
        self.by_key.find(self.hasher.hash_one(key), |&id| self[id].key == key).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.facts.len() as u32).map(FieldId)
    }
}

impl<'a> Index<FieldId> for Fields<'a> {
    type Output = Facts<'a>;

    fn index(&self, id: FieldId) -> &Facts<'a> {
        &self.facts[id.index()]
    }
}

impl<'a> Compiler<'a> {
    /// Brings the fields that some rules name into the cache, which changes nothing but the time taken.
    ///
    /// Each mention of a field misses the cache several times, and lowering would wait for one miss after another. In
    /// short loops that take one step for all the names, the processor waits for many at once.
    pub fn warm(&self, rules: impl Iterator<Item = &'a Rule<'a>>, Warming { hashes, fields }: &mut Warming) {
        let Fields { facts, by_key, hasher } = &self.fields;
        if facts.len() < FEWEST_WARMED {
            return;
        }
        rules.for_each(|rule| walk_rule(rule, &mut |path| hashes.push(hasher.hash_one(path.text(self.source)))));
        fields.extend(hashes.drain(..).filter_map(|hash| by_key.find(hash, |_| true)));
        for &field in &*fields {
            let (facts, declared) = (&self.fields[field], self.image.field(field));
            black_box((facts.key.len(), facts.digest, facts.scope, declared.scale, declared.role));
        }
        for field in fields.drain(..) {
            black_box(self.fields[field].key.bytes().next());
        }
    }
}
