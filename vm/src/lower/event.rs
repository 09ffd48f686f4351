//! Events as values.

use worldscript_bytecode::EventId;
use worldscript_lanes::{Fold, Val, Var};

use super::Lowering;
use crate::key::{Key, OfEvent};
use crate::survey::Deed;

impl Lowering<'_> {
    /// The strength with which the side of a rule that an action is on fired.
    pub(super) fn strength_of(&mut self, deed: Deed) -> Var {
        let shape = self.program.rule(deed.rule).shape;
        self.var(Key::strength(deed.rule, deed.in_shape(shape).1), shape.scope)
    }

    /// Runs after every reader, who therefore sees the previous Tick's.
    pub(super) fn event(&mut self, event: EventId) {
        self.begin(self.program.events[event.index()].scope);
        let strength = self.own(Key::Event(event, OfEvent::Strength));
        let before = self.val(strength);
        self.keep(Key::Event(event, OfEvent::Before), before);
        let raisers = self.survey.raisers.get(event.index()).iter().map(|&deed| self.strength_of(deed)).collect();
        let strongest = self.fold(Fold::Max, raisers).unwrap_or_else(|| self.job.number(0.0));
        self.job.write(strength, strongest);
        self.submit();
    }

    pub(super) fn read_event(&mut self, event: EventId) -> Val {
        let (key, scope) = (Key::Event(event, OfEvent::Strength), self.program.events[event.index()].scope);
        let own = self.var(key, scope);
        if self.is_visible(scope) {
            return self.val(own);
        }
        let view = (key, self.job.population.map(Into::into));
        let highest = self.events_within.get(&view).copied().unwrap_or_else(|| self.lift(Fold::Max, own));
        self.events_within.insert(view, highest);
        // The highest among no members is far below 0.
        self.max(highest, 0.0)
    }
}
