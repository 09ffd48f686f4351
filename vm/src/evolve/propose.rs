//! What a block proposes when its turn comes: the changes and experiences of its lines, or a step of a search.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::Step;
use worldscript_stdlib::Setting;

use super::candidate::Allowance;
use super::library::{Entry, Label};
use super::{Evidence, Evolver, Host};

/// Where a candidate came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Method {
    Lines,
    Search,
}

impl Host<'_> {
    pub(super) fn allowance(&self) -> Allowance {
        Allowance { epsilon: self.setting(Setting::EpsilonMax), tick: self.tick() }
    }
}

impl Evolver {
    /// Gives the twin to the first waiting block that has something to propose.
    pub(super) fn start_next_trial(&mut self, host: &mut Host) {
        while let Some(block) = self.agenda.dequeue() {
            if let Some(method) = self.propose(host, block) {
                return self.start_trial(host, block, method);
            }
        }
    }

    /// A block's lines and its searches take turns.
    fn propose(&mut self, host: &Host, block: usize) -> Option<Method> {
        let turns = 1 + self.agenda.blocks[block].lines.searches.len();
        (0..turns).find_map(|_| {
            let memory = &mut self.agenda.blocks[block].memory;
            let turn = memory.turn % turns;
            memory.turn = turn + 1;
            match turn.checked_sub(1) {
                None => self.follow_lines(host, block).then_some(Method::Lines),
                Some(line) => self.follow_finding(host, block, line).then_some(Method::Search),
            }
        })
    }

    /// Fills the candidate, if the lines want any change that is allowed.
    fn follow_lines(&mut self, host: &Host, block: usize) -> bool {
        let (block, registry, draft) = (&self.agenda.blocks[block], &self.registry, &mut self.draft);
        for recall in block.lines.recalls.iter().filter(|recall| host.holds(recall.guard)) {
            let is_target = |tunable| block.is_on_call || block.tunables.binary_search(&tunable).is_ok();
            let found = self.library.find(recall.name).filter(|(_, entry)| entry.would_move(registry, is_target));
            if let Some(found @ (_, entry)) = found {
                draft.grounds.extend(recall.guard.map(Evidence::Condition));
                for &(tunable, value) in entry.values.iter().filter(|&&(tunable, _)| is_target(tunable)) {
                    draft.wish(registry, registry.tunables[tunable].slot, |_| value);
                }
                draft.grounds.push(cite(found));
            }
        }
        for change in block.lines.changes.iter().filter(|change| host.holds(change.guard)) {
            let ground = change.guard.map(Evidence::Condition).filter(|ground| draft.grounds.last() != Some(ground));
            draft.grounds.extend(ground);
            for &slot in &change.slots {
                draft.wish(registry, slot, |value| match change.step {
                    Step::Add(amount) => value + amount,
                    Step::Multiply(factor) => value * factor,
                    Step::Switch(on) => f64::from(on),
                });
            }
        }
        draft.grant(registry, host.allowance(), &mut self.candidate)
    }
}

pub(super) fn cite(((name, scenario), entry): (&Label, &Entry)) -> Evidence {
    Evidence::Experience { name: name.clone(), scenario: scenario.clone(), score: entry.stored.score }
}
