//! A snapshot as it is stored, and the checks that make one safe to follow.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Envelope, FileError, HUGE, Limit, Limits, Noun, PatchTable, Program, column};

use super::Capture;
use super::carry::Source;
use super::catalogue::{Catalogue, Form, Inventory};
use super::difference::Change;
use super::heir::{CarryError, Heir};
use super::members::parents;
use super::patches::{Patched, Revision};
use super::stock::Stock;
use crate::census::even_parent;
use crate::course::Course;
use crate::evolve::Saved;
use crate::ledger::Ledger;
use crate::readings::Reading;
use crate::{Options, World};

/// All that a world is between two Ticks, but for its program.
pub struct Snapshot(Content);

#[derive(Serialize, Deserialize)]
struct Content {
    seed: u64,
    catalogue: Catalogue,
    /// For each population, its instances' parents; none if they are spread evenly.
    parents: Vec<Parents>,
    live: StoredCourse,
    /// Its patches are those in which it differs from the live course.
    twin: Option<StoredCourse>,
    /// For the next Tick. A field is a position among the catalogue's holders.
    readings: Vec<Reading>,
    evolution: Option<Saved>,
}

#[derive(Serialize, Deserialize)]
struct Parents(#[serde(with = "column")] Vec<u32>);

#[derive(Serialize, Deserialize)]
struct StoredCourse {
    /// Holder by holder, part by part, row by row, instance by instance.
    #[serde(with = "column")]
    numbers: Vec<f32>,
    #[serde(with = "column")]
    seen: Vec<u64>,
    patches: Vec<Patched>,
    ledger: Ledger,
    oscillated: bool,
}

impl StoredCourse {
    fn of(course: &Course, inventory: &Inventory, patches: Vec<Patched>) -> Self {
        let (source, length) = (Source::of(course), inventory.catalogue.numbers() as usize);
        let (mut numbers, mut seen) = (Vec::with_capacity(length), vec![0; length.div_ceil(64)]);
        for entry in inventory.entries() {
            for (part, block) in entry.parts() {
                let instances = if part.takes_readings() { 0..entry.count as usize } else { 0..0 };
                for at in
                    instances.filter(|instance| source.has_seen(block.row(0) + instance)).map(|it| numbers.len() + it)
                {
                    seen[at / 64] |= 1 << (at % 64);
                }
                (0..part.rows())
                    .for_each(|row| numbers.extend(&source.numbers[block.row(row)..][..entry.count as usize]));
            }
        }
        Self { numbers, seen, patches, ledger: course.ledger, oscillated: course.oscillated }
    }

    fn source(&self) -> Source<'_> {
        Source { numbers: &self.numbers, seen: &self.seen, ledger: &self.ledger, oscillated: self.oscillated }
    }
}

impl Capture {
    pub fn snapshot(&self) -> Snapshot {
        let Stock { catalogue, blocks } = Stock::take(&self.blueprint, &self.live.machine, &self.ids);
        let (program, inventory) = (self.program(), Inventory::new(&catalogue, &blocks));
        let stored = |course: &Course, base| {
            StoredCourse::of(course, &inventory, Patched::since(program, base, &course.patches))
        };
        let unpatched = PatchTable::default();
        let (live, evolver) = (stored(&self.live, &unpatched), self.evolver.as_ref());
        let twin = evolver.and_then(|evolver| evolver.twin()).map(|twin| stored(twin, &self.live.patches));
        let parents =
            catalogue.populations.iter().zip(parents(program, self.live.machine.kinship())).map(|(members, rows)| {
                let groups = members.parent.map_or(1, |parent| catalogue.populations[parent as usize].count);
                let is_even =
                    rows.iter().zip(0..).all(|(&parent, row)| parent == even_parent(row, members.count, groups));
                Parents(if is_even { Vec::new() } else { rows.to_vec() })
            });
        let (parents, readings, evolution) =
            (parents.collect(), self.readings.clone(), evolver.map(|it| it.save(program)));
        Snapshot(Content { seed: self.blueprint.seed, catalogue, parents, live, twin, readings, evolution })
    }
}

impl Snapshot {
    pub const ENVELOPE: Envelope = Envelope {
        noun: Noun { english: "snapshot", chinese: "快照" },
        magic: *b"\x89WSS\r\n\x1a\n",
        version: 1,
        limit: Limit::SnapshotBytes,
    };

    pub fn to_bytes(&self) -> Vec<u8> {
        Self::ENVELOPE.seal(&self.0)
    }

    /// Whatever this accepts can be restored into any program, and runs there.
    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self, FileError> {
        let content: Content = Self::ENVELOPE.open(bytes, limits)?;
        content.check().map_err(|cause| FileError::Malformed { noun: Self::ENVELOPE.noun, cause: cause.into() })?;
        Ok(Self(content))
    }

    /// How many Ticks had run.
    pub fn tick(&self) -> u64 {
        self.0.live.ledger.tick
    }

    pub fn seed(&self) -> u64 {
        self.0.seed
    }
}

fn ensure(holds: bool, flaw: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(flaw) }
}

impl Content {
    fn check(&self) -> Result<(), &'static str> {
        let Catalogue { populations, forms, holders } = &self.catalogue;
        ensure(self.parents.len() == populations.len(), "a population has no list of parents")?;
        for (members, Parents(parents)) in populations.iter().zip(&self.parents) {
            let count = members.count as usize;
            ensure(count > 0 && members.ids.iter().all(|ids| ids.len() == count), "a population's size is wrong")?;
            let groups = members.parent.map_or(Some(1), |parent| Some(populations.get(parent as usize)?.count));
            let groups = groups.ok_or("a population belongs to one that is missing")?;
            let are_known = parents.iter().all(|&parent| parent < groups);
            ensure(are_known && (parents.is_empty() || parents.len() == count), "an instance's parent is missing")?;
        }
        forms.iter().try_for_each(|form| check_form(form, populations.len()))?;
        ensure(holders.iter().all(|holder| (holder.form as usize) < forms.len()), "a name has no form")?;
        let are_fields = holders.iter().map(|holder| self.catalogue.form(holder).kind.scale().is_some());
        ensure(are_fields.rev().is_sorted(), "its fields do not come first")?;

        let length = self.catalogue.numbers();
        for StoredCourse { numbers, seen, ledger, .. } in [&self.live].into_iter().chain(&self.twin) {
            let fits = length < u32::MAX.into() && length == numbers.len() as u64;
            ensure(fits && seen.len() == numbers.len().div_ceil(64), "it does not hold the numbers that it lists")?;
            ensure(numbers.iter().fold(true, |all, number| all & number.is_finite()), "a number is not finite")?;
            ensure(ledger.is_sound() && ledger.tick == self.live.ledger.tick, "its counters are out of range")?;
        }
        Ok(())
    }
}

fn check_form(form: &Form, populations: usize) -> Result<(), &'static str> {
    ensure(form.population.is_none_or(|population| (population as usize) < populations), "a population is missing")?;
    ensure(form.kind.scale().is_none_or(|[low, high]| -HUGE <= low && low < high && high <= HUGE), "a range is empty")?;
    ensure(form.parts.iter().all(|part| part.ring().is_none() || part.ticks > 0), "a window is empty")
}

impl World {
    /// Goes on from a snapshot, in its own program or a changed one, and tells what the change has done.
    pub fn restore(
        program: Arc<Program>,
        options: Options,
        Snapshot(content): &Snapshot,
        allow_drop: bool,
    ) -> Result<(Self, Vec<Change>), CarryError> {
        let revisions = Patched::revise_all(&content.live.patches, &program);
        let blocks = content.catalogue.packed();
        let estate = (&Inventory::new(&content.catalogue, &blocks), content.seed);
        let patches = Revision::table(&revisions, &program);
        let mut heir = Heir::new(program, options, estate, patches)?;
        let mut changes = std::mem::take(&mut heir.transfer.changes);
        changes.extend(revisions.into_iter().flat_map(|revision| revision.changes));
        changes.extend(heir.transfer.casualties(content.live.source()));
        CarryError::check(changes.iter(), allow_drop)?;

        let parents: Vec<&[u32]> = content.parents.iter().map(|parents| &*parents.0).collect();
        let unrun =
            content.twin.as_ref().filter(|_| changes.is_empty()).map(|stored| (stored, heir.world.live.clone()));
        heir.settle(content.live.source(), &parents, &content.readings);
        let Heir { mut world, transfer } = heir;
        let twin = unrun.and_then(|(stored, mut twin)| {
            let revisions = Patched::revise_all(&stored.patches, world.program());
            revisions.iter().for_each(|revision| revision.apply(&world.blueprint, &mut twin, &mut world.bench));
            transfer.successions.rejoin(&parents, &mut twin.machine);
            transfer.carry(stored.source(), &world.blueprint, &mut twin);
            revisions.iter().all(|revision| revision.changes.is_empty()).then_some(twin)
        });
        if let Some(saved) = &content.evolution {
            world.inherit_evolution(saved.clone(), twin, &changes);
        }
        Ok((world, changes))
    }
}
