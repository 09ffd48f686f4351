//! Batches in the making, and where their arguments wait.
//!
//! Jobs arrive in no useful order for thousands of groups, so adding each argument to a column of its own would miss
//! the cache each time. A group gathers a few whole rows, and then turns them into a *chunk* of each column.

use std::num::NonZeroU32;
use std::sync::Arc;

use worldscript_stdlib::{FloatVec, Precision};

use crate::arguments::{wide_number, width};
use crate::job::{Job, Use, Val};
use crate::opcode::Fold;
use crate::{Hierarchy, Packed, STRIP, prefetch_slice};

/// The lanes of one chunk.
pub(crate) const CHUNK: usize = 32;

/// How many chunks ahead the pool is prefetched.
const LOOKAHEAD: usize = 16;

/// The bit of a float's highest word that is its sign.
const SIGN: u32 = 1 << 31;

/// One 32-bit word of one argument, for [`CHUNK`] lanes.
#[derive(Clone, Copy)]
enum Chunk {
    /// That of the group's first lane, with the sign flipped in the lanes that have a bit here.
    Signs(u32),
    /// The chunk of the pool that has this number, counting from 1, plus so much.
    Stored(NonZeroU32, u32),
}

/// The chunks of all groups between two barriers. Being one allocation, it goes back to the system whole with the last.
pub(crate) type ChunkPool = Vec<[u32; CHUNK]>;

pub(crate) struct Group {
    pub stage: u32,
    /// The code of all its lanes. A reduction has none, and reads its first argument and writes its second.
    pub job: Job,
    pub fold: Option<Fold>,
    /// For a group of the world: its jobs so far.
    pub lanes: usize,
    /// The instance of each lane, if the jobs are those of unrolled populations.
    pub instances: Vec<u8>,
    /// The arguments of the lanes that are in no chunk yet.
    rows: Vec<u32>,
    /// For each [`CHUNK`] lanes, each word of each argument.
    chunks: Vec<Chunk>,
    /// Where those are, once it is closed.
    pool: Arc<ChunkPool>,
    /// The groups that it has taken over, whose lanes it counts as its own.
    parts: Vec<Part>,
}

/// Jobs of the world that were grouped together.
struct Part {
    /// Those of its first lane's arguments.
    words: Vec<u32>,
    /// They differ from the group's only in joins.
    operands: Vec<Val>,
    first_lane: usize,
    chunks: Vec<Chunk>,
}

impl Group {
    pub fn new(stage: u32, form: &Job, words: &[u32], fold: Option<Fold>) -> Self {
        let mut job = form.clone();
        job.args.words.copy_from_slice(words);
        let rows = if job.population.is_none() { words.to_vec() } else { Vec::new() };
        Self {
            stage,
            job,
            fold,
            lanes: 1,
            instances: Vec::new(),
            rows,
            chunks: Vec::new(),
            pool: Arc::default(),
            parts: Vec::new(),
        }
    }

    /// Gives a job its place in the batch.
    #[inline]
    pub fn admit(&mut self, form: &Job, words: &[u32], pool: &mut ChunkPool) -> usize {
        if form.population.is_some() {
            self.job.append(form, words);
            return self.job.arguments() - form.arguments();
        }
        self.rows.extend_from_slice(words);
        self.lanes += 1;
        if self.lanes.is_multiple_of(CHUNK) {
            self.transpose(pool);
        }
        self.lanes - 1
    }

    /// Must come after the last job of the world and before any argument is read.
    pub fn close_all(groups: &mut [Self], mut pool: ChunkPool) {
        for group in groups.iter_mut() {
            group.transpose(&mut pool);
            group.rows = Vec::new();
        }
        let pool = Arc::new(pool);
        groups.iter_mut().for_each(|group| group.pool = pool.clone());
    }

    /// Takes over the lanes of a group with the same code but for its joins, and gives the first of them. Both must be closed.
    pub fn extend(&mut self, other: &mut Self) -> usize {
        let (words, chunks) = (std::mem::take(&mut other.job.args.words), std::mem::take(&mut other.chunks));
        self.parts.push(Part {
            words,
            operands: std::mem::take(&mut other.job.operands),
            first_lane: self.lanes,
            chunks,
        });
        self.instances.append(&mut other.instances);
        self.lanes += other.lanes;
        self.lanes - other.lanes
    }

    fn transpose(&mut self, pool: &mut ChunkPool) {
        if self.rows.is_empty() {
            return;
        }
        let (firsts, own) = (&self.job.args.words, pool.len());
        let missing = CHUNK - self.rows.len() / firsts.len();
        (0..missing).for_each(|_| self.rows.extend_from_slice(firsts));
        for (at, &first) in firsts.iter().enumerate() {
            let words = std::array::from_fn(|lane| self.rows[lane * firsts.len() + at]);
            self.chunks.push(Chunk::new(words, first, pool, own));
        }
        self.rows.clear();
    }

    /// For each part, its first lane, one word of an argument there, and the chunks of that word.
    fn chunks_of(
        &self,
        index: usize,
        half: usize,
    ) -> impl Iterator<Item = (usize, u32, impl Iterator<Item = Chunk> + Clone)> {
        let at = index * width(self.job.args.precision) + half;
        let later = self.parts.iter().map(|it| (it.first_lane, &it.words, &it.chunks));
        std::iter::once((0, &self.job.args.words, &self.chunks)).chain(later).map(move |(first_lane, words, chunks)| {
            (first_lane, words[at], chunks.iter().skip(at).step_by(words.len()).copied())
        })
    }

    /// Whether its lanes differ in an argument.
    pub fn varies(&self, index: usize) -> bool {
        (0..width(self.job.args.precision)).any(|half| {
            self.chunks_of(index, half).any(|(_, first, mut chunks)| {
                first != self.job.args.word(index, half) || chunks.any(|it| !matches!(it, Chunk::Signs(0)))
            })
        })
    }

    /// Whether its lanes differ in the operand at a position, as they can in joins.
    pub fn varies_in_operand(&self, position: usize) -> bool {
        self.parts.iter().any(|part| part.operands[position] != self.job.operands[position])
    }

    /// That operand, lane by lane.
    pub fn operands(&self, position: usize) -> Vec<Val> {
        let (mut column, mut last) = (Vec::new(), self.job.operands[position]);
        for part in &self.parts {
            column.resize(part.first_lane, std::mem::replace(&mut last, part.operands[position]));
        }
        column.resize(self.lanes, last);
        column
    }

    /// A variable or a flag's subject, lane by lane.
    pub fn ids(&self, index: usize) -> Vec<u32> {
        self.words(index, 0)
    }

    pub fn packed_instances(&self) -> Packed {
        Packed::new(self.instances.iter().map(|&instance| instance.into()))
    }

    /// How far from a variable's first cell each lane touches it. It may be empty where all are 0.
    pub fn offsets(&self, index: usize) -> Vec<u32> {
        match self.job.uses[index] {
            Use::Pick => self.ids(index + 1),
            Use::Inherit(_) => Vec::new(),
            _ => self.instances.iter().map(|&instance| instance.into()).collect(),
        }
    }

    /// Each variable that starts in a lane, after that lane.
    pub fn starts<'a>(&'a self, vars: &'a [u32]) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(vars.iter().copied()).filter(|&(lane, _)| self.instances.get(lane as usize).is_none_or(|&it| it == 0))
    }

    /// A number, lane by lane.
    pub fn numbers(&self, index: usize) -> FloatVec {
        let low = self.words(index, 0).into_iter();
        match self.job.args.precision {
            Precision::Single => FloatVec::Single(low.map(f32::from_bits).collect()),
            Precision::Double => {
                FloatVec::Double(low.zip(self.words(index, 1)).map(|(low, high)| wide_number(low, high)).collect())
            }
        }
    }

    fn words(&self, index: usize, half: usize) -> Vec<u32> {
        let (mut column, pool) = (Vec::with_capacity(self.lanes + CHUNK), &*self.pool);
        for (first_lane, first, chunks) in self.chunks_of(index, half) {
            column.truncate(first_lane);
            let mut later = chunks.clone();
            later.by_ref().take(LOOKAHEAD).for_each(|chunk| chunk.prefetch(pool));
            for chunk in chunks {
                later.next().into_iter().for_each(|chunk| chunk.prefetch(pool));
                match chunk {
                    Chunk::Signs(signs) => column.extend((0..CHUNK).map(|lane| first ^ (signs >> lane) << 31)),
                    Chunk::Stored(number, plus) => {
                        column.extend(pool[number.get() as usize - 1].iter().map(|word| word.wrapping_add(plus)));
                    }
                }
            }
        }
        // A group of a population has no chunks.
        column.resize(self.lanes, self.job.args.word(index, half));
        column
    }

    pub fn lanes(&self, hierarchy: &Hierarchy) -> usize {
        if self.job.population.is_some() { hierarchy.capacity(self.job.population) as usize } else { self.lanes }
    }

    pub fn work(&self, hierarchy: &Hierarchy) -> u64 {
        self.job.work() as u64 * self.lanes(hierarchy).next_multiple_of(STRIP / 2) as u64
    }
}

impl Chunk {
    /// Rules name fields and variables that follow from each other, so words that are one of the pool's chunks from
    /// `own` on, shifted, are not stored again.
    #[inline]
    fn new(words: [u32; CHUNK], first: u32, pool: &mut ChunkPool, own: usize) -> Self {
        match words.iter().fold(0, |differences, word| differences | word ^ first) {
            0 => return Self::Signs(0),
            SIGN => return Self::Signs(words.iter().rfold(0, |signs, word| signs << 1 | (word ^ first) >> 31)),
            _ => {}
        }
        let shift = |other: &[u32; CHUNK]| words[0].wrapping_sub(other[0]);
        let is_shifted =
            |other: &[u32; CHUNK]| words.iter().zip(other).all(|(word, old)| word.wrapping_sub(*old) == shift(other));
        let at = pool[own..].iter().take(CHUNK).position(is_shifted).map_or(pool.len(), |at| own + at);
        pool.extend((at == pool.len()).then_some(words));
        let number = NonZeroU32::MIN.checked_add(at as u32).expect("memory runs out long before");
        Self::Stored(number, shift(&pool[at]))
    }

    #[inline]
    fn prefetch(self, pool: &ChunkPool) {
        if let Self::Stored(number, _) = self {
            prefetch_slice(&pool[number.get() as usize - 1]);
        }
    }
}
