//! Takes stock of a loaded program: which of its variables outlast a Tick, what each means, and where it lies.

use foldhash::HashMap;
use worldscript_bytecode::{
    Action, DeviationId, EventId, FieldId, FormulaId, Modification, Op, Program, Reg, Role, Row, RuleId, Scope, Shape,
    Spelling, StateId, Timing, Verb, Words,
};
use worldscript_lanes::Machine;
use worldscript_stdlib::Projection;

use super::catalogue::{Block, Catalogue, Form, Holder, Kind, Part, What};
use super::members::{Ids, Members, populations};
use super::outline::{Digests, Outline};
use crate::blueprint::Blueprint;
use crate::key::{Key, OfCode, OfDeviation, OfEvent, OfField, OfRule, OfTrack, Queued};

pub(super) struct Stock {
    pub catalogue: Catalogue,
    pub blocks: Vec<Block>,
}

struct Taking<'a> {
    blueprint: &'a Blueprint,
    program: &'a Program,
    machine: &'a Machine,
    states: Vec<StateId>,
    stock: Stock,
    forms: HashMap<Form, u32>,
    /// Those of the holder in hand.
    parts: Vec<(Part, Block)>,
    form: Form,
}

fn has_windows(shape: &Shape) -> bool {
    shape.code.iter().any(|op| matches!(op, Op::Smooth(..) | Op::ErrorRate { .. }))
}

fn remembers(shape: &Shape) -> bool {
    let is_delayed = |(modification, _): (&Modification, _)| matches!(modification.timing, Timing::Delayed { .. });
    shape.attributes.is_timed() || has_windows(shape) || shape.modifications().any(is_delayed)
}

impl Stock {
    pub fn take(blueprint: &Blueprint, machine: &Machine, ids: &Ids) -> Self {
        let program = &*blueprint.program;
        let states: Vec<_> = populations(program).collect();
        let populations = states.iter().map(|&state| Members::of(program, state, machine.kinship(), ids)).collect();
        let stock = Self { catalogue: Catalogue { populations, ..Catalogue::default() }, blocks: Vec::new() };
        let form = Form { kind: Kind::Rule, population: None, parts: Vec::new() };
        let mut taking =
            Taking { blueprint, program, machine, states, stock, forms: HashMap::default(), parts: Vec::new(), form };

        (0..program.fields.len() as u32).for_each(|field| taking.field(field.into()));
        let remembering: Vec<bool> = program.shapes.iter().map(remembers).collect();
        for (_, rule) in program.rules.shapes.iter().zip(0..).filter(|(shape, _)| remembering[shape.index()]) {
            taking.rule(RuleId(rule));
        }
        program.guards().into_iter().for_each(|formula| taking.guard(formula));
        (0..program.events.len() as u32).for_each(|event| taking.event(event.into()));
        (0..program.deviations.len() as u32).for_each(|deviation| taking.deviation(deviation.into()));
        taking.stock
    }
}

impl Taking<'_> {
    /// Adds a part to the holder in hand, if the program has its variable.
    fn part(&mut self, key: Key, what: What, about: u64, ticks: u32) {
        let Some(var) = self.blueprint.vars.id(key) else { return };
        let (part, first) = (Part { what, about, ticks }, self.machine.place(var).expect("what lasts has cells"));
        let stride = part.ring().and_then(|_| self.machine.ring_stride(var)).unwrap_or(0);
        self.parts.push((part, Block { first: first as u32, stride: stride as u32 }));
    }

    fn close(&mut self, name: impl ToString, kind: Kind, scope: Scope) {
        self.parts.sort_by_key(|&(part, _)| part);
        self.form.kind = kind;
        self.form.population = scope.and_then(|state| self.states.binary_search(&state).ok()).map(|at| at as u32);
        self.form.parts.clear();
        for (part, block) in self.parts.drain(..) {
            self.form.parts.push(part);
            self.stock.blocks.push(block);
        }
        let Catalogue { forms, holders, .. } = &mut self.stock.catalogue;
        let form = self.forms.get(&self.form).copied().unwrap_or_else(|| {
            self.forms.insert(self.form.clone(), forms.len() as u32);
            forms.push(self.form.clone());
            forms.len() as u32 - 1
        });
        holders.push(Holder { name: name.to_string(), form });
    }

    fn field(&mut self, field: FieldId) {
        use OfField::*;
        let (program, scale) = (self.program, self.program.scale(field));
        for (part, what) in [(Value, What::Value), (Goal, What::Goal), (Started, What::Started), (Fresh, What::Fresh)] {
            self.part(Key::Field(field, part), what, 0, 0);
        }
        for &(_, ticks) in self.blueprint.survey.pasts.range((field, 0)..=(field, u32::MAX)) {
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
        let kind = Kind::Field([scale.low, scale.high].map(f32::to_bits));
        self.close(program.field_name(field), kind, program.scope(field));
    }

    fn rule(&mut self, rule: RuleId) {
        let (program, row) = (self.program, self.program.rule(rule));
        self.part(Key::Rule(rule, OfRule::Run), What::Run, 0, 0);
        self.part(Key::Rule(rule, OfRule::Rest), What::Rest, 0, 0);
        let mut digests = Digests::default();
        for ((action, _), index) in row.shape.all_actions().zip(0..) {
            let Action::Modify(Modification { target, verb, timing: Timing::Delayed { longest, .. }, .. }) = *action
            else {
                continue;
            };
            // What waits is an amount or a target, however the action worked it out.
            let place = program.place_name(row.id(target.field), target.instance);
            let about = digests.next(format_args!("{place}{}", if verb == Verb::Set { "=" } else { "+" }));
            for part in [Queued::Strength, Queued::Amount, Queued::Gain, Queued::Forceful] {
                self.part(Key::Rule(rule, OfRule::Queue(index, part)), What::Queue(part), about, longest);
            }
        }
        self.windows(row, |part| Key::Rule(rule, OfRule::Code(part)));
        self.close(program.rule_name(rule), Kind::Rule, row.shape.scope);
    }

    fn guard(&mut self, formula: FormulaId) {
        let row = self.program.formula(formula);
        if has_windows(row.shape) {
            self.windows(row, |part| Key::Formula(formula, part));
            let words = Words::new(self.program, row).spelled(Spelling::Chinese).condition();
            self.close(words, Kind::Guard, row.shape.scope);
        }
    }

    fn windows(&mut self, row: Row, key: impl Fn(OfCode) -> Key) {
        if !has_windows(row.shape) {
            return;
        }
        let (outline, mut digests) = (Outline::new(self.program, row), Digests::default());
        for (op, reg) in row.shape.code.iter().zip((0..).map(Reg)) {
            if let Op::Smooth(_, ticks) | Op::ErrorRate { ticks, .. } = *op {
                let call = outline.words().expression(reg);
                let about = digests.next(call.rsplit_once(',').map_or(&*call, |(without_length, _)| without_length));
                self.part(key(OfCode::Window(reg)), What::Window, about, ticks);
                self.part(key(OfCode::Mistakes(reg)), What::Mistakes, about, ticks);
                self.part(key(OfCode::Actual(reg)), What::Actual, about, 0);
                self.part(key(OfCode::Sampled(reg)), What::Sampled, about, 0);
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
        let (deeds, mut digests) = (self.blueprint.survey.recorders.get(id.index()), Digests::default());
        let recorders = deeds.iter().map(|deed| digests.next(program.rule_name(deed.rule))).collect();
        self.close(program.deviation_name(id), Kind::Deviation(recorders), program.deviations[id.index()].scope);
    }
}
