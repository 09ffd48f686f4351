//! Evolution in snapshots of format version 1, when a search probed one number at a time on the twin.

use serde::Deserialize;
use worldscript_bytecode::{Direction, Experience};

use super::agenda::{self, Period};
use super::saved::SavedShift;
use super::trial::{self, Pair};
use super::{Name, Reason, propose, registry};

#[derive(Deserialize)]
pub(crate) struct Saved {
    tunables: Vec<(String, TunableMemory)>,
    blocks: Vec<(Name, BlockMemory)>,
    library: Vec<(Experience, bool)>,
    queue: Vec<usize>,
    trial: Option<Trial>,
    trials: u64,
    candidate: Vec<SavedShift>,
    latest: (u64, Name, Vec<SavedShift>),
    frozen: bool,
    pause: Option<Reason>,
    selected: Option<Name>,
}

#[derive(Deserialize)]
struct TunableMemory {
    value: f64,
    anchor: f64,
    fall_from: u64,
    rise_from: u64,
    last_adopted: Option<Direction>,
    reversals: u32,
    _probe: (u32, bool),
    scenario: Option<Name>,
    shelved: Vec<(Name, f64)>,
}

#[derive(Deserialize)]
struct BlockMemory {
    scenario: Option<Name>,
    turn: usize,
    _probes: Vec<(usize, bool)>,
    running: Period,
    last: Period,
}

#[derive(Deserialize)]
struct Trial {
    block: usize,
    /// The position of its search, if it is a probe.
    search: Option<usize>,
    is_adopted: bool,
    interrupted: Option<Reason>,
    length: u32,
    ticks: u32,
    unrest: Pair,
    _intensity: Pair,
}

impl From<Saved> for super::Saved {
    fn from(old: Saved) -> Self {
        let Saved { library, queue, trials, candidate, latest, frozen, pause, selected, .. } = old;
        let tunables = old.tunables.into_iter().map(|(key, memory)| (key, memory.into())).collect();
        let block = |(name, BlockMemory { scenario, turn, running, last, .. })| {
            (name, agenda::BlockMemory { scenario, turn, searches: Vec::new(), running, last })
        };
        let (blocks, trial) = (old.blocks.into_iter().map(block).collect(), old.trial.map(Into::into));
        Self {
            tunables,
            blocks,
            library,
            queue,
            round: None,
            trial,
            trials,
            candidate,
            latest,
            frozen,
            pause,
            selected,
        }
    }
}

impl From<TunableMemory> for registry::TunableMemory {
    fn from(old: TunableMemory) -> Self {
        let TunableMemory { value, anchor, fall_from, rise_from, last_adopted, reversals, scenario, shelved, .. } = old;
        Self { value, anchor, fall_from, rise_from, last_adopted, reversals, scenario, shelved }
    }
}

impl From<Trial> for trial::Trial {
    /// A probe that is still in its shadow has no evidence behind it, and is abandoned.
    fn from(Trial { block, search, is_adopted, interrupted, length, ticks, unrest, .. }: Trial) -> Self {
        let interrupted = interrupted.or(search.filter(|_| !is_adopted).map(|_| Reason::Reloaded));
        Self { block, method: propose::Method::Lines, is_adopted, interrupted, length, ticks, unrest }
    }
}
