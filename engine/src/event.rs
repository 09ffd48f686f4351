//! The event stream, as owned values that serialise to one JSON object each.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use worldscript_bytecode::{Precision, Program, Readable, RuleId, Scope, Slot, StateId};
use worldscript_vm::{self as vm, Datum, DeviationName, DeviationRecord, Notice};

use crate::Evolution;
use crate::number::significant;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    pub tick: u64,
    /// The time that the input gave the Tick.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Happening {
    /// `涌现`, on every Tick on which its rule fires.
    Event {
        name: String,
        rule: String,
        strength: f64,
        /// Whether it did not emerge on the Tick before.
        onset: bool,
        instance: Option<Instance>,
        #[serde(serialize_with = "as_map")]
        payload: Vec<(String, Value)>,
    },
    /// `标记`.
    Mark {
        name: String,
        rule: String,
        strength: f64,
        instance: Option<Instance>,
    },
    /// When one starts, and when its status changes.
    Deviation(Deviation),
    Alarm(Alarm),
    AlarmEnd(Alarm),
    Evolution(Evolution),
    Patch {
        #[serde(serialize_with = "as_map")]
        set: Vec<(String, f64)>,
    },
}

/// The id that an instance table gave an instance, or else its number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Instance {
    Number(u32),
    Id(String),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    Number(f64),
    Text(String),
    Instance(Instance),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Deviation {
    pub name: String,
    pub r#type: String,
    pub rule: Option<String>,
    pub instance: Option<Instance>,
    pub level: &'static str,
    pub priority: &'static str,
    pub status: &'static str,
    pub intensity: f64,
    pub radius: u32,
    /// The Ticks on which it started, and on which it converged.
    pub opened: u64,
    pub converged: Option<u64>,
    pub count: u64,
    pub sources: Vec<String>,
    /// The fields downstream, each with the intensity that reaches it.
    #[serde(serialize_with = "as_map")]
    pub spread: Vec<(String, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alarm {
    /// The deviation's.
    pub name: String,
    pub rule: Option<String>,
    pub instance: Option<Instance>,
}

fn as_map<Output: Serializer>(
    entries: &[(String, impl Serialize)],
    output: Output,
) -> Result<Output::Ok, Output::Error> {
    output.collect_map(entries.iter().map(|(key, value)| (key, value)))
}

/// A strength or an intensity.
fn tidy(value: f64) -> f64 {
    significant(value, 6)
}

pub(crate) fn of_patch(program: &Program, slots: &[(Slot, f64)]) -> Happening {
    Happening::Patch { set: slots.iter().map(|&(slot, value)| (program.spelled_key(slot), value)).collect() }
}

pub(crate) fn of_notice(world: &vm::World, notice: Notice) -> Happening {
    let program = world.program();
    let text = |id| program.text(id).to_owned();
    let rule_name = |rule: RuleId| program.rule_name(rule).to_string();
    match notice {
        Notice::Event { event, rule, instance, scope, strength, onset, payload } => {
            let value = |datum: &Datum| match *datum {
                Datum::Number(number) if program.precision == Precision::Double => {
                    Value::Number(Precision::Double.tidy(number))
                }
                Datum::Number(number) => Value::Number(tidy(number)),
                Datum::Text(id) => Value::Text(text(id)),
                Datum::Instance(state, instance) => Value::Instance(Instance::of(world, state, instance)),
            };
            Happening::Event {
                name: program.event_name(event).to_owned(),
                rule: rule_name(rule),
                strength: tidy(strength),
                onset,
                instance: Instance::in_scope(world, scope, instance),
                payload: payload.iter().map(|(key, datum)| (text(*key), value(datum))).collect(),
            }
        }
        Notice::Mark { text: id, rule, instance, scope, strength } => {
            let instance = Instance::in_scope(world, scope, instance);
            Happening::Mark { name: text(id), rule: rule_name(rule), strength: tidy(strength), instance }
        }
        Notice::Deviation(record) => Happening::Deviation(Deviation::new(world, &record)),
        Notice::Evolution(entry) => Happening::Evolution(Evolution::new(world, entry)),
        Notice::Alarm { deviation, instance, rule, standing } => {
            let alarm = Alarm::new(world, deviation, instance, rule);
            if standing { Happening::Alarm(alarm) } else { Happening::AlarmEnd(alarm) }
        }
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(row) => row.fmt(out),
            Self::Id(id) => id.fmt(out),
        }
    }
}

impl Instance {
    pub fn of(world: &vm::World, state: StateId, instance: u32) -> Self {
        world.instance_id(state, instance).map_or(Self::Number(instance), |id| Self::Id(id.to_owned()))
    }

    pub(crate) fn in_scope(world: &vm::World, scope: Scope, instance: u32) -> Option<Self> {
        scope.map(|state| Self::of(world, state, instance))
    }
}

impl Alarm {
    pub fn new(world: &vm::World, deviation: DeviationName, instance: u32, rule: Option<RuleId>) -> Self {
        let program = world.program();
        Self {
            name: deviation_name(program, deviation).to_owned(),
            rule: rule.map(|rule| program.rule_name(rule).to_string()),
            instance: Instance::in_scope(world, deviation_scope(program, deviation), instance),
        }
    }
}

impl Deviation {
    pub fn new(world: &vm::World, record: &DeviationRecord) -> Self {
        let program = world.program();
        let name = deviation_name(program, record.name);
        Self {
            name: name.to_owned(),
            r#type: record.kind.map_or(name, |kind| program.text(kind)).to_owned(),
            rule: record.rule.map(|rule| program.rule_name(rule).to_string()),
            instance: Instance::in_scope(world, deviation_scope(program, record.name), record.instance),
            level: record.level.chinese(),
            priority: record.priority.chinese(),
            status: record.status.chinese(),
            intensity: tidy(record.intensity),
            radius: record.radius,
            opened: record.opened,
            converged: record.converged,
            count: record.count,
            sources: record
                .sources
                .iter()
                .map(|&(field, instance)| program.readable_name(Readable::Field(field, instance), world.instances()))
                .collect(),
            spread: world
                .spread(record)
                .into_iter()
                .map(|(field, reach)| (program.field_name(field).to_string(), tidy(reach)))
                .collect(),
        }
    }
}

pub(crate) fn deviation_name(program: &Program, name: DeviationName) -> &str {
    match name {
        DeviationName::Declared(id) => program.deviation_name(id),
        DeviationName::Automatic(kind) => kind.chinese(),
    }
}

pub(crate) fn deviation_scope(program: &Program, name: DeviationName) -> Scope {
    let DeviationName::Declared(id) = name else { return None };
    program.deviations[id.index()].scope
}
