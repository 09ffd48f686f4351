//! Which fields must wait for an outside input's first reading.

use worldscript_bytecode::{Aggregation, FieldId, LinkKind, Program, Role, Row};

use crate::lists::Lists;

pub(crate) struct Waiting {
    pub inputs: Vec<FieldId>,
    /// By field, those that are computed from it.
    dependants: Lists<FieldId>,
    /// By field, whether it waits at the start. Empty if none does.
    at_first: Vec<bool>,
}

/// The fields that a row names, itself or through a Track.
pub(crate) fn fields_of<'a>(program: &'a Program, row: &'a Row) -> impl Iterator<Item = FieldId> + 'a {
    row.shape.field_refs().map(|at| program.field_at(row, at))
}

impl Waiting {
    pub fn new(program: &Program) -> Self {
        let inputs = program.fields.iter().zip(0..).filter(|(field, _)| field.role == Role::Outside);
        let inputs: Vec<_> = inputs.map(|(_, id)| FieldId(id)).collect();
        let mut edges = Vec::new();
        for &field in program.computed.iter().filter(|_| !inputs.is_empty()) {
            if let Role::Derived(formula) = program.field(field).role {
                edges.extend(fields_of(program, &program.formula(formula)).map(|source| (source.0, field)));
            }
            for link in &program.links[program.links_into(field)] {
                edges.push((link.source.0, field));
                if let LinkKind::Aggregate { mode: Aggregation::Weighted(weight), .. } = link.kind {
                    edges.push((weight.0, field));
                }
            }
        }
        let mut waiting = Self { dependants: Lists::new(program.fields.len(), &edges), inputs, at_first: Vec::new() };
        if !waiting.inputs.is_empty() {
            waiting.at_first = waiting.held_up_by(program.fields.len(), waiting.inputs.clone());
        }
        waiting
    }

    pub fn may_wait(&self, field: FieldId) -> bool {
        self.at_first.get(field.index()) == Some(&true)
    }

    /// Those of a row's fields that may have to wait.
    pub fn within<'a>(&'a self, program: &'a Program, row: &'a Row) -> impl Iterator<Item = FieldId> + 'a {
        let fields = (!self.inputs.is_empty()).then(|| fields_of(program, row));
        fields.into_iter().flatten().filter(|&field| self.may_wait(field))
    }

    /// Field by field, whether it depends on one of these.
    pub fn held_up_by(&self, fields: usize, mut unread: Vec<FieldId>) -> Vec<bool> {
        let mut waits = vec![false; fields];
        while let Some(field) = unread.pop() {
            if !std::mem::replace(&mut waits[field.index()], true) {
                unread.extend(self.dependants.get(field.index()));
            }
        }
        waits
    }
}
