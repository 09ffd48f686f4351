//! The blocks, when each falls due, and the queue in which they wait for the twin.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Action, Evolution, FormulaId, Program, Recall, RuleId, Schedule, Shape, Slot, TextId};

use super::library::Library;
use super::registry::{Registry, with_tied};
use super::search::SearchMemory;
use super::{Evidence, Evolver, Host, Name, Outcome};
use crate::flag;
use crate::key::Key;

#[derive(Clone)]
pub(super) struct Agenda {
    /// The program's by name, and then one for each experience that rules use.
    pub blocks: Vec<Block>,
    pub queue: VecDeque<usize>,
    /// By the subject of [`flag::ANNOUNCED`]: the blocks that its `使用经验` actions call.
    calls: HashMap<u32, Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct Block {
    pub name: Name,
    pub lines: Evolution,
    /// Whether it stands for the action `使用经验`, and falls due when a rule fires.
    pub is_on_call: bool,
    /// The target's numbers, in order.
    pub tunables: Vec<usize>,
    /// The same for each search.
    pub searched: Vec<Vec<usize>>,
    pub scenarios: Vec<Name>,
    deposits: Vec<Name>,
    pub is_waiting: bool,
    is_called: bool,
    pub memory: BlockMemory,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BlockMemory {
    pub scenario: Option<Name>,
    /// Whose turn it is to propose: 0 for the lines that change numbers outright, and then each search.
    pub turn: usize,
    pub searches: Vec<SearchMemory>,
    pub running: Period,
    pub last: Period,
}

/// The Ticks between two on which a block falls due.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Period {
    ticks: u64,
    unrest: f64,
}

impl Period {
    fn extend(&mut self, unrest: f64) {
        *self = Self { ticks: self.ticks.saturating_add(1), unrest: self.unrest + unrest };
    }

    fn rate(self) -> f64 {
        (self.unrest / self.ticks.max(1) as f64).clamp(0.0, 1.0)
    }

    pub fn evidence(self) -> Evidence {
        Evidence::Period { ticks: self.ticks, rate: self.rate() }
    }
}

impl Host<'_> {
    /// Whether a line's condition held on this Tick.
    pub(super) fn holds(&self, guard: Option<FormulaId>) -> bool {
        guard.is_none_or(|formula| self.live.get(self.executable, Key::Holds(formula), 0).is_some_and(|it| it > 0.0))
    }
}

impl Block {
    fn new(program: &Program, mut lines: Evolution, registry: &Registry, library: &mut Library) -> Self {
        lines.searches.iter_mut().for_each(|search| search.slots.sort_unstable());
        lines.recalls.iter().for_each(|recall| _ = library.learn_name(program, recall.name));
        let mut names = |texts: &[TextId]| texts.iter().map(|&text| library.learn_name(program, text)).collect();
        let (scenarios, deposits): (Vec<Name>, _) = (names(&lines.scenarios), names(&lines.deposits));
        let searches = vec![SearchMemory::default(); lines.searches.len()];
        let tunables = |slots: &[Slot]| {
            with_tied(program, slots.iter().copied()).into_iter().map(|slot| registry.position(slot)).collect()
        };
        Self {
            name: program.text(lines.name).into(),
            tunables: tunables(&lines.slots),
            searched: lines.searches.iter().map(|search| tunables(&search.slots)).collect(),
            memory: BlockMemory { scenario: scenarios.first().cloned(), searches, ..BlockMemory::default() },
            lines,
            scenarios,
            deposits,
            is_on_call: false,
            is_waiting: false,
            is_called: false,
        }
    }

    fn is_due(&mut self, host: &Host) -> bool {
        match self.lines.schedule {
            _ if self.is_on_call => std::mem::take(&mut self.is_called),
            Schedule::Every(period) => host.tick().is_multiple_of(period.into()),
            Schedule::When(condition) => host.holds(Some(condition)),
        }
    }
}

/// The lines of a block that does nothing but use an experience.
fn recalling(name: TextId) -> Evolution {
    let (rules, slots, changes, searches, deposits, scenarios) = Default::default();
    let (schedule, recalls) = (Schedule::Every(1), vec![Recall { guard: None, name }]);
    Evolution { name, schedule, rules, slots, changes, searches, recalls, deposits, scenarios }
}

/// By the name of each experience that rules use: its text, and the subjects under which those rules are announced.
fn callers(program: &Program) -> BTreeMap<&str, (TextId, Vec<u32>)> {
    let recalls = |shape: Shape| shape.all_actions().any(|(action, _)| matches!(action, Action::Recall(_)));
    let mut callers = BTreeMap::new();
    for rule in 0..if program.shapes.iter().any(recalls) { program.rule_count() } else { 0 } {
        let row = program.rule(RuleId(rule));
        for (action, otherwise) in row.shape.all_actions() {
            if let Action::Recall(name) = *action {
                let name: TextId = row.id(name);
                let (_, subjects) = callers.entry(program.text(name)).or_insert((name, Vec::new()));
                subjects.push(2 * rule + u32::from(otherwise));
            }
        }
    }
    callers
}

impl Agenda {
    pub fn new(program: &Program, registry: &Registry, library: &mut Library) -> Self {
        let mut block = |lines| Block::new(program, lines, registry, library);
        let mut blocks: Vec<Block> = program.evolutions.iter().cloned().map(&mut block).collect();
        let mut calls: HashMap<u32, Vec<usize>> = HashMap::default();
        for (name, subjects) in callers(program).into_values() {
            subjects.into_iter().for_each(|subject| calls.entry(subject).or_default().push(blocks.len()));
            blocks.push(Block { is_on_call: true, ..block(recalling(name)) });
        }
        Self { queue: VecDeque::with_capacity(blocks.len()), blocks, calls }
    }

    /// A block that is waiting already keeps its place.
    pub fn enqueue(&mut self, block: usize) {
        if !std::mem::replace(&mut self.blocks[block].is_waiting, true) {
            self.queue.push_back(block);
        }
    }

    pub fn dequeue(&mut self) -> Option<usize> {
        self.queue.pop_front().inspect(|&block| self.blocks[block].is_waiting = false)
    }

    fn hear_calls(&mut self, host: &Host) {
        if !self.calls.is_empty() {
            let called = host.live.machine.raised(flag::ANNOUNCED).filter_map(|(subject, _)| self.calls.get(&subject));
            called.flatten().for_each(|&block| self.blocks[block].is_called = true);
        }
    }
}

impl Evolver {
    /// Each block that is due stores its experience and joins the queue. One that falls due in a pause misses its turn.
    pub(super) fn fall_due(&mut self, host: &Host) {
        self.agenda.hear_calls(host);
        for position in 0..self.agenda.blocks.len() {
            let block = &mut self.agenda.blocks[position];
            block.memory.running.extend(host.live.health.unrest);
            if block.is_due(host) {
                block.memory.last = std::mem::take(&mut block.memory.running);
                if self.pause.is_none() {
                    let replaying = self.round.as_ref().filter(|round| round.block == position);
                    block.ask_for_rounds(host, replaying.map(|round| round.line));
                    self.deposit(position, host.tick());
                    self.agenda.enqueue(position);
                }
            }
        }
    }

    fn deposit(&mut self, author: usize, tick: u64) {
        let block = &self.agenda.blocks[author];
        let values = block.tunables.iter().map(|&tunable| (tunable, self.registry.tunables[tunable].memory.value));
        let score = 1.0 - block.memory.last.rate();
        for name in &block.deposits {
            let label = (name.clone(), block.memory.scenario.clone().unwrap_or_default());
            if self.library.deposit(&label, author, values.clone(), score, tick) {
                let stored = Evidence::Experience { name: label.0, scenario: label.1, score };
                self.log.write(Outcome::Stored).by(&block.name).citing([stored, block.memory.last.evidence()]);
            }
        }
    }
}
