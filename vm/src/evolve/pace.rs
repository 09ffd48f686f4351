//! How much a search replays, and how fast. It follows from the program and its limits, so every machine gives the same results.

use worldscript_bytecode::{Limits, Program, Schedule, Search};
use worldscript_lanes::Footprint;

use super::past::MOST_EPOCHS;

const PERIODS_IN_WINDOW: u64 = 20;
/// The work that a Tick may spend on a replay: this much, or in a large world that of so many Ticks.
const ALLOWANCE: u64 = 1 << 21;
const TICKS_IN_ALLOWANCE: u64 = 4;
/// What a Tick costs beside its instructions, as work.
const OVERHEAD: u64 = 2000;
/// A world up to this size is replayed as lanes, which makes room for more candidates.
const SMALL: Footprint = Footprint { work: 1 << 14, bytes: 1 << 20 };
const CANDIDATES_AS_LANES: usize = 64;
const CANDIDATES_IN_TURN: usize = 24;
/// Room for four readings on each Tick, and the least and most for the tape of an epoch.
const BYTES_PER_INPUT: u64 = 64;
const TAPE_BYTES: [u64; 2] = [1 << 20, 16 << 20];

#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    pub candidates: usize,
    pub has_lanes: bool,
    /// The longest of any search, or 0 if there is none.
    pub window: u64,
    /// For one epoch.
    pub tape_bytes: u64,
    /// What searching adds to the world's.
    pub footprint: Footprint,
    /// The work of replaying one Tick under all candidates.
    cost: u64,
    allowance: u64,
}

/// A block that has no period, or a very short one, searches as if it had this one.
pub(super) fn period(schedule: Schedule) -> u64 {
    let written = if let Schedule::Every(period) = schedule { period } else { 0 };
    written.max(Search::SHORTEST_WINDOW).into()
}

pub(super) fn window(schedule: Schedule, search: &Search) -> u64 {
    search.window.map_or(PERIODS_IN_WINDOW * period(schedule), u64::from)
}

impl Pace {
    /// Given what one simulation takes, how many of its values can have readings, and what so many copies take as lanes.
    pub fn new(
        program: &Program,
        Footprint { work, bytes }: Footprint,
        inputs: impl FnOnce() -> u64,
        as_lanes: impl FnOnce(usize) -> Option<Footprint>,
        limits: &Limits,
    ) -> Self {
        let searches = program.evolutions.iter().flat_map(|block| block.searches.iter().map(|it| (block.schedule, it)));
        let Some(longest) = searches.clone().map(|(schedule, search)| window(schedule, search)).max() else {
            return Self::default();
        };
        // The world and its twin come first. A budget that leaves little only makes rounds longer.
        let spare = limits.budget.saturating_sub(work.saturating_mul(2)) / 2;
        let allowance = work.saturating_mul(TICKS_IN_ALLOWANCE).max(ALLOWANCE).min(spare).max(work).max(1);
        let is_plain = program.states.iter().all(|state| state.population.is_none());
        let lanes =
            (is_plain && work <= SMALL.work && bytes <= SMALL.bytes).then(|| as_lanes(CANDIDATES_AS_LANES)).flatten();
        let lanes = lanes.filter(|lanes| lanes.work <= allowance && lanes.bytes <= limits.memory / 8);
        let (candidates, cost) = match lanes {
            Some(lanes) => (CANDIDATES_AS_LANES, lanes.work + OVERHEAD),
            None => (CANDIDATES_IN_TURN, work.saturating_add(OVERHEAD).saturating_mul(CANDIDATES_IN_TURN as u64)),
        };
        let epochs = MOST_EPOCHS as u64;
        let needed = longest.saturating_mul((inputs() + 1).saturating_mul(BYTES_PER_INPUT));
        let tape_bytes = needed.clamp(TAPE_BYTES[0], TAPE_BYTES[1]).min(limits.memory / 8 / epochs);
        let shortest = searches.map(|(schedule, _)| period(schedule) / 2).fold(u64::MAX, u64::min);
        let footprint = Footprint {
            work: cost.saturating_mul((2 * longest).div_ceil(shortest)).min(allowance),
            bytes: bytes
                .saturating_mul(epochs + 1)
                .saturating_add(epochs * tape_bytes + lanes.map_or(0, |it| it.bytes)),
        };
        Self { candidates, has_lanes: lanes.is_some(), window: longest, tape_bytes, footprint, cost, allowance }
    }

    /// The Ticks over which a replay is spread: what a shadow leaves of the period, or more if that is too much work.
    pub(super) fn round_length(&self, schedule: Schedule, shadow: u64, replayed: u64) -> u64 {
        let spare = period(schedule).saturating_sub(shadow + 1).max(period(schedule) / 2);
        spare.max(self.cost.saturating_mul(replayed).div_ceil(self.allowance))
    }
}
