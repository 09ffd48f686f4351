//! Whether a rule fires, and what its actions then hand on.

use worldscript_bytecode::{Action, Direction, FormulaId, Modification, Payload, RuleId, Timing, Verb};
use worldscript_lanes::{Fold, Opcode, Val};
use worldscript_stdlib::Gauge;

use super::cursor::{Cursor, Owner};
use super::shares::is_left_to_reader;
use super::stencil::{LONGEST_ROW, Number, Pattern};
use super::{Lowering, SLACK};
use crate::key::{Key, OfField, OfRule, OfTrack, Probe, population};
use crate::profile::{Phase, Purpose};
use crate::survey::announces;
use crate::{Subject, flag};

/// With fewer rules, a shape does not repay a stencil.
const MANY: u32 = 8;
/// A strength that no condition has.
const OUT_OF_REACH: f32 = 2.0;

impl Lowering<'_> {
    pub(super) fn rule(&mut self, rule: RuleId) {
        self.purpose = Purpose { phase: Phase::Rules, rule: Some(rule) };
        if self.stamp_rule(rule) != Some(true) {
            self.lower_rule(rule);
        }
    }

    fn stamp_rule(&mut self, rule: RuleId) -> Option<bool> {
        let facts = self.survey.shapes.of(self.program, rule);
        let is_common = facts.rules >= MANY && facts.scope.is_none() && !self.is_traced(Subject::Rule(rule));
        let row = is_common.then(|| self.program.rule(rule))?;
        let traits =
            self.survey.traits.of_row(&row).filter(|_| row.shape.code.len() + row.refs.len() <= LONGEST_ROW)?;
        let patched = (!self.patches.kinds(rule).is_empty()).then(|| self.cursor(Owner::Rule(rule)));
        let pattern = Pattern::Rule(row.shape_id, traits, patched.as_ref().map_or(Some(0), Cursor::patch_pattern)?);
        let give = |_: &mut Self, sheet: &mut Vec<u32>| {
            sheet.extend_from_slice(row.refs);
            match &patched {
                Some(code) => sheet.extend(code.inputs()),
                None => sheet.extend(row.numbers.iter().map(|number| number.to_bits())),
            }
        };
        Some(self.stamp(pattern, (rule.0, self.families.of_rule(rule)), give, |this| this.lower_rule(rule)))
    }

    fn lower_rule(&mut self, rule: RuleId) {
        let code = self.cursor(Owner::Rule(rule));
        let (shape, attributes) = (code.row.shape, &code.row.shape.attributes);
        self.job.begin(population(shape.scope), self.families.of_rule(rule));
        let mut live = self.ready_for(&code);
        if let Some(track) = attributes.forecast {
            let full = self.of_track(code.row.id(track), OfTrack::Full);
            let full = self.val(full);
            live = Some(self.both(live, full));
        }

        let strength = if !attributes.is_timed() && shape.otherwise.is_empty() && !code.is_traced {
            let (terms, least) = (self.terms(&code, shape.result, false), self.least_strength(&code));
            let least = match live {
                Some(live) => self.select(live, least, OUT_OF_REACH),
                None => self.val(least),
            };
            let head = [self.job.flag(flag::FIRED, self.subject(rule.0)), least];
            self.climb_with(Opcode::Gate, &head, &terms)
        } else {
            self.strength_in_steps(&code, rule, live)
        };
        self.actions(&code, rule, false, strength);
        self.submit();
    }

    /// The least strength with which a rule holds: above 0, and out of reach if it is switched off.
    fn least_strength(&mut self, code: &Cursor) -> Number {
        if !code.is_enabled() {
            return OUT_OF_REACH.into();
        }
        self.calculate([code.threshold()], |[threshold, ..]| (threshold - SLACK).max(1e-30))
    }

    fn ready_for(&mut self, code: &Cursor) -> Option<Val> {
        let (survey, program) = (self.survey, self.program);
        self.ready(survey.waiting.within(program, &code.row))
    }

    /// What [`Opcode::Gate`] does at once, with timers and `否则` in between.
    fn strength_in_steps(&mut self, code: &Cursor, rule: RuleId, live: Option<Val>) -> Val {
        let (shape, attributes) = (code.row.shape, &code.row.shape.attributes);
        let condition = self.condition(code, shape.result);
        let enabled = self.val(f32::from(code.is_enabled()));
        let live = self.both(live, enabled);
        let least = self.least_strength(code);
        let mut holds = self.at_least(condition, least);
        let counts_run = attributes.rising || attributes.sustain.or(attributes.release).is_some();
        let run = counts_run.then(|| self.own(Key::Rule(rule, OfRule::Run)));
        if let (Some(release), Some(run)) = (attributes.release, run) {
            let lingers = self.above(condition, code.number(release));
            let lingers = self.min(lingers, run);
            holds = self.max(holds, lingers);
        }
        let holds = self.min(holds, live);

        let mut fires = holds;
        if let Some(run) = run {
            let longer = self.add(run, 1.0);
            let length = self.mul(longer, holds);
            let needed = attributes.sustain.map_or(1.0.into(), |sustain| code.number(sustain));
            fires = if attributes.rising { self.same(longer, needed) } else { self.at_least(longer, needed) };
            fires = self.min(fires, holds);
            self.job.write(run, length);
        }
        if let Some(cooldown) = attributes.cooldown {
            let rest = self.own(Key::Rule(rule, OfRule::Rest));
            fires = self.select(rest, 0.0, fires);
            let shorter = self.sub(rest, 1.0);
            let left = self.max(shorter, 0.0);
            let next = self.select(fires, code.number(cooldown), left);
            self.job.write(rest, next);
        }
        if code.is_traced {
            for (probe, value) in [(Probe::Condition, condition), (Probe::Live, live), (Probe::Holds, holds)] {
                self.keep(Key::Rule(rule, OfRule::Probe(probe)), value);
            }
        }
        if !shape.otherwise.is_empty() {
            let (fails, lack) = (self.sub(live, holds), self.sub(1.0, condition));
            let strength = self.mul(lack, fails);
            self.raise(flag::OTHERWISE, self.subject(rule.0), strength);
            self.actions(code, rule, true, strength);
        }
        self.raise(flag::FIRED, self.subject(rule.0), fires);
        self.mul(condition, fires)
    }

    /// Stores the strength of a rule or of its `否则`, and what the actions of that side compute.
    fn actions(&mut self, code: &Cursor, rule: RuleId, otherwise: bool, strength: Val) {
        let shape = code.row.shape;
        let (survey, effects) = (self.survey, self.survey.shapes.effects(self.survey.shapes.of(self.program, rule)));
        let mut are_left = effects
            .iter()
            .filter(|effect| effect.otherwise == otherwise)
            .map(|effect| is_left_to_reader(survey, code.row.id(effect.target.field), effect));
        let ((), fault) = self.watching_faults(|this| {
            for ((action, _), index) in shape.all_actions().zip(0..).filter(|((_, side), _)| *side == otherwise) {
                match action {
                    Action::Modify(modification) if are_left.next() == Some(false) => {
                        let amount = this.amount(code, modification);
                        this.keep(Key::Rule(rule, OfRule::Amount(index)), amount);
                    }
                    Action::Emerge { payload, .. } => {
                        for entry in payload {
                            if let Payload::Value(reg) = entry.value {
                                let value = this.value(code, reg);
                                this.keep(Key::Rule(rule, OfRule::Payload(reg)), value);
                            }
                        }
                    }
                    _ => {}
                }
            }
        });
        if let Some(fault) = fault {
            let fired_with_fault = self.min(fault, strength);
            self.raise(flag::ACTION_SATURATED, self.subject(rule.0), fired_with_fault);
        }
        if announces(if otherwise { &shape.otherwise } else { &shape.actions }) {
            let side = self.side(rule.0, otherwise);
            self.raise(flag::ANNOUNCED, side, strength);
        }
        self.keep(Key::strength(rule, otherwise), strength);
    }

    /// The change that a modification asks for. A delayed `设置为` gives its target, since the value will have moved.
    pub(super) fn amount(&mut self, code: &Cursor, modification: &Modification) -> Val {
        let given = match (modification.verb, code.constant(modification.amount)) {
            (Verb::Add(Direction::Down), Some(number)) => {
                let fall = self.minus(number);
                self.val(fall)
            }
            (Verb::Add(Direction::Down), None) => {
                let size = self.value(code, modification.amount);
                self.sub(0.0, size)
            }
            _ => self.value(code, modification.amount),
        };
        let change = match modification.verb {
            Verb::Add(_) => given,
            Verb::Multiply(_) => {
                let (value, growth) =
                    (self.read_place(code, modification.target, OfField::Value), self.sub(given, 1.0));
                self.mul(value, growth)
            }
            Verb::Set => {
                let scale = self.program.scale(code.row.id(modification.target.field));
                let wanted = self.clamp(given, scale.low, scale.high);
                if let Timing::Delayed { .. } = modification.timing {
                    return wanted;
                }
                let value = self.read_place(code, modification.target, OfField::Value);
                self.sub(wanted, value)
            }
        };
        if modification.timing != Timing::Feedback {
            return change;
        }
        let stability = self.read_world(Key::Gauge(Gauge::Stability, 1));
        let doubled = self.mul(stability, 2.0);
        let damping = self.min(doubled, 1.0);
        self.mul(change, damping)
    }

    /// A condition of an Evolve block.
    pub(super) fn guard(&mut self, formula: FormulaId) {
        let code = self.cursor(Owner::Formula(formula, None));
        let holds = self.aside(code.row.shape.scope, |this| {
            let (ready, condition) = (this.ready_for(&code), this.degree(&code, code.row.shape.result));
            let least = this.least_strength(&code);
            let holds = this.at_least(condition, least);
            this.both(ready, holds)
        });
        self.begin(None);
        let anywhere = self.lift(Fold::Max, holds);
        let anywhere = self.val(anywhere);
        self.keep(Key::Holds(formula), anywhere);
        self.submit();
    }
}
