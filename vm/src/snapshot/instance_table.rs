//! The instance tables that a world started with. They tell which cells of a later table have been edited.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Ids, Instances, Members, Program};
use worldscript_lanes::NO_PARENT;

use super::difference::{Change, ChangeKind};
use crate::{Census, World};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct InstanceTable {
    state: String,
    ids: Option<Arc<Ids>>,
    /// Each row's parent, and the ids that the parents had.
    parents: Option<(Vec<u32>, Option<Arc<Ids>>)>,
    /// By the name of their field. NaN is an empty cell.
    columns: Vec<(String, Vec<f64>)>,
}

/// A parent's id, or else its row.
fn parent((rows, ids): &(Vec<u32>, Option<Arc<Ids>>), row: u32) -> Option<Result<&str, u32>> {
    let parent = *rows.get(row as usize)?;
    Some(ids.as_ref().and_then(|ids| ids.by_row().get(parent as usize)).map(String::as_str).ok_or(parent))
}

impl InstanceTable {
    /// `None` if the census has no cells but ids.
    pub fn new(
        program: &Program,
        instances: &Instances,
        Census { state, parents, initial, .. }: Census,
    ) -> Option<Self> {
        let ids = |scope| instances.of(scope).ids.clone();
        let name = |field| program.text(program.field(field).name).to_owned();
        (parents.is_some() || !initial.is_empty()).then(|| Self {
            state: program.state_name(state).into(),
            ids: ids(Some(state)),
            parents: parents.map(|rows| (rows, ids(program.parent(state)))),
            columns: initial.into_iter().map(|(field, cells)| (name(field), cells)).collect(),
        })
    }

    /// Its row for an instance of the world.
    fn row(&self, members: &Members, row: u32) -> Option<u32> {
        self.ids.as_ref().zip(members.id(row)).map_or(Some(row), |(ids, id)| ids.row(id))
    }
}

impl World {
    /// After a world has taken over from another, which had the `earlier` tables, it takes the cells that differ from
    /// those. So the same table again changes nothing. With none known, nothing is taken.
    pub(super) fn take_edits(&mut self, earlier: Option<&[InstanceTable]>) -> Vec<Change> {
        let (program, tables, mut changes) = (self.program().clone(), self.tables.clone(), Vec::new());
        let Some(earlier) = earlier else {
            return tables.iter().map(|table| Change::of(ChangeKind::TableNotCompared, &table.state)).collect();
        };
        for table in tables.iter() {
            let state = program.find_state(&table.state).expect("the table is of this program");
            let old = earlier.iter().find(|old| program.find_state(&old.state) == Some(state));
            let members = self.instances.of(Some(state));
            let rows = Vec::from_iter((0..members.count).map(|row| (row, old.and_then(|old| old.row(members, row)))));
            // A row that is new has started from its cells already, and is not worth a mention.
            let is_known = |&&(_, old_row): &&(u32, Option<u32>)| old.is_none() || old_row.is_some();
            let mut edits = 0;
            if let Some(parents) = &table.parents {
                let had = |row: Option<u32>| parent(old?.parents.as_ref()?, row?);
                let listed = rows.iter().filter(|&&(row, _)| parents.0[row as usize] != NO_PARENT);
                for pair @ &(row, _) in listed.filter(|&&(row, old_row)| parent(parents, row) != had(old_row)) {
                    let new = parents.0[row as usize];
                    edits += usize::from(is_known(&pair) && self.parent_of(state, row).unwrap_or(NO_PARENT) != new);
                    self.change(|simulation, executable| simulation.reparent(executable, state, row, new));
                }
            }
            for (name, cells) in &table.columns {
                let field = program.find_member(state, name).expect("the table is of this program");
                let is_same = |column: &&(String, _)| program.find_member(state, &column.0) == Some(field);
                let column = old.and_then(|old| old.columns.iter().find(is_same));
                let had = |row: Option<u32>| column?.1.get(row? as usize).copied();
                let is_edited = |&&(row, old_row): &&(u32, _)| {
                    !cells[row as usize].is_nan() && had(old_row) != Some(cells[row as usize])
                };
                let edited = rows.iter().filter(is_edited);
                edits += edited.clone().filter(is_known).count();
                let given = edited.map(|&(row, _)| (row, cells[row as usize]));
                self.change(|simulation, executable| simulation.take_cells(executable, field, given.clone()));
            }
            changes.extend((edits > 0).then(|| Change::with(ChangeKind::InstancesEdited, &table.state, edits)));
        }
        let is_replaced = |old: &&InstanceTable| {
            tables.iter().any(|new| program.find_state(&old.state) == program.find_state(&new.state))
        };
        let kept = earlier.iter().filter(|old| !is_replaced(old) && program.find_state(&old.state).is_some());
        self.tables = tables.iter().chain(kept).cloned().collect();
        changes
    }
}
