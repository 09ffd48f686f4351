//! The recent past, as epochs: each a copy of the world, and a tape of what came to it from then on.
//!
//! An epoch lasts one window, so the last two always cover one. What a replay runs before its window lets each candidate
//! shake off the state that other numbers had led to.

use std::ops::Range;
use std::sync::Arc;

use worldscript_bytecode::Program;

use super::{Evolver, Host};
use crate::readings::Reading;
use crate::tape::Edit;
use crate::{Capture, Tape};

/// The last two, and the two that a long round is still replaying.
pub(crate) const MOST_EPOCHS: usize = 4;

/// Its parts are shared, so that capturing a world copies none of its past.
#[derive(Clone)]
pub(crate) struct Epoch {
    pub origin: Arc<Capture>,
    pub tape: Arc<Tape>,
}

#[derive(Clone, Default)]
pub(super) struct Past(Vec<Epoch>);

impl Epoch {
    /// Here a Tick goes by the number of those before it.
    pub(super) fn ticks(&self) -> Range<u64> {
        self.origin.tick()..self.origin.tick() + self.tape.ticks() as u64
    }
}

impl Past {
    /// The Ticks to replay for a window that ends now: from the start of an epoch, and fewer if there are no more.
    pub fn reaching_back(&self, window: u64) -> Range<u64> {
        let mut ticks = self.0.last().map_or(0..0, Epoch::ticks);
        if let [.., older, _] = &self.0[..]
            && ticks.end - ticks.start < window
        {
            ticks.start = older.ticks().start;
        }
        ticks
    }

    pub fn epoch_of(&self, tick: u64) -> Option<&Epoch> {
        self.0.iter().find(|epoch| epoch.ticks().contains(&tick))
    }
}

impl Evolver {
    /// Before a Tick. A frozen world keeps no past, and so pays for none.
    pub(super) fn record(&mut self, host: &Host, readings: &[Reading]) {
        let pace = &host.executable.pace;
        if pace.window == 0 || self.frozen {
            return self.forget_past();
        }
        if self.past.0.is_empty() {
            self.restart_searches();
        }
        let epochs = &mut self.past.0;
        let is_full =
            |Epoch { tape, .. }: &Epoch| tape.ticks() as u64 >= pace.window || tape.bytes() as u64 >= pace.tape_bytes;
        if epochs.last().is_none_or(is_full) {
            let replayed = self.round.as_ref().map_or(0..0, |round| round.ticks.clone());
            epochs.retain(|epoch| epoch.ticks().end == host.tick() || replayed.contains(&epoch.ticks().start));
            let origin = Capture::of(host.executable.clone(), host.live.clone(), host.instances.clone());
            epochs.push(Epoch { origin: Arc::new(origin), tape: Arc::default() });
        }
        let newest = epochs.last_mut().expect("there is one by now");
        Arc::make_mut(&mut newest.tape).push(readings, host.live.health.next_time);
    }

    /// Lanes cannot be edited, and a value that is set by hand outside a population is as good as a patch.
    pub fn edited(&mut self, program: &Program, edit: Edit) {
        match (&edit, self.past.0.last_mut()) {
            (&Edit::SetCell(field, ..), _) if program.scope(field).is_none() => self.forget_past(),
            (_, Some(newest)) => Arc::make_mut(&mut newest.tape).push_edit(edit),
            (_, None) => {}
        }
    }

    /// Searches start again with the next Tick.
    pub(super) fn forget_past(&mut self) {
        self.past.0.clear();
    }

    pub fn epochs(&self) -> &[Epoch] {
        &self.past.0
    }

    pub fn remember(&mut self, epochs: Vec<Epoch>) {
        self.past = Past(epochs);
    }
}
