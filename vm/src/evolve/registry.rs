//! The numbers that Evolve blocks name, and how far each may move. Nothing else can evolve.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Direction, Evolution, PatchTable, Program, RuleSlot, Slot};

use super::Name;

/// The share of its span that a number with no declared bounds may stray from its anchor.
const LEASH: f64 = 0.25;
/// For this many Ticks after a rollback, a number is not moved that way again.
const BAN_TICKS: u64 = 50;
/// This many adopted reversals in a row are an oscillation.
const REVERSALS: u32 = 3;

/// In the order of their slots, which keeps the weights of a chain together.
#[derive(Clone)]
pub(super) struct Registry {
    pub tunables: Vec<Tunable>,
}

#[derive(Clone)]
pub(super) struct Tunable {
    pub slot: Slot,
    pub span: f64,
    /// For a weight, the tunables of its whole chain.
    pub chain: Option<Range<usize>>,
    bounds: [f64; 2],
    is_leashed: bool,
    pub memory: TunableMemory,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct TunableMemory {
    /// As in the live patch table.
    pub value: f64,
    /// What the source or the operator's last patch said.
    pub anchor: f64,
    /// The Ticks from which it may fall again, and rise again.
    pub fall_from: u64,
    pub rise_from: u64,
    pub last_adopted: Option<Direction>,
    pub reversals: u32,
    /// The scenario that `value` belongs to, and its values in those that it has left.
    pub scenario: Option<Name>,
    pub shelved: Vec<(Name, f64)>,
}

impl Registry {
    pub fn new(program: &Program, patches: &PatchTable) -> Self {
        let slots = with_tied(program, program.evolutions.iter().flat_map(Evolution::named_slots));
        let mut tunables: Vec<Tunable> = Vec::with_capacity(slots.len());
        for (position, slot) in slots.into_iter().enumerate() {
            let is_weight = matches!(slot, Slot::Fusion(..) | Slot::Rule(_, RuleSlot::Weight(_)));
            let running =
                tunables.last().and_then(|tunable| tunable.chain.clone()).filter(|chain| chain.contains(&position));
            let (value, bounds) = (patches.value(program, slot), program.bounds(slot));
            tunables.push(Tunable {
                slot,
                span: program.span(slot),
                chain: running.or_else(|| is_weight.then(|| position..position + program.tied(slot).count())),
                bounds: [*bounds.start(), *bounds.end()],
                is_leashed: !matches!(slot, Slot::Parameter(id) if program.parameters[id.index()].bounds.is_some()),
                memory: TunableMemory { value, anchor: value, ..TunableMemory::default() },
            });
        }
        Self { tunables }
    }

    pub fn find(&self, slot: Slot) -> Option<usize> {
        self.tunables.binary_search_by_key(&slot, |tunable| tunable.slot).ok()
    }

    /// For a slot that a block names.
    pub fn position(&self, slot: Slot) -> usize {
        self.find(slot).expect("the registry has every slot that a block names")
    }

    pub fn of(&mut self, slot: Slot) -> &mut Tunable {
        let position = self.position(slot);
        &mut self.tunables[position]
    }
}

/// These slots and the weights that move with them, in order.
pub(super) fn with_tied(program: &Program, slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
    let mut firsts: Vec<Slot> = slots.filter_map(|slot| program.tied(slot).next()).collect();
    firsts.sort_unstable();
    firsts.dedup();
    firsts.into_iter().flat_map(|first| program.tied(first)).collect()
}

/// Whether a change is more than rounding. One too small for a 32-bit float is not worth a trial in either precision.
pub(super) fn differ(one: f64, other: f64) -> bool {
    one as f32 != other as f32
}

impl Tunable {
    /// Whether it turns a rule on and off.
    pub fn is_switch(&self) -> bool {
        matches!(self.slot, Slot::Rule(_, RuleSlot::Enabled))
    }

    pub fn admits(&self, value: f64) -> bool {
        (self.bounds[0] as f32..=self.bounds[1] as f32).contains(&(value as f32))
    }

    /// Takes what it knew in a snapshot, unless the program has given it a new start since.
    pub fn remember(&mut self, mut memory: TunableMemory, is_scenario: impl Fn(&Name) -> bool) {
        if memory.value == self.memory.value && self.admits(memory.anchor) {
            memory.shelved.retain(|(scenario, value)| is_scenario(scenario) && self.admits(*value));
            memory.scenario = memory.scenario.filter(is_scenario);
            self.memory = memory;
        }
    }

    /// The lowest and the highest value that one evolution may give it on this Tick.
    pub fn reach(&self, epsilon: f64, tick: u64) -> [f64; 2] {
        let TunableMemory { value, anchor, fall_from, rise_from, .. } = self.memory;
        let [mut low, mut high] = self.bounds;
        let mut keep_near = |centre: f64, share: f64| {
            (low, high) = (low.max(centre - share * self.span), high.min(centre + share * self.span));
        };
        if !self.is_switch() {
            keep_near(value, epsilon);
            if self.is_leashed {
                keep_near(anchor, LEASH);
            }
        }
        [if tick < fall_from { value } else { low.min(value) }, if tick < rise_from { value } else { high.max(value) }]
    }

    /// The nearest value within reach, without the noise that would log 0.55 + 0.05 as 0.6000000000000001.
    pub fn cut(&self, wish: f64, [low, high]: [f64; 2]) -> f64 {
        let value = wish.max(low).min(high);
        let rounded = (value * 1e9).round() / 1e9;
        if (rounded - value).abs() <= 1e-12 * self.span { rounded } else { value }
    }
}

impl TunableMemory {
    /// Whether this adoption makes it oscillate.
    pub fn adopt(&mut self, direction: Direction) -> bool {
        let reverses = self.last_adopted.replace(direction).is_some_and(|last| last != direction);
        self.reversals = if reverses { self.reversals.saturating_add(1) } else { 0 };
        self.reversals >= REVERSALS
    }

    pub fn ban(&mut self, direction: Direction, tick: u64) {
        *if direction == Direction::Up { &mut self.rise_from } else { &mut self.fall_from } = tick + BAN_TICKS;
    }

    /// An operator's value is a new start in every scenario, as if the source had said it.
    pub fn start_from(&mut self, value: f64) {
        let Self { fall_from, rise_from, .. } = *self;
        *self = Self { value, anchor: value, fall_from, rise_from, scenario: self.scenario.take(), ..Self::default() };
    }
}
