//! The language's rules, written down as plainly as possible, as a judge of another implementation.
//!
//! A world with feedback amplifies rounding until two correct implementations part ways. So the [`Interpreter`] runs
//! one Tick behind a [`Witness`]: it computes the interval in which each visible number must lie, checks the witness's
//! number against it, and goes on with the witness's. What a witness does not show (goals, queues, timers, windows,
//! deviation records) the interpreter keeps for itself.
//!
//! When rounding alone could flip a decision, such as whether a strength reaches its threshold, the interpreter takes
//! the likelier side and reports the doubt.

mod compare;
mod defaults;
mod deviations;
mod evaluate;
mod fields;
mod flows;
mod links;
mod merge;
mod neighbours;
mod rules;
mod tracks;
mod turnover;

use std::collections::{BTreeMap, BTreeSet};

use worldscript_stdlib::{Automatic, Gauge, Projection, Status};

pub(crate) use self::defaults::shows_quantity;
use crate::model::Program;
use crate::real::Real;

/// Tells the value that another implementation gave a subject at the end of the same Tick.
pub type Witness<'a> = &'a dyn Fn(Subject) -> f64;

/// A visible number. The last position is an instance's.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Field(usize, usize),
    Event(usize, usize),
    Trend(usize, Projection, usize),
    Gauge(Gauge),
    /// How many instances a state has.
    Count(usize),
    /// The row of an instance's parent.
    Parent(usize, usize),
    /// The id of an instance of an open population.
    Id(usize, usize),
}

/// A deviation, with its instance if it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deviation {
    Declared(usize, usize),
    Automatic(Automatic),
}

/// A line of the event stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    Event { rule: usize, instance: usize, event: usize },
    Status(Deviation, Status),
    Alarm(Deviation),
    AlarmEnd(Deviation),
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub field: usize,
    pub instance: usize,
    /// NaN is unreadable.
    pub value: f64,
}

/// What the interpreter makes of one Tick.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The witness's numbers that no rounding explains.
    pub disagreements: Vec<(Subject, Real, f64)>,
    /// The first decision that was within rounding of its edge.
    pub doubt: Option<&'static str>,
    pub lines: BTreeSet<Line>,
    pub collapsed: bool,
}

/// Everything that outlives a Tick. Nested vectors go by declaration, and then by instance.
pub struct Interpreter {
    tick: usize,
    cells: Vec<Vec<fields::Cell>>,
    behaviours: Vec<defaults::Behaviour>,
    /// The strengths of the last finished Tick.
    events: Vec<Vec<Real>>,
    timers: Vec<Vec<rules::Timers>>,
    /// By state and instance, and then by the call's id.
    windows: Vec<Vec<BTreeMap<usize, evaluate::Samples>>>,
    fits: Vec<Vec<tracks::Fit>>,
    queue: Vec<merge::Contribution>,
    coming: Vec<merge::ComingEvent>,
    records: BTreeMap<Deviation, deviations::Record>,
    opened: usize,
    gauges: BTreeMap<Gauge, Real>,
    unstable_ticks: usize,
    rosters: Vec<turnover::Roster>,
    marks: Vec<(turnover::Step, turnover::Mark)>,
    has_refused_a_birth: bool,
}

/// One Tick in progress.
struct Tick<'a> {
    program: &'a Program,
    world: &'a mut Interpreter,
    witness: Witness<'a>,
    verdict: Verdict,
    emerged: Vec<Vec<Real>>,
    cancellations: Vec<merge::Cancellation>,
    recorded: BTreeMap<Deviation, Vec<deviations::Evidence>>,
    suspected: BTreeSet<Automatic>,
}

impl Interpreter {
    /// The witness tells which initial values were drawn.
    pub fn new(program: &Program, witness: Witness) -> Self {
        crate::real::set_precision(program.precision);
        let count = |state: usize| program.states[state].count;
        let behaviours = defaults::behaviours(program);
        let cell = |field: usize, row| fields::initial_cell(program, field, row, behaviours[field].is_sensor, witness);
        let cells = |field| (0..program.count(field)).map(|row| cell(field, row)).collect();
        Self {
            tick: 0,
            cells: (0..program.fields.len()).map(cells).collect(),
            behaviours,
            events: program.events.iter().map(|&state| vec![Real::ZERO; count(state)]).collect(),
            timers: program.rules.iter().map(|rule| vec![Default::default(); count(rule.scope)]).collect(),
            windows: program.states.iter().map(|state| vec![BTreeMap::new(); state.count]).collect(),
            fits: program.tracks.iter().map(|track| vec![Default::default(); program.count(track.field)]).collect(),
            queue: Vec::new(),
            coming: Vec::new(),
            records: BTreeMap::new(),
            opened: 0,
            gauges: BTreeMap::from([(Gauge::Stability, Real::ONE), (Gauge::ConvergenceRate, Real::ONE)]),
            unstable_ticks: 0,
            rosters: program.states.iter().map(|state| turnover::Roster::new(state.count)).collect(),
            marks: Vec::new(),
            has_refused_a_birth: false,
        }
    }

    /// Runs one Tick of `program`, which has this Tick's patches in it already.
    pub fn step(&mut self, program: &Program, readings: &[Reading], witness: Witness) -> Verdict {
        self.tick += 1;
        let mut tick = Tick::new(program, self, witness);
        if tick.world.tick == 1 {
            (0..program.fields.len()).for_each(|field| tick.compute_initial_value(field, 0..program.count(field)));
        }
        if std::mem::take(&mut tick.world.has_refused_a_birth) {
            tick.detect(Automatic::Full);
        }
        tick.take_readings(readings);
        tick.update_fields();
        tick.run_rules(|rule| rule.forecast.is_none());
        let transfers = tick.ask_for_flows();
        tick.aggregate();
        tick.confirm_waiting();
        tick.check_observations(readings);
        tick.update_tracks();
        tick.run_rules(|rule| rule.forecast.is_some());
        tick.update_declared_deviations();
        tick.merge();
        tick.flow(&transfers);
        tick.assess();
        tick.publish_events();
        tick.remember_values();
        tick.verdict
    }
}

impl<'a> Tick<'a> {
    fn new(program: &'a Program, world: &'a mut Interpreter, witness: Witness<'a>) -> Self {
        Self {
            program,
            emerged: world.events.iter().map(|strengths| vec![Real::ZERO; strengths.len()]).collect(),
            world,
            witness,
            verdict: Verdict::default(),
            cancellations: Vec::new(),
            recorded: BTreeMap::new(),
            suspected: BTreeSet::new(),
        }
    }

    /// Checks the witness's number against `expected`, and adopts it.
    fn confirm(&mut self, subject: Subject, expected: Real) -> Real {
        let seen = (self.witness)(subject);
        if !expected.overlaps(Real::exactly(seen)) {
            self.verdict.disagreements.push((subject, expected, seen));
        }
        Real::exactly(seen)
    }

    /// Decides whether `a ≥ b`.
    fn at_least(&mut self, a: Real, b: Real, decision: &'static str) -> bool {
        if a.high >= b.low && a.low < b.high {
            self.doubt(decision);
        }
        a.middle() >= b.middle()
    }

    /// Decides whether `a > b`.
    fn above(&mut self, a: Real, b: Real, decision: &'static str) -> bool {
        !self.at_least(b, a, decision)
    }

    fn doubt(&mut self, decision: &'static str) {
        self.verdict.doubt.get_or_insert(decision);
    }
}
