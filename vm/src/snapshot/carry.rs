//! Carries one course's numbers over, as a [`Transfer`] says.

use worldscript_bytecode::{DeviationId, FieldId, HUGE};
use worldscript_lanes::Opcode;
use worldscript_stdlib::{Setting, fold};

use super::catalogue::{Block, Part, What};
use super::difference::{Change, ChangeKind};
use super::members::Rows;
use super::rings::Ring;
use super::transfer::{Column, Records, ShortenedQueue, Transfer};
use crate::blueprint::Blueprint;
use crate::course::Course;
use crate::key::{Key, OfDeviation, OfField, population};
use crate::ledger::Ledger;
use crate::readings::Reading;

/// An old course, in a machine or in a file.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub numbers: &'a [f32],
    /// A bit for each number: whether it is a value that has had a reading.
    pub seen: &'a [u64],
    pub ledger: &'a Ledger,
    pub oscillated: bool,
}

impl<'a> Source<'a> {
    pub fn of(course: &'a Course) -> Self {
        let (numbers, seen) = (course.machine.cells(), course.senses.seen());
        Self { numbers, seen, ledger: &course.ledger, oscillated: course.oscillated }
    }

    pub fn has_seen(&self, at: usize) -> bool {
        self.seen[at / 64] >> (at % 64) & 1 == 1
    }

    fn ring(&self, (part, block): (Part, Block), instance: usize) -> Ring {
        Ring { block, instance, length: part.ticks, tick: self.ledger.tick }
    }
}

fn within([low, high]: [f32; 2], number: f32) -> f32 {
    number.clamp(low, high)
}

impl Transfer {
    /// The queued delays and the deviations that carrying over would cut short.
    pub fn casualties(&self, source: Source) -> Vec<Change> {
        let is_cut = |queue: &&ShortenedQueue| {
            let waiting =
                |instance| source.ring(queue.old, instance).waiting(source.numbers).skip(queue.ticks as usize);
            (0..queue.count as usize).flat_map(waiting).any(|strength| strength > 0.0)
        };
        let mut changes: Vec<Change> = (self.queues.iter().filter(is_cut))
            .map(|queue| match queue.ticks {
                0 => Change::of(ChangeKind::DelayDropped, &queue.rule),
                ticks => Change::with(ChangeKind::DelayHastened, &queue.rule, ticks),
            })
            .collect();
        changes.dedup();
        let is_closed = |records: &&Records| {
            let [intensities, recorders] =
                records.old.map(|block| &source.numbers[block.row(0)..][..records.count as usize]);
            intensities
                .iter()
                .zip(recorders)
                .any(|(&intensity, &recorder)| intensity > 0.0 && records.follow(recorder).is_none())
        };
        changes.extend(
            self.records.iter().filter(is_closed).map(|records| Change::of(ChangeKind::DeviationClosed, &records.name)),
        );
        changes
    }

    /// `course` has its patches, and has not run.
    pub fn carry(&self, source: Source, blueprint: &Blueprint, course: &mut Course) {
        let cells = course.machine.cells_mut();
        for single in &self.singles {
            cells[single.to as usize] = within(single.bounds, source.numbers[single.from as usize]);
        }
        self.columns.iter().for_each(|column| column.carry(source, self.successions.rows(column.population), cells));
        self.records.iter().for_each(|records| records.reassign(cells));
        for &(from, to, population) in &self.values {
            let rows = self.successions.rows(population).pairs();
            let seen = rows.filter(|(old, _)| source.has_seen(from as usize + old));
            seen.for_each(|(_, new)| course.senses.see(to as usize + new));
        }
        (course.ledger, course.oscillated) = (*source.ledger, source.oscillated);
        course.ledger.set_tick_seconds(course.patches.setting(Setting::TickSeconds));
        course.recall_pasts(blueprint);
        course.answer_queries(blueprint);
        course.wait_afresh(blueprint);
    }

    /// A reading for the new program, unless its field or instance is gone.
    pub fn readdress(&self, reading: Reading) -> Option<Reading> {
        let (field, population) = (*self.fields.get(reading.field.index())?)?;
        Some(Reading { field, instance: self.successions.rows(population).follow(reading.instance)?, ..reading })
    }
}

impl Column {
    fn carry(&self, source: Source, rows: &Rows, cells: &mut [f32]) {
        let ((old, from), (new, to)) = (self.from, self.to);
        if let Some(opcode) = new.ring().filter(|_| old.ticks != new.ticks || self.scales.is_some()) {
            let bounds = match opcode {
                Opcode::Fit => [0.0, 1.0],
                Opcode::Mean => [-HUGE, HUGE],
                _ => self.bounds,
            };
            let convert = |number: f32| match self.scales {
                Some([old, new]) => within(bounds, (old[0] + number * (old[1] - old[0]) - new[0]) / (new[1] - new[0])),
                None => within(bounds, number),
            };
            for (old, new) in rows.pairs() {
                source.ring(self.to, new).refill(opcode, cells, source.ring(self.from, old), source.numbers, convert);
            }
            return;
        }
        for row in 0..new.rows() {
            // A Track's window is normalised, to within rounding, and its squares must not overflow.
            let bounds = if new.ring() == Some(Opcode::Fit) && row < new.ticks { [-1.0, 2.0] } else { self.bounds };
            let (numbers, cells) = (&source.numbers[from.row(row)..], &mut cells[to.row(row)..]);
            if let Rows::Same(count) = *rows {
                let pairs = cells[..count as usize].iter_mut().zip(numbers);
                pairs.for_each(|(cell, &number)| *cell = within(bounds, number));
            } else {
                rows.pairs().for_each(|(old, new)| cells[new] = within(bounds, numbers[old]));
            }
        }
    }
}

impl Records {
    fn follow(&self, recorder: f32) -> Option<u32> {
        *self.recorders.get(recorder as usize)?
    }

    /// A record follows its rule to its new position, and goes when its rule has gone.
    fn reassign(&self, cells: &mut [f32]) {
        let (parts, count) = &self.new;
        for (_, recorders) in parts.iter().filter(|(part, _)| part.what == What::Deviation(OfDeviation::Recorder)) {
            for instance in 0..*count as usize {
                match self.follow(cells[recorders.row(0) + instance]) {
                    Some(position) => cells[recorders.row(0) + instance] = position as f32,
                    None => parts.iter().for_each(|(_, block)| cells[block.row(0) + instance] = 0.0),
                }
            }
        }
    }
}

/// What follows from the rest is worked out and not stored, so it is right for a changed program too.
impl Course {
    fn recall_pasts(&mut self, blueprint: &Blueprint) {
        for &(field, ticks) in &blueprint.survey.pasts {
            let ring = blueprint.vars.id(Key::Field(field, OfField::History(ticks))).expect("every past has a ring");
            let (first, stride) = self.machine.place(ring).zip(self.machine.ring_stride(ring)).expect("it is a ring");
            let oldest = first + ((self.ledger.tick + 1) % u64::from(ticks)) as usize * stride;
            let past = self.cells_of(blueprint, field, OfField::Past(ticks));
            self.machine.cells_mut().copy_within(oldest..oldest + past.len(), past.start);
        }
    }

    fn answer_queries(&mut self, blueprint: &Blueprint) {
        let (program, survey) = (&*blueprint.program, &blueprint.survey);
        let mut highest = foldhash::HashMap::default();
        for (declared, id) in
            program.deviations.iter().zip((0..).map(DeviationId)).filter(|_| !survey.queries.is_empty())
        {
            for instance in 0..self.machine.kinship().count(population(declared.scope)) {
                let [intensity, recorder] = [OfDeviation::Intensity, OfDeviation::Recorder]
                    .map(|part| self.get(blueprint, Key::Deviation(id, part), instance).unwrap_or(0.0));
                if let Some(deed) = survey.recorders.get(id.index()).get(recorder as usize).filter(|_| intensity > 0.0)
                {
                    let row = program.rule(deed.rule);
                    let (recording, _) = deed.recording(row.shape);
                    let by_level: &mut [f32; 4] =
                        highest.entry(fold(program.text(row.id(recording.kind)))).or_default();
                    by_level[..=recording.level as usize].iter_mut().for_each(|answer| *answer = answer.max(intensity));
                }
            }
        }
        for &(kind, level) in &survey.queries {
            let answer = highest.get(&fold(program.text(kind))).map_or(0.0, |by_level| by_level[level as usize]);
            self.set(blueprint, Key::Query(kind, level), 0, answer);
        }
    }

    /// A field that has come to depend on an input with no reading yet starts again when that has one.
    fn wait_afresh(&mut self, blueprint: &Blueprint) {
        if blueprint.survey.waiting.inputs.is_empty() {
            return;
        }
        self.update_readiness(blueprint);
        let waits =
            |course: &Self, field: FieldId| course.get(blueprint, Key::Field(field, OfField::Ready), 0) == Some(0.0);
        for &field in &blueprint.program.computed {
            if waits(self, field) {
                let started = self.cells_of(blueprint, field, OfField::Started);
                self.machine.cells_mut()[started].fill(0.0);
            }
        }
    }
}
