//! Conditions and formulas, with only the brackets that they need.

use worldscript_stdlib::{Function, Term};

use super::{Words, listed, numeral, quoted};
use crate::{Comparator, Mistake, Op, Operator, Place, Ref, Reg};

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Binding {
    Any,
    Chain,
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
    Power,
    Atom,
}

impl Words<'_> {
    /// A rule's condition, or a formula.
    pub fn condition(&self) -> String {
        self.expression(self.row.shape.result)
    }

    /// What a register holds, such as one comparison.
    pub fn expression(&self, reg: Reg) -> String {
        self.bound(reg).0
    }

    /// In brackets, if it binds less tightly than its place needs.
    pub(super) fn operand(&self, reg: Reg, needed: Binding) -> String {
        let (words, binding) = self.bound(reg);
        if binding < needed { format!("({words})") } else { words }
    }

    pub(super) fn place(&self, place: Place) -> String {
        self.image.place_name(self.image.field_at(&self.row, place.field), place.instance).to_string()
    }

    fn bound(&self, reg: Reg) -> (String, Binding) {
        use Binding::*;
        let spelling = self.spelling;
        let infix =
            |a, left, sign: &str, b, right| format!("{} {sign} {}", self.operand(a, left), self.operand(b, right));
        let joined = |parts: &[Reg], needed, joint| listed(parts.iter().map(|&part| self.operand(part, needed)), joint);
        match *self.row.shape.op(reg) {
            Op::Number(_) | Op::WideNumber(_) => {
                let value = self.constant(reg).unwrap_or_default();
                (numeral(value), if value < 0.0 { Negation } else { Atom })
            }
            Op::Negate(a) => (format!("-{}", self.operand(a, Power)), Negation),
            Op::Arithmetic(Operator::Add, a, b) => (infix(a, Sum, "+", b, Product), Sum),
            Op::Arithmetic(Operator::Subtract, a, b) => (infix(a, Sum, "-", b, Product), Sum),
            Op::Arithmetic(Operator::Multiply, a, b) => (infix(a, Product, "×", b, Negation), Product),
            Op::Arithmetic(Operator::Divide, a, b) => (infix(a, Product, "÷", b, Negation), Product),
            Op::Arithmetic(Operator::Power, a, b) => (infix(a, Atom, "^", b, Power), Power),
            Op::Compare(comparator, a, b, _) => (infix(a, Sum, comparator.sign(), b, Sum), Comparison),
            Op::Within { operands, outside, .. } => {
                let [value, low, high] = operands.map(|operand| self.operand(operand, Sum));
                (format!("{value} {} [{low}, {high}]", self.within(outside)), Comparison)
            }
            Op::Not(a) => (format!("{} {}", spelling.pick("非", "not"), self.operand(a, Not)), Not),
            Op::Chain(ref parts) => (joined(parts, Not, " & "), Chain),
            Op::Any(ref parts) => (joined(parts, Chain, spelling.pick(" 或 ", " or ")), Any),
            ref op => (self.atom(op), Atom),
        }
    }

    pub(super) fn within(&self, outside: bool) -> &'static str {
        if outside { self.spelling.pick("不在", "not in") } else { self.spelling.pick("在", "in") }
    }

    /// A name or a call.
    fn atom(&self, op: &Op) -> String {
        let spelling = self.spelling;
        let tracked = |field: Ref| self.place(Place { field, instance: None });
        let event = |at| self.image.event_name(self.row.id(at));
        let operands = || op.operands().map(|reg| self.expression(reg)).collect::<Vec<_>>();
        let (function, arguments) = match *op {
            Op::Parameter(at) => return self.image.parameter_name(self.row.id(at)).to_owned(),
            Op::Field(place) => return self.place(place),
            Op::Gauge(gauge) => return format!("{}.{}", spelling.of(gauge.state()), spelling.of(gauge)),
            Op::Event(at) => return format!("{}.{}", spelling.pick("涌现", "emerge"), event(at)),
            Op::Forecast(track, _) => return tracked(track),
            Op::Trend(track, projection) => {
                return format!("{}.{}.{}", tracked(track), spelling.of(Term::Trend), spelling.of(projection));
            }
            Op::Past(place, ticks) => (Function::Previous, vec![self.place(place), ticks.to_string()]),
            Op::Smooth(value, ticks) => (Function::Smooth, vec![self.expression(value), ticks.to_string()]),
            Op::ErrorRate { mistake, event: at, actual, ticks } => {
                let function = if mistake == Mistake::Miss { Function::MissRate } else { Function::FalseAlarmRate };
                (function, vec![event(at).to_owned(), self.expression(actual), ticks.to_string()])
            }
            Op::Query(kind, level) => (Function::Query, vec![quoted(self.text(kind)), spelling.of(level).to_owned()]),
            Op::Score(name) => (Function::Score, vec![quoted(self.text(name))]),
            Op::Absolute(_) => (Function::Absolute, operands()),
            Op::Arithmetic(Operator::Greatest, ..) => (Function::Greatest, operands()),
            Op::Arithmetic(Operator::Least, ..) => (Function::Least, operands()),
            Op::Normalise(_) => (Function::Normalise, operands()),
            Op::Saturate(_) => (Function::Saturate, operands()),
            Op::All(_) => (Function::All, operands()),
            Op::Fuse(ref parts) => {
                let directed = |&(reg, down): &_| self.operand(reg, Binding::Atom) + if down { "↓" } else { "↑" };
                (Function::Fuse, parts.iter().map(directed).collect())
            }
            Op::Distance { ref pairs, similar } => {
                let (left, right) = pairs.iter().map(|&(a, b)| (self.expression(a), self.expression(b))).unzip();
                (if similar { Function::Similarity } else { Function::Distance }, vec![vector(left), vector(right)])
            }
            _ => return spelling.of(Term::Always).to_owned(),
        };
        let owner = function.owner().map(|state| format!("{}.", spelling.of(state)));
        format!("{}{}({})", owner.unwrap_or_default(), spelling.of(function), arguments.join(", "))
    }
}

/// One item stands for itself.
pub(super) fn vector(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("({})", items.join(", ")) }
}

impl Comparator {
    pub const fn sign(self) -> &'static str {
        match self {
            Self::Above => ">",
            Self::Below => "<",
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
            Self::Equal => "==",
            Self::Unequal => "!=",
        }
    }
}
