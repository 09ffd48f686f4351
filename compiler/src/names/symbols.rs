//! The symbol table. Names go in folded, and may be looked up in any case and width.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{DeviationId, EventId, FieldId, ParameterId, ScaleId, StateId, TrackId};
use worldscript_stdlib::fold;

use super::fields::Fields;
use super::{FieldEntry, Interner, Name};

#[derive(Default)]
pub struct Symbols<'a> {
    names: Interner<'a>,
    states: HashMap<Name, StateId>,
    /// The fields of each state.
    members: Vec<Range<u32>>,
    fields: Fields<'a>,
    /// By the field's name alone, without outside inputs.
    bare: HashMap<Name, Vec<FieldId>>,
    inputs: HashMap<Name, FieldId>,
    parameters: HashMap<Name, ParameterId>,
    /// Those written as a percentage.
    percentages: HashSet<ParameterId>,
    events: HashMap<Name, EventId>,
    deviations: HashMap<Name, DeviationId>,
    /// Positions among the [`Site`](crate::rules::Site)s.
    rules: HashMap<Name, u32>,
    /// By scale: its unit, or none if it fits every other.
    units: Vec<Option<Name>>,
    /// Those of the scales that have a range.
    ranged_units: HashSet<Option<Name>>,
    tracks: HashMap<FieldId, Vec<TrackId>>,
}

/// Declares the pair of functions that add to one table and search it.
macro_rules! tables {
    ($($table:ident: $id:ty, $add:ident, $find:ident;)+) => {
        impl<'a> Symbols<'a> {$(
            pub fn $add(&mut self, key: &'a str, id: $id) {
                self.$table.insert(self.names.intern(key), id);
            }

            pub fn $find(&self, name: &str) -> Option<$id> {
                self.$table.get(&self.name(name)?).copied()
            }
        )+}
    };
}

tables! {
    states: StateId, add_state, state;
    inputs: FieldId, add_input, input;
    parameters: ParameterId, add_parameter, parameter;
    events: EventId, add_event, event;
    deviations: DeviationId, add_deviation, deviation;
    rules: u32, add_rule, rule;
}

impl<'a> Symbols<'a> {
    fn name(&self, name: &str) -> Option<Name> {
        self.names.find(&fold(name))
    }

    pub fn spell(&self, name: Name) -> &'a str {
        self.names.text(name)
    }

    #[inline]
    pub fn fields(&self) -> &Fields<'a> {
        &self.fields
    }

    pub fn reserve_fields(&mut self, count: usize) {
        self.fields = Fields::with_capacity(count);
    }

    /// A state's fields must come one after another. With `bare`, that name alone may mean it.
    pub fn add_field(&mut self, state: StateId, entry: FieldEntry<'a>, bare: Option<&'a str>) {
        let id = self.fields.push(entry);
        self.members.resize(self.members.len().max(state.index() + 1), id.0..id.0);
        self.members[state.index()].end = id.0 + 1;
        if let Some(key) = bare {
            self.bare.entry(self.names.intern(key)).or_default().push(id);
        }
    }

    pub fn members(&self, state: StateId) -> impl ExactSizeIterator<Item = FieldId> + Clone + use<> {
        self.members.get(state.index()).cloned().unwrap_or_default().map(FieldId)
    }

    /// The fields of any state that have this name.
    pub fn fields_named(&self, name: &str) -> &[FieldId] {
        self.name(name).and_then(|name| self.bare.get(&name)).map_or(&[], Vec::as_slice)
    }

    pub fn add_percentage(&mut self, parameter: ParameterId) {
        self.percentages.insert(parameter);
    }

    pub fn is_percentage(&self, parameter: ParameterId) -> bool {
        self.percentages.contains(&parameter)
    }

    /// Notes the unit of the image's next scale.
    pub fn add_scale(&mut self, unit: Option<&'a str>, is_ranged: bool) {
        let unit = unit.map(|unit| self.names.intern(unit));
        self.units.push(unit);
        self.ranged_units.extend(is_ranged.then_some(unit));
    }

    #[inline]
    pub fn unit(&self, scale: ScaleId) -> Option<Name> {
        self.units[scale.index()]
    }

    /// Whether some field has both this unit and a range.
    pub fn is_ranged_unit(&self, unit: Option<&str>) -> bool {
        let name = unit.map_or(Some(None), |unit| self.names.find(unit).map(Some));
        name.is_some_and(|name| self.ranged_units.contains(&name))
    }

    pub fn add_track(&mut self, field: FieldId, track: TrackId) {
        self.tracks.entry(field).or_default().push(track);
    }

    pub fn tracks(&self, field: FieldId) -> &[TrackId] {
        self.tracks.get(&field).map_or(&[], Vec::as_slice)
    }
}
