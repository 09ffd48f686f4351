//! How values follow goals, and what is remembered of them.

use worldscript_bytecode::{FieldId, FormulaId, PatchTable, Program, Slot};
use worldscript_lanes::{Opcode, Val};
use worldscript_stdlib::Setting;

use super::cursor::Owner;
use super::stencil::Pattern;
use super::{Lowering, SLACK};
use crate::key::{Key, OfField, population};
use crate::{Subject, flag};

/// The share of its span that a field may move in one Tick.
pub(crate) fn delta_max(program: &Program, patches: &PatchTable, field: FieldId) -> f32 {
    match program.field(field).delta_max {
        Some(own) => patches.get(Slot::DeltaMax(field)).map_or(own, |patched| patched as f32),
        None => patches.setting(Setting::DeltaMax) as f32,
    }
}

impl Lowering<'_> {
    pub(super) fn begin_for(&mut self, field: FieldId) {
        self.job.begin(population(self.program.scope(field)), self.families.of_field(field));
    }

    /// The number of a field's traits, if those and the settings say all about how it moves.
    pub(super) fn usual_traits(&self, field: FieldId) -> Option<u64> {
        let (declared, traits) = (self.program.field(field), &self.survey.traits);
        let is_special = declared.delta_max.is_some() || declared.sums || self.is_traced(Subject::Field(field));
        (!is_special && traits.of(field).scope.is_none()).then(|| traits.number(field))
    }

    pub(super) fn step(&mut self, field: FieldId) {
        let (subject, lower) = ((field.0, self.families.of_field(field)), |this: &mut Lowering| this.lower_step(field));
        if !self.usual_traits(field).is_some_and(|traits| self.stamp(Pattern::Step(traits), subject, |_, _| {}, lower))
        {
            lower(self);
        }
    }

    fn lower_step(&mut self, field: FieldId) {
        self.begin_for(field);
        let goal = self.of_field(field, OfField::Goal);
        let goal = self.val(goal);
        let next = self.stepped(field, goal);
        self.keep(Key::value(field), next);
        self.submit();
    }

    pub(super) fn stepped(&mut self, field: FieldId, goal: Val) -> Val {
        let reach = delta_max(self.program, self.patches, field) * self.program.scale(field).span();
        let value = self.of_field(field, OfField::Value);
        self.approach(value, goal, reach)
    }

    pub(super) fn derive(&mut self, field: FieldId, formula: FormulaId) {
        let (code, scale) = (self.cursor(Owner::Formula(formula, Some(field))), self.program.scale(field));
        self.begin_for(field);
        let ready = self.ready([field]);
        let (result, fault) = self.watching_faults(|this| this.value(&code, code.row.shape.result));
        if let Some(fault) = fault {
            let fault = self.both(ready, fault);
            self.raise(flag::SATURATED, field.0, fault);
        }
        let goal = self.clamp(result, scale.low, scale.high);
        let [value, started] = [OfField::Value, OfField::Started].map(|part| self.of_field(field, part));
        let offset = self.sub(goal, value);
        let jump = self.mul(offset, started);
        let longest = (delta_max(self.program, self.patches, field) + SLACK) * scale.span();
        self.raise_beyond(flag::JUMPED, field.0, jump, longest);
        let next = self.stepped(field, goal);
        self.start_or_go_on(field, ready, goal, next);
        self.submit();
    }

    /// A computed field takes `goal` at once when it is first ready, and `next` from then on.
    pub(super) fn start_or_go_on(&mut self, field: FieldId, ready: Option<Val>, goal: Val, next: Val) {
        let [value, started] = [OfField::Value, OfField::Started].map(|part| self.of_field(field, part));
        let first = ready.map_or(goal, |ready| self.select(ready, goal, value));
        self.keep(Key::goal(field), first);
        let chosen = self.select(started, next, first);
        self.job.write(value, chosen);
        let ready = self.or_yes(ready);
        self.job.write(started, ready);
    }

    /// Remembers this Tick's values for `前值`.
    pub(super) fn histories(&mut self) {
        let pasts: Vec<_> = self.survey.pasts.iter().copied().collect();
        for of_field in pasts.chunk_by(|a, b| a.0 == b.0) {
            let field = of_field[0].0;
            self.begin(self.program.scope(field));
            let [value, fresh] = [OfField::Value, OfField::Fresh].map(|part| self.of_field(field, part));
            let (value, was_fresh) = (self.val(value), self.val(fresh));
            for &(_, ticks) in of_field {
                let ring = self.ring(Key::Field(field, OfField::History(ticks)), Opcode::Lag, ticks);
                let past = self.job.op(Opcode::Lag, &[ring, value, was_fresh]);
                self.keep(Key::Field(field, OfField::Past(ticks)), past);
            }
            let ready = self.ready([field]);
            let ready = self.or_yes(ready);
            let still_fresh = self.sub(1.0, ready);
            self.job.write(fresh, still_fresh);
            self.submit();
        }
    }
}
