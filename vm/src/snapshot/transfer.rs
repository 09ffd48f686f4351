//! Matches what an old world held with what a new one needs, once, so that carrying it over is little more than a copy.

use std::borrow::Cow;
use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, Program};
use worldscript_lanes::Opcode;
use worldscript_stdlib::{Precision, fold};

use super::catalogue::{Block, Entry, Inventory, Kind, Part, What};
use super::difference::{Change, ChangeKind};
use super::members::Successions;
use crate::analysis::Extent;
use crate::key::{OfDeviation, Queued};

pub(super) struct Transfer {
    /// Of the old world and the new.
    pub precisions: [Precision; 2],
    pub successions: Successions,
    /// The world's own variables, which are most of a large program's.
    pub singles: Vec<Single>,
    pub columns: Vec<Column>,
    /// The values of fields, whose having had a reading goes with them.
    pub values: Vec<(u32, u32, Option<u32>)>,
    /// By old field: the new one, with its population.
    pub fields: Vec<Option<(FieldId, Option<u32>)>>,
    pub unset: Vec<Unset>,
    pub queues: Vec<ShortenedQueue>,
    pub records: Vec<Records>,
    /// Those that do not depend on what the old world holds.
    pub changes: Vec<Change>,
}

pub(super) struct Single {
    pub from: u32,
    pub to: u32,
    pub what: What,
    pub bounds: [f64; 2],
}

/// A part of a population, or a ring.
pub(super) struct Column {
    pub from: (Part, Block),
    pub to: (Part, Block),
    pub population: Option<u32>,
    pub bounds: [f64; 2],
    /// The old scale and the new, if it is a Track's window, which is normalised.
    pub extents: Option<[Extent; 2]>,
    pub is_rescaled: bool,
}

/// A field that takes readings, and may have been waiting. Where it was, it has no value to carry over.
pub(super) struct Unset {
    /// Whether each old instance had a value.
    pub ready: Block,
    pub field: FieldId,
    pub population: Option<u32>,
}

/// The strengths of a delayed action that is gone, or whose longest delay is now only `ticks`.
pub(super) struct ShortenedQueue {
    pub rule: String,
    pub old: (Part, Block),
    pub count: u32,
    pub ticks: u32,
}

/// A deviation that is gone, or whose recording rules have changed.
pub(super) struct Records {
    pub name: String,
    pub count: u32,
    /// Its old intensities and recorders.
    pub old: [Block; 2],
    /// By old recorder, its new position.
    pub recorders: Vec<Option<u32>>,
    /// Its new parts, and their instances.
    pub new: (Vec<(Part, Block)>, u32),
}

const fn of_deviation(part: OfDeviation) -> Part {
    Part { what: What::Deviation(part), about: 0, ticks: 0 }
}

fn identity<'a>(entry: Entry<'a>) -> (Discriminant<Kind>, Cow<'a, str>) {
    (discriminant(&entry.form.kind), fold(entry.name))
}

/// By new holder, the old one of its name. An unchanged program needs no index.
fn namesakes(old: &Inventory, new: &Inventory) -> Vec<Option<usize>> {
    let mut index = None::<HashMap<_, _>>;
    let find = |(at, entry): (usize, Entry)| {
        let beside = (at < old.catalogue.holders.len()).then(|| old.entry(at));
        if beside
            .is_some_and(|old| old.name == entry.name && discriminant(&old.form.kind) == discriminant(&entry.form.kind))
        {
            return Some(at);
        }
        let (kind, name) = identity(entry);
        let index = index.get_or_insert_with(|| old.entries().map(identity).zip(0..).collect());
        index.get(&(kind, Cow::Owned(name.into_owned()))).copied()
    };
    new.entries().enumerate().map(find).collect()
}

impl Transfer {
    pub fn new(old: &Inventory, new: &Inventory, program: &Program) -> Self {
        let mut changes = Vec::new();
        let successions =
            Successions::new(&old.catalogue.populations, &new.catalogue.populations, program, &mut changes);
        let fields = vec![None; old.entries().take_while(|entry| entry.form.kind.scale().is_some()).count()];
        let (singles, columns, values, unset, queues, records) = Default::default();
        let precisions = [old, new].map(|it| it.catalogue.precision);
        let mut transfer =
            Self { precisions, successions, singles, columns, values, fields, unset, queues, records, changes };

        let mut successors = vec![None; old.catalogue.holders.len()];
        for (at, (entry, namesake)) in new.entries().zip(namesakes(old, new)).enumerate() {
            match namesake.filter(|&namesake| transfer.has_same_instances(old.entry(namesake), entry)) {
                Some(namesake) => {
                    successors[namesake] = Some(at);
                    transfer.inherit(old.entry(namesake), entry);
                    if let Some(field) = transfer.fields.get_mut(namesake) {
                        let (id, population) = (FieldId(at as u32), entry.form.population);
                        *field = Some((id, population));
                        let ready = old.entry(namesake).find(Part { what: What::Ready, about: 0, ticks: 0 });
                        let ready = ready.filter(|_| !program.field(id).role.is_computed());
                        transfer.unset.extend(ready.map(|(_, ready)| Unset { ready, field: id, population }));
                    }
                }
                None if entry.form.kind.scale().is_some() => transfer.note(ChangeKind::FieldAdded, entry),
                None => {}
            }
        }
        old.entries()
            .zip(successors)
            .for_each(|(entry, successor)| transfer.leave(entry, successor.map(|successor| new.entry(successor))));
        transfer
    }

    fn note(&mut self, kind: ChangeKind, entry: Entry) {
        self.changes.push(Change::of(kind, entry.name));
    }

    fn has_same_instances(&self, old: Entry, new: Entry) -> bool {
        match (old.form.population, new.form.population) {
            (Some(old), Some(new)) => {
                self.successions.get(new).is_some_and(|succession| succession.old == old as usize)
            }
            (old, new) => old == new,
        }
    }

    fn inherit(&mut self, old: Entry, new: Entry) {
        let (population, kind) = (new.form.population, &new.form.kind);
        let coarsely = |ends: &[f64; 2]| ends.map(|end| self.precisions[0].min(self.precisions[1]).round(end));
        let rescaled = old.form.kind.scale().zip(kind.scale()).filter(|(old, new)| coarsely(old) != coarsely(new));
        if let Some([low, high]) = rescaled.map(|(_, ends)| ends.map(|end| self.precisions[1].shortest(end))) {
            self.changes.push(Change::with(ChangeKind::FieldRescaled, new.name, format_args!("[{low}, {high}]")));
        }
        for (from, to) in new.parts().filter_map(|to| Some((old.find(to.0)?, to))) {
            let bounds = to.0.bounds(kind, self.precisions[1]);
            if to.0.takes_readings() {
                self.values.push((from.1.first, to.1.first, population));
            }
            if population.is_none() && to.0.ring().is_none() {
                self.singles.push(Single { from: from.1.first, to: to.1.first, what: to.0.what, bounds });
            } else {
                let scales = old.form.kind.scale().zip(kind.scale()).filter(|_| to.0.ring() == Some(Opcode::Fit));
                let extents = scales.map(|(old, new)| [old, new].map(|ends| Extent::new(ends, self.precisions[1])));
                self.columns.push(Column {
                    from,
                    to,
                    population,
                    bounds,
                    extents,
                    is_rescaled: extents.and(rescaled).is_some(),
                });
            }
        }
    }

    /// Notes what an old holder may have that its successor, if it has one, has no room for.
    fn leave(&mut self, old: Entry, successor: Option<Entry>) {
        match &old.form.kind {
            Kind::Field(_) if successor.is_none() => self.note(ChangeKind::FieldDropped, old),
            Kind::Rule => {
                for (part, block) in old.parts().filter(|(part, _)| part.what == What::Queue(Queued::Strength)) {
                    let ticks = successor.and_then(|successor| successor.find(part)).map_or(0, |(new, _)| new.ticks);
                    if ticks < part.ticks {
                        let rule = old.name.to_owned();
                        self.queues.push(ShortenedQueue { rule, old: (part, block), count: old.count, ticks });
                    }
                }
            }
            Kind::Deviation(had) if successor.is_none_or(|successor| successor.form.kind != old.form.kind) => {
                let blocks = [OfDeviation::Intensity, OfDeviation::Recorder].map(|part| old.find(of_deviation(part)));
                let [Some((_, intensity)), Some((_, recorder))] = blocks else { return };
                let (recorders, new) = match successor.map(|successor| (successor, &successor.form.kind)) {
                    Some((successor, Kind::Deviation(has))) => {
                        let positions: HashMap<u64, u32> = has.iter().copied().zip(0..).collect();
                        (
                            had.iter().map(|rule| positions.get(rule).copied()).collect(),
                            (successor.parts().collect(), successor.count),
                        )
                    }
                    _ => Default::default(),
                };
                let (name, count) = (old.name.to_owned(), old.count);
                self.records.push(Records { name, count, old: [intensity, recorder], recorders, new });
            }
            _ => {}
        }
    }
}
