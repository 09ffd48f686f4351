//! What a rule does when it fires.

use foldhash::HashMap;
use worldscript_bytecode::{Action, Limit, Payload, PayloadEntry, Recording, RefKind, StateId, Timing};
use worldscript_grammar::ast::{self, ActionKind, Expr, ExprKind};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::{DelayAttribute, DeviationAttribute, LARGEST, Level, fold};

use super::{Cancellation, Lowering};
use crate::diagnostics::{Checked, missing_delay, nothing_predicted};
use crate::digest::Digest;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn action(&mut self, action: &'a ast::Action<'a>) -> Checked<Action> {
        let (source, span) = (self.compiler.source, action.span);
        match action.kind {
            ActionKind::Modify(change) => self.modification(change, Timing::Now, span),
            ActionKind::Feedback(change) => self.modification(change, Timing::Feedback, span),
            ActionKind::Delay(delay) => {
                let timing = self.delay(delay.attributes, span)?;
                self.modification(&delay.modification, timing, span)
            }
            ActionKind::Emerge(emerge) => self.emerge(emerge),
            ActionKind::Deviation(deviation) => self.record(deviation),
            ActionKind::Cancel(cancel) => self.cancel(cancel),
            ActionKind::Mark(text) => Ok(Action::Mark(self.label(text.text(source)))),
            ActionKind::UseExperience(name) => Ok(Action::Recall(self.label(name.text(source)))),
            ActionKind::Ahead(ahead) => {
                self.check_ahead(span)?;
                self.action(&ahead.action)
            }
        }
    }

    pub(super) fn check_ahead(&self, span: Span) -> Checked<()> {
        self.forecast.map(drop).ok_or_else(|| nothing_predicted(span))
    }

    fn delay(&mut self, written: &'a [ast::Attribute<'a>], span: Span) -> Checked<Timing> {
        let compiler = &*self.compiler;
        let given = compiler.attributes(written)?;
        let ends = given.read(DelayAttribute::Delay, |it| {
            let longest = compiler.ends_of(it, 0..=u32::MAX).map_or(0, |[_, longest]| longest);
            compiler.keep_to(Limit::Delay, longest.into(), it.span)?;
            compiler.ends_of(it, 1..=compiler.options.limits.delay)
        })?;
        let [shortest, longest] = ends.ok_or_else(|| missing_delay(span))?;
        let gain = given.read(DelayAttribute::Strength, |it| compiler.number_of(it, 0.0..=LARGEST))?;
        Ok(Timing::Delayed { shortest, longest, gain: gain.map(|gain| self.number(gain)) })
    }

    fn emerge(&mut self, emerge: &'a ast::Emerge<'a>) -> Checked<Action> {
        let source = self.compiler.source;
        let event = self.event(self.compiler.names.events[&*fold(emerge.event.text(source))]);
        let mut keys = HashMap::default();
        let entry = |item: &'a ast::PayloadItem<'a>| {
            let key = match (item.label, item.value.kind) {
                (Some(label), _) => label.span,
                (None, ExprKind::Text(text)) => text.span,
                (None, _) => item.value.span,
            };
            if let Some(first) = keys.insert(key.text(source), key) {
                return Err(self.compiler.given_twice(first, key));
            }
            Ok(PayloadEntry { key: self.label(self.compiler.quote(key)), value: self.payload(&item.value)? })
        };
        Ok(Action::Emerge { event, payload: emerge.payload.iter().map(entry).collect::<Checked<_>>()? })
    }

    fn payload(&mut self, value: &'a Expr<'a>) -> Checked<Payload> {
        if let ExprKind::Text(text) = value.kind {
            return Ok(Payload::Text(self.label(text.text(self.compiler.source))));
        }
        let Some(state) = self.identified_state(value)? else { return self.whole_value(value).map(Payload::Value) };
        self.compiler.bind_joined(value.span, state, None);
        self.enter(self.compiler.image.states[state.index()].population.and(Some(state)), value.span)?;
        self.note_binding(value.span, |compiler| {
            let state = compiler.state_name(state);
            message!("the id of the `{state}` instance", " `{state}` 实例的编号")
        });
        Ok(Payload::Instance(state))
    }

    /// The state in `路段ID` or `road_id`, unless that is a name of its own.
    fn identified_state(&self, value: &Expr) -> Checked<Option<StateId>> {
        let ExprKind::Name(path) = value.kind else { return Ok(None) };
        if self.compiler.find(path, self.tracked())?.is_some() {
            return Ok(None);
        }
        let name = fold(path.text(self.compiler.source));
        Ok(["id", "_id"].into_iter().find_map(|suffix| self.compiler.find_state(name.strip_suffix(suffix)?)))
    }

    fn record(&mut self, deviation: &'a ast::Deviation<'a>) -> Checked<Action> {
        let compiler = &*self.compiler;
        let given = compiler.attributes(deviation.attributes)?;
        let level_of = |name| given.read(name, |it| compiler.level_in(compiler.value_of(it)?));
        let level = level_of(DeviationAttribute::Level)?.unwrap_or(Level::Low);
        let priority = level_of(DeviationAttribute::Priority)?.unwrap_or(Level::Medium);
        let radius = given.read(DeviationAttribute::Radius, |it| compiler.count_of(it, 0..=u32::MAX))?.unwrap_or(0);
        let kind = given.read(DeviationAttribute::Kind, |it| compiler.text_in(compiler.value_of(it)?))?;

        let name = deviation.name.text(compiler.source);
        let id = compiler.names.deviations[&*fold(name)];
        let deviation = self.reference(RefKind::Deviation, id.0, Digest::of_words(name));
        Ok(Action::Record(Recording { deviation, kind: self.label(kind.unwrap_or(name)), level, priority, radius }))
    }

    fn cancel(&mut self, cancel: &ast::Cancel) -> Checked<Action> {
        let site = self.compiler.resolve_rule(cancel.rule)?;
        let factor = cancel.factor.map(|factor| self.compiler.constant(&factor, 0.0..=LARGEST)).transpose()?;
        self.cancellations.push(Cancellation { span: cancel.rule.span, scope: None, site });
        let rule = self.reference(RefKind::Rule, site, Digest::of_words(cancel.rule.text(self.compiler.source)));
        Ok(Action::Cancel { rule, factor: factor.map(|factor| self.number(factor)) })
    }
}
