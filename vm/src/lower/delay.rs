//! The timeline: each delayed action has rings with a row for each Tick to come.
//!
//! Firings of one action that fall due on the same Tick share a row, as their total strength and weighted amounts.

use worldscript_bytecode::{Action, RuleId, Timing, Verb};
use worldscript_lanes::{Fold, Opcode, Val, Var};

use super::Lowering;
use super::cursor::{Cursor, Owner};
use super::merge::FORCEFUL;
use crate::chance;
use crate::key::{Key, OfField, OfRule, Queued};
use crate::profile::{Phase, Purpose};
use crate::survey::Deed;

impl Lowering<'_> {
    pub(super) fn delays(&mut self, rule: RuleId) {
        self.purpose = Purpose { phase: Phase::Delays, rule: Some(rule) };
        let (shapes, cancellation) = (&self.survey.shapes, self.cancellation(rule));
        let code = self.cursor(Owner::Rule(rule));
        for effect in shapes.effects(shapes.of(self.program, rule)).iter().filter(|effect| effect.is_delayed) {
            self.delay(&code, Deed { rule, action: effect.action }, effect.literal.is_some(), cancellation);
        }
    }

    fn delay(&mut self, code: &Cursor, deed: Deed, is_literal: bool, cancellation: [Option<Var>; 2]) {
        let (modification, _) = deed.modification(code.row.shape);
        let Timing::Delayed { shortest, longest, gain } = modification.timing else { return };
        self.begin(code.row.shape.scope);
        let ticks = if shortest == longest { self.val(longest as f32) } else { self.draw(deed, shortest, longest) };
        let [survives, scaling] = cancellation.map(|left| {
            let left = left.map(|left| self.val(left));
            self.or_yes(left)
        });
        let queue = |this: &mut Self, part, value, keep| {
            let ring = this.ring(Key::Rule(deed.rule, OfRule::Queue(deed.action, part)), Opcode::Queue, longest);
            this.job.op(Opcode::Queue, &[ring, value, ticks, keep])
        };
        let due = |part| Key::Rule(deed.rule, OfRule::Due(deed.action, part));

        let amount = match is_literal {
            true => self.amount(code, modification),
            false => {
                let computed = self.own(Key::Rule(deed.rule, OfRule::Amount(deed.action)));
                self.val(computed)
            }
        };
        let fired = self.strength_of(deed);
        let fired = self.val(fired);
        let weight = gain.map_or(fired, |gain| self.mul(fired, code.number(gain)));
        let weighted = self.mul(weight, amount);
        let strength = queue(self, Queued::Strength, fired, survives);
        let mut total = queue(self, Queued::Amount, weighted, scaling);
        if modification.verb == Verb::Set {
            let weight = queue(self, Queued::Gain, weight, scaling);
            let (wanted, value) = (self.div(total, weight), self.read_place(code, modification.target, OfField::Value));
            let change = self.sub(wanted, value);
            total = self.mul(change, weight);
        }
        let amount = self.div(total, strength);
        self.keep(due(Queued::Amount), amount);
        self.keep(due(Queued::Strength), strength);
        if !self.program.links_into(code.row.id(modification.target.field)).is_empty() {
            let forceful = self.at_least(fired, FORCEFUL);
            let any_forceful = queue(self, Queued::Forceful, forceful, survives);
            self.keep(due(Queued::Forceful), any_forceful);
        }
        self.submit();
    }

    fn draw(&mut self, deed: Deed, shortest: u32, longest: u32) -> Val {
        let salt = chance::stir(chance::of_name(self.program.rule_name(deed.rule)), deed.action.into());
        let [first, second] = [salt >> 40, salt & 0xFF_FFFF].map(|bits| self.job.number(bits as f32));
        let by_lane = u32::from(self.job.population.is_some());
        let [shortest, choices, by_lane] = [shortest, longest - shortest + 1, by_lane].map(Val::immediate);
        self.job.op(Opcode::Draw, &[first, second, shortest, choices, by_lane])
    }

    /// What this Tick's `取消` actions leave of the strengths that a rule has queued, and of the amounts.
    fn cancellation(&mut self, rule: RuleId) -> [Option<Var>; 2] {
        let (mut drops, mut factors) = (Vec::new(), Vec::new());
        for &deed in self.survey.cancellers.get(&rule).into_iter().flatten() {
            let row = self.program.rule(deed.rule);
            let (Action::Cancel { factor, .. }, _) = deed.in_shape(row.shape) else { continue };
            let (fired, left) = (self.strength_of(deed), factor.map_or(0.0, |factor| row.number(factor)));
            let left = self.aside(row.shape.scope, |this| this.select(fired, left, 1.0));
            factors.push(left);
            drops.extend(factor.is_none().then_some(left));
        }
        let scope = self.program.rule(rule).shape.scope;
        [drops, factors].map(|vars| {
            (!vars.is_empty()).then(|| self.aside(scope, |this| this.fold(Fold::Product, vars).expect("there is one")))
        })
    }
}
