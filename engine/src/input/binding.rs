//! Decides, by its name, what each column is for.

use worldscript_bytecode::{FieldId, Program, StateId, split_instance};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::{Term, fold};

use super::InputOptions;
use super::meter::{Meter, same_unit};
use crate::names::{Destination, Destinations, is_derived, population_of_column};
use crate::quoting::excerpt;
use crate::table::plain;
use crate::{Error, Result};

/// A column that says when or whose a row is, or in which scenario.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// The part of the time at this position.
    Time(usize),
    Tick,
    Id,
    /// The ids of a population: the row's own, or its parent's.
    IdOf(StateId),
    Scenario,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sink {
    Field(Destination),
    /// The label column at this position.
    Label(usize),
}

#[derive(Default)]
pub struct Binding {
    pub key: Option<Key>,
    pub sinks: Vec<(Sink, Meter)>,
}

pub struct Binder {
    targets: Destinations,
    /// Columns by their plain names.
    map: Vec<(String, Destination)>,
    time: Vec<String>,
    labels: Vec<String>,
}

impl Binder {
    pub fn new(targets: Destinations, options: &InputOptions) -> Result<Self> {
        let map = options.map.iter().map(|(column, field)| {
            let target = targets.find_feedable(field).map_err(|error| error.at(format_args!("--map {column}={field}")));
            Ok((plain(column), target?))
        });
        let plain_names = |names: &[String]| names.iter().map(|name| plain(name)).collect();
        let (time, labels) = (plain_names(&options.time), plain_names(&options.labels));
        Ok(Self { map: map.collect::<Result<_>>()?, time, labels, targets })
    }

    pub fn program(&self) -> &Program {
        &self.targets.program
    }

    pub fn wants(&self, column: &str) -> bool {
        self.bind(column).map_or(true, |binding| binding.key.is_some() || !binding.sinks.is_empty())
    }

    pub fn bind(&self, column: &str) -> Result<Binding> {
        let (program, name) = (self.program(), plain(column));
        let key = match (self.time.iter().position(|part| *part == name), name.as_str()) {
            (Some(part), _) => Some(Key::Time(part)),
            (None, "tick") => Some(Key::Tick),
            (None, "id") => Some(Key::Id),
            (None, name) if selects_scenario(program, name) => Some(Key::Scenario),
            (None, name) => population_of_column(program, name).map(Key::IdOf),
        };
        let mut targets: Vec<Destination> =
            self.map.iter().filter(|(from, _)| *from == name).map(|map| map.1).collect();
        if targets.is_empty() {
            let is_mapped = |target: &Destination| self.map.iter().any(|(_, mapped)| mapped == target);
            let named = self.field_named(column)?;
            targets.extend(named.filter(|target| !is_mapped(target) && !is_derived(program, target.field())));
        }
        let fields =
            targets.into_iter().map(|target| (Sink::Field(target), Meter::for_field(column, program, target.field())));
        let labels = self.labels.iter().enumerate().filter(|(_, label)| **label == name);
        let labels = labels.map(|(at, _)| (Sink::Label(at), Meter::for_labels(column)));
        Ok(Binding { key, sinks: fields.chain(labels).collect() })
    }

    /// The unit in a column's name, if that alone keeps it from feeding this field.
    pub fn other_unit(&self, column: &str, field: FieldId) -> Option<String> {
        let heading = Heading::new(column);
        let is_named = heading.spellings().any(|name| self.targets.find(&name).is_some_and(|it| it.field() == field));
        heading.unit.filter(|_| is_named)
    }

    fn field_named(&self, column: &str) -> Result<Option<Destination>> {
        let find = |name: &str| match self.targets.find(name) {
            None if self.targets.is_ambiguous(name) => {
                let (Message { english, chinese }, column) = (self.targets.explain_miss(name).message, excerpt(column));
                Err(Error::input(message!(
                    "column `{column}`: {english}; choose with --map '{column}=STATE.FIELD'",
                    "列 `{column}`：{chinese}；请用 --map '{column}=状态.字段' 指定"
                )))
            }
            None if self.targets.lacks_instance(name) => Err(self.targets.explain_miss(name)),
            found => Ok(found),
        };
        if let Some(target) = find(column)? {
            return Ok(Some(target));
        }
        let heading = Heading::new(column);
        let found = heading.spellings().find_map(|name| find(&name).transpose()).transpose()?;
        Ok(found.filter(|target| heading.fits(self.program(), target.field())))
    }
}

fn selects_scenario(program: &Program, column: &str) -> bool {
    Term::from_name(column) == Some(Term::Scenario)
        && program.evolutions.iter().any(|block| !block.scenarios.is_empty())
}

/// A column's name as people write it: `Wind speed (km/h)` for the field `wind_speed`.
pub struct Heading {
    words: Vec<String>,
    instance: Option<String>,
    unit: Option<String>,
}

impl Heading {
    pub fn new(column: &str) -> Self {
        let bracketed = column.trim_end().strip_suffix([')', '）']).and_then(|rest| rest.split_once(['(', '（']));
        let (name, unit) = bracketed.map_or((column, None), |(name, unit)| (name, Some(unit.trim().to_owned())));
        // An id keeps its case and its marks.
        let (name, instance) = split_instance(name);
        let name = fold(&name);
        let words = name.split(|letter: char| letter.is_whitespace() || letter == '-').filter(|word| !word.is_empty());
        Self { words: words.map(str::to_owned).collect(), instance: instance.map(str::to_owned), unit }
    }

    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let instance = self.instance.as_ref().map(|id| format!("[{id}]")).unwrap_or_default();
        ["_", ""].into_iter().map(move |joint| self.words.join(joint) + &instance)
    }

    /// A column in another unit than the field's is not that field.
    pub fn fits(&self, program: &Program, field: FieldId) -> bool {
        let units = self.unit.as_deref().zip(program.scale(field).unit);
        units.is_none_or(|(written, declared)| same_unit(program.text(declared), written))
    }
}
