//! What the grammar's actions call to make nodes. The few checks that need more than tokens are here too.

use bumpalo::Bump;

use crate::ast::*;
use crate::{Diagnostic, Keyword, Span, fold, message, phrase};

/// Arithmetic saturates here, so a larger literal could not mean what it says.
const LARGEST_NUMBER: f64 = 1e30;

type Built<T> = Result<T, Box<Diagnostic>>;
type FieldDetails<'a> = (Option<Word>, Option<&'a Interval<'a>>, Option<Expr<'a>>, Option<&'a [Attribute<'a>]>);

/// An expression with the height of its tree, which the finished tree does not store.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub expr: Expr<'a>,
    height: u32,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn leaf(start: u32, kind: ExprKind<'a>, end: u32) -> Self {
        Self { expr: Expr { span: Span::new(start, end), kind }, height: 1 }
    }
}

/// A [`Node`] and a direction, in the space of a node.
pub struct ArgumentNode<'a> {
    value: Expr<'a>,
    height: u32,
    direction: Option<Direction>,
}

impl<'a> ArgumentNode<'a> {
    pub fn new(node: Node<'a>, direction: Option<Direction>) -> Self {
        Self { value: node.expr, height: node.height, direction }
    }
}

#[derive(Clone, Copy)]
pub struct StateHeader {
    pub span: Span,
    pub domain: Option<Domain>,
    pub name: Word,
    pub instances: Option<Count>,
    pub parent: Option<Word>,
}

/// A list of one, with room for as many as most lists get.
#[inline]
pub fn list<T>(first: T) -> Vec<T> {
    let mut items = Vec::with_capacity(4);
    items.push(first);
    items
}

pub struct Builder<'a> {
    source: &'a str,
    arena: &'a Bump,
    max_height: u32,
    declarations: Vec<Declaration<'a>>,
    /// Of the state being read.
    fields: Vec<Field<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a str, arena: &'a Bump, max_height: u32) -> Self {
        Self { source, arena, max_height, declarations: Vec::new(), fields: Vec::new() }
    }

    pub fn finish(self) -> Program<'a> {
        Program { source: self.source, declarations: self.arena.alloc_slice_copy(&self.declarations) }
    }

    pub fn abandon_declaration(&mut self) {
        self.fields.clear();
    }

    pub fn declare(&mut self, declaration: Declaration<'a>) {
        self.declarations.push(declaration);
    }

    #[inline]
    pub fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    #[inline]
    pub fn slice<T: Copy>(&self, nodes: impl AsRef<[T]>) -> &'a [T] {
        self.arena.alloc_slice_copy(nodes.as_ref())
    }

    pub fn gather<T: Copy>(&self, nodes: Vec<&T>) -> &'a [T] {
        self.arena.alloc_slice_fill_iter(nodes.into_iter().copied())
    }

    pub fn field(&mut self, name: Word, details: FieldDetails<'a>, end: u32) {
        self.fields.push(field(name, details, end));
    }

    pub fn state(&mut self, header: &StateHeader, value: Option<Expr<'a>>, end: u32) -> &'a State<'a> {
        let body = StateBody::Fields { fields: self.slice(&self.fields), value: value.map(|value| self.alloc(value)) };
        self.fields.clear();
        self.state_with(header, body, end)
    }

    pub fn scalar_state(&self, header: &StateHeader, details: FieldDetails<'a>, end: u32) -> &'a State<'a> {
        self.state_with(header, StateBody::Scalar(self.alloc(field(header.name, details, end))), end)
    }

    fn state_with(&self, header: &StateHeader, body: StateBody<'a>, end: u32) -> &'a State<'a> {
        let StateHeader { span, domain, name, instances, parent } = *header;
        self.alloc(State { span: Span::new(span.start, end), domain, name, instances, parent, body })
    }

    pub fn attribute(&self, name: Word, value: AttributeValue<'a>, end: u32) -> &'a Attribute<'a> {
        self.alloc(Attribute { span: Span::new(name.span.start, end), name, value })
    }

    #[inline]
    pub fn modification(
        &self,
        verb: Option<Verb>,
        target: Target<'a>,
        amount: Option<(Option<Operator>, Expr<'a>)>,
    ) -> &'a Modification<'a> {
        let (operator, amount) = amount.unzip();
        self.alloc(Modification { verb, target, operator: operator.flatten(), amount })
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

    pub fn step(&self, start: u32, kind: EvolveStepKind<'a>, end: u32) -> &'a EvolveStep<'a> {
        self.alloc(EvolveStep { span: Span::new(start, end), kind })
    }

    pub fn search(&self, phrase: Phrase) -> Built<EvolveStepKind<'a>> {
        if !phrase::searches(self.source, phrase).is_empty() {
            return Ok(EvolveStepKind::Search(phrase));
        }
        let cause =
            message!("this search does not say what to adjust for which deviation", "看不出这一行根据哪个偏差修正什么");
        let fix = message!(
            "write `using DEVIATION adjust step`, or end with `weight`, `threshold` or `coefficient`",
            "写成 `根据某偏差修正步长`，结尾也可以是 `权重`、`阈值` 或 `系数`",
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
            Ok(value @ ..=LARGEST_NUMBER) => Ok(value),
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

    pub fn quantity(&self, start: u32, value: f64, unit: Word) -> Node<'a> {
        Node::leaf(start, ExprKind::Quantity(self.alloc(Quantity { value, unit })), unit.span.end)
    }

    pub fn interval(&self, start: u32, low: Node<'a>, high: Node<'a>, end: u32) -> &'a Interval<'a> {
        self.alloc(Interval { span: Span::new(start, end), low: low.expr, high: high.expr })
    }

    pub fn negate(&self, start: u32, operand: Node<'a>, end: u32) -> Built<Node<'a>> {
        // Subtracting keeps `-0` from becoming a second zero.
        let kind = match operand.expr.kind {
            ExprKind::Number(value) => ExprKind::Number(0.0 - value),
            ExprKind::Percent(value) => ExprKind::Percent(0.0 - value),
            ExprKind::Quantity(&Quantity { value, unit }) => {
                ExprKind::Quantity(self.alloc(Quantity { value: 0.0 - value, unit }))
            }
            _ => return self.unary(start, ExprKind::Negate, operand, end),
        };
        Ok(Node::leaf(start, kind, end))
    }

    pub fn unary(
        &self,
        start: u32,
        kind: impl Fn(&'a Expr<'a>) -> ExprKind<'a>,
        operand: Node<'a>,
        end: u32,
    ) -> Built<Node<'a>> {
        self.branch(start, kind(self.alloc(operand.expr)), operand.height, end)
    }

    pub fn arithmetic(
        &self,
        start: u32,
        left: Node<'a>,
        operator: ArithmeticOperator,
        right: Node<'a>,
        end: u32,
    ) -> Built<Node<'a>> {
        let node = self.alloc(Arithmetic { left: left.expr, operator, right: right.expr });
        self.branch(start, ExprKind::Arithmetic(node), left.height.max(right.height), end)
    }

    #[inline]
    pub fn comparison(
        &self,
        start: u32,
        left: Node<'a>,
        comparator: Comparator,
        right: Node<'a>,
        end: u32,
    ) -> Built<Node<'a>> {
        let node = self.alloc(Comparison { left: left.expr, comparator, right: right.expr });
        self.branch(start, ExprKind::Comparison(node), left.height.max(right.height), end)
    }

    pub fn within(
        &self,
        start: u32,
        value: Node<'a>,
        negated: bool,
        bracket: u32,
        [low, high]: [Node<'a>; 2],
        end: u32,
    ) -> Built<Node<'a>> {
        let node = self.alloc(Within { value: value.expr, negated, interval: self.interval(bracket, low, high, end) });
        self.branch(start, ExprKind::Within(node), value.height.max(low.height).max(high.height), end)
    }

    #[inline]
    pub fn chain(
        &self,
        start: u32,
        kind: impl Fn(&'a Chain<'a>) -> ExprKind<'a>,
        operands: Vec<Node<'a>>,
        end: u32,
    ) -> Built<Node<'a>> {
        let (operands, height) = self.children(&operands);
        self.branch(start, kind(self.alloc(Chain { operands })), height, end)
    }

    pub fn vector(&self, start: u32, items: Vec<Node<'a>>, end: u32) -> Built<Node<'a>> {
        let (items, height) = self.children(&items);
        self.branch(start, ExprKind::Vector(self.alloc(Vector { items })), height, end)
    }

    pub fn call(&self, function: Path, arguments: Vec<ArgumentNode<'a>>, end: u32) -> Built<Node<'a>> {
        let height = arguments.iter().map(|argument| argument.height).max().unwrap_or(0);
        let arguments = arguments.iter().map(|&ArgumentNode { value, direction, .. }| Argument { value, direction });
        let call = self.alloc(Call { function, arguments: self.arena.alloc_slice_fill_iter(arguments) });
        self.branch(function.span.start, ExprKind::Call(call), height, end)
    }

    #[inline]
    fn children(&self, nodes: &[Node<'a>]) -> (&'a [Expr<'a>], u32) {
        let height = nodes.iter().map(|node| node.height).max().unwrap_or(0);
        (self.arena.alloc_slice_fill_iter(nodes.iter().map(|node| node.expr)), height)
    }

    #[inline]
    fn branch(&self, start: u32, kind: ExprKind<'a>, tallest_child: u32, end: u32) -> Built<Node<'a>> {
        if tallest_child >= self.max_height {
            return Err(too_tall(Span::new(start, end), self.max_height));
        }
        Ok(Node { height: tallest_child + 1, ..Node::leaf(start, kind, end) })
    }
}

fn field<'a>(name: Word, (unit, range, value, attributes): FieldDetails<'a>, end: u32) -> Field<'a> {
    Field { span: Span::new(name.span.start, end), name, unit, range, value, attributes: attributes.unwrap_or(&[]) }
}

#[cold]
fn too_large(span: Span) -> Box<Diagnostic> {
    let cause = message!("this number is larger than {LARGEST_NUMBER:e}", "这个数超过了 {LARGEST_NUMBER:e}");
    let fix = message!("use a smaller number, or a larger unit", "改用小一些的数，或者大一些的单位");
    Diagnostic::error("E0109", span, cause, fix).into()
}

#[cold]
fn too_tall(span: Span, limit: u32) -> Box<Diagnostic> {
    let cause = message!(
        "this expression is over the height limit of {limit} levels",
        "这个表达式超过了 {limit} 层的高度上限",
    );
    let fix = message!(
        "move part of it into a derived field, or group a long sum in brackets",
        "把一部分移到派生字段里，或者用括号给长的求和分组",
    );
    Diagnostic::error("E0125", span, cause, fix).into()
}
