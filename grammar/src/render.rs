//! Draws diagnostics for a terminal.
//!
//! The drawing library reads all the text that it is given, so it gets only an excerpt: one line for each place, and
//! of a long line only the part around it.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Language, LineIndex, MAX_DIAGNOSTICS, Position, Severity, SourceMap, Span, message};

/// How many characters of a line are kept on either side of the start of a span.
const REACH: usize = 1000;

/// Each diagnostic with its source line, cause and fix, up to [`MAX_DIAGNOSTICS`]. Every line ends in a newline.
pub fn render(diagnostics: &[Diagnostic], file_name: &str, source: &str, language: Language, colored: bool) -> String {
    render_files(diagnostics, &SourceMap::new(file_name, source), language, colored)
}

/// The same for a program of any number of files.
pub fn render_files(diagnostics: &[Diagnostic], files: &SourceMap, language: Language, colored: bool) -> String {
    if diagnostics.is_empty() {
        return String::new();
    }
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    let lines = files.files().iter().map(|file| LineIndex::new(file.span.text(files.text()))).collect();
    let page = Page { files, source: files.text(), language, lines };
    let shown = diagnostics.iter().take(MAX_DIAGNOSTICS);
    let mut parts: Vec<String> = shown.map(|diagnostic| renderer.render(&[page.group(diagnostic)]) + "\n").collect();
    if diagnostics.len() >= MAX_DIAGNOSTICS {
        let note =
            message!("Only the first {MAX_DIAGNOSTICS} problems are shown.\n", "只显示前 {MAX_DIAGNOSTICS} 个问题。\n");
        parts.push(note.get(language).to_owned());
    }
    parts.join("\n")
}

struct Page<'p> {
    files: &'p SourceMap<'p>,
    source: &'p str,
    language: Language,
    /// By file.
    lines: Vec<LineIndex<'p>>,
}

/// Some of one line, and the places in it.
struct Excerpt<'p> {
    range: Range<usize>,
    annotations: Vec<Annotation<'p>>,
}

impl<'p> Page<'p> {
    fn group(&self, diagnostic: &'p Diagnostic) -> Group<'p> {
        let in_chinese = |level: Level<'p>, name: &'p str| match self.language {
            Language::English => level,
            Language::Chinese => level.with_name(name),
        };
        let level = match diagnostic.severity {
            Severity::Error => in_chinese(Level::ERROR, "错误"),
            Severity::Warning => in_chinese(Level::WARNING, "警告"),
        };
        let mut group =
            Group::with_title(level.primary_title(printable(diagnostic.cause.get(self.language))).id(diagnostic.code));
        for (index, Excerpt { range, annotations }) in self.excerpts(diagnostic).into_iter().enumerate() {
            let (file_name, start) = self.locate(range.start as u32);
            let snippet = Snippet::source(&self.source[range]).line_start(start.line as usize).annotations(annotations);
            // The library counts columns from the start of the excerpt, so a cut one gets its place from us.
            if start.column == 1 {
                group = group.element(snippet.path(file_name));
                continue;
            }
            if index == 0 {
                let (_, Position { line, column }) = self.locate(diagnostic.span.start);
                group = group.element(Origin::path(file_name).line(line as usize).char_column(column as usize));
            }
            group = group.element(snippet);
        }
        match diagnostic.fix.get(self.language) {
            "" => group,
            fix => group.element(in_chinese(Level::HELP, "建议").message(printable(fix))),
        }
    }

    fn locate(&self, offset: u32) -> (&'p str, Position) {
        let nth = self.files.file_of(Span::new(offset, offset));
        let file = &self.files.files()[nth];
        (&file.name, self.lines[nth].position(offset - file.span.start))
    }

    fn excerpts(&self, diagnostic: &'p Diagnostic) -> Vec<Excerpt<'p>> {
        let labels = diagnostic.labels.iter().map(|label| (label.span, Some(label.message.get(self.language))));
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for (span, label) in [(diagnostic.span, None)].into_iter().chain(labels) {
            let Span { start, end } = span;
            let (start, end) = (self.boundary(start), self.boundary(end));
            let shared = excerpts.iter().position(|excerpt| (excerpt.range.start..=excerpt.range.end).contains(&start));
            let index = shared.unwrap_or_else(|| {
                excerpts.push(Excerpt { range: self.around(start), annotations: Vec::new() });
                excerpts.len() - 1
            });
            let Excerpt { range, annotations } = &mut excerpts[index];
            let inside = |offset: usize| offset.clamp(range.start, range.end) - range.start;
            let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
            annotations.push(kind.span(inside(start)..inside(end.max(start))).label(label.map(printable)));
        }
        excerpts
    }

    /// The nearest offset at which the source can be cut, should a span belong to another source.
    fn boundary(&self, offset: u32) -> usize {
        (0..=self.source.len().min(offset as usize)).rfind(|&at| self.source.is_char_boundary(at)).unwrap_or(0)
    }

    fn around(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.source.split_at(offset);
        let kept = |c: &char| !matches!(c, '\n' | '\r');
        let file = &self.files.files()[self.files.file_of(Span::new(offset as u32, offset as u32))];
        let before = &before[file.span.start as usize..];
        let before = before.strip_prefix('\u{FEFF}').unwrap_or(before);
        let back: usize = before.chars().rev().take(REACH).take_while(kept).map(char::len_utf8).sum();
        let forward: usize = after.chars().take(REACH).take_while(kept).map(char::len_utf8).sum();
        offset - back..offset + forward
    }
}

/// The library passes some messages to the terminal as they are, and a message may quote the source.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{FFFD}")
}
