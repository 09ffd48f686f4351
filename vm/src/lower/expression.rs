//! The value of each stored instruction.

use worldscript_bytecode::{Comparator, FieldId, Mistake, Op, Operator, Place, Reg, TextId};
use worldscript_lanes::{Opcode, Val};
use worldscript_stdlib::{Automatic, Level, Projection};

use super::Lowering;
use super::cursor::Cursor;
use crate::key::{Key, OfCode, OfField, OfTrack};

impl Lowering<'_> {
    pub(super) fn value(&mut self, code: &Cursor, reg: Reg) -> Val {
        let value = self.compute(code, reg);
        if code.is_traced {
            self.keep(code.key(OfCode::Value(reg)), value);
        }
        value
    }

    fn compute(&mut self, code: &Cursor, reg: Reg) -> Val {
        let row = &code.row;
        match *code.op(reg) {
            Op::Always => self.val(1.0),
            Op::Number(at) => self.val(code.number(at)),
            Op::Gauge(gauge) if !gauge.is_counter() => self.read_world(Key::Gauge(gauge, 1)),
            Op::WideNumber(_) | Op::Gauge(_) => self.count(code, reg),
            Op::Parameter(at) => {
                let parameter = self.var_at(Key::Parameter(row.id(at)), Some(at.index()), None);
                self.val(parameter)
            }
            Op::Score(at) => self.read_world(Key::Score(row.id(at))),
            Op::Query(at, level) => self.query(row.id(at), level),
            Op::Field(place) => self.read_place(code, place, OfField::Value),
            Op::Event(at) => self.read_event(row.id(at)),
            Op::Trend(at, Projection::Prediction) => self.forecast(row.id(at), None),
            Op::Forecast(at, ticks) => self.forecast(row.id(at), Some(ticks)),
            Op::Trend(at, projection) => {
                let projection = self.of_track(row.id(at), OfTrack::Projection(projection));
                self.val(projection)
            }
            Op::Past(place, ticks) => {
                let [fresh, now, then] = [OfField::Fresh, OfField::Value, OfField::Past(ticks)]
                    .map(|part| self.read_place(code, place, part));
                self.select(fresh, now, then)
            }
            Op::Smooth(inner, ticks) => {
                let (value, ready) = (self.value(code, inner), self.ready_within(code, inner));
                self.mean(code.key(OfCode::Window(reg)), ticks, value, ready)
            }
            Op::ErrorRate { mistake, event, actual, ticks } => {
                let emerged = self.read_event(row.id(event));
                self.error_rate(code, reg, mistake, (emerged, actual), ticks)
            }

            Op::Negate(a) => {
                let a = self.value(code, a);
                self.sub(0.0, a)
            }
            Op::Absolute(a) => {
                let a = self.value(code, a);
                self.abs(a)
            }
            Op::Arithmetic(operator, a, b) => {
                let (a, b) = (self.value(code, a), self.value(code, b));
                self.arithmetic(operator, a, b)
            }
            Op::Normalise(operands) => {
                let [x, low, high] = operands.map(|operand| self.value(code, operand));
                let (offset, span) = (self.sub(x, low), self.sub(high, low));
                let share = self.arithmetic(Operator::Divide, offset, span);
                self.clamp(share, 0.0, 1.0)
            }
            Op::Saturate(operands) => {
                let [x, low, high] = operands.map(|operand| self.value(code, operand));
                self.clamp(x, low, high)
            }
            Op::Distance { ref pairs, similar } => {
                let distance = self.distance(code, pairs);
                self.complement_if(similar, distance)
            }

            Op::Compare(comparator @ (Comparator::Equal | Comparator::Unequal), a, b, softness) => {
                let closeness = self.closeness(code, a, b, softness);
                self.complement_if(comparator == Comparator::Unequal, closeness)
            }
            Op::Compare(..) | Op::Within { .. } | Op::Not(_) | Op::Chain(_) | Op::Fuse(_) | Op::Any(_) | Op::All(_) => {
                self.condition(code, reg)
            }
        }
    }

    pub(super) fn complement_if(&mut self, wanted: bool, degree: Val) -> Val {
        if wanted { self.sub(1.0, degree) } else { degree }
    }

    pub(super) fn read_world(&mut self, key: Key) -> Val {
        let var = self.var(key, None);
        self.val(var)
    }

    pub(super) fn read_place(&mut self, code: &Cursor, place: Place, part: OfField) -> Val {
        let field = code.row.id(place.field);
        let var = self.var_at(Key::Field(field, part), Some(place.field.index()), self.survey.traits.of(field).scope);
        match place.instance.filter(|_| var.population.is_some()) {
            Some(instance) => self.job.pick(var, instance),
            None => self.val(var),
        }
    }

    fn arithmetic(&mut self, operator: Operator, a: Val, b: Val) -> Val {
        let (opcode, test) = match operator {
            Operator::Add => (Opcode::Add, None),
            Operator::Subtract => (Opcode::Sub, None),
            Operator::Multiply => (Opcode::Mul, None),
            Operator::Divide => (Opcode::Div, Some(Opcode::Same)),
            Operator::Power => (Opcode::Pow, Some(Opcode::BadPow)),
            Operator::Greatest => (Opcode::Max, None),
            Operator::Least => (Opcode::Min, None),
        };
        if let (Some(test), Some(so_far)) = (test, self.fault) {
            let fault = if test == Opcode::Same { self.same(b, 0.0) } else { self.job.op(test, &[a, b]) };
            self.fault = Some(Some(so_far.map_or(fault, |so_far| self.max(so_far, fault))));
        }
        self.job.op(opcode, &[a, b])
    }

    /// Also returns where the code divided by zero or took an undefined power, if it can.
    pub(super) fn watching_faults<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Option<Val>) {
        self.fault = Some(None);
        let result = lower(self);
        (result, self.fault.take().flatten())
    }

    fn distance(&mut self, code: &Cursor, pairs: &[(Reg, Reg)]) -> Val {
        let zero = self.val(0.0);
        let squares = pairs.iter().fold(zero, |sum, &(a, b)| {
            let (a, b) = (self.degree(code, a), self.degree(code, b));
            let difference = self.sub(a, b);
            let square = self.mul(difference, difference);
            self.add(sum, square)
        });
        let mean = self.div(squares, pairs.len() as f32);
        self.sqrt(mean)
    }

    fn query(&mut self, kind: TextId, level: Level) -> Val {
        let declared = self.read_world(Key::Query(kind, level));
        match Automatic::from_name(self.program.text(kind)).filter(|automatic| automatic.level() >= level) {
            Some(automatic) => {
                let automatic = self.read_world(Key::Automatic(automatic));
                self.max(declared, automatic)
            }
            None => declared,
        }
    }

    /// Whether the fields that an expression reads have stopped waiting.
    fn ready_within(&mut self, code: &Cursor, reg: Reg) -> Option<Val> {
        let (mut fields, mut unvisited) = (Vec::<FieldId>::new(), vec![reg]);
        while let Some(op) = unvisited.pop().filter(|_| !self.survey.waiting.inputs.is_empty()).map(|reg| code.op(reg))
        {
            if let Op::Field(Place { field: at, .. })
            | Op::Past(Place { field: at, .. }, _)
            | Op::Trend(at, _)
            | Op::Forecast(at, _) = *op
            {
                fields.push(self.program.field_at(&code.row, at));
            }
            unvisited.extend(op.operands());
        }
        self.ready(fields)
    }

    fn mean(&mut self, key: Key, ticks: u32, value: Val, live: Option<Val>) -> Val {
        let (ring, live) = (self.ring(key, Opcode::Mean, ticks), self.or_yes(live));
        self.job.op(Opcode::Mean, &[ring, value, live])
    }

    pub(super) fn ring(&mut self, key: Key, opcode: Opcode, ticks: u32) -> Val {
        let var = self.own(key);
        self.job.ring(var, ticks + opcode.extra_rows())
    }

    /// An event is known one Tick late, so it is paired with what `actual` was then.
    fn error_rate(
        &mut self,
        code: &Cursor,
        reg: Reg,
        mistake: Mistake,
        (event, actual): (Val, Reg),
        ticks: u32,
    ) -> Val {
        let [was_true, sampled] = [OfCode::Actual(reg), OfCode::Sampled(reg)].map(|part| self.own(code.key(part)));
        let (emerged, truth, live) = (self.above(event, 0.0), self.val(was_true), self.val(sampled));
        let case = self.complement_if(mistake == Mistake::FalseAlarm, truth);
        let verdict = self.complement_if(mistake == Mistake::Miss, emerged);
        let wrong = self.min(case, verdict);
        let mistakes = self.mean(code.key(OfCode::Mistakes(reg)), ticks, wrong, Some(live));
        let cases = self.mean(code.key(OfCode::Window(reg)), ticks, case, Some(live));

        let (value, ready) = (self.value(code, actual), self.ready_within(code, actual));
        let is_true = self.at_least(value, 0.5);
        self.job.write(was_true, is_true);
        let ready = self.or_yes(ready);
        self.job.write(sampled, ready);
        self.div(mistakes, cases)
    }
}
