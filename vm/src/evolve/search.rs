//! A search between its rounds: it waits for one, steps toward what one has found, or rests.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Objective, Search};

use super::agenda::{Agenda, Block};
use super::propose::cite;
use super::{Evidence, Evolver, Host};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SearchMemory {
    /// The best candidates of its last round, end to end.
    pub elites: Vec<f64>,
    pub finding: Option<Finding>,
    /// The rounds in a row that have found nothing.
    pub failures: u64,
    rests_until: u64,
    waits_since: Option<u64>,
}

/// The best candidate of a round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Finding {
    pub target: Vec<f64>,
    /// A step on this Tick or later is the last.
    pub until: u64,
    pub ticks: u64,
    pub candidates: usize,
    /// With the present numbers, and with the target's.
    pub loss: [f64; 2],
    pub excess: Option<[f64; 2]>,
}

impl SearchMemory {
    /// Nearly the same past would give nearly the same verdict, so each failure adds a period, up to a quarter of the window.
    pub fn rest(&mut self, tick: u64, period: u64, window: u64) {
        self.rests_until = tick + self.failures.saturating_mul(period).min(window / 4);
        self.failures = self.failures.saturating_add(1);
    }
}

impl Finding {
    pub fn evidence(&self, search: &Search) -> impl Iterator<Item = Evidence> + use<> {
        let &Self { ticks, candidates, loss: [present, best], excess, .. } = self;
        let objective = match search.objective {
            Objective::Deviation(deviation) => Evidence::Search(deviation),
            Objective::Expression(formula) => Evidence::Minimise(formula),
        };
        let history = [objective, Evidence::History { ticks, candidates, present, best }];
        let excess = excess.map(|[present, best]| Evidence::Excess { present, best });
        search.guard.map(Evidence::Condition).into_iter().chain(history).chain(excess)
    }
}

impl Block {
    /// When it falls due. One of its searches may be `replaying` already.
    pub fn ask_for_rounds(&mut self, host: &Host, replaying: Option<usize>) {
        for (line, (search, memory)) in self.lines.searches.iter().zip(&mut self.memory.searches).enumerate() {
            let is_idle = replaying != Some(line) && memory.finding.is_none() && host.tick() >= memory.rests_until;
            if is_idle && host.holds(search.guard) {
                memory.waits_since.get_or_insert(host.tick());
            }
        }
    }

    /// Its searches keep only their elites, which cost nothing to try again.
    pub fn restart_searches(&mut self) {
        for memory in &mut self.memory.searches {
            *memory = SearchMemory { elites: std::mem::take(&mut memory.elites), ..SearchMemory::default() };
        }
    }
}

impl Agenda {
    /// The block and line of the search that has waited longest for a round.
    pub fn next_search(&mut self) -> Option<(usize, usize)> {
        let waiting = self.blocks.iter().enumerate().flat_map(|(position, block)| {
            block
                .memory
                .searches
                .iter()
                .enumerate()
                .filter_map(move |(line, it)| Some((it.waits_since?, position, line)))
        });
        let (_, block, line) = waiting.min()?;
        self.blocks[block].memory.searches[line].waits_since = None;
        Some((block, line))
    }
}

impl Evolver {
    /// Fills the candidate with a step toward a search's target, if it has one. All numbers go the same share of the way, since
    /// the target may lie along a narrow valley.
    pub(super) fn follow_finding(&mut self, host: &Host, block: usize, line: usize) -> bool {
        let (block, registry, draft) = (&mut self.agenda.blocks[block], &self.registry, &mut self.draft);
        let Some(finding) = block.memory.searches[line].finding.take() else { return false };
        let (tunables, allowance) = (&block.searched[line], host.allowance());
        let ways = tunables.iter().map(|&tunable| &registry.tunables[tunable]).zip(&finding.target);
        let ways = ways.map(|(tunable, target)| (tunable, target - tunable.memory.value));
        let share = ways.clone().map(|(tunable, way)| allowance.epsilon * tunable.span / way.abs()).fold(1.0, f64::min);
        ways.for_each(|(tunable, way)| draft.wish(registry, tunable.slot, |value| value + share * way));

        draft.grounds.extend(finding.evidence(&block.lines.searches[line]));
        let known = self.library.best_for(registry, tunables);
        draft
            .grounds
            .extend(known.filter(|(_, entry)| entry.values_of(registry, tunables) == finding.target).map(cite));
        let has_step = draft.grant(registry, allowance, &mut self.candidate);
        block.memory.searches[line].finding =
            Some(finding).filter(|it| has_step && share < 1.0 && host.tick() < it.until);
        has_step
    }

    /// Ends the round, and drops what any search has found.
    pub(super) fn restart_searches(&mut self) {
        self.round = None;
        self.agenda.blocks.iter_mut().for_each(Block::restart_searches);
    }
}
