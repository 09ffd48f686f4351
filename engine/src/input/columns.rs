//! Takes each column into use as it appears: all at once under a header, and key by key in JSON Lines.

use worldscript_bytecode::StateId;
use worldscript_grammar::message;

use super::binding::{Key, Sink};
use super::{Input, LongForm};
use crate::names::{Destination, parent_of, populations};
use crate::quoting::excerpt;
use crate::{Error, Result, World};

impl Input {
    pub(super) fn bind_new_columns(&mut self, world: &World) -> Result<()> {
        let (program, first_new) = (world.program(), self.bindings.len());
        for column in first_new..self.table.columns.names.len() {
            let name = self.table.columns.names[column].clone();
            let binding = self.binder.bind(&name)?;
            for &(sink, _) in &binding.sinks {
                self.claim(sink, column)?;
                if let Sink::Field(Destination::Member(field)) = sink {
                    self.settle_population(program.field(field).state, world)?;
                }
            }
            if binding.key.is_none() {
                self.table.keep_numbers(column);
            }
            self.bindings.push(binding);
        }
        // A table may hold nothing but changes of membership.
        if self.members.is_none() && self.bindings[first_new..].iter().any(|binding| binding.key.is_some()) {
            let is_subject = |&state: &StateId| {
                self.has_id_of(state) && parent_of(program, state).is_some_and(|parent| self.has_key(Key::IdOf(parent)))
            };
            if let Some(state) = populations(program).find(is_subject) {
                self.settle_population(state, world)?;
            }
        }
        Ok(())
    }

    pub(super) fn has_key(&self, key: Key) -> bool {
        self.bindings.iter().any(|binding| binding.key == Some(key))
    }

    pub(super) fn has_id_of(&self, state: StateId) -> bool {
        self.has_key(Key::Id) || self.has_key(Key::IdOf(state))
    }

    /// Two spellings of one key on different JSON lines are harmless; two columns of one row are a conflict.
    fn claim(&mut self, sink: Sink, column: usize) -> Result<()> {
        match self.feeders.insert(sink, column) {
            Some(other) if other != column && self.table.has_header() => {
                let [one, other] = [other, column].map(|column| excerpt(&self.table.columns.names[column]));
                Err(Error::input(message!(
                    "columns `{one}` and `{other}` would feed the same thing; rename one, or choose with --map",
                    "列 `{one}` 和 `{other}` 对应同一个目标；请给其中一列改名，或用 --map 指定"
                )))
            }
            _ => Ok(()),
        }
    }

    fn settle_population(&mut self, state: StateId, world: &World) -> Result<()> {
        let program = world.program();
        let members = self.members.get_or_insert_with(|| {
            let parents = parent_of(program, state).map(|parent| (parent, world.instances().of(Some(parent)).clone()));
            LongForm { state, ids: world.instances().of(Some(state)).clone(), parents }
        });
        if members.state == state {
            return Ok(());
        }
        let (one, other) = (program.state_name(members.state), program.state_name(state));
        Err(Error::input(message!(
            "the columns name fields of both `{one}` and `{other}`, but an id names an instance of one population; keep to one, and name the other's instances as in `{other}[ID].…`",
            "各列同时包含 `{one}` 和 `{other}` 的字段，而一个 id 只对应一个群体的实例；请只保留一个群体，另一个写成 `{other}[ID].…` 的形式"
        )))
    }
}
