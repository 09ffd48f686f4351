//! Turns one rule or formula into a row and its shape.
//!
//! One [`Lowering`] serves a whole pass, so its buffers are allocated once however many rules there are.

mod actions;
mod calls;
mod expressions;
mod header;
mod meeting;
mod modifications;
mod shapes;

use std::hash::Hasher;

use worldscript_bytecode::*;
use worldscript_grammar::ast::{self, Expr};
use worldscript_grammar::{Span, message};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, finer_population, unrelated_populations};
use crate::digest::Digest;
use crate::rules::{Origin, Site};
use meeting::Loose;
use shapes::Form;
pub use shapes::Shapes;

pub struct Lowering<'c, 'a> {
    pub compiler: &'c mut Compiler<'a>,
    /// Each `取消` so far, which can be checked only once all rules are known.
    pub cancellations: Vec<Cancellation>,

    scope: Scope,
    code: Vec<Op>,
    result: Reg,
    kinds: Vec<RefKind>,
    attributes: Attributes,
    /// Those of `否则` come last.
    actions: Vec<Action>,
    otherwise: usize,
    refs: Vec<u32>,
    numbers: Vec<f64>,
    /// Of the names that `refs` stand for, since an id changes with the rest of the program.
    names: Digest,

    context: Context,
    loose: Vec<Loose>,
    /// For each comparison of a rule's condition, the field whose scale it is on.
    compared: Vec<Option<FieldId>>,
    depth: u32,
    /// The outermost `&` of a rule or `连续融合` of a derived field so far, after its depth.
    outermost: Option<(u32, Reg)>,
    /// Inside `若预测`: the Track, and how far the rule looks ahead.
    forecast: Option<(TrackId, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Condition,
    Action,
    Derivation(FieldId),
    Guard,
}

pub struct Cancellation {
    pub span: Span,
    pub scope: Scope,
    /// The position of the rule that it names.
    pub site: u32,
}

impl<'c, 'a> Lowering<'c, 'a> {
    pub fn new(compiler: &'c mut Compiler<'a>) -> Self {
        Self {
            compiler,
            cancellations: Vec::new(),
            scope: None,
            code: Vec::new(),
            result: Reg(0),
            kinds: Vec::new(),
            attributes: Attributes::default(),
            actions: Vec::new(),
            otherwise: 0,
            refs: Vec::new(),
            numbers: Vec::new(),
            names: Digest::default(),
            context: Context::Guard,
            loose: Vec::new(),
            compared: Vec::new(),
            depth: 0,
            outermost: None,
            forecast: None,
        }
    }

    /// Adds a rule to `table` and returns a digest of what it says, or reports its errors.
    pub fn rule(&mut self, site: Site<'a>, table: &mut Table) -> Option<u64> {
        self.begin(Context::Condition);
        let earlier_cancellations = self.cancellations.len();
        let header = self.condition_and_header(site);
        let mut sound = self.compiler.report.take(header).is_some();

        self.context = Context::Action;
        for (at, action) in site.rule.actions.iter().chain(site.rule.otherwise).enumerate() {
            let lowered = self.action(action);
            match self.compiler.report.take(lowered) {
                Some(action) => self.actions.push(action),
                None => sound = false,
            }
            self.otherwise += usize::from(at < site.rule.actions.len());
        }
        self.cancellations[earlier_cancellations..].iter_mut().for_each(|made| made.scope = self.scope);
        let finished = sound.then(|| self.finish(site.rule.span, table))?;
        self.compiler.report.take(finished)
    }

    fn condition_and_header(&mut self, Site { rule, origin }: Site<'a>) -> Checked<()> {
        match origin {
            Origin::Track(track) => self.predict(track, rule)?,
            Origin::Evolve => self.attributes.dormant = true,
            Origin::Program => {}
        }
        self.result = self.whole_value(&rule.condition)?;
        self.attributes.weighted = self.outermost.map(|(_, chain)| chain);
        self.header(rule.attributes())
    }

    fn predict(&mut self, id: TrackId, rule: &ast::Rule) -> Checked<()> {
        let horizon = self.compiler.image.tracks[id.index()].horizon;
        self.forecast = Some((id, horizon));
        self.attributes.forecast = Some(self.track(id, rule.span)?);
        let mut own = None;
        for action in rule.actions.iter().chain(rule.otherwise) {
            if let ast::ActionKind::Ahead(&ast::Ahead { ticks: Some(ticks), .. }) = action.kind {
                self.compiler.set_horizon(&mut own, ticks)?;
            }
        }
        self.forecast = Some((id, own.map_or(horizon, |ticks| ticks.value)));
        Ok(())
    }

    /// Adds the formula of a derived field to the image.
    pub fn derivation(&mut self, field: FieldId, expr: &'a Expr<'a>) -> Checked<FormulaId> {
        self.begin(Context::Derivation(field));
        self.scope = self.compiler.image.scope(field);
        let value = self.value(expr)?;
        self.assign(field, value)?;
        self.result = value.reg;
        self.attributes.weighted = self.outermost.map(|(_, fusion)| fusion);
        self.finish_formula(expr.span)
    }

    /// Adds a condition of an Evolve block to the image.
    pub fn guard(&mut self, condition: &'a Expr<'a>) -> Checked<FormulaId> {
        self.begin(Context::Guard);
        self.result = self.whole_value(condition)?;
        self.finish_formula(condition.span)
    }

    fn begin(&mut self, context: Context) {
        (self.context, self.scope, self.attributes, self.names) =
            (context, None, Attributes::default(), Digest::default());
        (self.otherwise, self.depth, self.outermost, self.forecast) = (0, 0, None, None);
        self.code.clear();
        self.kinds.clear();
        self.actions.clear();
        self.refs.clear();
        self.numbers.clear();
        self.loose.clear();
        self.compared.clear();
    }

    fn finish_formula(&mut self, span: Span) -> Checked<FormulaId> {
        let mut formulas = std::mem::take(&mut self.compiler.image.formulas);
        let id = FormulaId(formulas.shapes.len() as u32);
        let finished = self.finish(span, &mut formulas);
        self.compiler.image.formulas = formulas;
        finished.map(|_| id)
    }

    fn finish(&mut self, span: Span, table: &mut Table) -> Checked<u64> {
        self.compiler.grow(self.code.len(), span)?;
        self.check_height(span)?;
        self.compiler.keep_to(Limit::Actions, self.actions.len() as u64, span)?;
        let (actions, otherwise) = self.actions.split_at(self.otherwise);
        let (scope, result, attributes, numbers) =
            (self.scope, self.result, self.attributes, self.numbers.len() as u32);
        let form = Form { scope, code: &self.code, result, refs: &self.kinds, numbers, attributes, actions, otherwise };
        let (shape, shape_digest) = self.compiler.shapes.intern(form, &mut self.compiler.image.shapes);

        table.shapes.push(shape);
        table.refs.extend(&self.refs);
        let mut digest = self.names;
        digest.write_u64(shape_digest);
        for &number in &self.numbers {
            table.numbers.push(number as f32);
            digest.write_u32((number as f32).to_bits());
        }
        Ok(digest.finish())
    }

    /// The parser has checked the source's height, but a few functions take more than one level of code.
    fn check_height(&self, span: Span) -> Checked<()> {
        if self.code.len() <= self.compiler.options.limits.height as usize {
            return Ok(());
        }
        let mut heights: Vec<u32> = Vec::new();
        for op in &self.code {
            heights.push(1 + op.operands().map(|reg| heights[reg.index()]).max().unwrap_or(0));
        }
        let tallest = heights.into_iter().max().unwrap_or(0);
        self.compiler.keep_to(Limit::Height, tallest.into(), span)
    }

    #[inline(always)]
    fn emit(&mut self, op: Op) -> Reg {
        self.code.push(op);
        Reg(self.code.len() as u32 - 1)
    }

    fn number(&mut self, value: f64) -> Num {
        self.numbers.push(value);
        Num(self.numbers.len() as u32 - 1)
    }

    fn reference(&mut self, kind: RefKind, id: u32, name: u64) -> Ref {
        self.kinds.push(kind);
        self.refs.push(id);
        self.names.write_u64(name);
        Ref(self.refs.len() as u32 - 1)
    }

    fn named(&mut self, kind: RefKind, id: u32, name: TextId) -> Ref {
        self.reference(kind, id, Digest::of_words(self.compiler.image.text(name)))
    }

    fn event(&mut self, event: EventId) -> Ref {
        self.named(RefKind::Event, event.0, self.compiler.image.events[event.index()].name)
    }

    fn label(&mut self, text: &'a str) -> Ref {
        let (id, _) = self.compiler.labels.insert_full(text);
        self.reference(RefKind::Text, id as u32, Digest::of_words(text))
    }

    fn track(&mut self, id: TrackId, span: Span) -> Checked<Ref> {
        let Track { field, window, .. } = self.compiler.image.tracks[id.index()];
        let facts = self.compiler.fields[field];
        self.enter(facts.scope, span)?;
        Ok(self.reference(RefKind::Track, id.0, facts.digest ^ u64::from(window)))
    }

    /// Naming one instance does not make the rule run over the population.
    #[inline]
    fn place(&mut self, field: FieldId, instance: Option<u32>, span: Span) -> Checked<Place> {
        let facts = self.compiler.fields[field];
        if instance.is_none() {
            self.enter(facts.scope, span)?;
        }
        Ok(Place { field: self.reference(RefKind::Field, field.0, facts.digest), instance })
    }

    /// Makes the row run over the finest population that it has named.
    fn enter(&mut self, scope: Scope, span: Span) -> Checked<()> {
        let compiler = &*self.compiler;
        let Some(named) = scope.filter(|_| !compiler.lies_within(self.scope, scope)) else { return Ok(()) };
        match (self.context, self.scope) {
            (Context::Derivation(field), _) => {
                Err(finer_population(span, compiler.field_name(field), compiler.state_name(named)))
            }
            (_, Some(current)) if !compiler.lies_within(scope, self.scope) => {
                Err(unrelated_populations(span, compiler.state_name(current), compiler.state_name(named)))
            }
            _ => {
                self.scope = scope;
                Ok(())
            }
        }
    }

    /// The field whose Track block this is in.
    fn tracked(&self) -> Option<FieldId> {
        self.forecast.map(|(track, _)| self.compiler.image.tracks[track.index()].field)
    }

    /// Says what some words were taken for, where that is not plain to see.
    fn note_binding(&mut self, span: Span, meaning: impl FnOnce(&Compiler) -> worldscript_grammar::Message) {
        if self.compiler.options.verbose {
            let (words, meaning) = (span.text(self.compiler.source), meaning(self.compiler));
            let (english, chinese) = (meaning.english, meaning.chinese);
            self.compiler.report.note(span, || message!("`{words}` means {english}", "`{words}` 指{chinese}"));
        }
    }
}
