//! A search's round: it replays the past under many candidates, to find one to head for. One runs at a time, beside the trials.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::Search;
use worldscript_bytecode::fingerprint::mix;
use worldscript_lanes::Runner;
use worldscript_stdlib::Setting;

use super::registry::Tunable;
use super::sample::{ELITE_SHARE, Sampler};
use super::scores::{PRESENT, Part, Winner};
use super::search::Finding;
use super::{Evolver, Host, Outcome, pace};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub block: usize,
    pub line: usize,
    /// Those that it replays, and how many at their end count.
    pub ticks: Range<u64>,
    pub window: u64,
    /// The Ticks until its verdict.
    pub left: u64,
    /// End to end, each with a value for every number that the search can move.
    candidates: Vec<f64>,
    /// By tunable: the patches of the others. They may have evolved, and a candidate has to live with them as they are now.
    others: Vec<Option<f64>>,
}

impl Round {
    /// Whether one from a file can be followed.
    pub fn fits(&self, values: usize, tunables: usize) -> bool {
        let Self { ticks, window, left, candidates, others, .. } = self;
        let has_window = (1..=ticks.end.saturating_sub(ticks.start)).contains(window);
        has_window && *left > 0 && candidates.len() == values && others.len() == tunables
    }
}

impl Evolver {
    /// Does this Tick's share of the round, or starts one for the search that has waited longest.
    pub(super) fn follow_round(&mut self, host: &Host, runner: &mut Runner) {
        if let Some(mut round) = self.round.take()
            && self.replay_share(&round, runner).is_some()
        {
            round.left -= 1;
            if round.left > 0 { self.round = Some(round) } else { self.finish_round(host, &round) }
        }
        while self.round.is_none()
            && let Some((block, line)) = self.agenda.next_search()
        {
            self.replay.stop();
            self.round = self.plan_round(host, block, line);
        }
    }

    /// `None` if there is too little past to learn from.
    fn plan_round(&mut self, host: &Host, position: usize, line: usize) -> Option<Round> {
        let (block, registry, pace) = (&self.agenda.blocks[position], &self.registry, &host.executable.pace);
        let (schedule, search, tunables) =
            (block.lines.schedule, &block.lines.searches[line], &block.searched[line][..]);
        let window = pace::window(schedule, search);
        let ticks = self.past.reaching_back(window);
        let replayed = Some(ticks.end - ticks.start).filter(|&count| count >= Search::SHORTEST_WINDOW.into())?;

        let each =
            |value: fn(&Tunable) -> f64| Vec::from_iter(tunables.iter().map(|&it| value(&registry.tunables[it])));
        let mut given = vec![each(|it| it.memory.value), each(|it| it.memory.anchor)];
        given.extend(self.library.best_for(registry, tunables).map(|(_, entry)| entry.values_of(registry, tunables)));
        let (tick, draft) = (host.tick(), &mut self.draft);
        let sampler =
            Sampler { registry, draft, searched: &search.slots, tunables, tick, seed: mix(host.live.seed, tick) };
        let candidates = sampler.candidates(&given, &block.memory.searches[line].elites, pace.candidates);

        let mut others = Vec::from_iter(registry.tunables.iter().map(|tunable| host.live.patches.get(tunable.slot)));
        tunables.iter().for_each(|&own| others[own] = None);
        let left = pace.round_length(schedule, host.setting(Setting::ShadowTicks) as u64, replayed);
        Some(Round { block: position, line, ticks, window: window.min(replayed), left, candidates, others })
    }

    fn replay_share(&mut self, round: &Round, runner: &mut Runner) -> Option<()> {
        if !self.replay.has_started() {
            let (block, origin) = (&self.agenda.blocks[round.block], &self.past.epoch_of(round.ticks.start)?.origin);
            let (tunables, all) = (&block.searched[round.line], &self.registry.tunables);
            let others = all.iter().zip(&round.others).filter_map(|(tunable, &value)| Some((tunable.slot, value?)));
            let patches = round.candidates.chunks_exact(tunables.len()).map(|values| {
                tunables.iter().zip(values).map(|(&own, &value)| (all[own].slot, value)).chain(others.clone()).collect()
            });
            self.replay.start(origin, block.lines.searches[round.line].objective, patches);
        }
        self.replay.advance(round, &self.past, runner)
    }

    fn finish_round(&mut self, host: &Host, round: &Round) {
        let (block, scores) = (&mut self.agenda.blocks[round.block], &self.replay.scores);
        let candidates = Vec::from_iter(round.candidates.chunks_exact(block.searched[round.line].len()));
        let (ranking, mut elites) = (scores.ranking(), Vec::new());
        for &candidate in &ranking {
            if elites.len() < candidates.len() / ELITE_SHARE && !elites.contains(&candidates[candidate]) {
                elites.push(candidates[candidate]);
            }
        }
        let (schedule, search) = (block.lines.schedule, &block.lines.searches[round.line]);
        let (memory, winner) = (&mut block.memory.searches[round.line], scores.winner(&ranking));
        memory.elites = elites.concat();

        let best = winner.unwrap_or(Winner { candidate: *ranking.first().unwrap_or(&PRESENT), part: Part::Loss });
        let means = |part| [PRESENT, best.candidate].map(|candidate| scores.mean(part, candidate));
        let finding = Finding {
            target: candidates[best.candidate].into(),
            // What took many periods to find is good for as many steps.
            until: host.tick() + (host.tick().saturating_sub(round.ticks.end)).saturating_sub(pace::period(schedule)),
            ticks: round.window,
            candidates: candidates.len(),
            loss: means(Part::Loss),
            excess: (best.part == Part::Excess).then(|| means(Part::Excess)),
        };
        match winner {
            Ok(_) => {
                (memory.finding, memory.failures) = (Some(finding), 0);
                self.agenda.enqueue(round.block);
            }
            Err(reason) => {
                memory.rest(host.tick(), pace::period(schedule), round.window);
                self.log
                    .write(Outcome::Unchanged)
                    .by(&block.name)
                    .because(Some(reason))
                    .citing(finding.evidence(search));
            }
        }
    }
}
