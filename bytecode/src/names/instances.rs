//! How the outside knows an instance: by its id if its population has ids, and otherwise by its row.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use worldscript_stdlib::fold;

use super::displayed;
use super::index::Index;
use crate::{Image, Scope, StateId};

/// The ids of one population's instances, by row.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ids {
    by_row: Vec<String>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// The instances of one population.
#[derive(Clone, Debug)]
pub struct Members {
    pub count: u32,
    pub ids: Option<Arc<Ids>>,
}

/// The instances of all populations of a world. A copy shares its ids.
#[derive(Clone, Debug, Default)]
pub struct Instances(Vec<(StateId, Members)>);

impl From<Vec<String>> for Ids {
    fn from(by_row: Vec<String>) -> Self {
        Self { by_row, index: OnceLock::new() }
    }
}

impl Ids {
    pub fn by_row(&self) -> &[String] {
        &self.by_row
    }

    pub fn row(&self, id: &str) -> Option<u32> {
        let id_of = |row: u32| self.by_row[row as usize].as_str();
        self.index.get_or_init(|| Index::new(self.by_row.len(), id_of, |_, _| ())).find(&id, id_of)
    }
}

impl Members {
    /// The row of the instance that a name or a cell means.
    pub fn find(&self, text: &str) -> Option<u32> {
        // A spreadsheet or pandas may have made 3 into 3.0.
        let whole = text.strip_suffix(".0");
        match &self.ids {
            Some(ids) => ids.row(text).or_else(|| ids.row(whole?)),
            None => fold(whole.unwrap_or(text)).parse().ok().filter(|&row| row < self.count),
        }
    }

    pub fn id(&self, row: u32) -> Option<&str> {
        Some(self.ids.as_ref()?.by_row.get(row as usize)?)
    }

    /// What [`find`](Self::find) finds a row by.
    pub fn label(&self, row: u32) -> impl Display + '_ {
        displayed(move |out| match self.id(row) {
            Some(id) => out.write_str(id),
            None => write!(out, "{row}"),
        })
    }
}

impl Instances {
    /// As many as the source declares, with no ids.
    pub fn declared(image: &Image) -> Self {
        let states = (0..).map(StateId).zip(&image.states);
        Self(states.filter_map(|(id, it)| Some((id, Members { count: it.population?.count, ids: None }))).collect())
    }

    /// The world, and a state that is no population, have one instance.
    pub fn of(&self, scope: Scope) -> &Members {
        scope.and_then(|state| self.position(state)).map_or(&Members { count: 1, ids: None }, |at| &self.0[at].1)
    }

    /// Has no effect on a state that is no population.
    pub fn replace(&mut self, state: StateId, members: Members) {
        if let Some(at) = self.position(state) {
            self.0[at].1 = members;
        }
    }

    fn position(&self, state: StateId) -> Option<usize> {
        self.0.binary_search_by_key(&state, |entry| entry.0).ok()
    }
}
