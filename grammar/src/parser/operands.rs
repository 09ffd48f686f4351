//! Builds expressions on a stack: each grammar action pops its operands and pushes the result.
//!
//! Passing them through the parser's own stack instead would copy each one at every step.

use bumpalo::Bump;

use crate::ast::*;
use crate::{Diagnostic, Span, message};

pub type Built<T = ()> = Result<T, Box<Diagnostic>>;

pub struct Operands<'a> {
    arena: &'a Bump,
    max_height: u32,
    stack: Vec<Expr<'a>>,
    /// Of each tree on the stack. The finished tree does not store it.
    heights: Vec<u32>,
    /// Of the arguments of unfinished calls.
    directions: Vec<Option<Direction>>,
}

impl<'a> Operands<'a> {
    pub fn new(arena: &'a Bump, max_height: u32) -> Self {
        Self { arena, max_height, stack: Vec::new(), heights: Vec::new(), directions: Vec::new() }
    }

    #[inline]
    pub fn leaf(&mut self, start: u32, kind: ExprKind<'a>, end: u32) {
        self.stack.push(Expr { span: Span::new(start, end), kind });
        self.heights.push(1);
    }

    /// Takes a finished expression.
    #[inline]
    pub fn pop(&mut self) -> Expr<'a> {
        self.heights.pop();
        self.stack.pop().expect("the grammar has just read an expression")
    }

    pub fn pop_interval(&mut self, start: u32, end: u32) -> &'a Interval<'a> {
        let (high, low) = (self.pop(), self.pop());
        self.arena.alloc(Interval { span: Span::new(start, end), low, high })
    }

    pub fn negate(&mut self, start: u32, end: u32) -> Built {
        // Subtracting keeps `-0` from becoming a second zero.
        let kind = match self.stack.last().map(|operand| operand.kind) {
            Some(ExprKind::Number(value)) => ExprKind::Number(0.0 - value),
            Some(ExprKind::Percent(value)) => ExprKind::Percent(0.0 - value),
            Some(ExprKind::Quantity(&Quantity { value, unit })) => {
                ExprKind::Quantity(self.arena.alloc(Quantity { value: 0.0 - value, unit }))
            }
            _ => return self.branch(start, 1, end, |arena, top| ExprKind::Negate(arena.alloc(top[0]))),
        };
        self.pop();
        self.leaf(start, kind, end);
        Ok(())
    }

    pub fn not(&mut self, start: u32, end: u32) -> Built {
        self.branch(start, 1, end, |arena, top| ExprKind::Not(arena.alloc(top[0])))
    }

    pub fn arithmetic(&mut self, start: u32, operator: ArithmeticOperator, end: u32) -> Built {
        self.branch(start, 2, end, |arena, top| {
            ExprKind::Arithmetic(arena.alloc_with(|| Arithmetic { left: top[0], operator, right: top[1] }))
        })
    }

    pub fn comparison(&mut self, start: u32, comparator: Comparator, end: u32) -> Built {
        self.branch(start, 2, end, |arena, top| {
            ExprKind::Comparison(arena.alloc_with(|| Comparison { left: top[0], comparator, right: top[1] }))
        })
    }

    pub fn within(&mut self, start: u32, negated: bool, bracket: u32, end: u32) -> Built {
        self.branch(start, 3, end, |arena, top| {
            let interval = arena.alloc(Interval { span: Span::new(bracket, end), low: top[1], high: top[2] });
            ExprKind::Within(arena.alloc(Within { value: top[0], negated, interval }))
        })
    }

    pub fn chain(&mut self, start: u32, kind: impl Fn(&'a Chain<'a>) -> ExprKind<'a>, count: usize, end: u32) -> Built {
        self.branch(start, count, end, |arena, top| kind(arena.alloc(Chain { operands: arena.alloc_slice_copy(top) })))
    }

    pub fn vector(&mut self, start: u32, count: usize, end: u32) -> Built {
        self.branch(start, count, end, |arena, top| {
            ExprKind::Vector(arena.alloc(Vector { items: arena.alloc_slice_copy(top) }))
        })
    }

    /// Makes the last expression an argument.
    pub fn argument(&mut self, direction: Option<Direction>) {
        self.directions.push(direction);
    }

    pub fn call(&mut self, function: Path, count: usize, end: u32) -> Built {
        let values = self.stack[self.stack.len() - count..].iter();
        let arguments = values.zip(self.directions.drain(self.directions.len() - count..));
        let arguments =
            self.arena.alloc_slice_fill_iter(arguments.map(|(&value, direction)| Argument { value, direction }));
        self.branch(function.span.start, count, end, |arena, _| {
            ExprKind::Call(arena.alloc(Call { function, arguments }))
        })
    }

    /// Replaces the last `count` expressions with the one that `build` makes of them.
    #[inline]
    fn branch(
        &mut self,
        start: u32,
        count: usize,
        end: u32,
        build: impl FnOnce(&'a Bump, &[Expr<'a>]) -> ExprKind<'a>,
    ) -> Built {
        let (span, first) = (Span::new(start, end), self.stack.len() - count);
        let tallest = self.heights[first..].iter().copied().fold(0, u32::max);
        if tallest >= self.max_height {
            return Err(too_tall(span, self.max_height));
        }
        let kind = build(self.arena, &self.stack[first..]);
        self.stack.truncate(first);
        self.heights.truncate(first);
        self.stack.push(Expr { span, kind });
        self.heights.push(tallest + 1);
        Ok(())
    }
}

#[cold]
fn too_tall(span: Span, limit: u32) -> Box<Diagnostic> {
    let cause = message!(
        "this expression is over the limit of {limit} levels (`height`)",
        "这个表达式超过了 {limit} 层的上限（`height`）",
    );
    let fix = message!(
        "move part of it into a derived field, or group a long sum in brackets",
        "把一部分移到派生字段里，或者用括号给长的求和分组",
    );
    Diagnostic::error("E0125", span, cause, fix).into()
}
