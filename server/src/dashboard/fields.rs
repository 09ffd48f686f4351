//! Fields with their scales and values. A population's field is given by its mean, its least and its most.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use worldscript::bytecode::{FieldId, Role};
use worldscript::stdlib::fold;
use worldscript::{Directory, Probe, Program, split_names};

use super::{Paging, Window};
use crate::driver::Driver;
use crate::routes::Query;
use crate::server::{Outcome, Server};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    #[serde(default)]
    filter: String,
    /// Any readable names, in place of all fields. Those that the program lacks are left out.
    names: Option<String>,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Page {
    tick: u64,
    fields: Vec<Entry>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    #[serde(skip)]
    subject: Subject,
    #[serde(flatten)]
    declared: Option<Declared>,
    has_history: bool,
    /// Where it stands for all instances.
    population: Option<Population>,
    instances: usize,
    /// How many of them have no value. With no others, the three numbers are `null`.
    waiting: usize,
    value: f64,
    least: f64,
    most: f64,
}

enum Subject {
    /// With all its instances.
    Field(FieldId),
    One(Probe),
}

#[derive(Serialize)]
struct Declared {
    /// Its full name with no instance, and the instance that was named.
    field: String,
    instance: Option<String>,
    role: &'static str,
    unit: Option<String>,
    /// An open end is `null`.
    low: f64,
    high: f64,
}

#[derive(Serialize)]
struct Population {
    name: String,
    /// What it calls the field.
    member: String,
    parent: Option<String>,
    is_grid: bool,
    /// The ids of the instances that have the least and the most.
    least: Option<String>,
    most: Option<String>,
}

pub async fn list(State(server): State<Server>, Query(listing): Query<Listing>) -> Outcome<Page> {
    let (window, filter) = (Window::new(listing.offset, listing.limit)?, fold(listing.filter.trim()));
    let find = |directory: &Directory| {
        let program = directory.program();
        let (fields, paging) = match &listing.names {
            Some(names) => window.cut(split_names(names).filter_map(|name| named(directory, name))),
            None => {
                let name = |field| program.field_name(field).to_string();
                let matches = |&field: &FieldId| filter.is_empty() || fold(&name(field)).contains(&*filter);
                let (page, paging) = window.cut(directory.fields().filter(matches));
                (
                    page.into_iter().map(|field| Entry::new(program, name(field), Subject::Field(field))).collect(),
                    paging,
                )
            }
        };
        Ok(Page { tick: 0, fields, paging })
    };
    let read = |driver: &mut Driver, mut page: Page| {
        page.fields.iter_mut().for_each(|entry| entry.read(driver));
        Page { tick: driver.served().world.tick(), ..page }
    };
    server.act_by_name(find, read).await
}

fn named(directory: &Directory, name: &str) -> Option<Entry> {
    let program = directory.program();
    let one = program.lookup(name, directory.instances()).and_then(|_| directory.probe(name).ok()).map(Subject::One);
    let subject = one.or_else(|| program.find_field(name).map(Subject::Field));
    Some(Entry::new(program, name.to_owned(), subject?))
}

impl Entry {
    fn new(program: &Program, name: String, subject: Subject) -> Self {
        let declared = subject.field().map(|(field, instance)| Declared::of(program, field, instance));
        let population = if let Subject::Field(field) = subject { Population::of(program, field) } else { None };
        let [value, least, most] = [0.0; 3];
        Self { name, subject, declared, has_history: false, population, instances: 1, waiting: 0, value, least, most }
    }

    fn read(&mut self, driver: &Driver) {
        let world = &driver.served().world;
        self.has_history = self.subject.field().is_some_and(|(field, _)| driver.history.keeps(field));
        let tidy = |value| world.program().precision.tidy(value);
        [self.value, self.least, self.most] = match &self.subject {
            Subject::One(probe) if probe.field().is_some() => [tidy(probe.sample(world)); 3],
            Subject::One(probe) => [probe.sample(world); 3],
            Subject::Field(field) => {
                let column = world.vm().column(*field);
                (self.instances, self.waiting) = (column.len(), column.iter().filter(|value| value.is_nan()).count());
                let [least, most] = [f64::min, f64::max].map(|pick| column.iter().fold(f64::NAN, pick));
                if let Some(population) = &mut self.population {
                    let members = world.instances().of(world.program().scope(*field));
                    let owner =
                        |value| Some(members.label(column.iter().position(|it| it == value)? as u32).to_string());
                    (population.least, population.most) = (owner(least), owner(most));
                }
                [column.mean(), least, most].map(tidy)
            }
        };
        self.waiting = if self.value.is_nan() { self.instances } else { self.waiting };
    }
}

impl Subject {
    fn field(&self) -> Option<(FieldId, Option<&str>)> {
        match self {
            Self::Field(field) => Some((*field, None)),
            Self::One(probe) => probe.field(),
        }
    }
}

impl Population {
    fn of(program: &Program, field: FieldId) -> Option<Self> {
        let (state, name) = (program.scope(field)?, |state| program.state_name(state).to_owned());
        Some(Self {
            name: name(state),
            member: program.text(program.field(field).name).to_owned(),
            parent: program.parent(state).map(name),
            is_grid: program.grid(Some(state)).is_some(),
            least: None,
            most: None,
        })
    }
}

impl Declared {
    fn of(program: &Program, field: FieldId, instance: Option<&str>) -> Self {
        let role = match program.field(field).role {
            Role::Plain => "plain",
            Role::Outside => "outside",
            Role::Sensor => "sensor",
            Role::Derived(_) => "derived",
            Role::Aggregated => "aggregated",
            Role::Flow => "flow",
        };
        let scale = program.scale(field);
        let unit = scale.unit.map(|unit| program.text(unit).to_owned());
        let (field, instance) = (program.field_name(field).to_string(), instance.map(str::to_owned));
        Self { field, instance, role, unit, low: scale.low, high: scale.high }
    }
}
