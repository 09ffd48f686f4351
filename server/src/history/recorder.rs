//! The Tick thread's part: it fills the open frame.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;
use worldscript::bytecode::{FieldId, Instances};
use worldscript::stdlib::{SECOND, Setting};
use worldscript::vm::Location;
use worldscript::{Departure, Error, ErrorKind, Result, World, message};

use super::frame::{Cell, Column, Frame, Span};
use super::{JOINED, MOST_FRAMES, MOST_VALUES, Past, Question, Series, Shared, TIERS, Task};

/// While more than this waits to be stored, the open frame grows longer.
const MOST_QUEUED: u64 = 8 << 20;
/// A frame ends at so long a pause, which it would otherwise hide.
const DOWNTIME: i64 = 10 * SECOND;

pub struct Recorder {
    tasks: mpsc::Sender<Task>,
    shared: Arc<Shared>,
    /// The fields that are kept, outside populations and in them.
    singles: Arc<[FieldId]>,
    of_populations: Vec<FieldId>,
    /// Of the singles, once a Tick has run in this program.
    locations: Vec<Location>,
    /// With the Ticks that it is to have.
    open: Option<(Box<Frame>, u64)>,
}

impl Recorder {
    pub(super) fn new(tasks: mpsc::Sender<Task>, shared: Arc<Shared>) -> Self {
        Self { tasks, shared, singles: Arc::new([]), of_populations: Vec::new(), locations: Vec::new(), open: None }
    }

    /// Finds the fields in the program that is now running: these, or else all. The error is the first that it lacks.
    pub fn follow(&mut self, world: &World, names: Option<&[String]>) -> Result<()> {
        let program = world.program();
        let mut fields = match names {
            None => Vec::from_iter((0..program.fields.len() as u32).map(FieldId)),
            Some(names) => names.iter().filter_map(|name| program.find_field(name)).collect(),
        };
        fields.sort_unstable();
        fields.dedup();
        let (singles, of_populations): (Vec<_>, _) =
            fields.into_iter().partition(|&field| program.scope(field).is_none());
        (self.singles, self.of_populations) = (singles[..singles.len().min(MOST_VALUES)].into(), of_populations);
        self.locations.clear();
        let Some(name) = names.into_iter().flatten().find(|name| program.find_field(name).is_none()) else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Name, message!("--history: `{name}` is not a field", "--history：`{name}` 不是字段")))
    }

    /// Call this after every Tick, with its start and its end.
    pub fn observe(&mut self, world: &World, times: [i64; 2]) {
        if self.singles.is_empty() && self.of_populations.is_empty() {
            return;
        }
        let (vm, span) = (world.vm(), Span { ticks: [world.tick(); 2], times });
        if self.locations.len() < self.singles.len() {
            self.locations = self.singles.iter().filter_map(|&field| vm.locate(field)).collect();
        }
        // Ticks on request take no time, and a pause between them is no downtime.
        if times[0] < times[1] && self.open.as_ref().is_some_and(|(frame, _)| frame.span.times[1] + DOWNTIME < times[0])
        {
            self.close(world);
        }
        let (mut frame, length) = self.open.take().unwrap_or_else(|| self.begin(world, span));
        frame.span = frame.span.to(span);
        frame.singles.1.iter_mut().zip(&self.locations).for_each(|(cell, &at)| cell.add(vm.value_at(at, 0)));
        for Column { field, by_row, .. } in &mut frame.columns {
            let values = vm.column(*field);
            by_row.resize(values.len(), Cell::EMPTY);
            by_row.iter_mut().zip(values.iter()).for_each(|(cell, value)| cell.add(value));
        }
        let is_finished = frame.span.length() >= length && self.shared.queued.load(Relaxed) < MOST_QUEUED;
        self.open = Some((frame, length));
        if is_finished {
            self.close(world);
        }
    }

    /// A frame is as short as it can be for the frames of the last tier to cover the time that is retained.
    fn begin(&self, world: &World, span: Span) -> (Box<Frame>, u64) {
        let mut values = self.singles.len();
        let columns = self.of_populations.iter().filter(|&&field| {
            let count = world.vm().count(world.program().scope(field)) as usize;
            let fits = values + count <= MOST_VALUES;
            values += if fits { count } else { 0 };
            fits
        });
        let columns = columns.map(|&field| Column { field, by_row: Vec::new(), retired: Vec::new() }).collect();
        let singles = (self.singles.clone(), vec![Cell::EMPTY; self.singles.len()]);
        let frame = Frame { span, program: world.program().clone(), singles, columns, instances: Instances::default() };

        let bytes = self.shared.frame_bytes.load(Relaxed).max(values as u64).max(1);
        let frames = (self.shared.budget / TIERS as u64 / bytes).clamp(JOINED as u64, MOST_FRAMES as u64);
        let seconds = (self.shared.age / SECOND) as f64 / (frames * JOINED.pow(TIERS as u32 - 1) as u64) as f64;
        (frame.into(), (seconds / world.vm().setting(Setting::TickSeconds)).ceil() as u64)
    }

    /// Finishes the open frame, however short it is.
    pub fn close(&mut self, world: &World) {
        if let Some((mut frame, _)) = self.open.take() {
            frame.instances = world.instances().clone();
            self.shared.queued.fetch_add(frame.bytes(), Relaxed);
            let _ = self.tasks.send(Task::Store(frame));
        }
    }

    pub fn retire(&mut self, world: &World, Departure { state, row, last }: Departure) {
        let (members, columns) =
            (world.instances().of(Some(state)), self.open.iter_mut().flat_map(|open| &mut open.0.columns));
        for column in columns.filter(|column| world.program().field(column.field).state == state) {
            column.by_row.resize(last as usize + 1, Cell::EMPTY);
            let cell = column.by_row.swap_remove(row as usize);
            column.retired.extend((cell.count > 0.0).then(|| (members.label(row).to_string(), cell)));
        }
    }

    pub fn keeps(&self, field: FieldId) -> bool {
        self.singles.binary_search(&field).or(self.of_populations.binary_search(&field)).is_ok()
    }

    /// When each of these Ticks started, in microseconds.
    pub fn date(&self, ticks: Vec<u64>) -> oneshot::Receiver<Vec<Option<i64>>> {
        let (reply, answer) = oneshot::channel();
        let _ = self.tasks.send(Task::Date(ticks, self.open.as_ref().map(|(frame, _)| frame.span), reply));
        answer
    }

    /// Adds the open frame to a question, and sends it after the frames that wait to be stored.
    pub fn ask(&self, world: &World, mut question: Question) -> oneshot::Receiver<Result<Past>> {
        let cell = |frame: &Frame, Series { field, id, .. }: &Series| {
            let Some(column) = frame.columns.iter().find(|column| column.field == *field) else {
                return frame.singles.0.binary_search(field).map_or(Cell::EMPTY, |at| frame.singles.1[at]);
            };
            let Some(id) = id else { return column.total() };
            let row = world.instances().of(world.program().scope(*field)).find(id);
            let retired = column.retired.iter().filter(|it| it.0 == *id).map(|it| it.1);
            retired.chain(row.and_then(|row| column.by_row.get(row as usize).copied())).fold(Cell::EMPTY, Cell::join)
        };
        question.open = self
            .open
            .as_ref()
            .map(|(frame, _)| (frame.span, question.series.iter().map(|it| cell(frame, it)).collect()));
        let (reply, answer) = oneshot::channel();
        let _ = self.tasks.send(Task::Answer(question.into(), reply));
        answer
    }
}
