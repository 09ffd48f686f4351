//! A snapshot as it is stored, and the checks that make one safe to follow.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Envelope, FileError, FloatVec, Ids, Limit, Limits, Noun, PatchTable, Program, column};
use worldscript_lanes::NO_PARENT;
use worldscript_stdlib::LARGEST;

use super::carry::Source;
use super::catalogue::{Catalogue, Form, Inventory};
use super::difference::Change;
use super::members::parents;
use super::past::{self, StoredEpoch};
use super::patches::{Patched, Revision, Written};
use super::successor::{CarryError, Successor, revised};
use super::{Capture, InstanceTable, v1};
use crate::census::even_parent;
use crate::evolve::Saved;
use crate::health::Health;
use crate::readings::Reading;
use crate::simulation::Simulation;
use crate::{EdgeList, Options, World};

/// All that a world is between two Ticks, but for its program.
pub struct Snapshot(Content, Vec<StoredEpoch>);

#[derive(Serialize, Deserialize)]
pub(super) struct Content {
    pub seed: u64,
    pub catalogue: Catalogue,
    /// For each population, its instances' parents; none if they are spread evenly.
    pub parents: Vec<Parents>,
    pub live: StoredSimulation,
    /// Its patches are those in which it differs from the live simulation.
    pub twin: Option<StoredSimulation>,
    /// For the next Tick. A field is a position among the catalogue's holders.
    pub readings: Vec<Reading>,
    pub evolution: Option<Saved>,
    /// `None` in version 1.
    pub tables: Option<Arc<[InstanceTable]>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parents(#[serde(with = "column")] Vec<u32>);

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSimulation {
    /// Holder by holder, part by part, row by row, instance by instance.
    #[serde(with = "column::floats")]
    pub numbers: FloatVec,
    #[serde(with = "column")]
    pub seen: Vec<u64>,
    pub patches: Vec<Patched>,
    pub health: Health,
    pub oscillated: bool,
    pub refused: u64,
}

impl StoredSimulation {
    fn of(simulation: &Simulation, inventory: &Inventory, patches: Vec<Patched>) -> Self {
        let (source, length) = (Source::of(simulation), inventory.catalogue.numbers() as usize);
        let (mut numbers, mut seen) =
            (FloatVec::with_capacity(source.numbers.precision(), length), vec![0; length.div_ceil(64)]);
        for entry in inventory.entries() {
            for (part, block) in entry.parts() {
                let instances = if part.takes_readings() { 0..entry.count as usize } else { 0..0 };
                for at in
                    instances.filter(|instance| source.has_seen(block.row(0) + instance)).map(|it| numbers.len() + it)
                {
                    seen[at / 64] |= 1 << (at % 64);
                }
                (0..part.rows()).for_each(|row| {
                    numbers.append(source.numbers.slice(block.row(row)..block.row(row) + entry.count as usize))
                });
            }
        }
        Self {
            numbers,
            seen,
            patches,
            health: simulation.health,
            oscillated: simulation.oscillated,
            refused: simulation.refused,
        }
    }

    fn source(&self) -> Source<'_> {
        Source {
            numbers: self.numbers.as_slice(),
            seen: &self.seen,
            health: &self.health,
            oscillated: self.oscillated,
            refused: self.refused,
        }
    }
}

impl Capture {
    pub fn snapshot(&self) -> Snapshot {
        let past = self.evolver.iter().flat_map(|evolver| evolver.epochs());
        Snapshot(self.content(), past.map(StoredEpoch::of).collect())
    }

    pub(super) fn content(&self) -> Content {
        let (program, inventory) = (self.program(), self.inventory());
        let stored = |simulation: &Simulation, base| {
            StoredSimulation::of(simulation, &inventory, Patched::since(program, base, &simulation.patches))
        };
        let unpatched = PatchTable::default();
        let (live, evolver) = (stored(&self.live, &unpatched), self.evolver.as_ref());
        let twin = evolver.and_then(|evolver| evolver.twin()).map(|twin| stored(twin, &self.live.patches));
        let catalogue = inventory.catalogue.into_owned();
        let parents =
            catalogue.populations.iter().zip(parents(program, self.live.machine.hierarchy())).map(|(members, rows)| {
                let groups = members.parent.map_or(1, |parent| catalogue.populations[parent as usize].count);
                let is_even =
                    rows.iter().zip(0..).all(|(&parent, row)| parent == even_parent(row, members.count, groups));
                Parents(if is_even { Vec::new() } else { rows.to_vec() })
            });
        let (parents, readings, evolution) =
            (parents.collect(), self.readings.clone(), evolver.map(|it| it.save(program)));
        Content {
            seed: self.executable.seed,
            catalogue,
            parents,
            live,
            twin,
            readings,
            evolution,
            tables: Some(self.tables.clone()),
        }
    }
}

impl Snapshot {
    pub const ENVELOPE: Envelope = Envelope {
        noun: Noun { english: "snapshot", chinese: "快照" },
        magic: *b"\x89WSS\r\n\x1a\n",
        version: 2,
        limit: Limit::SnapshotBytes,
    };

    pub fn to_bytes(&self) -> Vec<u8> {
        Self::ENVELOPE.seal(&(&self.0, &self.1))
    }

    /// Whatever this accepts can be restored into any program, and runs there.
    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self, FileError> {
        let sealed = Self::ENVELOPE.open(bytes, limits)?;
        let (content, past): (Content, Vec<StoredEpoch>) = match sealed.version {
            1 => (sealed.decode::<v1::Content>()?.into(), Vec::new()),
            _ => sealed.decode()?,
        };
        content.check().and_then(|()| past::check(&past)).map_err(|cause| sealed.malformed(cause))?;
        Ok(Self(content, past))
    }

    /// How many Ticks had run.
    pub fn tick(&self) -> u64 {
        self.0.live.health.tick
    }

    pub fn seed(&self) -> u64 {
        self.0.seed
    }
}

pub(super) fn ensure(holds: bool, flaw: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(flaw) }
}

impl Content {
    pub fn check(&self) -> Result<(), &'static str> {
        let Catalogue { precision, populations, forms, holders, .. } = &self.catalogue;
        ensure(self.parents.len() == populations.len(), "a population has no list of parents")?;
        for (members, Parents(parents)) in populations.iter().zip(&self.parents) {
            let count = members.count as usize;
            ensure(
                members.ids.as_ref().map_or(count > 0, |ids| ids.by_row().len() == count),
                "a population's size is wrong",
            )?;
            ensure(members.next_id < 2 * Ids::UNREACHED, "its counters are out of range")?;
            ensure(members.edges.as_deref().is_none_or(EdgeList::is_sound), "an edge has no node, or a bad weight")?;
            let groups = members.parent.map_or(Some(1), |parent| Some(populations.get(parent as usize)?.count));
            let groups = groups.ok_or("a population belongs to one that is missing")?;
            let are_known = parents.iter().all(|&parent| parent < groups || parent == NO_PARENT);
            ensure(are_known && (parents.is_empty() || parents.len() == count), "an instance's parent is missing")?;
        }
        forms.iter().try_for_each(|form| check_form(form, populations.len()))?;
        ensure(holders.iter().all(|holder| (holder.form as usize) < forms.len()), "a name has no form")?;
        let are_fields = holders.iter().map(|holder| self.catalogue.form(holder).kind.scale().is_some());
        ensure(are_fields.rev().is_sorted(), "its fields do not come first")?;

        let length = self.catalogue.numbers();
        for StoredSimulation { numbers, seen, health, refused, .. } in [&self.live].into_iter().chain(&self.twin) {
            let numbers = numbers.as_slice();
            let fits = numbers.precision() == *precision && length < u32::MAX.into() && length == numbers.len() as u64;
            ensure(fits && seen.len() == numbers.len().div_ceil(64), "it does not hold the numbers that it lists")?;
            ensure(numbers.iter().fold(true, |all, number| all & number.is_finite()), "a number is not finite")?;
            ensure(
                *refused < 1 << 62 && health.is_sound() && health.tick == self.live.health.tick,
                "its counters are out of range",
            )?;
        }
        Ok(())
    }
}

fn check_form(form: &Form, populations: usize) -> Result<(), &'static str> {
    ensure(form.population.is_none_or(|population| (population as usize) < populations), "a population is missing")?;
    ensure(
        form.kind.scale().is_none_or(|[low, high]| low.max(-LARGEST) < high.min(LARGEST) && low < high),
        "a range is empty",
    )?;
    ensure(form.parts.iter().all(|part| part.ring().is_none() || part.ticks > 0), "a window is empty")
}

impl World {
    /// Goes on from a snapshot, in its own program or a changed one, and tells what the change has done.
    pub fn restore(
        program: Arc<Program>,
        options: Options,
        Snapshot(content, past): &Snapshot,
        allow_drop: bool,
    ) -> Result<(Self, Vec<Change>), CarryError> {
        let of_past =
            Options { census: Vec::new(), edges: options.edges.clone(), traced: Vec::new(), threads: 1, ..options };
        let (mut world, changes, keeps_fields) = Self::from_content(program, options, content, allow_drop)?;
        if changes.is_empty() && keeps_fields {
            world.restore_past(past, &of_past);
        }
        Ok((world, changes))
    }

    /// Also tells whether every field has the id that it had.
    pub(super) fn from_content(
        program: Arc<Program>,
        options: Options,
        content: &Content,
        allow_drop: bool,
    ) -> Result<(Self, Vec<Change>, bool), CarryError> {
        let written = Written { scheme: content.catalogue.scheme, precision: content.catalogue.precision };
        let (program, revisions, patches) = revised(program, &options.limits, |program| {
            let revisions = Patched::revise_all(&content.live.patches, program, written);
            let patches = Revision::table(&revisions, program);
            (revisions, patches)
        })?;
        let mut successor = Successor::new(program, options, (&content.catalogue.packed(), content.seed), patches)?;
        let mut changes = std::mem::take(&mut successor.transfer.changes);
        changes.extend(revisions.into_iter().flat_map(|revision| revision.changes));
        changes.extend(successor.transfer.casualties(content.live.source()));
        CarryError::check(changes.iter(), allow_drop)?;

        let parents: Vec<&[u32]> = content.parents.iter().map(|parents| &*parents.0).collect();
        let unrun =
            content.twin.as_ref().filter(|_| changes.is_empty()).map(|stored| (stored, successor.world.live.clone()));
        successor.settle(content.live.source(), &parents, &content.readings);
        let Successor { mut world, transfer } = successor;
        let twin = unrun.and_then(|(stored, mut twin)| {
            let revisions = Patched::revise_all(&stored.patches, world.program(), written);
            revisions.iter().for_each(|revision| revision.apply(&world.executable, &mut twin, &mut world.buffers));
            transfer.successions.rejoin(&parents, &world.executable, &mut twin);
            transfer.carry(stored.source(), &world.executable, &mut twin);
            revisions.iter().all(|revision| revision.changes.is_empty()).then_some(twin)
        });
        if let Some(saved) = &content.evolution {
            world.inherit_evolution(saved.clone(), twin, &changes);
        }
        changes.append(&mut world.take_edits(content.tables.as_deref()));
        let keeps_fields = transfer.fields.iter().zip(0..).all(|(new, old)| new.is_some_and(|(new, _)| new.0 == old));
        Ok((world, changes, keeps_fields))
    }
}
