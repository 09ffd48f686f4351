//! From the text of a condition to a filter's tree. Whatever else a condition may hold is refused here.

use serde_json::{Number, Value};
use worldscript_bytecode::{Limit, LimitError, Limits};
use worldscript_grammar::ast::{Chain, Comparator, Comparison, Expr, ExprKind, Within};
use worldscript_grammar::{Bump, Span, message, parse_condition};
use worldscript_stdlib::fold;

use super::Schema;
use super::error::{self, Checked};
use super::record::{Field, Kind};
use super::tree::{Node, Test, symbol};

pub fn parse(text: &str, schema: Option<&Schema>, limits: &Limits) -> Checked<Node> {
    limits.check(Limit::FilterBytes, text.len() as u64).map_err(|excess| error::over_limit(Span::default(), excess))?;
    let syntax = Limits { line_tokens: limits.filter_tokens, nesting: limits.filter_depth, ..Limits::default() };
    let arena = Bump::new();
    let condition = parse_condition(text, &arena, &syntax).map_err(|mut diagnostics| {
        let diagnostic = diagnostics.swap_remove(0);
        let limit = match diagnostic.code {
            "E0123" => Limit::FilterTokens,
            "E0124" => Limit::FilterDepth,
            _ => return diagnostic.into(),
        };
        let allowed = limits.get(limit);
        error::over_limit(diagnostic.span, LimitError { limit, found: allowed + 1, allowed })
    })?;
    Narrowing { text, schema, limits }.node(&condition, 0)
}

struct Narrowing<'n> {
    text: &'n str,
    schema: Option<&'n Schema>,
    limits: &'n Limits,
}

impl Narrowing<'_> {
    /// `negations` are the `not`s around the expression.
    fn node(&self, expr: &Expr, negations: u32) -> Checked<Node> {
        let all =
            |chain: &Chain| chain.operands.iter().map(|operand| self.node(operand, negations)).collect::<Checked<_>>();
        match expr.kind {
            ExprKind::Or(chain) => all(chain).map(Node::Or),
            ExprKind::Chain(chain) | ExprKind::And(chain) => all(chain).map(Node::And),
            ExprKind::Not(operand) => {
                let depth = self.limits.check(Limit::FilterDepth, negations + 1);
                depth.map_err(|excess| error::over_limit(expr.span, excess))?;
                Ok(Node::Not(self.node(operand, negations + 1)?.into()))
            }
            ExprKind::Comparison(Comparison { left, comparator, right }) => match self.constant(left) {
                Some(_) => self.comparison(right, mirrored(*comparator), left),
                None => self.comparison(left, *comparator, right),
            },
            ExprKind::Within(Within { value, negated, interval }) => {
                let above = self.comparison(value, Comparator::GreaterOrEqual, &interval.low)?;
                let within = Node::And(vec![above, self.comparison(value, Comparator::LessOrEqual, &interval.high)?]);
                Ok(if *negated { Node::Not(within.into()) } else { within })
            }
            _ => self.test(self.field(expr)?, Comparator::Equal, (true.into(), expr.span)),
        }
    }

    fn comparison(&self, field: &Expr, comparator: Comparator, constant: &Expr) -> Checked<Node> {
        let field = self.field(field)?;
        match (self.constant(constant), constant.kind) {
            (Some(value), _) => self.test(field, comparator, (value, constant.span)),
            (None, ExprKind::Name(name)) => Err(error::unquoted(name.span, name.text(self.text))),
            (None, _) => Err(error::not_a_comparison(constant.span)),
        }
    }

    fn test(&self, field: (Field, Span), comparator: Comparator, constant: (Value, Span)) -> Checked<Node> {
        let ((field, field_span), (constant, constant_span)) = (field, constant);
        let mut test = Test { field, field_span, comparator, constant, constant_span };
        if let Some(schema) = self.schema {
            schema.admit(&mut test)?;
        }
        if !test.constant.is_number() && !matches!(comparator, Comparator::Equal | Comparator::NotEqual) {
            let subject = Kind::of(&test.constant).map_or_else(|| message!("null", "空值"), Kind::noun);
            return Err(error::wrong_operator(field_span.to(constant_span), symbol(comparator), &subject, "==, !="));
        }
        Ok(Node::Test(test))
    }

    fn field(&self, expr: &Expr) -> Checked<(Field, Span)> {
        match expr.kind {
            ExprKind::Name(_) | ExprKind::Instance(_) if self.constant(expr).is_none() => {
                Ok((Field::new(expr.span.text(self.text)), expr.span))
            }
            _ => Err(error::not_a_comparison(expr.span)),
        }
    }

    fn constant(&self, expr: &Expr) -> Option<Value> {
        let typed = || fold(expr.span.text(self.text));
        match expr.kind {
            ExprKind::Text(text) => Some(text.text(self.text).into()),
            ExprKind::Number(number) => {
                Some(typed().parse().ok().and_then(Number::from_i128).map_or(number.into(), Value::Number))
            }
            ExprKind::Name(_) => match &*typed() {
                "true" | "真" => Some(true.into()),
                "false" | "假" => Some(false.into()),
                "null" => Some(Value::Null),
                _ => None,
            },
            _ => None,
        }
    }
}

fn mirrored(comparator: Comparator) -> Comparator {
    match comparator {
        Comparator::Less => Comparator::Greater,
        Comparator::LessOrEqual => Comparator::GreaterOrEqual,
        Comparator::Greater => Comparator::Less,
        Comparator::GreaterOrEqual => Comparator::LessOrEqual,
        Comparator::Equal | Comparator::NotEqual => comparator,
    }
}
