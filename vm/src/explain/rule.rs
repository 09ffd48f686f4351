//! Why a rule fired, or what blocked it.

use worldscript_bytecode::{Action, Direction, RuleId, RuleSlot, Slot, Timing, TrackId, Verb, Words};
use worldscript_stdlib::TOLERANCE;

use super::terms::Reader;
use super::{Act, Explainer, MOST, RuleAccount, Verdict};
use crate::World;
use crate::analysis::{ActionId, reads};
use crate::key::{Key, OfCode, OfRule, Probe};

/// The first instance in which a rule fired most strongly, or else came closest.
pub(super) fn strongest(world: &World, rule: RuleId) -> u32 {
    let rank = |instance| {
        [OfRule::Strength, OfRule::Probe(Probe::Condition)]
            .map(|part| world.get(Key::Rule(rule, part), instance).to_bits())
    };
    (0..world.count(world.program().rule(rule).shape.scope)).rev().max_by_key(|&instance| rank(instance)).unwrap_or(0)
}

impl Explainer<'_> {
    pub(super) fn words(&self, rule: RuleId) -> Words<'_> {
        self.world.program().rule_words(rule, self.world.patches()).spelled(self.spelling)
    }

    pub(super) fn rule(&self, rule: RuleId) -> RuleAccount {
        let (world, words) = (self.world, self.words(rule));
        let (shape, threshold) = (words.row().shape, words.threshold());
        let strength = self.number(Key::Rule(rule, OfRule::Probe(Probe::Condition)));
        let reader = Reader {
            explainer: self,
            words: &words,
            key: &|part| Key::Rule(rule, OfRule::Code(part)),
            threshold: shape.flow().is_none().then_some(threshold),
        };
        let has_fired = |otherwise, instance| world.get(Key::strength(rule, otherwise), instance) > 0.0;
        let acts = shape.all_actions().zip(0..).filter(|&((_, otherwise), _)| has_fired(otherwise, self.instance));
        let act = |((action, _), index): ((&Action, bool), u32)| {
            let is_change = matches!(action, Action::Modify(it) if it.verb != Verb::Set || !matches!(it.timing, Timing::Delayed { .. }));
            let amount = is_change.then(|| self.tidy(self.asked(&words, ActionId { rule, index }, self.instance)));
            let causes =
                if let Action::Modify(it) = action { self.causes(&words.row(), it.amount) } else { Vec::new() };
            Act { words: words.action(action), amount, causes }
        };
        let amount = shape.flow().map(|flow| self.number(Key::Rule(rule, OfRule::Code(OfCode::Value(flow.amount)))));
        let terms = reader.terms(amount.unwrap_or(strength));
        RuleAccount {
            header: words.header(),
            strength: amount.map_or(terms[0].result, |_| strength),
            terms,
            threshold,
            verdict: self.verdict(rule, strength, threshold),
            fired: (0..world.count(shape.scope)).filter(|&instance| has_fired(false, instance)).count() as u32,
            otherwise: Some(self.number(Key::strength(rule, true))).filter(|&strength| strength > 0.0),
            actions: acts.filter(|_| amount.is_none()).take(MOST).map(act).collect(),
        }
    }

    /// The amount that a modification asked for on this Tick. One that is just a number has no variable.
    pub(super) fn asked(&self, words: &Words, action: ActionId, instance: u32) -> f64 {
        let computed =
            self.world.live.get(&self.world.executable, Key::Rule(action.rule, OfRule::Amount(action.index)), instance);
        computed.unwrap_or_else(|| {
            let (modification, _) = action.modification(words.row().shape);
            let size = words.fixed_value(modification.amount).unwrap_or(0.0);
            if modification.verb == Verb::Add(Direction::Down) { -size } else { size }
        })
    }

    fn verdict(&self, rule: RuleId, strength: f64, threshold: f64) -> Verdict {
        let (program, row) = (self.world.program(), self.world.program().rule(rule));
        let (attributes, get) = (&row.shape.attributes, |part| self.number(Key::Rule(rule, part)));
        let setting = |slot| self.world.patches().value(program, Slot::Rule(rule, slot));
        let (held, needed) =
            (get(OfRule::Run) as u64, attributes.sustain.map_or(1, |_| setting(RuleSlot::Sustain) as u64));
        if get(OfRule::Strength) > 0.0 && row.shape.flow().is_some() {
            Verdict::Flowed { amount: get(OfRule::Amount(0)), moved: get(OfRule::Moved) }
        } else if get(OfRule::Strength) > 0.0 {
            match attributes.release.filter(|_| strength < threshold - TOLERANCE) {
                Some(_) => Verdict::Lingering { release: setting(RuleSlot::Release) },
                None if strength < threshold - TOLERANCE || strength == 0.0 => Verdict::Latched,
                None => Verdict::Fired,
            }
        } else if setting(RuleSlot::Enabled) == 0.0 {
            Verdict::Disabled
        } else if get(OfRule::Probe(Probe::Live)) == 0.0 {
            let inputs = self.awaited(row.shape.scope, reads(program, row));
            match attributes.forecast.filter(|_| inputs.is_empty()) {
                Some(track) => Verdict::Filling { window: program.tracks[row.id::<TrackId>(track).index()].window },
                None => Verdict::Waiting { inputs },
            }
        } else if get(OfRule::Probe(Probe::Holds)) == 0.0 {
            let starts = strength > 0.0 && strength >= threshold - TOLERANCE;
            if starts && row.shape.start_and_stop().1.is_some() { Verdict::Stopped } else { Verdict::Weak }
        } else if attributes.sustain.is_some() && held < needed {
            Verdict::Sustaining { held, needed }
        } else if attributes.rising && held > needed {
            Verdict::Spent { held }
        } else {
            Verdict::Resting { left: get(OfRule::Rest) as u64 }
        }
    }
}
