//! The past that searches replay. Each epoch of it starts from a world, which is stored like any other.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::TextId;

use super::Capture;
use super::file::{Content, ensure};
use crate::evolve::{Epoch, MOST_EPOCHS};
use crate::key::Key;
use crate::{Options, Tape, World};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredEpoch {
    origin: Content,
    /// What its rules read of the library, which has moved on since.
    scores: Vec<(TextId, f64)>,
    tape: Arc<Tape>,
}

impl StoredEpoch {
    pub fn of(Epoch { origin, tape }: &Epoch) -> Self {
        let score = |&(name, cell)| (name, origin.live.machine.cells().get(cell));
        let mut scores = Vec::from_iter(origin.executable.cells.scores.iter().map(score));
        scores.sort_by_key(|score| score.0);
        Self { origin: origin.content(), scores, tape: tape.clone() }
    }

    fn restore(&self, like: &World, options: &Options) -> Option<Epoch> {
        let (world, changes, _) =
            World::from_content(like.program().clone(), options.clone(), &self.origin, false).ok()?;
        let World { executable, mut live, instances, .. } = world;
        self.scores.iter().for_each(|&(name, score)| live.set(&executable, Key::Score(name), 0, score));
        let origin = Arc::new(Capture::of(executable, live, instances));
        (changes.is_empty() && self.tape.fits(like.program())).then(|| Epoch { origin, tape: self.tape.clone() })
    }
}

pub(super) fn check(past: &[StoredEpoch]) -> Result<(), &'static str> {
    ensure(past.len() <= MOST_EPOCHS, "its past has too many epochs")?;
    let mut scores = past.iter().flat_map(|epoch| &epoch.scores);
    ensure(scores.all(|(_, score)| (0.0..=1.0).contains(score)), "a score is not in [0,1]")?;
    past.iter().try_for_each(|epoch| epoch.origin.check())
}

impl World {
    /// If any of it no longer fits the program, the past starts afresh.
    pub(super) fn restore_past(&mut self, past: &[StoredEpoch], options: &Options) {
        let epochs = past.iter().map(|epoch| epoch.restore(self, options)).collect::<Option<Vec<_>>>();
        if let Some((evolver, epochs)) = self.evolver.as_mut().zip(epochs) {
            evolver.remember(epochs);
        }
    }
}
