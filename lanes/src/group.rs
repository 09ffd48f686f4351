//! Batches in the making, and where their arguments wait.
//!
//! Jobs arrive in no useful order for thousands of groups, so adding each argument to a column of its own would miss
//! the cache each time. A group gathers a few whole rows, and then turns them into a *piece* of each column.

use std::num::NonZeroU32;

use crate::isa::Fold;
use crate::job::Job;
use crate::{Kinship, SIGN, STRIP, fetch_ahead};

/// The lanes of one piece.
pub(crate) const PIECE: usize = 32;
/// How many pieces ahead the store is asked for.
const LOOKAHEAD: usize = 16;

/// One argument of [`PIECE`] lanes.
#[derive(Clone, Copy)]
enum Piece {
    /// That of the group's first lane, with the sign flipped in the lanes that have a bit here.
    Signs(u32),
    /// The piece of the store that has this number, counting from 1, plus so much.
    Stored(NonZeroU32, u32),
}

impl Piece {
    #[inline]
    fn expect(self, store: &Store) {
        if let Self::Stored(number, _) = self {
            fetch_ahead(&store[number.get() as usize - 1]);
        }
    }
}

/// The pieces of all groups. Being one allocation, it goes back to the system whole.
pub(crate) type Store = Vec<[u32; PIECE]>;

pub(crate) struct Group {
    pub stage: u32,
    /// The code of all its lanes. A reduction has none, and reads its first argument and writes its second.
    pub job: Job,
    pub fold: Option<Fold>,
    /// For a group of the world: its jobs so far.
    pub lanes: usize,
    /// The arguments of the lanes that are in no piece yet.
    rows: Vec<u32>,
    /// For each [`PIECE`] lanes, each argument.
    pieces: Vec<Piece>,
}

impl Group {
    pub fn new(stage: u32, form: &Job, args: &[u32], fold: Option<Fold>) -> Self {
        let mut job = form.clone();
        job.args.copy_from_slice(args);
        let rows = if job.population.is_none() { args.to_vec() } else { Vec::new() };
        Self { stage, job, fold, lanes: 1, rows, pieces: Vec::new() }
    }

    /// Gives a job its place in the batch.
    #[inline]
    pub fn admit(&mut self, form: &Job, args: &[u32], store: &mut Store) -> usize {
        if form.population.is_some() {
            self.job.append(form, args);
            return self.job.args.len() - args.len();
        }
        self.rows.extend_from_slice(args);
        self.lanes += 1;
        if self.lanes.is_multiple_of(PIECE) {
            self.turn_rows(store);
        }
        self.lanes - 1
    }

    /// Must come after the last job and before any argument is read.
    pub fn close(&mut self, store: &mut Store) {
        self.turn_rows(store);
        self.rows = Vec::new();
    }

    fn turn_rows(&mut self, store: &mut Store) {
        if self.rows.is_empty() {
            return;
        }
        // Rules name fields and variables that follow from each other, and those are stored once.
        let (rows, own) = (self.rows.chunks_exact(self.job.args.len()), store.len());
        for (index, &first) in self.job.args.iter().enumerate() {
            let mut args = [first; PIECE];
            args.iter_mut().zip(rows.clone()).for_each(|(arg, row)| *arg = row[index]);
            if args.iter().fold(0, |differences, arg| differences | arg ^ first) & !SIGN == 0 {
                self.pieces.push(Piece::Signs(args.iter().rfold(0, |signs, arg| signs << 1 | (arg ^ first) >> 31)));
                continue;
            }
            let shift = |other: &[u32; PIECE]| args[0].wrapping_sub(other[0]);
            let is_shifted =
                |other: &[u32; PIECE]| args.iter().zip(other).all(|(arg, old)| arg.wrapping_sub(*old) == shift(other));
            let at = store[own..].iter().take(PIECE).position(is_shifted).map_or(store.len(), |at| own + at);
            store.extend((at == store.len()).then_some(args));
            let number = NonZeroU32::MIN.checked_add(at as u32).expect("memory runs out long before");
            self.pieces.push(Piece::Stored(number, shift(&store[at])));
        }
        self.rows.clear();
    }

    fn pieces_of(&self, index: usize) -> impl Iterator<Item = Piece> {
        self.pieces.iter().skip(index).step_by(self.job.args.len()).copied()
    }

    /// Whether its lanes differ in an argument.
    pub fn varies(&self, index: usize) -> bool {
        self.pieces_of(index).any(|piece| !matches!(piece, Piece::Signs(0)))
    }

    /// An argument, lane by lane.
    pub fn column(&self, index: usize, store: &Store) -> Vec<u32> {
        let first = self.job.args[index];
        let mut column = Vec::with_capacity(self.lanes.next_multiple_of(PIECE));
        let mut later = self.pieces_of(index);
        later.by_ref().take(LOOKAHEAD).for_each(|piece| piece.expect(store));
        for piece in self.pieces_of(index) {
            later.next().into_iter().for_each(|piece| piece.expect(store));
            match piece {
                Piece::Signs(signs) => column.extend((0..PIECE).map(|lane| first ^ (signs >> lane) << 31)),
                Piece::Stored(number, plus) => {
                    column.extend(store[number.get() as usize - 1].iter().map(|arg| arg.wrapping_add(plus)));
                }
            }
        }
        column.resize(self.lanes, first);
        column
    }

    pub fn lanes(&self, kinship: &Kinship) -> usize {
        if self.job.population.is_some() { kinship.count(self.job.population) as usize } else { self.lanes }
    }

    pub fn work(&self, kinship: &Kinship) -> u64 {
        self.job.work() as u64 * self.lanes(kinship).next_multiple_of(STRIP) as u64
    }
}
