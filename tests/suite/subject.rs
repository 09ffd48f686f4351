//! The real toolchain, driven by a generated case.

use std::collections::BTreeSet;
use std::collections::HashMap;
use std::sync::Arc;

use worldscript_bytecode::{EventId, FieldId, Image, Limits, Program, Readable, RuleId, Slot, StateId, TrackId};
use worldscript_grammar::{Language, Severity, render};
use worldscript_stdlib::{Gauge, Projection};
use worldscript_tests::generate::Inputs;
use worldscript_tests::reference::{Deviation, Line, Reading, Subject};
use worldscript_tests::{model, print};
use worldscript_vm::{DeviationName, EdgeList, Notice, Options, World};

/// Saves the source behind a failure, and returns its path.
pub fn keep(name: &str, source: &str) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, source).unwrap();
    path
}

pub fn compile(source: &str) -> Image {
    let compilation = worldscript_compiler::compile(source, &Default::default());
    compilation.image.unwrap_or_else(|| {
        let errors: Vec<_> =
            compilation.diagnostics.into_iter().filter(|one| one.severity == Severity::Error).collect();
        panic!("{}", render(&errors, &keep("refused.ws", source), source, Language::English, false))
    })
}

pub fn verify(image: Image) -> Arc<Program> {
    Arc::new(Program::verify(image, &Limits::default()).expect("what the compiler makes passes the verifier"))
}

pub fn one_thread() -> Options {
    Options { threads: 1, ..Options::default() }
}

fn networks(model: &model::Program, program: &Program) -> Vec<(StateId, Arc<EdgeList>)> {
    let network = |(state, space): (&usize, &model::Space)| {
        let (model::Space::Network { edges, .. }, mut list) = (space, EdgeList::default()) else { return None };
        edges.iter().for_each(|edge| list.push(&edge.from.to_string(), &edge.to.to_string(), edge.weight));
        Some((program.find_state(&format!("s{state}")).unwrap(), Arc::new(list)))
    };
    model.spaces.iter().filter_map(network).collect()
}

/// A running world, whose parts go by their positions in the model.
pub struct Run<'a> {
    pub world: World,
    model: &'a model::Program,
    states: Vec<StateId>,
    fields: Vec<FieldId>,
    events: Vec<EventId>,
    tracks: Vec<TrackId>,
    rules: HashMap<RuleId, usize>,
}

impl<'a> Run<'a> {
    pub fn new(model: &'a model::Program, program: &Arc<Program>, options: Options) -> Self {
        let field = |field| program.find_field(&print::field_name(model, field)).unwrap();
        let event = |event| program.find_event(&print::event_name(event)).unwrap();
        let rule = |rule| (program.find_rule(&print::rule_name(rule)).unwrap(), rule);
        let fields: Vec<_> = (0..model.fields.len()).map(field).collect();
        let track = |track: &model::Track| {
            TrackId(program.tracks.iter().position(|real| real.field == fields[track.field]).unwrap() as u32)
        };
        Self {
            world: World::new(Arc::clone(program), Options { edges: networks(model, program), ..options }).unwrap(),
            model,
            states: (0..model.states.len()).map(|state| program.find_state(&format!("s{state}")).unwrap()).collect(),
            events: (0..model.events.len()).map(event).collect(),
            tracks: model.tracks.iter().map(track).collect(),
            rules: (0..model.rules.len()).map(rule).collect(),
            fields,
        }
    }

    pub fn patch(&mut self, inputs: &Inputs) {
        for patch in &inputs.patches {
            let slot: Slot = self.world.program().slot(&patch.key.name(self.model)).unwrap();
            self.world.patch(&[(slot, patch.value)]).unwrap();
        }
    }

    /// Those for rows that there are.
    pub fn readings(&self, inputs: &Inputs) -> Vec<Reading> {
        inputs.readings.iter().filter(|reading| self.has_row(reading)).copied().collect()
    }

    fn has_row(&self, reading: &Reading) -> bool {
        reading.instance < self.count(self.model.fields[reading.field].state)
    }

    fn count(&self, state: usize) -> usize {
        self.world.count((state != model::WORLD).then(|| self.states[state])) as usize
    }

    pub fn feed(&mut self, inputs: &Inputs) {
        for reading in &inputs.readings {
            if self.has_row(reading) {
                self.world.feed(self.fields[reading.field], reading.instance as u32, reading.value).unwrap();
            }
        }
    }

    pub fn step(&mut self, inputs: &Inputs) {
        self.world.turn_over();
        self.patch(inputs);
        self.feed(inputs);
        self.world.step();
    }

    pub fn read(&self, subject: Subject) -> f64 {
        let number = match subject {
            Subject::Count(state) => Some(self.count(state) as f64),
            Subject::Parent(state, _) if self.model.states[state].parent == Some(model::WORLD) => Some(0.0),
            Subject::Parent(state, row) => self.world.parent_of(self.states[state], row as u32).map(f64::from),
            Subject::Id(state, row) => {
                self.world.instances().of(Some(self.states[state])).id(row as u32).map(|id| id.parse().unwrap())
            }
            _ => self.readable(subject).and_then(|readable| self.world.read(readable)),
        };
        number.unwrap_or(f64::NAN)
    }

    pub fn readable(&self, subject: Subject) -> Option<Readable> {
        Some(match subject {
            Subject::Field(field, instance) => Readable::Field(self.fields[field], instance as u32),
            Subject::Event(event, instance) => Readable::Event(self.events[event], instance as u32),
            Subject::Trend(track, which, instance) => Readable::Trend(self.tracks[track], which, instance as u32),
            Subject::Gauge(gauge) => Readable::Gauge(gauge),
            Subject::Count(_) | Subject::Parent(..) | Subject::Id(..) => return None,
        })
    }

    /// The events, deviations and alarms of the last Tick.
    pub fn lines(&self) -> BTreeSet<Line> {
        let program = self.world.program();
        let deviation = |name, instance: u32| match name {
            DeviationName::Automatic(automatic) => Deviation::Automatic(automatic),
            DeviationName::Declared(id) => {
                let name = program.text(program.deviations[id.index()].name);
                Deviation::Declared(name[1..].parse().unwrap(), instance as usize)
            }
        };
        let mut lines = BTreeSet::new();
        self.world.notices(|notice| {
            let line = match notice {
                Notice::Event { event, rule, instance, .. } => {
                    let event = self.events.iter().position(|&known| known == event).unwrap();
                    Line::Event { rule: self.rules[&rule], instance: instance as usize, event }
                }
                Notice::Deviation(record) => Line::Status(deviation(record.name, record.instance), record.status),
                Notice::Alarm { deviation: name, instance, standing, .. } => {
                    (if standing { Line::Alarm } else { Line::AlarmEnd })(deviation(name, instance))
                }
                _ => return,
            };
            assert!(lines.insert(line), "{line:?} is in the event stream twice");
        });
        lines
    }

    /// What evolution logged on the last Tick.
    pub fn evolution_log(&self) -> Vec<String> {
        let mut log = Vec::new();
        self.world.notices(|notice| {
            if let Notice::Evolution(entry) = notice {
                log.push(format!("{entry:?}"));
            }
        });
        log
    }

    /// The bits of every number that the world shows.
    pub fn bits(&self) -> Vec<u64> {
        self.subjects().into_iter().map(|subject| self.read(subject).to_bits()).collect()
    }

    pub fn subjects(&self) -> Vec<Subject> {
        let model = self.model;
        let mut subjects = Vec::from(Gauge::ALL.map(Subject::Gauge));
        for field in 0..model.fields.len() {
            subjects.extend((0..self.count(model.fields[field].state)).map(|instance| Subject::Field(field, instance)));
        }
        for (event, &state) in model.events.iter().enumerate() {
            subjects.extend((0..self.count(state)).map(|instance| Subject::Event(event, instance)));
        }
        for (index, track) in model.tracks.iter().enumerate() {
            let projections = |instance| Projection::ALL.map(|which| Subject::Trend(index, which, instance));
            subjects.extend((0..self.count(model.fields[track.field].state)).flat_map(projections));
        }
        for state in 1..model.states.len() {
            subjects.extend((0..self.count(state)).map(|instance| Subject::Parent(state, instance)));
        }
        subjects
    }
}
