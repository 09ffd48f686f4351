//! What the grammar's actions call to make nodes. The few checks that need more than tokens are here too.

use bumpalo::Bump;
use worldscript_stdlib::LARGEST;

use super::lists::Lists;
use super::operands::{Built, Operands};
use crate::ast::*;
use crate::{Diagnostic, Keyword, Span, fold, message, phrase};

/// The instances, columns and ceiling of a [`StateHeader`].
pub type Size = [Option<Count>; 3];

#[derive(Clone, Copy)]
pub struct StateHeader {
    pub span: Span,
    pub domain: Option<Domain>,
    pub name: Word,
    pub instances: Option<Count>,
    pub columns: Option<Count>,
    pub ceiling: Option<Count>,
    pub parent: Option<Word>,
}

pub struct Builder<'a> {
    source: &'a str,
    pub arena: &'a Bump,
    declarations: Vec<Declaration<'a>>,
    pub lists: Lists<'a>,
    pub operands: Operands<'a>,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a str, arena: &'a Bump, max_height: u32) -> Self {
        Self {
            source,
            arena,
            operands: Operands::new(arena, max_height),
            declarations: Vec::new(),
            lists: Lists::default(),
        }
    }

    pub fn finish(self) -> Program<'a> {
        Program { source: self.source, declarations: self.arena.alloc_slice_copy(&self.declarations) }
    }

    pub fn into_declarations(self) -> Vec<Declaration<'a>> {
        self.declarations
    }

    pub fn declare(&mut self, declaration: Declaration<'a>) {
        self.declarations.push(declaration);
    }

    #[inline]
    pub fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    pub fn state(
        &mut self,
        header: &StateHeader,
        (fields, value): (usize, Option<Expr<'a>>),
        attributes: &'a [Attribute<'a>],
        end: u32,
    ) -> &'a State<'a> {
        let fields = self.lists.fields.take(fields, self.arena);
        self.state_with(
            header,
            StateBody::Fields { fields, value: value.map(|value| self.alloc(value)), attributes },
            end,
        )
    }

    pub fn scalar_state(&self, header: &StateHeader, field: Field<'a>) -> &'a State<'a> {
        self.state_with(header, StateBody::Scalar(self.alloc(field)), field.span.end)
    }

    fn state_with(&self, header: &StateHeader, body: StateBody<'a>, end: u32) -> &'a State<'a> {
        let StateHeader { span, domain, name, instances, columns, ceiling, parent } = *header;
        self.alloc(State { span: Span::new(span.start, end), domain, name, instances, columns, ceiling, parent, body })
    }

    pub fn attribute(&mut self, name: Word, value: AttributeValue<'a>, end: u32) {
        self.lists.attributes.push(Attribute { span: Span::new(name.span.start, end), name, value });
    }

    pub fn attributes(&mut self, count: usize) -> &'a [Attribute<'a>] {
        self.lists.attributes.take(count, self.arena)
    }

    pub fn rule_header(&mut self, name: Option<Word>, attributes: usize) -> &'a RuleHeader<'a> {
        let attributes = self.attributes(attributes);
        self.alloc(RuleHeader { name, attributes, sustain: None })
    }

    /// With `Some(operator)`, the amount is the last operand.
    #[inline]
    pub fn modification(
        &mut self,
        verb: Option<Verb>,
        target: Place<'a>,
        amount: Option<Option<Operator>>,
    ) -> &'a Modification<'a> {
        self.arena.alloc_with(|| Modification {
            verb,
            target,
            operator: amount.flatten(),
            amount: amount.map(|_| self.operands.pop()),
        })
    }

    pub fn flow(&self, span: Span, name: Option<Word>, flow: Flow<'a>) -> &'a Rule<'a> {
        let header = name.map(|_| self.alloc(RuleHeader { name, ..RuleHeader::default() }));
        let action = self.alloc(Action { span: span.to(flow.amount.span), kind: ActionKind::Flow(self.alloc(flow)) });
        let condition = Expr { span, kind: ExprKind::Always };
        self.alloc(Rule { span, header, condition, actions: std::slice::from_ref(action), otherwise: &[] })
    }

    pub fn link_end(&self, path: Path) -> LinkEnd {
        let mut words = path.words(self.source);
        let first = words.next().map_or("", |word| word.text(self.source));
        let domains = [(Keyword::Micro, Domain::Micro), (Keyword::Meso, Domain::Meso), (Keyword::Macro, Domain::Macro)];
        match (domains.iter().find(|(keyword, _)| keyword.is(first)), words.next(), words.next()) {
            (Some(&(_, domain)), field, None) => LinkEnd::Domain(domain, field),
            _ => LinkEnd::Field(path),
        }
    }

    pub fn step(&mut self, start: u32, kind: EvolveStepKind<'a>, end: u32) {
        self.lists.steps.push(EvolveStep { span: Span::new(start, end), kind });
    }

    pub fn search(&self, phrase: Phrase) -> Built<Goal<'a>> {
        if !phrase::searches(self.source, phrase).is_empty() {
            return Ok(Goal::Deviation(phrase));
        }
        let cause =
            message!("this search does not say what to adjust for which deviation", "看不出这一行根据哪个偏差修正什么");
        let fix = message!(
            "write `using DEVIATION adjust step`, or end with `weight`, `threshold` or `coefficient`; to name the numbers, write `using (EXPRESSION) adjust a, b`",
            "写成 `根据某偏差修正步长`，结尾也可以是 `权重`、`阈值` 或 `系数`；要指明数值，写成 `根据 (表达式) 修正 a, b`",
        );
        Err(Diagnostic::error("E0110", phrase.span, cause, fix).into())
    }

    pub fn text(&self, start: u32, end: u32) -> Text {
        let mut inside = Span::new(start, end).text(self.source).chars();
        inside.next();
        inside.next_back();
        Text { span: Span::of(inside.as_str(), self.source) }
    }

    #[inline]
    pub fn number(&self, start: u32, end: u32) -> Built<f64> {
        let span = Span::new(start, end);
        let text = span.text(self.source);
        match text.parse().or_else(|_| fold(text).parse()) {
            Ok(value @ ..=LARGEST) => Ok(value),
            _ => Err(too_large(span)),
        }
    }

    pub fn count(&self, start: u32, end: u32) -> Built<Count> {
        let (span, value) = (Span::new(start, end), self.number(start, end)?);
        if f64::from(value as u32) == value {
            return Ok(Count { span, value: value as u32 });
        }
        let most = u32::MAX;
        let cause = message!("a count or an index must be a whole number", "个数和序号必须是整数");
        let fix = message!("write a whole number no larger than {most}", "写一个不超过 {most} 的整数");
        Err(Diagnostic::error("E0108", span, cause, fix).into())
    }

    pub fn quantity(&mut self, start: u32, number_end: u32, unit: Word) -> Built {
        let quantity = self.alloc(Quantity { value: self.number(start, number_end)?, unit });
        self.operands.leaf(start, ExprKind::Quantity(quantity), unit.span.end);
        Ok(())
    }
}

pub fn field<'a>(
    name: Word,
    unit: Option<Word>,
    range: Option<&'a Interval<'a>>,
    value: Option<Expr<'a>>,
    attributes: Option<&'a [Attribute<'a>]>,
    end: u32,
) -> Field<'a> {
    Field { span: Span::new(name.span.start, end), name, unit, range, value, attributes: attributes.unwrap_or(&[]) }
}

#[cold]
fn too_large(span: Span) -> Box<Diagnostic> {
    let cause = message!("this number is larger than {LARGEST:e}", "这个数超过了 {LARGEST:e}");
    let fix = message!("use a smaller number, or a larger unit", "改用小一些的数，或者大一些的单位");
    Diagnostic::error("E0109", span, cause, fix).into()
}
