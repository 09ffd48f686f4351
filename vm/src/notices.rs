//! The event stream: what the last Tick has to tell, read off the machine's flags when someone asks.

use smallvec::SmallVec;
use worldscript_bytecode::{Action, DeviationId, EventId, FieldId, Payload, RuleId, Scope, StateId, TextId, Timing};
use worldscript_lanes::{Flag, NO_PARENT};
use worldscript_stdlib::{Automatic, Level, Status};

use crate::analysis::ActionId;
use crate::key::{Key, OfDeviation, OfEvent, OfRule, Queued, population};
use crate::lower::ALARM_STREAK;
use crate::readings::MOST_SOURCES;
use crate::{EvolutionEntry, World, flag};

#[derive(Clone, Debug, PartialEq)]
pub enum Notice<'a> {
    Event {
        event: EventId,
        rule: RuleId,
        /// Of the rule's scope.
        instance: u32,
        scope: Scope,
        strength: f64,
        /// Whether the event did not emerge on the Tick before.
        onset: bool,
        payload: &'a [(TextId, Datum)],
    },
    Mark {
        text: TextId,
        rule: RuleId,
        instance: u32,
        scope: Scope,
        strength: f64,
    },
    /// A record that has opened or whose status has changed.
    Deviation(DeviationRecord),
    /// An alarm that has begun, or has ended.
    Alarm {
        deviation: DeviationName,
        instance: u32,
        rule: Option<RuleId>,
        standing: bool,
    },
    Evolution(EvolutionEntry<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    Number(f64),
    Text(TextId),
    Instance(StateId, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviationName {
    Declared(DeviationId),
    Automatic(Automatic),
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeviationRecord {
    pub name: DeviationName,
    pub instance: u32,
    /// The type and the rule of the strongest recording; an automatic deviation has neither.
    pub kind: Option<TextId>,
    pub rule: Option<RuleId>,
    pub level: Level,
    pub priority: Level,
    pub intensity: f64,
    pub radius: u32,
    pub status: Status,
    pub opened: u64,
    pub converged: Option<u64>,
    /// For an automatic deviation, how often this Tick detected it; else 1.
    pub count: u64,
    /// Fields, each with its instance.
    pub sources: Vec<(FieldId, u32)>,
}

impl DeviationRecord {
    /// As it is shown when something cuts it short.
    pub fn eliminated(self) -> Self {
        Self { status: Status::Eliminated, intensity: 0.0, ..self }
    }
}

impl World {
    /// What the last Tick put into the event stream: events and marks by rule and instance, then deviations, alarms and
    /// the evolution log.
    pub fn notices(&self, notify: impl FnMut(Notice)) {
        self.some_notices(|_| usize::MAX, notify);
    }

    /// The same, with the events and marks of only so many instances of each rule. Those of the others cost nothing.
    pub fn some_notices(&self, mut most: impl FnMut(RuleId) -> usize, mut notify: impl FnMut(Notice)) {
        let mut sides = SmallVec::<[_; 16]>::new();
        for flag in [flag::ANNOUNCED, flag::FELL_DUE] {
            self.live.machine.some_raised(flag, |side| most(RuleId(side / 2)), |raised| sides.push(raised));
        }
        sides.sort();
        sides.dedup();
        for (side, instance) in sides {
            self.announce(RuleId(side / 2), side % 2 == 1, instance, &mut notify);
        }
        for (deviation, instance) in self.raised_in_order(flag::STATUS_CHANGED) {
            self.declared_record(deviation.into(), instance)
                .into_iter()
                .for_each(|record| notify(Notice::Deviation(record)));
        }
        let automatic = || self.live.health.automatic.iter().zip(Automatic::ALL).filter(|_| self.has_ticked);
        for (_, kind) in automatic().filter(|(record, _)| record.changed) {
            self.automatic_record(kind).into_iter().for_each(|record| notify(Notice::Deviation(record)));
        }
        for (flag, standing) in [(flag::ALARM_BEGAN, true), (flag::ALARM_ENDED, false)] {
            for (deviation, instance) in self.raised_in_order(flag) {
                let rule = self.recorder(deviation.into(), instance).map(|action| action.rule);
                notify(Notice::Alarm {
                    deviation: DeviationName::Declared(deviation.into()),
                    instance,
                    rule,
                    standing,
                });
            }
        }
        for (record, kind) in automatic().filter(|(record, _)| record.alarm_changed()) {
            let (deviation, standing) = (DeviationName::Automatic(kind), record.is_alarmed());
            notify(Notice::Alarm { deviation, instance: 0, rule: None, standing });
        }
        if self.evolver.is_some() {
            let changed = self.raised_in_order(flag::STATUS_CHANGED).into_iter();
            let declared = changed.filter_map(|(deviation, instance)| self.declared_record(deviation.into(), instance));
            let automatic = automatic().filter(|(record, _)| record.changed);
            self.evolution_notices(declared.chain(automatic.filter_map(|it| self.automatic_record(it.1))), &mut notify);
        }
    }

    /// The fields downstream of a record's sources, each with the intensity that reaches it.
    pub fn spread(&self, record: &DeviationRecord) -> Vec<(FieldId, f64)> {
        if record.radius == 0 || record.status == Status::Eliminated {
            return Vec::new();
        }
        let fields: Vec<_> = record.sources.iter().map(|source| source.0).collect();
        let reached = self.graph().downstream(&fields, record.radius).into_iter();
        reached.map(|(field, steps)| (field, record.intensity * 0.5f64.powi(steps as i32))).collect()
    }

    /// Every record that is not yet eliminated.
    pub fn deviations(&self) -> impl Iterator<Item = DeviationRecord> + '_ {
        let declared = self.program().deviations.iter().zip((0..).map(DeviationId)).flat_map(move |(declared, id)| {
            (0..self.count(declared.scope)).filter_map(move |instance| self.declared_record(id, instance))
        });
        let automatic = Automatic::ALL.into_iter().filter_map(|kind| self.automatic_record(kind));
        declared.chain(automatic).filter(|record| record.status != Status::Eliminated)
    }

    /// The ends of one instance's deviations and alarms, for when it is about to leave.
    pub fn parting_notices(&self, state: StateId, instance: u32, mut notify: impl FnMut(Notice)) {
        let own = self.program().deviations.iter().zip((0..).map(DeviationId)).filter(|it| it.0.scope == Some(state));
        for (_, id) in own {
            let Some(record) = self.declared_record(id, instance).filter(|it| it.status != Status::Eliminated) else {
                continue;
            };
            let (deviation, rule) = (record.name, record.rule);
            notify(Notice::Deviation(record.eliminated()));
            if self.get(Key::Deviation(id, OfDeviation::Streak), instance) == f64::from(ALARM_STREAK) {
                notify(Notice::Alarm { deviation, instance, rule, standing: false });
            }
        }
    }

    /// The order of lanes is the planner's affair, so the stream does not follow it.
    pub(crate) fn raised_in_order(&self, flag: Flag) -> SmallVec<[(u32, u32); 16]> {
        let mut raised = SmallVec::new();
        // Making the iterator takes a good part of a small program's Tick, and most flags are rare.
        if self.live.machine.any(flag) {
            self.live.machine.raised(flag).for_each(|one| raised.push(one));
            raised.sort();
        }
        raised
    }

    fn announce(&self, rule: RuleId, otherwise: bool, instance: u32, notify: &mut impl FnMut(Notice)) {
        let row = self.program().rule(rule);
        let (scope, fired) = (row.shape.scope, self.get(Key::strength(rule, otherwise), instance));
        for ((action, _), index) in row.shape.all_actions().zip(0..).filter(|((_, side), _)| *side == otherwise) {
            let is_delayed = matches!(action.timing(), Timing::Delayed { .. });
            let due = |part| is_delayed.then(|| self.get(Key::Rule(rule, OfRule::Due(index, part)), instance));
            match (action, due(Queued::Strength).unwrap_or(fired)) {
                (_, ..=0.0) => {}
                (Action::Mark(text), strength) => {
                    notify(Notice::Mark { text: row.id(*text), rule, instance, scope, strength })
                }
                (Action::Emerge { event, payload, .. }, strength) => {
                    let event: EventId = row.id(*event);
                    let owner = self.row_in(scope, instance, self.program().events[event.index()].scope);
                    let onset = self.get(Key::Event(event, OfEvent::Before), owner) == 0.0;
                    let mut queued = (0..).map(|nth| due(Queued::Datum(nth)));
                    let mut datum = |payload| match payload {
                        Payload::Value(reg) => Datum::Number(
                            (queued.next().flatten())
                                .unwrap_or_else(|| self.get(Key::Rule(rule, OfRule::Payload(reg)), instance)),
                        ),
                        Payload::Text(text) => Datum::Text(row.id(text)),
                        Payload::Instance(state) => Datum::Instance(state, self.row_in(scope, instance, Some(state))),
                    };
                    let entries = payload.iter().map(|entry| (row.id(entry.key), datum(entry.value)));
                    let payload: &SmallVec<[_; 8]> = &entries.collect();
                    notify(Notice::Event { event, rule, instance, scope, strength, onset, payload });
                }
                _ => {}
            }
        }
    }

    /// An instance's own row, or that of its ancestor; 0 in a state that is no population, and [`NO_PARENT`] if it has none.
    pub fn row_in(&self, scope: Scope, instance: u32, ancestor: Scope) -> u32 {
        self.live.machine.hierarchy().ancestor_row(population(scope), instance, population(ancestor))
    }

    pub(crate) fn recorder(&self, deviation: DeviationId, instance: u32) -> Option<ActionId> {
        let position = self.get(Key::Deviation(deviation, OfDeviation::Recorder), instance);
        self.executable.analysis.recorders.get(deviation.index()).get(position as usize).copied()
    }

    /// A record is eliminated one Tick after it has converged.
    fn converged(&self, status: Status) -> Option<u64> {
        (status >= Status::Converged).then(|| self.tick().saturating_sub(u64::from(status == Status::Eliminated)))
    }

    fn declared_record(&self, id: DeviationId, instance: u32) -> Option<DeviationRecord> {
        let get = |part| self.get(Key::Deviation(id, part), instance);
        let status = Status::from_number(get(OfDeviation::Status))?;
        let (program, action, intensity) = (self.program(), self.recorder(id, instance)?, get(OfDeviation::Intensity));
        let row = program.rule(action.rule);
        let (recording, otherwise) = action.recording(row.shape);
        let mut sources: Vec<_> = (row.shape.sources(otherwise).into_iter())
            .map(|(place, _)| {
                let field = program.field_at(&row, place.field);
                (field, place.instance.unwrap_or_else(|| self.row_in(row.shape.scope, instance, program.scope(field))))
            })
            .collect();
        sources.dedup();
        sources.retain(|&(_, row)| row != NO_PARENT);
        Some(DeviationRecord {
            name: DeviationName::Declared(id),
            instance,
            kind: Some(row.id(recording.kind)),
            rule: Some(action.rule),
            level: recording.level,
            priority: recording.priority,
            intensity,
            radius: recording.radius,
            status,
            opened: (get(OfDeviation::Opened(0)) + get(OfDeviation::Opened(1))) as u64,
            converged: self.converged(status),
            count: 1,
            sources,
        })
    }

    /// The first few fields, each with its instance, in which the last Tick detected an automatic deviation.
    pub fn automatic_sources(&self, kind: Automatic) -> impl Iterator<Item = (FieldId, u32)> + '_ {
        let flagged = flag::of(kind).filter(|&flag| flag != flag::ACTION_SATURATED);
        let flagged = flagged.flat_map(|flag| self.live.machine.raised(flag)).map(|(field, row)| (FieldId(field), row));
        self.live.log.anomalies(kind).sources().iter().copied().chain(flagged).take(MOST_SOURCES)
    }

    fn automatic_record(&self, kind: Automatic) -> Option<DeviationRecord> {
        let (record, machine) = (self.live.health.automatic[kind as usize], &self.live.machine);
        let (status, anomalies) = (record.status?, self.live.log.anomalies(kind));
        let count = match kind {
            Automatic::UnitClash => self.program().unit_clashes.len() as u64,
            _ => anomalies.count + flag::of(kind).map(|flag| machine.count(flag)).sum::<u64>(),
        };
        Some(DeviationRecord {
            name: DeviationName::Automatic(kind),
            instance: 0,
            kind: None,
            rule: None,
            level: kind.level(),
            priority: Level::Medium,
            intensity: record.intensity,
            radius: 0,
            status,
            opened: record.opened,
            converged: self.converged(status),
            count: count.max(u64::from(status == Status::Observed)),
            sources: self.automatic_sources(kind).collect(),
        })
    }
}
