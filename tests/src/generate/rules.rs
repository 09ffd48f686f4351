//! Rules, their attributes and their actions.

use rand::Rng;
use worldscript_stdlib::Level;

use super::expressions::{KINDS, Site};
use super::{Chance, Generator};
use crate::model::*;

impl Generator {
    pub(super) fn write_rules(&mut self) {
        // An event or a deviation exists, and has its population, because a rule of that population names it.
        for (event, scope) in self.program.events.clone().into_iter().enumerate() {
            self.write_rule(Some((scope, Action::Emerge(event))));
        }
        for (deviation, scope) in self.program.deviations.clone().into_iter().enumerate() {
            let recording = self.recording(deviation);
            self.write_rule(Some((scope, recording)));
        }
        while self.program.rules.len() < self.profile.rules {
            self.write_rule(None);
        }
    }

    fn write_rule(&mut self, duty: Option<(usize, Action)>) {
        if self.profile.forms > 0 {
            let family = self.program.fields.len() + self.program.tracks.len() + self.program.deviations.len();
            self.form = Chance::new(((family as u64) << 16) + self.fill.0.random_range(0..self.profile.forms));
        }
        let scope = self.any_state();
        let scope = duty.as_ref().map_or(scope, |(scope, _)| *scope);
        let forecast = self.forecast(scope);
        let site = Site { scope, nested_conditions: false, forecast: forecast.is_some() };
        let condition = match forecast {
            Some(forecast) => {
                let field = self.program.tracks[forecast.track].field;
                let predicted = Expr::Field(Place { field, instance: None });
                let comparison = self.compare(site, predicted, self.program.fields[field].scale);
                let chain = Expr::Apply(Function::Chain, vec![comparison.clone(), self.condition(site, 0)]);
                self.form.pick(&[comparison, chain])
            }
            None => {
                let depth = self.form.among(0..=2);
                self.condition(site, depth)
            }
        };
        let until = self.form.odds(0.15).then(|| self.condition(site, 1));
        let mut actions = self.actions(site);
        let otherwise = if self.form.odds(0.25) { self.actions(site) } else { Vec::new() };
        if let Some((_, action)) = duty {
            actions.retain(|other| std::mem::discriminant(other) != std::mem::discriminant(&action));
            actions.push(action);
        }
        // The other block's event could fall on the same Tick, and the two lines would look alike.
        let may_delay = self.profile.models && !otherwise.iter().any(|action| matches!(action, Action::Emerge(_)));
        for action in actions.iter_mut().filter(|_| may_delay && self.form.odds(0.5)) {
            if let Action::Emerge(event) = *action {
                *action = Action::EmergeLater { event, ticks: self.fill.among(1..=4) };
            }
        }
        let mut rule =
            Rule { scope, condition, until, attributes: Attributes::default(), forecast, actions, otherwise };
        rule.attributes = self.attributes(&rule);
        if !self.names_its_scope(&rule) {
            // The first fields are the states' own, in order.
            rule.actions.push(self.modification(site, Place { field: scope, instance: None }));
        }
        self.program.rules.push(rule);
    }

    fn names_its_scope(&self, rule: &Rule) -> bool {
        let read = rule.parts().filter_map(|part| self.program.field_read(part));
        let mut named = read.chain(rule.modifications().map(|modification| modification.target));
        rule.scope == WORLD
            || named.any(|place| place.instance.is_none() && self.program.fields[place.field].state == rule.scope)
    }

    fn forecast(&mut self, scope: usize) -> Option<Forecast> {
        if !self.form.odds(self.profile.restless / 2.0) {
            return None;
        }
        let horizon = self.form.odds(0.5).then(|| self.form.among(1..=6));
        let program = &self.program;
        let within_reach = |track: usize| program.within(scope, program.fields[program.tracks[track].field].state);
        Some(Forecast { track: self.fill.position(program.tracks.len(), within_reach)?, horizon })
    }

    fn attributes(&mut self, rule: &Rule) -> Attributes {
        let Self { form, fill, .. } = self;
        let weights = match &rule.condition {
            Expr::Apply(Function::Chain, parts) if form.odds(0.4) => {
                let mut sixteenths = vec![1.0 / 16.0; parts.len()];
                for _ in parts.len()..16 {
                    sixteenths[fill.below(parts.len())] += 1.0 / 16.0;
                }
                Some(sixteenths)
            }
            _ => None,
        };
        let references = if form.odds(0.2) { rule.comparisons() } else { 0 };
        Attributes {
            disabled: false,
            threshold: form.odds(0.3).then(|| fill.pick(&[0.3, 0.45, 0.5, 0.75, 1.0])),
            weights,
            references: (0..references).map(|index| (index, fill.reference())).collect(),
            sustain: form.odds(0.15).then(|| fill.among(1..=4) as u32),
            cooldown: form.odds(0.15).then(|| fill.among(1..=4) as u32),
            release: (form.odds(0.15) && rule.until.is_none()).then(|| fill.pick(&[0.11, 0.23])),
            rising: form.odds(0.1),
        }
    }

    /// Any number of modifications, and at most one of each other kind.
    fn actions(&mut self, site: Site) -> Vec<Action> {
        let mut actions: Vec<Action> = Vec::new();
        for _ in 0..self.form.among(1..=3) {
            let action = self.action(site);
            let repeated = actions.iter().any(|other| std::mem::discriminant(other) == std::mem::discriminant(&action));
            if matches!(action, Action::Modify(_)) || !repeated {
                actions.push(action);
            }
        }
        actions
    }

    fn action(&mut self, site: Site) -> Action {
        let (program, scope) = (&self.program, site.scope);
        let Program { events, deviations, rules, .. } = program;
        let other = match self.form.below(5) {
            _ if self.profile.turnover && self.form.odds(0.4) => self.turnover(site),
            _ if self.form.odds(self.profile.active) => None,
            0 | 1 => {
                let own = self.fill.position(deviations.len(), |deviation| deviations[deviation] == scope);
                own.map(|deviation| self.recording(deviation))
            }
            2 => {
                let cancellable = |rule: usize| {
                    let rule = &rules[rule];
                    (program.within(scope, rule.scope) || program.within(rule.scope, scope)) && rule.has_delays()
                };
                let factor = self.form.odds(0.4).then(|| self.fill.number(0.2, 0.9));
                self.fill.position(rules.len(), cancellable).map(|rule| Action::Cancel { rule, factor })
            }
            _ => self.fill.position(events.len(), |event| [WORLD, scope].contains(&events[event])).map(Action::Emerge),
        };
        other.unwrap_or_else(|| {
            let scale = self.any_scale(site);
            let tries = (0..4).map(|_| self.place(scope, scale)).collect::<Vec<_>>();
            let plain = tries.into_iter().find(|place| self.program.fields[place.field].can_be_modified());
            self.modification(site, plain.unwrap_or(Place { field: scope, instance: None }))
        })
    }

    fn recording(&mut self, deviation: usize) -> Action {
        let kind = Kind::Declared(self.fill.below(KINDS));
        Action::Record(Recording {
            deviation,
            kind,
            level: self.form.pick(&Level::ALL),
            priority: self.form.pick(&Level::ALL),
        })
    }

    fn modification(&mut self, site: Site, target: Place) -> Action {
        let scale = self.program.fields[target.field].scale;
        let verb = self.form.pick(&[Verb::Raise, Verb::Raise, Verb::Lower, Verb::Lower, Verb::Multiply, Verb::Set]);
        let amount = match (verb, self.form.odds(0.3)) {
            (Verb::Set, true) => self.value(site, scale, 1),
            (Verb::Set, false) => Expr::Number(self.fill.on(scale)),
            (Verb::Multiply, true) => self.parameter(),
            (Verb::Multiply, false) => Expr::Number(self.fill.number(0.5, 1.5)),
            (_, true) => {
                let parts = vec![self.value(site, scale, 1), Expr::Number(self.fill.number(0.05, 0.3))];
                Expr::Apply(Function::Math(Math::Multiply), parts)
            }
            (_, false) => self.amount(scale),
        };
        let timing = match self.form.below(8) {
            0 => Timing::Feedback,
            1 | 2 => {
                let shortest = self.form.among(1..=5);
                let longest = shortest + self.form.among(0..=3) * usize::from(self.profile.random_delays);
                Timing::Delayed { shortest, longest, gain: self.form.odds(0.5).then(|| self.fill.number(0.2, 1.0)) }
            }
            _ => Timing::Now,
        };
        Action::Modify(Modification { target, verb, amount, timing })
    }
}
