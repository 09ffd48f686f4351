//! What a block proposes when its turn comes: the changes and experiences of its lines, or one probe of a search.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Schedule, Step};
use worldscript_stdlib::Setting;

use super::candidate::{Allowance, Draft};
use super::library::{Entry, Label};
use super::registry::Registry;
use super::{Evidence, Evolver, Host};

/// A search halves its stride each time both directions have failed. After this many sizes it starts again from εmax.
const STRIDES: u32 = 4;

/// Where a candidate came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Method {
    Lines,
    /// The block's search at this position.
    Search(usize),
}

impl Evolver {
    /// Fills the candidate, if the block wants any change that is allowed. Its lines and its searches take turns.
    pub(super) fn propose(&mut self, host: &Host, block: usize) -> Option<Method> {
        let allowance = Allowance { epsilon: host.setting(Setting::EpsilonMax), tick: host.tick() };
        let turns = 1 + self.agenda.blocks[block].lines.searches.len();
        for _ in 0..turns {
            let memory = &mut self.agenda.blocks[block].memory;
            let turn = memory.turn % turns;
            memory.turn = turn + 1;
            let method = turn.checked_sub(1).map_or(Method::Lines, Method::Search);
            let has_candidate = match method {
                Method::Lines => self.follow_lines(host, block, allowance),
                Method::Search(line) => self.search(host, block, line, allowance),
            };
            if has_candidate {
                let block = &self.agenda.blocks[block];
                if let Schedule::When(condition) = block.lines.schedule {
                    self.draft.grounds.insert(0, Evidence::Condition(condition));
                }
                self.draft.grounds.push(block.memory.last.evidence());
                return Some(method);
            }
        }
        None
    }

    fn follow_lines(&mut self, host: &Host, block: usize, allowance: Allowance) -> bool {
        let (block, registry, draft) = (&self.agenda.blocks[block], &self.registry, &mut self.draft);
        for recall in block.lines.recalls.iter().filter(|recall| host.holds(recall.guard)) {
            let is_target = |tunable| block.is_on_call || block.tunables.binary_search(&tunable).is_ok();
            let found = self.library.find(recall.name).filter(|(_, entry)| entry.would_move(registry, is_target));
            if let Some(found) = found {
                draft.grounds.extend(recall.guard.map(Evidence::Condition));
                recall_into(draft, registry, found, is_target);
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
        draft.grant(registry, allowance, &mut self.candidate)
    }

    fn search(&mut self, host: &Host, block: usize, line: usize, allowance: Allowance) -> bool {
        let search = &self.agenda.blocks[block].lines.searches[line];
        let (guard, deviation) = (search.guard, search.deviation);
        let has_candidate =
            host.holds(guard) && (self.consult(block, line, allowance) || self.probe(block, line, allowance));
        if has_candidate {
            self.draft.grounds.extend(guard.map(Evidence::Condition));
            self.draft.grounds.push(Evidence::Search(deviation));
        }
        has_candidate
    }

    /// A search first heads for the best experience, for as long as that helps.
    fn consult(&mut self, block: usize, line: usize, allowance: Allowance) -> bool {
        let (block, registry) = (&mut self.agenda.blocks[block], &self.registry);
        let (slots, memory) = (&block.lines.searches[line].slots, &mut block.memory.searches[line]);
        if !memory.has_consulted {
            let is_searched = |tunable: usize| slots.binary_search(&registry.tunables[tunable].slot).is_ok();
            if let Some(found) = self.library.best(|entry| entry.would_move(registry, is_searched)) {
                recall_into(&mut self.draft, registry, found, is_searched);
            }
            memory.has_consulted = !self.draft.grant(registry, allowance, &mut self.candidate);
        }
        !memory.has_consulted
    }

    /// One stride of the first number that has room for one, either way.
    fn probe(&mut self, block: usize, line: usize, allowance: Allowance) -> bool {
        let block = &mut self.agenda.blocks[block];
        let (slots, search) = (&block.lines.searches[line].slots, &mut block.memory.searches[line]);
        for _ in 0..slots.len() {
            search.position %= slots.len();
            let slot = slots[search.position];
            for _ in 0..2 {
                let tunable = self.registry.of(slot);
                let size = allowance.epsilon * tunable.span / f64::from(1 << (tunable.memory.failures / 2 % STRIDES));
                let stride = if tunable.memory.looks_lower { -size } else { size };
                self.draft.wish(&self.registry, slot, |value| value + stride);
                if self.draft.grant(&self.registry, allowance, &mut self.candidate) {
                    return true;
                }
                self.registry.of(slot).memory.looks_lower ^= true;
            }
            search.position += 1;
        }
        false
    }

    /// A search stays with a number while it improves. A failure reverses that number, and goes on to the next.
    pub(super) fn steer_search(&mut self, block: usize, method: Method, has_improved: bool) {
        let (Method::Search(line), block) = (method, &mut self.agenda.blocks[block]) else { return };
        let search = &mut block.memory.searches[line];
        if !search.has_consulted {
            search.has_consulted = !has_improved;
        } else if let Some(&slot) = block.lines.searches[line].slots.get(search.position) {
            let tunable = &mut self.registry.of(slot).memory;
            if has_improved {
                tunable.failures -= tunable.failures % 2;
            } else {
                (tunable.failures, tunable.looks_lower) = (tunable.failures.wrapping_add(1), !tunable.looks_lower);
                search.position += 1;
            }
        }
    }
}

fn recall_into(
    draft: &mut Draft,
    registry: &Registry,
    ((name, scenario), entry): (&Label, &Entry),
    is_wanted: impl Fn(usize) -> bool,
) {
    for &(tunable, value) in entry.values.iter().filter(|&&(tunable, _)| is_wanted(tunable)) {
        draft.wish(registry, registry.tunables[tunable].slot, |_| value);
    }
    let (name, scenario) = (name.clone(), scenario.clone());
    draft.grounds.push(Evidence::Experience { name, scenario, score: entry.stored.score });
}
