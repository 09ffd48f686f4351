//! Turns the syntax of one rule or formula into a resolved [`Tree`]: finds what each name means, and which population
//! the whole runs over.

mod actions;
mod calls;
mod expressions;
mod flows;
mod header;
mod modifications;
mod populations;

use worldscript_bytecode::{FieldId, Op, Place, Ref, RefKind, Scope, TrackId};
use worldscript_grammar::Span;
use worldscript_grammar::ast::{self, Expr, Word};
use worldscript_stdlib::Automatic;

use crate::diagnostics::{Checked, finer_population, unrelated_populations};
use crate::length::Length;
use crate::literal::Literal;
use crate::names::{Interner, Lookup};
use crate::rules::{Origin, Site};
use crate::tracks::{horizon_of, set_horizon};
use crate::tree::{Action, NodeId, NodeKind, Operands, Purpose, Tree};

pub struct Resolver<'r, 'a> {
    names: Lookup<'r, 'a>,
    /// The texts that trees refer to.
    labels: &'r mut Interner<'a>,
    tree: &'r mut Tree,
    /// Inside a rule's condition, how many comparisons it has had so far.
    comparisons: Option<u32>,
    /// That of the expression in hand, and of the outermost that could be weighted.
    depth: u32,
    weighted_depth: u32,
    /// Inside `若预测`: the Track, and how far the rule looks ahead.
    forecast: Option<(TrackId, Length)>,
    /// That of the rule in hand.
    name: Option<Word>,
}

impl<'r, 'a> Resolver<'r, 'a> {
    pub fn new(names: Lookup<'r, 'a>, labels: &'r mut Interner<'a>, tree: &'r mut Tree) -> Self {
        Self { names, labels, tree, comparisons: None, depth: 0, weighted_depth: u32::MAX, forecast: None, name: None }
    }

    /// Reports the error of each part, and returns whether there was none.
    pub fn rule(mut self, site: Site<'a>) -> bool {
        let (report, rule) = (self.names.cx.report(), site.rule);
        self.tree.reset(rule.span);
        (self.comparisons, self.name) = (Some(0), rule.name());
        let mut is_sound = report.take(self.condition_and_header(site)).is_some();
        self.comparisons = None;
        for (nth, action) in rule.actions.iter().chain(rule.otherwise).enumerate() {
            match report.take(self.action(action)) {
                Some(kind) => {
                    self.tree.actions.push(Action { span: action.span, otherwise: nth >= rule.actions.len(), kind })
                }
                None => is_sound = false,
            }
        }
        is_sound
    }

    /// That of a field, a condition of an Evolve block, or what a search lessens.
    pub fn formula(mut self, purpose: Purpose, expr: &'a Expr<'a>) -> Checked<()> {
        self.tree.reset(expr.span);
        (self.tree.purpose, self.tree.scope) =
            (purpose, purpose.field().and_then(|field| self.names.image.scope(field)));
        self.tree.root = Some(self.expression(expr)?);
        Ok(())
    }

    fn condition_and_header(&mut self, Site { rule, origin }: Site<'a>) -> Checked<()> {
        match origin {
            Origin::Track(track) => self.predict(track, rule)?,
            Origin::Evolve => self.tree.header.dormant = true,
            Origin::Program => {}
        }
        self.tree.root = Some(self.expression(&rule.condition)?);
        header::read(self.names, self.tree, self.comparisons.unwrap_or(0) as usize, rule.attributes())?;
        rule.header
            .and_then(|header| header.sustain)
            .map_or(Ok(()), |&length| header::sustain(self.names, self.tree, length))
    }

    fn predict(&mut self, id: TrackId, rule: &ast::Rule) -> Checked<()> {
        let (horizon, mut own) = (horizon_of(self.names.image, id), None);
        self.forecast = Some((id, horizon));
        self.tree.header.forecast = Some(self.track(id, rule.span)?);
        for action in rule.actions.iter().chain(rule.otherwise) {
            if let ast::ActionKind::Ahead(&ast::Ahead { ticks: Some(ticks), .. }) = action.kind {
                set_horizon(self.names, &mut own, ticks)?;
            }
        }
        self.forecast = Some((id, own.unwrap_or(horizon)));
        Ok(())
    }

    #[inline]
    fn operation(&mut self, span: Span, op: Op, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.tree.add(span, NodeKind::Operation(op), operands.into_iter().collect())
    }

    /// An operation that looks back or ahead.
    fn reaching(&mut self, span: Span, length: Length, op: impl FnOnce(u32) -> Op, operand: Option<NodeId>) -> NodeId {
        let node = self.operation(span, op(length.ticks), operand);
        self.tree[node].duration = length.duration;
        node
    }

    #[inline]
    fn literal(&mut self, literal: Literal) -> NodeId {
        self.tree.add(literal.span, NodeKind::Literal(literal), Operands::new())
    }

    fn label(&mut self, text: &'a str, span: Span) -> Ref {
        self.tree.refer(RefKind::Text, self.labels.intern(text).0, span)
    }

    /// One that names something, and so is in the namespace of its place.
    fn own_label(&mut self, text: &'a str, span: Span) -> Ref {
        self.label(self.names.cx.qualified(Span::of(text, self.names.cx.source())), span)
    }

    /// The type of a deviation. Those of automatic ones are the same everywhere.
    fn kind(&mut self, text: &'a str, span: Span) -> Ref {
        if Automatic::from_name(text).is_some() { self.label(text, span) } else { self.own_label(text, span) }
    }

    fn track(&mut self, id: TrackId, span: Span) -> Checked<Ref> {
        self.enter(self.names.image.scope(self.names.image.tracks[id.index()].field), span)?;
        Ok(self.tree.refer(RefKind::Track, id.0, span))
    }

    /// Naming one instance does not make the rule run over the population.
    #[inline]
    fn place(&mut self, field: FieldId, instance: Option<u32>, span: Span) -> Checked<Place> {
        if instance.is_none() {
            self.enter(self.names.symbols.fields()[field].scope, span)?;
        }
        Ok(Place { field: self.tree.refer(RefKind::Field, field.0, span), instance })
    }

    /// Makes the tree run over the finest population that it has named.
    fn enter(&mut self, scope: Scope, span: Span) -> Checked<()> {
        let (names, image, current) = (self.names, self.names.image, self.tree.scope);
        let Some(named) = scope.filter(|_| !names.lies_within(current, scope)) else { return Ok(()) };
        match (self.tree.purpose.field(), current) {
            (Some(field), _) => Err(finer_population(span, names.field_name(field), image.state_name(named))),
            (_, Some(other)) if !names.lies_within(scope, current) => {
                Err(unrelated_populations(span, image.state_name(other), image.state_name(named)))
            }
            _ => {
                self.tree.scope = scope;
                Ok(())
            }
        }
    }

    /// The field whose Track block this is in.
    fn tracked(&self) -> Option<FieldId> {
        self.forecast.map(|(track, _)| self.names.image.tracks[track.index()].field)
    }
}
