//! Carries one simulation's numbers over, as a [`Transfer`] says.

use worldscript_bytecode::{DeviationId, FieldId, Floats};
use worldscript_lanes::FloatsMut;
use worldscript_stdlib::{LARGEST, Precision, Setting, fold};

use super::catalogue::{Block, Part, What};
use super::difference::{Change, ChangeKind};
use super::members::Rows;
use super::rings::Ring;
use super::transfer::{Column, Records, ShortenedQueue, Single, Transfer, Unset};
use crate::executable::Executable;
use crate::health::Health;
use crate::key::{Key, OfDeviation, OfField, population};
use crate::lower::largest_sample;
use crate::readings::Reading;
use crate::simulation::Simulation;

/// An old simulation, in a machine or in a file.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub numbers: Floats<'a>,
    /// A bit for each number: whether it is a value that has had a reading.
    pub seen: &'a [u64],
    pub health: &'a Health,
    pub oscillated: bool,
    pub refused: u64,
}

impl<'a> Source<'a> {
    pub fn of(simulation: &'a Simulation) -> Self {
        let (numbers, seen) = (simulation.machine.cells(), simulation.log.seen());
        Self {
            numbers,
            seen,
            health: &simulation.health,
            oscillated: simulation.oscillated,
            refused: simulation.refused,
        }
    }

    pub fn has_seen(&self, at: usize) -> bool {
        self.seen[at / 64] >> (at % 64) & 1 == 1
    }

    fn ring(&self, (part, block): (Part, Block), instance: usize) -> Ring {
        Ring { block, instance, length: part.ticks, tick: self.health.tick }
    }
}

fn within([low, high]: [f64; 2], number: f64) -> f64 {
    number.clamp(low, high)
}

/// A value that goes from 32 bits to 64 becomes the decimal that it was shown as, so a reading of 0.7 is still 0.7.
#[inline]
fn widened([old, new]: [Precision; 2], what: What, number: f64) -> f64 {
    if old < new && what.is_on_scale() { old.shortest(number) } else { number }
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
                records.old.map(|block| source.numbers.slice(block.row(0)..block.row(0) + records.count as usize));
            intensities
                .iter()
                .zip(recorders.iter())
                .any(|(intensity, recorder)| intensity > 0.0 && records.follow(recorder).is_none())
        };
        changes.extend(
            self.records.iter().filter(is_closed).map(|records| Change::of(ChangeKind::DeviationClosed, &records.name)),
        );
        changes
    }

    /// `simulation` has its patches, and has not run.
    pub fn carry(&self, source: Source, executable: &Executable, simulation: &mut Simulation) {
        let kept = self.kept_values(source, executable, simulation);
        let cells = &mut simulation.machine.cells_mut();
        for &Single { from, to, what, bounds } in &self.singles {
            cells.set(to as usize, within(bounds, widened(self.precisions, what, source.numbers.get(from as usize))));
        }
        for column in &self.columns {
            column.carry(source, self.successions.rows(column.population), self.precisions, cells);
        }
        kept.into_iter().for_each(|(cell, value)| cells.set(cell, value));
        self.records.iter().for_each(|records| records.reassign(cells));
        for &(from, to, population) in &self.values {
            let rows = self.successions.rows(population).pairs();
            let seen = rows.filter(|(old, _)| source.has_seen(from as usize + old));
            seen.for_each(|(_, new)| simulation.log.see(to as usize + new));
        }
        (simulation.health, simulation.oscillated, simulation.refused) =
            (*source.health, source.oscillated, source.refused);
        simulation.health.set_tick_seconds(simulation.patches.setting(&executable.program, Setting::TickSeconds));
        simulation.recall_pasts(executable);
        simulation.answer_queries(executable);
        simulation.follow_readings(executable);
    }

    /// The cells, with their numbers, that stay as the new world has them because the old had no value there.
    fn kept_values(&self, source: Source, executable: &Executable, simulation: &Simulation) -> Vec<(usize, f64)> {
        let mut kept = Vec::new();
        for &Unset { ready, field, population } in &self.unset {
            let firsts = [OfField::Value, OfField::Goal].map(|part| simulation.cells_of(executable, field, part).start);
            let rows = self.successions.rows(population).pairs();
            let cells = rows.filter(|(old, _)| source.numbers.get(ready.row(0) + old) == 0.0);
            let cells = cells.flat_map(|(_, new)| firsts.map(|first| first + new));
            kept.extend(cells.map(|cell| (cell, simulation.machine.cells().get(cell))));
        }
        kept
    }

    /// A reading for the new program, unless its field or instance is gone.
    pub fn readdress(&self, reading: Reading) -> Option<Reading> {
        let (field, population) = (*self.fields.get(reading.field.index())?)?;
        let value = self.precisions[1].round(widened(self.precisions, What::Value, reading.value));
        Some(Reading { field, instance: self.successions.rows(population).follow(reading.instance)?, value })
    }
}

impl Column {
    fn carry(&self, source: Source, rows: &Rows, precisions: [Precision; 2], cells: &mut FloatsMut) {
        let ((old, from), (new, to)) = (self.from, self.to);
        let widened = |number| widened(precisions, new.what, number);
        // A Track's window is normalised to within rounding, unless its range is open. Its squares must not overflow.
        let samples = self.extents.map(|[_, extent]| match largest_sample(precisions[1]) {
            largest if extent.is_open => [-largest, largest],
            _ => [-1.0, 2.0],
        });
        if let Some(opcode) = new.ring().filter(|_| old.ticks != new.ticks || self.is_rescaled) {
            let bounds = match new.what {
                What::Window | What::Mistakes => [-LARGEST, LARGEST],
                What::Moments => [-1.0, 1.0].map(|sign| sign * largest_sample(precisions[1])),
                _ => samples.unwrap_or(self.bounds),
            };
            let convert = |number: f64| match self.extents.filter(|_| self.is_rescaled) {
                Some([old, new]) => {
                    within(bounds, (new.clamp(old.origin() + number * old.span) - new.origin()) / new.span)
                }
                None => within(bounds, widened(number)),
            };
            for (old, new) in rows.pairs() {
                source.ring(self.to, new).refill(opcode, cells, source.ring(self.from, old), source.numbers, convert);
            }
            return;
        }
        for row in 0..new.rows() {
            let bounds = samples.filter(|_| row < new.ticks).unwrap_or(self.bounds);
            let (from, to) = (from.row(row), to.row(row));
            if let Rows::Same(count) = *rows {
                let numbers = source.numbers.slice(from..from + count as usize);
                cells.copy(to, numbers, |number| within(bounds, widened(number)));
            } else {
                rows.pairs().for_each(|(old, new)| {
                    cells.set(to + new, within(bounds, widened(source.numbers.get(from + old))))
                });
            }
        }
    }
}

impl Records {
    fn follow(&self, recorder: f64) -> Option<u32> {
        *self.recorders.get(recorder as usize)?
    }

    /// A record follows its rule to its new position, and goes when its rule has gone.
    fn reassign(&self, cells: &mut FloatsMut) {
        let (parts, count) = &self.new;
        for (_, recorders) in parts.iter().filter(|(part, _)| part.what == What::Deviation(OfDeviation::Recorder)) {
            for instance in 0..*count as usize {
                match self.follow(cells.get(recorders.row(0) + instance)) {
                    Some(position) => cells.set(recorders.row(0) + instance, position.into()),
                    None => parts.iter().for_each(|(_, block)| cells.set(block.row(0) + instance, 0.0)),
                }
            }
        }
    }
}

/// What follows from the rest is worked out and not stored, so it is right for a changed program too.
impl Simulation {
    fn recall_pasts(&mut self, executable: &Executable) {
        for &(field, ticks) in &executable.analysis.pasts {
            let (first, stride) = self.ring_of(executable, Key::Field(field, OfField::History(ticks)));
            let oldest = first + ((self.health.tick + 1) % u64::from(ticks)) as usize * stride;
            let past = self.cells_of(executable, field, OfField::Past(ticks));
            self.machine.cells_mut().copy_within(oldest..oldest + past.len(), past.start);
        }
    }

    pub(crate) fn answer_queries(&mut self, executable: &Executable) {
        let (program, analysis) = (&*executable.program, &executable.analysis);
        let mut highest = foldhash::HashMap::default();
        for (declared, id) in
            program.deviations.iter().zip((0..).map(DeviationId)).filter(|_| !analysis.queries.is_empty())
        {
            for instance in 0..self.machine.hierarchy().count(population(declared.scope)) {
                let [intensity, recorder] = [OfDeviation::Intensity, OfDeviation::Recorder]
                    .map(|part| self.get(executable, Key::Deviation(id, part), instance).unwrap_or(0.0));
                if let Some(action) =
                    analysis.recorders.get(id.index()).get(recorder as usize).filter(|_| intensity > 0.0)
                {
                    let row = program.rule(action.rule);
                    let (recording, _) = action.recording(row.shape);
                    let by_level: &mut [f64; 4] =
                        highest.entry(fold(program.text(row.id(recording.kind)))).or_default();
                    by_level[..=recording.level as usize].iter_mut().for_each(|answer| *answer = answer.max(intensity));
                }
            }
        }
        for &(kind, level) in &analysis.queries {
            let answer = highest.get(&fold(program.text(kind))).map_or(0.0, |by_level| by_level[level as usize]);
            self.set(executable, Key::Query(kind, level), 0, answer);
        }
    }

    /// A sensor waits unless it has had a reading, and a field that no longer steps is at its goal.
    fn follow_readings(&mut self, executable: &Executable) {
        for (field, id) in executable.program.fields.iter().zip((0..).map(FieldId)) {
            if field.role.is_computed() || executable.analysis.traits.of(id).steps && !field.role.awaits_reading() {
                continue;
            }
            let [values, goals] = [OfField::Value, OfField::Goal].map(|part| self.cells_of(executable, id, part));
            if field.role.awaits_reading() {
                let (ready, log) = (self.cells_of(executable, id, OfField::Ready), &self.log);
                self.machine.cells_mut().write(ready, values.clone().map(|cell| f64::from(log.has_seen(cell))));
            }
            if !executable.analysis.traits.of(id).steps {
                self.machine.cells_mut().copy_within(goals, values.start);
            }
        }
    }
}
