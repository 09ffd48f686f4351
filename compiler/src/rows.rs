//! Takes each rule and formula through its three stages: resolving, checking and emitting.

use worldscript_bytecode::{FormulaId, Image, Row, Shapes, ShapesBuilder, Table};
use worldscript_grammar::ast::Expr;

use crate::check::{Checker, Findings};
use crate::emit::{Emitter, exact_table};
use crate::names::{Interner, Lookup};
use crate::resolve::Resolver;
use crate::rules::Site;
use crate::tree::{Purpose, Tree};

pub struct Rows<'a> {
    /// One at a time, so that it stays in the cache however many rules there are.
    tree: Tree,
    emitter: Emitter,
    output: Output<'a>,
}

/// Shapes and labels are numbered as they come, until the image is made [canonical](crate::canonical).
pub struct Output<'a> {
    pub shapes: ShapesBuilder,
    pub formulas: Table,
    /// The texts that rows refer to.
    pub labels: Interner<'a>,
    pub findings: Findings,
}

impl<'a> Rows<'a> {
    pub fn new(image: &Image) -> Self {
        let findings = Findings {
            parameter_spans: vec![None; image.parameters.len()],
            modified: vec![false; image.fields.len()],
            ..Findings::default()
        };
        let output =
            Output { shapes: ShapesBuilder::default(), formulas: exact_table(), labels: Interner::default(), findings };
        Self { tree: Tree::default(), emitter: Emitter::default(), output }
    }

    /// Adds a rule to the table, or reports its errors.
    pub fn rule(&mut self, names: Lookup<'_, 'a>, site: Site<'a>, table: &mut Table) -> Option<()> {
        let Self { tree, emitter, output } = self;
        let is_resolved = Resolver::new(names, &mut output.labels, tree).rule(site);
        (Checker::new(names, tree, &mut output.findings).run() && is_resolved).then_some(())?;
        names.cx.report().take(emitter.emit(names.cx, names.image, tree, &mut output.shapes, table))
    }

    /// Adds a formula, or reports its error.
    pub fn formula(&mut self, names: Lookup<'_, 'a>, purpose: Purpose, expr: &'a Expr<'a>) -> Option<FormulaId> {
        let (Self { tree, emitter, output }, report) = (self, names.cx.report());
        report.take(Resolver::new(names, &mut output.labels, tree).formula(purpose, expr))?;
        Checker::new(names, tree, &mut output.findings).run().then_some(())?;
        report.take(emitter.emit(names.cx, names.image, tree, &mut output.shapes, &mut output.formulas))?;
        Some(FormulaId(output.formulas.shapes.len() as u32 - 1))
    }

    #[inline]
    /// The tree of the latest rule or formula.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn formulas(&self) -> impl Iterator<Item = Row<'_>> {
        self.output.formulas.rows(self.shapes())
    }

    pub fn shapes(&self) -> &Shapes {
        self.output.shapes.shapes()
    }

    #[inline]
    pub fn output(&self) -> &Output<'a> {
        &self.output
    }

    pub fn finish(self) -> Output<'a> {
        self.output
    }
}
