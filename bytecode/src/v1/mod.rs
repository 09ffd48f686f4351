//! Opens images of format version 1, by turning them into today's.
//!
//! The types here are those of version 1 that have changed since. A migrated image says outright what version 1 took
//! for granted, so the VM needs to know only one format.

mod code;
mod evolution;
mod fingerprint;

use serde::Deserialize;
use worldscript_stdlib::{FloatVec, Precision, Setting};

use self::code::Shape;
use self::evolution::Evolution;
pub use self::fingerprint::PrintedWords;
use crate::{
    Declared, Domain, Experience, FieldId, Initial, LinkKind, Role, RuleName, ScaleId, Scope, ShapeId, Slew, StateId,
    TextId, Texts, Track,
};

/// The length of a Tick is left to whoever runs the image, as it was.
const SETTINGS: [(Setting, f64); 7] = [
    (Setting::Threshold, 0.6),
    (Setting::DeltaMax, 0.3),
    (Setting::EpsilonMax, 0.05),
    (Setting::Sensitivity, 0.5),
    (Setting::ShadowTicks, 1.0),
    (Setting::CollapseThreshold, 0.1),
    (Setting::Reference, 0.02),
];

#[derive(Deserialize)]
pub(crate) struct Image {
    texts: Texts,
    scales: Vec<Scale>,
    states: Vec<State>,
    fields: Vec<Field>,
    parameters: Vec<Parameter>,
    events: Vec<Declared>,
    deviations: Vec<Declared>,
    shapes: Vec<Shape>,
    rules: Table,
    #[serde(with = "crate::column")]
    rule_names: Vec<RuleName>,
    formulas: Table,
    computed: Vec<FieldId>,
    links: Vec<Link>,
    tracks: Vec<Track>,
    evolutions: Vec<Evolution>,
    experiences: Vec<Experience>,
    unit_clashes: Vec<TextId>,
}

#[derive(Deserialize)]
struct Scale {
    ends: [f32; 2],
    _ranged: bool,
    unit: Option<TextId>,
}

#[derive(Deserialize)]
struct State {
    name: TextId,
    domain: Domain,
    population: Option<(u32, Scope)>,
    scalar: bool,
    position: u32,
}

#[derive(Deserialize)]
struct Field {
    state: StateId,
    name: TextId,
    scale: ScaleId,
    initial: [f32; 2],
    role: Role,
    delta_max: Option<f32>,
    sums: bool,
}

#[derive(Deserialize)]
struct Parameter {
    name: TextId,
    value: f32,
    bounds: Option<[f32; 2]>,
    span: f32,
}

#[derive(Deserialize)]
struct Link {
    source: FieldId,
    target: FieldId,
    kind: LinkKind,
    inverted: bool,
    coefficient: f32,
}

#[derive(Deserialize)]
struct Table {
    #[serde(with = "crate::column")]
    shapes: Vec<ShapeId>,
    #[serde(with = "crate::column")]
    refs: Vec<u32>,
    #[serde(with = "crate::column")]
    numbers: Vec<f32>,
}

/// The number that the source wrote.
fn written(number: f32) -> f64 {
    Precision::Single.shortest(number.into())
}

impl Image {
    /// Version 1 computed in 32 bits, but kept counters exact in pairs of floats. An image that reads one takes 64 bits.
    ///
    /// Nothing has been verified yet. Gives `None` if a table does not hold the numbers that its rows need.
    pub fn migrate(self) -> Option<crate::Image> {
        let precision =
            if self.shapes.iter().any(Shape::reads_counter) { Precision::Double } else { Precision::Single };
        let pairs: Vec<_> = self.shapes.iter().map(Shape::pairs).collect();
        let table = |table: Table| table.migrate(precision, &self.shapes, &pairs);
        let (rules, formulas) = (table(self.rules)?, table(self.formulas)?);
        let scale = |Scale { ends, unit, .. }| {
            let [low, high] = ends.map(written);
            crate::Scale { low, high, is_quantity: false, unit }
        };
        let state = |State { name, domain, population, scalar, position }| {
            let population = population.map(|(count, parent)| crate::Population {
                count,
                ceiling: None,
                parent,
                topology: Default::default(),
            });
            crate::State { name, domain, population, scalar, position }
        };
        let parameter = |Parameter { name, value, bounds, span }| {
            let bounds = bounds.map(|bounds| bounds.map(written));
            crate::Parameter { name, value: written(value), bounds, span: written(span) }
        };
        let link = |Link { source, target, kind, inverted, coefficient }| crate::Link {
            source,
            target,
            kind,
            inverted,
            coefficient: written(coefficient),
        };
        Some(crate::Image {
            precision,
            settings: SETTINGS.into(),
            texts: self.texts,
            scales: self.scales.into_iter().map(scale).collect(),
            states: self.states.into_iter().map(state).collect(),
            fields: self.fields.into_iter().map(Field::migrate).collect(),
            parameters: self.parameters.into_iter().map(parameter).collect(),
            events: self.events,
            deviations: self.deviations,
            shapes: self.shapes.into_iter().zip(&pairs).map(|(shape, pairs)| shape.migrate(pairs)).collect(),
            rules,
            rule_names: self.rule_names,
            formulas,
            computed: self.computed,
            links: self.links.into_iter().map(link).collect(),
            tracks: self.tracks,
            evolutions: self.evolutions.into_iter().map(Into::into).collect(),
            experiences: self.experiences,
            intakes: Vec::new(),
            unit_clashes: self.unit_clashes,
            durations: Vec::new(),
            timezone: None,
            start: None,
            namespaces: Vec::new(),
        })
    }
}

impl Field {
    /// Every field slewed, but for outside inputs. None was ever without a value, or reported a cut.
    fn migrate(self) -> crate::Field {
        let Self { state, name, scale, initial, role, delta_max, sums } = self;
        let initial = match role {
            Role::Derived(_) => Initial::Default,
            _ => Initial::Between(initial.map(written)),
        };
        let slew = match delta_max {
            _ if role == Role::Outside => Slew::Instant,
            Some(share) => Slew::Own(written(share)),
            None => Slew::Setting,
        };
        crate::Field { state, name, scale, initial, role, slew, sums, is_nullable: false, reports_cuts: false }
    }
}

impl Table {
    /// `pairs` lists, for each shape, where its rows have two floats for one number.
    fn migrate(self, precision: Precision, shapes: &[Shape], pairs: &[Vec<u32>]) -> Option<crate::Table> {
        if precision == Precision::Single {
            return Some(crate::Table {
                shapes: self.shapes,
                refs: self.refs,
                numbers: FloatVec::Single(self.numbers),
            });
        }
        let (mut numbers, mut rest) = (Vec::with_capacity(self.numbers.len()), &self.numbers[..]);
        for id in &self.shapes {
            let mut row = rest.split_off(..shapes.get(id.index())?.numbers as usize)?.iter().zip(0..);
            while let Some((&number, at)) = row.next() {
                let is_pair = pairs[id.index()].binary_search(&at).is_ok();
                numbers.push(if is_pair { f64::from(number) + written(*row.next()?.0) } else { written(number) });
            }
        }
        let numbers = FloatVec::Double(numbers);
        rest.is_empty().then_some(crate::Table { shapes: self.shapes, refs: self.refs, numbers })
    }
}
