//! The cells of a row that say when and whose it is.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use worldscript_bytecode::StateId;

use super::binding::{Binding, Key};
use crate::table::{Cell, Row, Value};

/// Those of the last row that was looked at, as text where they were not typed times.
#[derive(Clone, Default)]
pub(super) struct Keys {
    time: String,
    typed_time: Option<(i64, bool)>,
    /// Whether the time is that of the row before.
    pub repeats_time: bool,
    /// `None` if the row has no such cell.
    pub number: Option<Option<i64>>,
    pub has_id: bool,
    pub id: String,
    /// The column that the row's tag stands for.
    pub tag: Option<usize>,
    scratch: String,
}

impl Keys {
    /// `population` is the one that the table is about, if it is in long form.
    #[inline(always)]
    pub fn take(&mut self, row: &Row, bindings: &[Binding], population: Option<StateId>) {
        let (mut parts, mut first) = (0, Value::EMPTY);
        (self.number, self.has_id, self.tag) = (None, false, None);
        self.id.clear();
        for (column, cell) in row.cells() {
            match bindings[column].key {
                None | Some(Key::Scenario | Key::Tag(_) | Key::TagValue) => {}
                Some(Key::Time(_)) => (parts, first) = (parts + 1, cell),
                Some(Key::Tagged) => self.tag = Some(column),
                Some(Key::Tick) => self.number = Some(whole(cell)),
                Some(Key::IdOf(state)) if Some(state) != population || self.has_id => {}
                Some(Key::Id | Key::IdOf(_)) => {
                    self.has_id = true;
                    self.id.clear();
                    cell.append_to(&mut self.id);
                }
            }
        }
        let typed = if let (1, Cell::Time { micros, is_utc }) = (parts, first) { Some((micros, is_utc)) } else { None };
        self.repeats_time = std::mem::replace(&mut self.typed_time, typed) == typed;
        if parts == 0 || typed.is_some() {
            self.repeats_time &= self.time.is_empty();
            return self.time.clear();
        }
        self.scratch.clear();
        if parts == 1 {
            first.append_to(&mut self.scratch)
        } else {
            self.join_time(row, bindings)
        }
        self.repeats_time &= self.scratch == self.time;
        std::mem::swap(&mut self.time, &mut self.scratch);
    }

    fn join_time(&mut self, row: &Row, bindings: &[Binding]) {
        let part = |(column, cell): (usize, _)| {
            if let Some(Key::Time(nth)) = bindings[column].key { Some((nth, cell)) } else { None }
        };
        let mut parts = smallvec::SmallVec::<[(u32, Value); 6]>::from_iter(row.cells().filter_map(part));
        parts.sort_by_key(|part| part.0);
        for (_, cell) in parts.into_iter().filter(|part| !part.1.is_empty()) {
            self.scratch.push_str(if self.scratch.is_empty() { "" } else { " " });
            cell.append_to(&mut self.scratch);
            // A typed date has a time of its own, which the next column replaces.
            let length =
                self.scratch.strip_suffix(" 00:00:00").filter(|_| matches!(cell, Cell::Time { .. })).map(str::len);
            self.scratch.truncate(length.unwrap_or(usize::MAX));
        }
    }

    #[inline(always)]
    pub fn time(&self) -> Value<'_> {
        self.typed_time.map_or(Cell::Text(&self.time), |(micros, is_utc)| Cell::Time { micros, is_utc })
    }

    pub fn series(&self) -> u64 {
        FixedState::default().hash_one((&self.id, self.tag))
    }
}

fn whole(cell: Value) -> Option<i64> {
    let number = match cell {
        Cell::Text(text) => text.parse().ok()?,
        Cell::Number(number) => number,
        Cell::Integer(integer) => integer as f64,
        Cell::Time { .. } => return None,
    };
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
}
