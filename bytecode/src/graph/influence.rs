//! Reads the edges of the causal graph, and their signs, off the code.

use worldscript_stdlib::Projection;

use super::{Edge, Node, Pace, Sign};
use crate::{
    Action, Aggregation, Direction, FieldId, Image, LinkKind, Modification, Op, Operator, ParameterId, Reg, Role, Row,
    RuleId, Timing, Verb,
};

pub(super) fn each_edge(image: &Image, add: &mut impl FnMut(Edge)) {
    let mut polarities = Vec::new();
    for (rule, row) in (0..).map(RuleId).zip(image.rules.rows(&image.shapes)) {
        Code::new(image, row, &mut polarities).rule(Node::Rule(rule), add);
    }
    let formulas: Vec<Row> = image.formulas.rows(&image.shapes).collect();
    for &field in &image.computed {
        if let Role::Derived(formula) = image.field(field).role {
            let row = formulas[formula.index()];
            Code::new(image, row, &mut polarities).causes(row.shape.result, Sign::Positive, &mut |from, sign| {
                add(Edge { from, to: Node::Field(field), sign, pace: Pace::Direct });
            });
        }
    }
    for link in &image.links {
        let mut from = |field, sign| {
            add(Edge { from: Node::Field(field), to: Node::Field(link.target), sign, pace: Pace::Direct })
        };
        from(link.source, Sign::Positive.flipped(link.inverted));
        if let LinkKind::Aggregate { mode: Aggregation::Weighted(weight), .. } = link.kind {
            from(weight, Sign::Mixed);
        }
    }
}

impl Sign {
    fn flipped(self, flip: bool) -> Self {
        if flip { -self } else { self }
    }

    fn of_direction(direction: Direction) -> Self {
        Self::Positive.flipped(direction == Direction::Down)
    }

    /// The side of 0 on which all of a range lies.
    fn of_range(low: f32, high: f32) -> Self {
        match (low >= 0.0, high <= 0.0) {
            (true, _) => Self::Positive,
            (_, true) => Self::Negative,
            _ => Self::Mixed,
        }
    }
}

struct Code<'a> {
    image: &'a Image,
    row: Row<'a>,
    /// For each register, the side of 0 on which its value stays: what a product does depends on its other factor's.
    polarities: &'a mut Vec<Sign>,
}

impl<'a> Code<'a> {
    fn new(image: &'a Image, row: Row<'a>, polarities: &'a mut Vec<Sign>) -> Self {
        polarities.clear();
        let code = Self { image, row, polarities };
        for (reg, op) in (0..).map(Reg).zip(&row.shape.code) {
            let polarity = code.polarity(reg, op);
            code.polarities.push(polarity);
        }
        code
    }

    fn polarity(&self, reg: Reg, op: &Op) -> Sign {
        let of = |reg: Reg| self.polarities[reg.index()];
        match *op {
            Op::Negate(a) => -of(a),
            Op::Smooth(a, _) => of(a),
            Op::Arithmetic(Operator::Multiply | Operator::Divide, a, b) => of(a) * of(b),
            Op::Arithmetic(Operator::Subtract, a, b) => of(a).and(-of(b)),
            Op::Arithmetic(Operator::Power, a, _) => of(a).and(Sign::Positive),
            Op::Arithmetic(_, a, b) | Op::Saturate([_, a, b]) => of(a).and(of(b)),
            Op::Absolute(_) | Op::Gauge(_) => Sign::Positive,
            _ if op.is_degree() => Sign::Positive,
            _ => match (self.constant(reg), self.row.shape.scale_of(reg)) {
                (Some(number), _) => Sign::of_range(number, number),
                (_, Some(field)) => self.field_polarity(self.image.field_at(&self.row, field)),
                _ => Sign::Mixed,
            },
        }
    }

    fn field_polarity(&self, field: FieldId) -> Sign {
        let scale = self.image.scale(field);
        Sign::of_range(scale.low, scale.high)
    }

    fn constant(&self, reg: Reg) -> Option<f32> {
        match *self.row.shape.op(reg) {
            Op::Number(at) => Some(self.row.number(at)),
            Op::WideNumber(at) => Some(self.row.numbers[at.index()..][..2].iter().sum()),
            Op::Parameter(at) => Some(self.image.parameters[self.row.id::<ParameterId>(at).index()].value),
            _ => None,
        }
    }

    fn rule(&self, rule: Node, add: &mut impl FnMut(Edge)) {
        let shape = self.row.shape;
        self.causes(shape.result, Sign::Positive, &mut |from, sign| {
            add(Edge { from, to: rule, sign, pace: Pace::Direct })
        });
        for (action, otherwise) in shape.all_actions() {
            let (to, sign, pace) = match action {
                Action::Emerge { event, .. } => (Node::Event(self.row.id(*event)), Sign::Positive, Pace::Direct),
                Action::Modify(modification) => {
                    let to = Node::Field(self.row.id(modification.target.field));
                    let (pace, gain) = self.timing(modification.timing);
                    let (firing, amount) = self.effects(modification);
                    self.causes(modification.amount, amount * gain, &mut |from, sign| {
                        add(Edge { from, to, sign, pace })
                    });
                    (to, firing * gain, pace)
                }
                _ => continue,
            };
            add(Edge { from: rule, to, sign: sign.flipped(otherwise), pace });
        }
    }

    fn timing(&self, timing: Timing) -> (Pace, Sign) {
        match timing {
            Timing::Now => (Pace::Direct, Sign::Positive),
            Timing::Feedback => (Pace::Feedback, Sign::Positive),
            Timing::Delayed { gain, .. } => {
                (Pace::Delayed, Sign::Positive.flipped(gain.is_some_and(|at| self.row.number(at) < 0.0)))
            }
        }
    }

    /// What firing does to the target, and what a larger amount does.
    fn effects(&self, modification: &Modification) -> (Sign, Sign) {
        let target = self.row.id(modification.target.field);
        let constant = self.constant(modification.amount);
        match modification.verb {
            Verb::Add(direction) => {
                let sign = Sign::of_direction(direction);
                (sign * self.polarities[modification.amount.index()], sign)
            }
            Verb::Multiply(promised) => {
                let growth = constant.map(|factor| Sign::Positive.flipped(factor < 1.0));
                let side = self.field_polarity(target);
                (growth.or(promised.map(Sign::of_direction)).unwrap_or(Sign::Mixed) * side, side)
            }
            // Only from an end of the scale is a value sure to be above or below the field.
            Verb::Set => {
                let scale = self.image.scale(target);
                let side = constant.map(|value| Sign::of_range(value - scale.high, value - scale.low));
                (side.unwrap_or(Sign::Mixed), Sign::Positive)
            }
        }
    }

    /// Reports each field and event that a register reads, with `sign` times the way in which the register follows it.
    fn causes(&self, reg: Reg, sign: Sign, report: &mut impl FnMut(Node, Sign)) {
        let op = self.row.shape.op(reg);
        let field = |at| Node::Field(self.image.field_at(&self.row, at));
        match *op {
            Op::Field(place) | Op::Past(place, _) => report(field(place.field), sign),
            Op::Trend(track, Projection::Confidence | Projection::Turn) => report(field(track), Sign::Mixed),
            Op::Trend(track, _) | Op::Forecast(track, _) => report(field(track), sign),
            Op::Event(event) => report(Node::Event(self.row.id(event)), sign),
            Op::ErrorRate { event, .. } => report(Node::Event(self.row.id(event)), Sign::Mixed),
            _ => {}
        }
        for (nth, operand) in op.operands().enumerate() {
            self.causes(operand, sign * self.slope(op, nth), report);
        }
    }

    /// How an instruction's result follows one of its operands.
    fn slope(&self, op: &Op, nth: usize) -> Sign {
        let of = |reg: Reg| self.polarities[reg.index()];
        let first = nth == 0;
        match *op {
            Op::Negate(_) | Op::Not(_) => Sign::Negative,
            Op::Arithmetic(Operator::Subtract, ..) | Op::Normalise(_) => Sign::Positive.flipped(!first),
            Op::Arithmetic(Operator::Multiply | Operator::Divide, _, b) if first => of(b),
            Op::Arithmetic(Operator::Multiply, a, _) | Op::Absolute(a) => of(a),
            Op::Arithmetic(Operator::Divide, a, _) => -of(a),
            Op::Arithmetic(Operator::Power, a, b) if first && of(a) == Sign::Positive => of(b),
            Op::Compare(comparator, ..) => {
                comparator.direction().map_or(Sign::Mixed, Sign::of_direction).flipped(!first)
            }
            Op::Fuse(ref parts) => Sign::Positive.flipped(parts[nth].1),
            Op::Arithmetic(Operator::Power, ..) | Op::Within { .. } | Op::Distance { .. } | Op::ErrorRate { .. } => {
                Sign::Mixed
            }
            _ => Sign::Positive,
        }
    }
}
