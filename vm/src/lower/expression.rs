//! The value of each stored instruction.

use worldscript_bytecode::{Curve, Instruction, Mistake, Op, Place, Reg, StateId, TextId};
use worldscript_lanes::{Fold, Opcode, Summary, Val};
use worldscript_stdlib::{Automatic, Level, MOST_OPERANDS, Math, Projection, Statistic};

use super::code::Code;
use super::fold::lift_to;
use super::{Builder, event, largest_sample, neighbours, track};
use crate::analysis::counted_under;
use crate::key::{Key, OfCode, OfField, OfTrack};

/// Lowers expressions of one rule or formula into the job in hand.
pub(super) struct Expressions<'e, 'a> {
    pub b: &'e mut Builder<'a>,
    pub code: &'e Code<'a>,
    /// Whether operations with no answer are noted, and where any so far has had none.
    pub watches_faults: bool,
    pub fault: Option<Val>,
    /// Whether the field that the formula derives has all that it waits for.
    pub ready: Option<Val>,
}

impl<'e, 'a> Expressions<'e, 'a> {
    pub fn new(b: &'e mut Builder<'a>, code: &'e Code<'a>) -> Self {
        Self { b, code, watches_faults: false, fault: None, ready: None }
    }

    pub fn watching_faults(b: &'e mut Builder<'a>, code: &'e Code<'a>) -> Self {
        Self { watches_faults: true, ..Self::new(b, code) }
    }

    pub fn value(&mut self, reg: Reg) -> Val {
        let value = if self.stands_apart(reg) {
            let own = self.b.aside(None, |b| Expressions::new(b, self.code).compute(reg));
            self.b.load(own)
        } else {
            self.compute(reg)
        };
        if self.code.is_traced {
            self.b.keep(self.code.key(OfCode::Value(reg)), value);
        }
        value
    }

    /// The length of a window is part of its job's code. In a job of its own it meets its like from other rules, and leaves
    /// its rule with the code of one that reads a field.
    fn stands_apart(&self, reg: Reg) -> bool {
        let shape = self.code.row.shape;
        let can_fault = |reg| matches!(shape.op(reg), Op::Math(math) if math.definition().is_partial);
        matches!(shape.op(reg), Op::Past(..) | Op::Smooth(_) | Op::Rolling(..))
            && self.code.is_rare()
            && !(self.watches_faults && shape.subtree(reg).any(can_fault))
    }

    fn compute(&mut self, reg: Reg) -> Val {
        let (code, row) = (self.code, &self.code.row);
        let Instruction { op, operands } = row.shape.instruction(reg);
        match *op {
            Op::Always => self.b.load(1.0),
            Op::Number(at) => self.b.load(code.number(at)),
            Op::Gauge(gauge) => self.b.load_global(Key::Gauge(gauge)),
            Op::Parameter(at) => match code.constant(reg) {
                Some(number) => self.b.load(number),
                None => {
                    let parameter = self.b.var_of_named(Key::Parameter(row.id(at)), at, None);
                    self.b.load(parameter)
                }
            },
            Op::Score(at) => self.b.load_global(Key::Score(row.id(at))),
            Op::Query(at, level) => query(self.b, row.id(at), level),
            Op::Field(place) => code.read(self.b, place, OfField::Value),
            Op::Event(at) => event::read(self.b, row.id(at)),
            Op::Trend(at, Projection::Prediction) => track::prediction(self.b, row.id(at)),
            Op::Forecast(at, ticks) => track::forecast(self.b, row.id(at), ticks),
            Op::Trend(at, projection) => {
                let projection = track::var(self.b, row.id(at), OfTrack::Projection(projection));
                self.b.load(projection)
            }
            Op::Past(place, ticks) => self.past(place, ticks),
            Op::Smooth(ticks) => {
                let (value, ready) = (self.value(operands[0]), self.ready_within(operands[0]));
                let live = self.b.or_yes(ready);
                self.mean(OfCode::Window(reg), ticks, value, live)
            }
            Op::Rolling(statistic, ticks) => self.rolling(reg, statistic, ticks),
            Op::Age(place) => code.read(self.b, place, OfField::Age),
            Op::Count(at) => count(self.b, row.id(at)),
            Op::ErrorRate(mistake, at, ticks) => {
                let emerged = event::read(self.b, row.id(at));
                self.error_rate(reg, mistake, emerged, ticks)
            }
            Op::Math(math) => self.math(math, operands),
            Op::Pi => self.b.load(std::f64::consts::PI),
            Op::Choose => self.choose(operands),
            Op::Curve => self.curve(operands),
            Op::Draw(distribution) => self.draw(reg, distribution),
            Op::Neighbours(around, at) => neighbours::read(self.b, around, row.id(at)),
            Op::NeighbourCount => neighbours::count(self.b),
            Op::Coordinate(at, axis) => {
                let coordinate = self.b.var(Key::Coordinate(row.id(at), axis), Some(row.id(at)));
                self.b.load(coordinate)
            }
            Op::Distance => self.distance(operands),
            Op::Similarity => {
                let distance = self.distance(operands);
                self.b.complement_if(true, distance)
            }
            Op::Compare(comparator, softness) => match comparator.curve() {
                (Curve::Peak, negated) => {
                    let closeness = self.peak(reg, softness);
                    self.b.complement_if(negated, closeness)
                }
                (Curve::Ramps(_), _) => self.condition(reg),
            },
            Op::Not | Op::Chain | Op::Fuse(_) | Op::Any | Op::All | Op::Until => self.condition(reg),
        }
    }

    fn math(&mut self, math: Math, operands: &[Reg]) -> Val {
        let mut values = [Val::immediate(0); MOST_OPERANDS];
        values.iter_mut().zip(operands).for_each(|(value, &operand)| *value = self.value(operand));
        let values = &values[..operands.len()];
        if self.watches_faults && math.definition().is_partial {
            let fault = self.b.op(Opcode::Undefined(math), values);
            self.note_fault(fault);
        }
        self.b.op(Opcode::Math(math), values)
    }

    fn note_fault(&mut self, fault: Val) {
        self.fault = Some(self.fault.map_or(fault, |so_far| self.b.max(so_far, fault)));
    }

    /// What has no answer on a side that is not chosen is no fault: `choose(x > 0, ln(x), 0)`.
    fn choose(&mut self, operands: &[Reg]) -> Val {
        let yes = self.degree(operands[0]);
        let no = self.b.sub(1.0, yes);
        let [a, b] = [(yes, operands[1]), (no, operands[2])].map(|(share, side)| {
            let earlier = self.fault.take();
            let value = self.value(side);
            if let Some(own) = std::mem::replace(&mut self.fault, earlier) {
                let counted = self.b.select(share, own, 0.0);
                self.note_fault(counted);
            }
            self.b.mul(share, value)
        });
        self.b.add(a, b)
    }

    /// Each stretch takes over beyond its start, so the result is exact at every point.
    fn curve(&mut self, operands: &[Reg]) -> Val {
        let (x, mut start, mut from) = (self.value(operands[0]), self.value(operands[1]), self.value(operands[2]));
        let mut result = from;
        for &[end, to] in operands[3..].as_chunks().0 {
            let (end, to, b) = (self.value(end), self.value(to), &mut *self.b);
            let (share, rise) = (b.op(Opcode::Math(Math::Normalise), &[x, start, end]), b.sub(to, from));
            let (risen, has_begun, is_short) = (b.mul(share, rise), b.above(x, start), b.above(end, x));
            let between = b.add(from, risen);
            let own = b.select(is_short, between, to);
            (result, start, from) = (b.select(has_begun, own, result), end, to);
        }
        result
    }

    /// Until a field's history has been filled, its past is its present value.
    fn past(&mut self, place: Place, ticks: u32) -> Val {
        let read = |b: &mut Builder| {
            let parts = [OfField::Fresh, OfField::Value, OfField::Past(ticks)];
            let [fresh, now, then] = parts.map(|part| self.code.read(b, place, part));
            b.select(fresh, now, then)
        };
        if place.instance.is_none() {
            return read(self.b);
        }
        // The job in hand may write this very field, so one instance's value is taken before any lane of it runs.
        let past = self.b.aside(None, read);
        self.b.load(past)
    }

    fn distance(&mut self, operands: &[Reg]) -> Val {
        let zero = self.b.load(0.0);
        let squares = operands.as_chunks().0.iter().fold(zero, |sum, &[a, b]| {
            let (a, b) = (self.degree(a), self.degree(b));
            let difference = self.b.sub(a, b);
            let square = self.b.mul(difference, difference);
            self.b.add(sum, square)
        });
        let mean = self.b.div(squares, (operands.len() / 2) as f64);
        self.b.sqrt(mean)
    }

    /// Whether the fields that an expression reads have stopped waiting.
    fn ready_within(&mut self, reg: Reg) -> Option<Val> {
        self.code.ready(self.b, self.code.row.shape.subtree(reg), self.ready)
    }

    fn mean(&mut self, window: OfCode, ticks: u32, value: Val, live: Val) -> Val {
        self.b.windowed::<1>(Opcode::Mean, (self.code.key(window), ticks), &[value, live])[0]
    }

    fn rolling(&mut self, reg: Reg, statistic: Statistic, ticks: u32) -> Val {
        let operand = self.code.row.shape.operands(reg)[0];
        let (value, ready) = (self.value(operand), self.ready_within(operand));
        let (live, largest) = (self.b.or_yes(ready), largest_sample(self.b.cx.precision()));
        let (summary, sample) = match statistic {
            Statistic::Increase => (Summary::Sum, self.rise(reg, value, live)),
            Statistic::Peak => (Summary::Max, value),
            Statistic::Trough => (Summary::Max, self.b.negate(value)),
            Statistic::StandardDeviation => (Summary::StandardDeviation, self.b.clamp(value, -largest, largest)),
        };
        let [result] =
            self.b.windowed(Opcode::Rolling(summary), (self.code.key(OfCode::Window(reg)), ticks), &[sample, live]);
        if statistic == Statistic::Trough { self.b.negate(result) } else { result }
    }

    /// How far a value has risen since the last Tick; 0 if it had none then.
    fn rise(&mut self, reg: Reg, value: Val, live: Val) -> Val {
        let [last, sampled] = [OfCode::Actual(reg), OfCode::Sampled(reg)].map(|part| self.b.local(self.code.key(part)));
        let change = self.b.sub(value, last);
        let rise = self.b.max(change, 0.0);
        let rise = self.b.select(sampled, rise, 0.0);
        self.b.write(last, value);
        self.b.write(sampled, live);
        rise
    }

    /// An event is known one Tick late, so it is paired with what actually happened then.
    fn error_rate(&mut self, reg: Reg, mistake: Mistake, event: Val, ticks: u32) -> Val {
        let [was_true, sampled] =
            [OfCode::Actual(reg), OfCode::Sampled(reg)].map(|part| self.b.local(self.code.key(part)));
        let (emerged, truth, live) = (self.b.above(event, 0.0), self.b.load(was_true), self.b.load(sampled));
        let case = self.b.complement_if(mistake == Mistake::FalseAlarm, truth);
        let verdict = self.b.complement_if(mistake == Mistake::Miss, emerged);
        let wrong = self.b.min(case, verdict);
        let mistakes = self.mean(OfCode::Mistakes(reg), ticks, wrong, live);
        let cases = self.mean(OfCode::Window(reg), ticks, case, live);

        let actual = self.code.row.shape.operands(reg)[0];
        let (value, ready) = (self.value(actual), self.ready_within(actual));
        let is_true = self.b.at_least(value, 0.5);
        self.b.write(was_true, is_true);
        let ready = self.b.or_yes(ready);
        self.b.write(sampled, ready);
        self.b.div(mistakes, cases)
    }
}

fn count(b: &mut Builder, state: StateId) -> Val {
    // Naming this also keeps the template from serving a rule that counts another population.
    let all = b.var(Key::Count(state), None);
    let Some(ancestor) = counted_under(b.cx.program, b.scope(), state) else { return b.load(all) };
    let ones = b.aside(Some(state), |b| b.load(1.0));
    let members = lift_to(b, Fold::Count, ones, Some(ancestor));
    b.load(members)
}

fn query(b: &mut Builder, kind: TextId, level: Level) -> Val {
    let declared = b.load_global(Key::Query(kind, level));
    match Automatic::from_name(b.cx.program.text(kind)).filter(|automatic| automatic.level() >= level) {
        Some(automatic) => {
            let automatic = b.load_global(Key::Automatic(automatic));
            b.max(declared, automatic)
        }
        None => declared,
    }
}
