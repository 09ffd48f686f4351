//! Batches in the making, and where their arguments wait.
//!
//! Jobs arrive in no useful order for thousands of groups, so adding each argument to a column of its own would miss
//! the cache each time. A group gathers a few whole rows, and then turns them into a *piece* of each column.

use crate::isa::Fold;
use crate::job::Job;
use crate::{Kinship, STRIP};

/// The lanes of one piece.
const PIECE: usize = 32;
/// Stands for a piece whose lanes all have the argument of the group's first.
const ALIKE: usize = usize::MAX;

/// The pieces of all groups. Being one allocation, it goes back to the system whole.
pub(crate) type Store = Vec<u32>;

pub(crate) struct Group {
    pub stage: u32,
    /// The code of all its lanes. A reduction has none, and reads its first argument and writes its second.
    pub job: Job,
    pub fold: Option<Fold>,
    /// For a group of the world: its jobs so far.
    pub lanes: usize,
    /// The arguments of the lanes that are in no piece yet.
    rows: Vec<u32>,
    /// Piece by piece, where each argument's is in the store.
    pieces: Vec<usize>,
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
        let rows = self.rows.chunks_exact(self.job.args.len());
        for (index, &first) in self.job.args.iter().enumerate() {
            let piece = rows.clone().map(|row| row[index]);
            if piece.clone().all(|arg| arg == first) {
                self.pieces.push(ALIKE);
            } else {
                self.pieces.push(store.len());
                store.extend(piece);
            }
        }
        self.rows.clear();
    }

    fn pieces_of(&self, index: usize) -> impl Iterator<Item = usize> {
        self.pieces.iter().skip(index).step_by(self.job.args.len()).copied()
    }

    /// Whether its lanes differ in an argument.
    pub fn varies(&self, index: usize) -> bool {
        self.pieces_of(index).any(|piece| piece != ALIKE)
    }

    /// An argument, lane by lane.
    pub fn column(&self, index: usize, store: &Store) -> Vec<u32> {
        let mut column = vec![self.job.args[index]; self.lanes];
        for (lanes, piece) in column.chunks_mut(PIECE).zip(self.pieces_of(index)).filter(|&(_, piece)| piece != ALIKE) {
            lanes.copy_from_slice(&store[piece..][..lanes.len()]);
        }
        column
    }

    pub fn lanes(&self, kinship: &Kinship) -> usize {
        if self.job.population.is_some() { kinship.count(self.job.population) as usize } else { self.lanes }
    }

    pub fn work(&self, kinship: &Kinship) -> u64 {
        self.job.work() as u64 * self.lanes(kinship).next_multiple_of(STRIP) as u64
    }
}
