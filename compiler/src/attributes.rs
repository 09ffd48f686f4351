//! Reads the `name=value` attributes of fields, rules, actions and links.

use std::ops::RangeInclusive;

use worldscript_grammar::ast::{Attribute, AttributeValue, Expr, ExprKind};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::{Level, Vocabulary};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, Fault, given_twice};
use crate::literal::level;

/// The attributes in one pair of brackets, each known and given once.
pub struct Attributes<'a, V>(Vec<(V, &'a Attribute<'a>)>);

impl<'a, V: Vocabulary> Attributes<'a, V> {
    pub fn get(&self, name: V) -> Option<&'a Attribute<'a>> {
        self.0.iter().find(|(given, _)| *given == name).map(|&(_, attribute)| attribute)
    }

    /// The value of an attribute, if it is given.
    pub fn read<T>(&self, name: V, read: impl FnOnce(&'a Attribute<'a>) -> Checked<T>) -> Checked<Option<T>> {
        self.get(name).map(read).transpose()
    }
}

impl<'a> Compiler<'a> {
    pub fn attributes<V: Vocabulary>(&self, written: &'a [Attribute<'a>]) -> Checked<Attributes<'a, V>> {
        let mut attributes = Attributes(Vec::new());
        for attribute in written {
            let name = V::find(attribute.name.text(self.source))
                .ok_or_else(|| self.unknown_word::<V>(attribute.name.span, message!("attribute", "属性")))?;
            self.bind_word(attribute.name.span, name);
            if let Some(first) = attributes.get(name) {
                return Err(self.given_twice(first.name.span, attribute.name.span));
            }
            attributes.0.push((name, attribute));
        }
        Ok(attributes)
    }

    /// Blames whichever comes later in the source.
    pub fn given_twice(&self, one: Span, other: Span) -> Fault {
        let (first, second) = (one.min(other), one.max(other));
        given_twice(second, second.text(self.source)).also(first, message!("first given here", "首次出现于此"))
    }

    pub fn value_of(&self, attribute: &'a Attribute<'a>) -> Checked<&'a Expr<'a>> {
        match &attribute.value {
            AttributeValue::Expr(expr) => Ok(expr),
            AttributeValue::Ticks { .. } => {
                Err(self.expected(attribute.span, message!("a value that is not in Ticks", "不以 Tick 计的值")))
            }
        }
    }

    pub fn number_of(&self, attribute: &'a Attribute<'a>, allowed: RangeInclusive<f64>) -> Checked<f64> {
        self.constant(self.value_of(attribute)?, allowed)
    }

    /// The two ends of `2~4Tick`, which are the same for `3Tick` or `3`.
    pub fn ends_of(&self, attribute: &Attribute, allowed: RangeInclusive<u32>) -> Checked<[u32; 2]> {
        match attribute.value {
            AttributeValue::Expr(expr) => Ok([self.whole_expr(&expr, allowed)?; 2]),
            AttributeValue::Ticks { low, high } => {
                let low = self.whole(low.span, Some(low.value.into()), allowed.clone())?;
                Ok([low, self.whole(high.span, Some(high.value.into()), low..=*allowed.end())?])
            }
        }
    }

    pub fn count_of(&self, attribute: &Attribute, allowed: RangeInclusive<u32>) -> Checked<u32> {
        match self.ends_of(attribute, allowed)? {
            [low, high] if low == high => Ok(low),
            _ => Err(self.expected(attribute.span, message!("one number", "单个数字"))),
        }
    }

    /// Checks that an attribute has the only value that it can.
    pub fn flag_of<V: Vocabulary>(&self, attribute: &'a Attribute<'a>, only: V) -> Checked<()> {
        let (span, [chinese, english]) = (self.value_of(attribute)?.span, only.spellings());
        self.bind_any::<V>(span);
        match only.is(span.text(self.source)) {
            true => Ok(()),
            false => Err(self.expected(span, message!("`{english}`", " `{chinese}`"))),
        }
    }

    pub fn level_in(&self, expr: &Expr) -> Checked<Level> {
        self.bind_level(expr.span);
        level(expr.span.text(self.source))
            .ok_or_else(|| self.unknown_word::<Level>(expr.span, message!("level", "等级")))
    }

    /// A text, with or without its quotes.
    pub fn text_in(&self, expr: &Expr) -> Checked<&'a str> {
        match expr.kind {
            ExprKind::Text(text) => Ok(text.text(self.source)),
            ExprKind::Name(path) => Ok(self.quote(path.span)),
            _ => Err(self.expected(expr.span, message!("a text in quotes", "带引号的文本"))),
        }
    }
}
