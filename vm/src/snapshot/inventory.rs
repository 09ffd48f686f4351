//! Lists a loaded program: which of its variables outlast a Tick, what each means, and where it lies.

use std::borrow::Cow;

use foldhash::HashMap;
use worldscript_bytecode::fingerprint::hash_name;
use worldscript_bytecode::spec::StateKept;
use worldscript_bytecode::{
    Action, DeviationId, EventId, FieldId, FormulaId, Instances, Modification, Program, Reg, Role, Row, RuleId, Scope,
    Shape, StateId, Timing, Verb,
};
use worldscript_lanes::Machine;
use worldscript_stdlib::Projection;

use super::catalogue::{Block, Catalogue, Form, Holder, Inventory, Kind, Part, What};
use super::fingerprints::{Occurrences, Scheme};
use super::members::{StoredPopulation, populations};
use crate::executable::Executable;
use crate::key::{Key, OfCode, OfDeviation, OfEvent, OfField, OfRule, OfTrack, Queued};
use crate::lower::goal_part;

struct InventoryBuilder<'a> {
    executable: &'a Executable,
    program: &'a Program,
    machine: &'a Machine,
    states: Vec<StateId>,
    catalogue: Catalogue,
    blocks: Vec<Block>,
    forms: HashMap<Form, u32>,
    /// Those of the holder in hand.
    parts: Vec<(Part, Block)>,
    form: Form,
}

/// The variables that an operation keeps for itself.
fn kept(state: StateKept, reg: Reg) -> Vec<(OfCode, What)> {
    let window = (OfCode::Window(reg), What::Window);
    match state {
        StateKept::Nothing | StateKept::History | StateKept::Age => Vec::new(),
        StateKept::Extreme => vec![(OfCode::Window(reg), What::Extremes)],
        StateKept::Moments => vec![(OfCode::Window(reg), What::Moments)],
        StateKept::Rises => vec![
            (OfCode::Window(reg), What::Rises),
            (OfCode::Actual(reg), What::Last),
            (OfCode::Sampled(reg), What::Sampled),
        ],
        StateKept::Window => vec![window],
        StateKept::Tally => vec![
            window,
            (OfCode::Mistakes(reg), What::Mistakes),
            (OfCode::Actual(reg), What::Actual),
            (OfCode::Sampled(reg), What::Sampled),
        ],
    }
}

fn has_windows(shape: Shape) -> bool {
    shape.code().any(|(reg, instruction)| !kept(instruction.op.spec().state, reg).is_empty())
}

fn remembers(shape: Shape) -> bool {
    shape.is_timed() || has_windows(shape) || shape.delays()
}

impl Inventory<'_> {
    pub fn of(executable: &Executable, machine: &Machine, instances: &Instances, scheme: Scheme) -> Self {
        let program = &*executable.program;
        let states: Vec<_> = populations(program).collect();
        let populations = states.iter().map(|&state| StoredPopulation::of(executable, state, instances)).collect();
        let catalogue = Catalogue { precision: program.precision, scheme, populations, ..Catalogue::default() };
        let (blocks, forms, parts) = Default::default();
        let form = Form { kind: Kind::Rule, population: None, parts: Vec::new() };
        let mut builder =
            InventoryBuilder { executable, program, machine, states, catalogue, blocks, forms, parts, form };

        (0..program.fields.len() as u32).for_each(|field| builder.field(field.into()));
        let remembering: Vec<bool> = program.shapes.iter().map(remembers).collect();
        for (_, rule) in program.rules.shapes.iter().zip(0..).filter(|(shape, _)| remembering[shape.index()]) {
            builder.rule(RuleId(rule));
        }
        let losses = executable.analysis.objectives.iter().filter_map(|objective| objective.formula());
        program.guards().into_iter().chain(losses).for_each(|formula| builder.guard(formula));
        (0..program.events.len() as u32).for_each(|event| builder.event(event.into()));
        (0..program.deviations.len() as u32).for_each(|deviation| builder.deviation(deviation.into()));
        Self::new(Cow::Owned(builder.catalogue), builder.blocks)
    }
}

impl InventoryBuilder<'_> {
    /// Adds a part to the holder in hand, if the program has its variable.
    fn part(&mut self, key: Key, what: What, about: u64, ticks: u32) {
        let Some(var) = self.executable.vars.id(key) else { return };
        let (part, first) = (Part { what, about, ticks }, self.machine.place(var).expect("what lasts has cells"));
        let stride = what.ring().and_then(|_| self.machine.ring_stride(var)).unwrap_or(0);
        self.parts.push((part, Block { first: first as u32, stride: stride as u32 }));
    }

    fn close(&mut self, name: impl ToString, kind: Kind, scope: Scope) {
        self.parts.sort_by_key(|&(part, _)| part);
        self.form.kind = kind;
        self.form.population = scope.and_then(|state| self.states.binary_search(&state).ok()).map(|at| at as u32);
        self.form.parts.clear();
        for (part, block) in self.parts.drain(..) {
            self.form.parts.push(part);
            self.blocks.push(block);
        }
        let Catalogue { forms, holders, .. } = &mut self.catalogue;
        let form = self.forms.get(&self.form).copied().unwrap_or_else(|| {
            self.forms.insert(self.form.clone(), forms.len() as u32);
            forms.push(self.form.clone());
            forms.len() as u32 - 1
        });
        holders.push(Holder { name: name.to_string(), form });
    }

    fn field(&mut self, field: FieldId) {
        use OfField::*;
        let (program, scale) = (self.program, self.program.scale(field).rounded(self.program.precision));
        for (part, what) in [
            (Value, What::Value),
            (goal_part(program, field), What::Goal),
            (Ready, What::Ready),
            (Fresh, What::Fresh),
            (Age, What::Age),
        ] {
            self.part(Key::Field(field, part), what, 0, 0);
        }
        for ticks in self.executable.analysis.pasts_of(field) {
            self.part(Key::Field(field, History(ticks)), What::History, 0, ticks);
        }
        for &track in program.tracks_of(field) {
            let line = [OfTrack::Window, OfTrack::Full, OfTrack::Level, OfTrack::Heading, OfTrack::Projected];
            for part in line.into_iter().chain(Projection::ALL.map(OfTrack::Projection)) {
                self.part(Key::Track(track, part), What::Track(part), 0, program.tracks[track.index()].window);
            }
        }
        if let Role::Derived(formula) = program.field(field).role {
            self.windows(program.formula(formula), |part| Key::Formula(formula, part));
        }
        let kind = Kind::Field([scale.low, scale.high].map(f64::to_bits));
        self.close(program.field_name(field), kind, program.scope(field));
    }

    fn rule(&mut self, rule: RuleId) {
        let (program, row) = (self.program, self.program.rule(rule));
        self.part(Key::Rule(rule, OfRule::Run), What::Run, 0, 0);
        self.part(Key::Rule(rule, OfRule::Rest), What::Rest, 0, 0);
        self.part(Key::Rule(rule, OfRule::Held), What::Held, 0, 0);
        let mut seen = Occurrences::default();
        for ((action, _), index) in row.shape.all_actions().zip(0..) {
            let Timing::Delayed { longest, .. } = action.timing() else { continue };
            let mut queue = |part, about, ticks| {
                self.part(Key::Rule(rule, OfRule::Queue(index, part)), What::Queue(part), about, ticks)
            };
            match *action {
                Action::Modify(Modification { target, verb, .. }) => {
                    // What waits is an amount or a target, however the action worked it out.
                    let (place, sign) = (
                        program.place_name(row.id(target.field), target.instance),
                        if verb == Verb::Set { "=" } else { "+" },
                    );
                    let about = seen.next(hash_name(format_args!("{place}{sign}")));
                    let parts = [Queued::Strength, Queued::Amount, Queued::Gain, Queued::Forceful];
                    parts.into_iter().for_each(|part| queue(part, about, longest));
                }
                Action::Emerge { event, .. } => {
                    let about = seen.next(hash_name(program.event_name(row.id(event))));
                    let data = (0..action.operands().count() as u32).map(Queued::Datum);
                    [Queued::Strength, Queued::Firings]
                        .into_iter()
                        .chain(data)
                        .for_each(|it| queue(it, about, longest + 1));
                }
                _ => {}
            }
        }
        self.windows(row, |part| Key::Rule(rule, OfRule::Code(part)));
        self.close(program.rule_name(rule), Kind::Rule, row.shape.scope);
    }

    fn guard(&mut self, formula: FormulaId) {
        let row = self.program.formula(formula);
        if has_windows(row.shape) {
            self.windows(row, |part| Key::Formula(formula, part));
            self.close(self.catalogue.scheme.fingerprints().guard(self.program, row), Kind::Guard, row.shape.scope);
        }
    }

    fn windows(&mut self, row: Row, key: impl Fn(OfCode) -> Key) {
        let mut seen = Occurrences::default();
        for (reg, spec) in row.shape.code().map(|(reg, instruction)| (reg, instruction.op.spec())) {
            let parts = kept(spec.state, reg);
            if !parts.is_empty() {
                let about = seen.next(self.catalogue.scheme.fingerprints().window(self.program, row, reg));
                for (part, what) in parts {
                    self.part(key(part), what, about, spec.ticks.filter(|_| what.ring().is_some()).unwrap_or(0));
                }
            }
        }
    }

    fn event(&mut self, event: EventId) {
        self.part(Key::Event(event, OfEvent::Strength), What::Strength, 0, 0);
        self.close(self.program.event_name(event), Kind::Event, self.program.events[event.index()].scope);
    }

    fn deviation(&mut self, id: DeviationId) {
        use OfDeviation::*;
        let program = self.program;
        for part in [Intensity, Status, Recorder, Level, Streak, Opened(0), Opened(1)] {
            self.part(Key::Deviation(id, part), What::Deviation(part), 0, 0);
        }
        let (actions, mut seen) = (self.executable.analysis.recorders.get(id.index()), Occurrences::default());
        let recorders = actions.iter().map(|action| seen.next(hash_name(program.rule_name(action.rule)))).collect();
        self.close(program.deviation_name(id), Kind::Deviation(recorders), program.deviations[id.index()].scope);
    }
}
