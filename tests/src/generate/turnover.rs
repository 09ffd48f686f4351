//! Open populations, and births, deaths and moves.

use super::Generator;
use super::expressions::Site;
use crate::model::*;

impl Generator {
    /// Only those that nothing belongs to, so that no instance is left without a parent.
    pub(super) fn open_populations(&mut self) {
        let Self { program, fill, .. } = self;
        for index in 1..program.states.len() {
            if program.states.iter().all(|other| other.parent != Some(index)) {
                let count = program.states[index].count;
                program.states[index].ceiling = Some(count + fill.among(1..=count + 1));
                program.spaces.remove(&index);
            }
        }
    }

    /// Whether a source may name an instance by its row.
    pub(super) fn has_fixed_rows(&self, state: usize) -> bool {
        self.program.states[state].ceiling.is_none()
    }

    pub(super) fn turnover(&mut self, site: Site) -> Option<Action> {
        match self.form.below(5) {
            0 => (!self.has_fixed_rows(site.scope)).then_some(Action::Remove),
            1 | 2 => self.birth(site),
            _ => self.relocation(site),
        }
    }

    fn birth(&mut self, site: Site) -> Option<Action> {
        let program = &self.program;
        let gives_a_parent = |State { parent, ceiling, .. }: State| {
            ceiling.is_some() && parent.is_some_and(|parent| program.within(site.scope, parent))
        };
        let state = self.fill.position(program.states.len(), |state| gives_a_parent(program.states[state]))?;
        let is_plain = |field: &Field| field.state == state && matches!(field.role, Role::Plain);
        let plain = program.fields.iter().enumerate().filter(|(_, field)| is_plain(field));
        let mut values = Vec::new();
        for (field, scale) in Vec::from_iter(plain.map(|(index, field)| (index, field.scale))) {
            let is_near = |&(state, other): &(usize, Scale)| other == scale && self.program.within(site.scope, state);
            match self.form.below(4) {
                0 if self.pools.keys().any(is_near) => values.push((field, self.value(site, scale, 1))),
                1 => values.push((field, Expr::Number(self.fill.on(scale)))),
                _ => {}
            }
        }
        Some(Action::Spawn { state, values })
    }

    fn relocation(&mut self, site: Site) -> Option<Action> {
        let fields = &self.program.fields;
        let parent =
            self.program.states[site.scope].parent.filter(|parent| self.program.spaces.contains_key(parent))?;
        let field = self.fill.position(fields.len(), |field| fields[field].state == parent)?;
        Some(Action::Move(self.form.odds(0.6).then(|| Lure { field, inverted: self.form.odds(0.5) })))
    }
}
