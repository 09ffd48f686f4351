//! The attributes in a rule's brackets.

use worldscript_bytecode::{HUGE, Num};
use worldscript_grammar::ast::{Attribute, Expr, ExprKind};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::{LARGEST, RuleAttribute, Term};

use super::Lowering;
use crate::diagnostics::{Checked, Fault, idle_attribute, wrong_length};
use crate::literal::Literal;

/// A count of Ticks is kept as a float, which is exact up to here.
const LONGEST_RUN: u32 = 1 << 24;

impl<'a> Lowering<'_, 'a> {
    /// Takes them in a fixed order, so that the order in which they are written makes no other shape.
    pub(super) fn header(&mut self, written: &'a [Attribute<'a>]) -> Checked<()> {
        if written.is_empty() {
            return Ok(());
        }
        let compiler = &*self.compiler;
        let given = compiler.attributes(written)?;
        let share = |name| given.read(name, |it| compiler.number_of(it, 0.0..=1.0));
        let ticks = |name, least| given.read(name, |it| compiler.count_of(it, least..=LONGEST_RUN).map(f64::from));
        let numbers = [
            share(RuleAttribute::Threshold)?,
            share(RuleAttribute::Release)?,
            ticks(RuleAttribute::Sustain, 1)?,
            ticks(RuleAttribute::Cooldown, 0)?,
        ];
        let rising = given.read(RuleAttribute::Trigger, |it| compiler.flag_of(it, Term::RisingEdge))?.is_some();
        let weights = given.read(RuleAttribute::Weight, |it| self.weights(it))?;
        let references = given.read(RuleAttribute::Reference, |it| self.references(it))?;

        let [threshold, release, sustain, cooldown] = numbers.map(|value| value.map(|value| self.number(value)));
        let [weights, references] = [weights, references].map(|values| values.map(|values| self.run_of(values)));
        self.attributes = worldscript_bytecode::Attributes {
            threshold,
            weights,
            references,
            sustain,
            cooldown,
            release,
            rising,
            ..self.attributes
        };
        Ok(())
    }

    fn run_of(&mut self, values: Vec<f64>) -> Num {
        let first = Num(self.numbers.len() as u32);
        self.numbers.extend(values);
        first
    }

    fn weights(&self, attribute: &'a Attribute<'a>) -> Checked<Vec<f64>> {
        let chain = self
            .attributes
            .weighted
            .ok_or_else(|| self.idle(attribute, message!("a chain of `&`", " `&` 连接的条件")))?;
        let (value, parts) = (self.compiler.value_of(attribute)?, self.code[chain.index()].operands().count());
        if items(value).len() != parts {
            return Err(wrong_length(value.span, items(value).len(), parts, message!("part of the `&`", " `&` 分项")));
        }
        let weights = items(value).iter().map(|weight| self.compiler.constant(weight, 0.0..=LARGEST));
        let weights = weights.collect::<Checked<Vec<_>>>()?;
        let total: f64 = weights.iter().sum();
        if total == 0.0 {
            return Err(self.compiler.expected(value.span, message!("a weight above 0", "至少一个大于 0 的权重")));
        }
        Ok(weights.into_iter().map(|weight| weight / total).collect())
    }

    /// Each comparison gets a number of its own even where one is given for all, since each can be patched.
    fn references(&self, attribute: &'a Attribute<'a>) -> Checked<Vec<f64>> {
        let (value, comparisons) = (self.compiler.value_of(attribute)?, self.compared.len());
        if comparisons == 0 {
            return Err(self.idle(attribute, message!("a comparison", "比较运算")));
        }
        if ![1, comparisons].contains(&items(value).len()) {
            return Err(wrong_length(value.span, items(value).len(), comparisons, message!("comparison", "比较")));
        }
        let reference = |(field, written): (&Option<_>, &Expr)| {
            let literal = self.compiler.require_literal(written)?;
            let reference = field.map_or(Ok(Literal::alone(literal)), |field| self.compiler.beside(literal, field))?;
            match reference as f32 >= HUGE.recip() {
                true => Ok(reference),
                false => Err(self.compiler.expected(written.span, message!("a number above 0", "大于 0 的数"))),
            }
        };
        self.compared.iter().zip(items(value).iter().cycle()).map(reference).collect()
    }

    fn idle(&self, attribute: &Attribute, needs: Message) -> Fault {
        idle_attribute(attribute.span, attribute.name.text(self.compiler.source), needs)
    }
}

/// The items of a vector, or a single value.
fn items<'a>(value: &'a Expr<'a>) -> &'a [Expr<'a>] {
    match value.kind {
        ExprKind::Vector(vector) => vector.items,
        _ => std::slice::from_ref(value),
    }
}
