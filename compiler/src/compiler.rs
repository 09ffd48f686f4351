//! What the passes share, and their order.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use worldscript_bytecode::{FieldId, Image, Slot, TextId, TrackId};
use worldscript_grammar::ast::Program;
use worldscript_grammar::{Bump, Span};

use crate::diagnostics::{Checked, Report, oversized};
use crate::fields::Fields;
use crate::index::Recorder;
use crate::lower::Shapes;
use crate::names::Names;
use crate::outline::Outline;
use crate::{Compilation, Options};

pub struct Compiler<'a> {
    pub source: &'a str,
    pub arena: &'a Bump,
    pub options: &'a Options<'a>,
    pub report: Report,
    /// Its shapes, and the texts in its rows, are numbered as they come until [`Self::canonicalise`].
    pub image: Image,
    pub names: Names<'a>,
    pub fields: Fields<'a>,
    /// For each of the image's scales, its unit in the form that is compared, or none if it fits every other.
    pub units: Vec<Option<&'a str>>,
    /// The Tracks of each tracked field.
    pub tracks: HashMap<FieldId, Vec<TrackId>>,
    pub shapes: Shapes,
    /// The texts that rows refer to.
    pub labels: IndexSet<&'a str, RandomState>,
    pub unit_clashes: Vec<&'a str>,
    /// The type that each `偏差流.查询` asks for.
    pub queries: Vec<(&'a str, Span)>,
    /// What each line of an Evolve block changes, if notes are wanted.
    pub evolved: Vec<(Span, Vec<Slot>)>,
    /// Only for an [`Index`](crate::Index).
    pub recorder: Option<Recorder<'a>>,
    /// What the program has expanded to so far, in instructions, links and slots.
    size: usize,
    texts: HashMap<&'a str, TextId>,
}

impl<'a> Compiler<'a> {
    pub fn new(source: &'a str, arena: &'a Bump, options: &'a Options<'a>) -> Self {
        Self {
            source,
            arena,
            options,
            report: Report::new(options),
            image: Image::default(),
            names: Names::default(),
            fields: Fields::default(),
            units: Vec::new(),
            tracks: HashMap::default(),
            shapes: Shapes::default(),
            labels: IndexSet::default(),
            unit_clashes: Vec::new(),
            queries: Vec::new(),
            evolved: Vec::new(),
            recorder: None,
            size: 0,
            texts: HashMap::default(),
        }
    }

    pub fn run(mut self, program: Program<'a>) -> Compilation {
        self.passes(&Outline::new(program));
        let image = (!self.report.has_errors()).then_some(self.image);
        self.report.into_compilation(image)
    }

    /// Stops at the points past which an error would cause false ones.
    pub fn passes(&mut self, outline: &Outline<'a>) {
        let derived = self.declare(outline);
        if self.report.has_errors() {
            return;
        }
        let predictions = self.declare_tracks(&outline.tracks);
        self.link(&outline.links);
        self.import(&outline.imports);
        let sites = self.name_rules(outline, predictions);
        self.derive(&derived);
        let Some(rule_ids) = self.compile_rules(&sites) else { return };
        self.compile_evolutions(&outline.evolves, &sites, &rule_ids);
        self.check_queries();
        for unmet in self.image.parameters.iter_mut().filter(|parameter| parameter.span == 0.0) {
            unmet.span = 1.0;
        }
        self.canonicalise();
        if self.options.verbose && !self.report.has_errors() {
            self.take_notes(&sites, &rule_ids);
        }
    }

    /// The image's one copy of a text. Callers come in an order that does not depend on that of the source.
    pub fn text(&mut self, text: &'a str) -> TextId {
        *self.texts.entry(text).or_insert_with(|| self.image.texts.push(text))
    }

    /// Accounts for what a few words may multiply into: a state in `距离`, a domain in a Link, an Evolve target.
    pub fn grow(&mut self, by: usize, span: Span) -> Checked<()> {
        /// Written out in full, nothing comes to more than one for each byte.
        const ALLOWANCE: usize = 1 << 22;
        let limit = self.source.len() + ALLOWANCE;
        self.size = self.size.saturating_add(by);
        if self.size > limit { Err(oversized(span, limit)) } else { Ok(()) }
    }
}
