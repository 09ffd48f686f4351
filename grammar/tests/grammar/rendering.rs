//! Diagnostics on the screen, and positions.

use worldscript_grammar::{Diagnostic, Language, LineIndex, MAX_DIAGNOSTICS, Position, Span, message, render};

fn find(source: &str, text: &str) -> Span {
    Span::of(source.matches(text).next().unwrap(), source)
}

fn warning(span: Span) -> Diagnostic {
    Diagnostic::warning("W0000", span, message!("cause", "原因"), message!("fix", "办法"))
}

#[test]
fn labels_near_and_far() {
    let source = format!("\u{FEFF}State 水箱 [水位]\r\n{}\tWhen 水箱.水温 > 水压:\r\n  涌现 热", "\r\n".repeat(200));
    let diagnostic = warning(find(&source, "水温"))
        .with_label(find(&source, "水压"), message!("near", "近处"))
        .with_label(find(&source, "水位"), message!("far", "远处"));
    let across_lines = warning(find(&source, "When").to(find(&source, "热")));
    insta::assert_snapshot!(render(&[diagnostic, across_lines], "水箱.ws", &source, Language::Chinese, false));
}

#[test]
fn a_long_line_is_cut_and_keeps_its_columns() {
    let source = format!("\n{}错{}", "水".repeat(100_000), "水".repeat(100_000));
    insta::assert_snapshot!(render(&[warning(find(&source, "错"))], "long.ws", &source, Language::English, false));
}

#[test]
fn escape_codes_come_only_from_colours() {
    let source = "a \u{1B}[2J b";
    let quoting = Diagnostic::error("E0000", find(source, "b"), message!("{source}", ""), message!("{source}", ""));
    let diagnostics = [quoting.with_label(find(source, "a"), message!("{source}", ""))];
    assert!(!render(&diagnostics, "", source, Language::English, false).contains('\u{1B}'));
    assert!(render(&diagnostics, "", source, Language::English, true).contains('\u{1B}'));
}

#[test]
fn too_many_are_cut_short() {
    let report = render(&vec![warning(Span::new(0, 1)); 500], "", "a", Language::English, false);
    assert_eq!(report.matches("warning[W0000]").count(), MAX_DIAGNOSTICS);
    assert!(report.ends_with("Only the first 100 problems are shown.\n"));
}

#[test]
fn positions_count_characters() {
    let source = format!("{}\n\n{}", "水a\r\n".repeat(500), "水".repeat(1000));
    let index = LineIndex::new(&source);
    let mut expected = Position { line: 1, column: 1 };
    for (offset, c) in source.char_indices() {
        assert_eq!(index.position(offset as u32), expected);
        expected = match c {
            '\n' => Position { line: expected.line + 1, column: 1 },
            _ => Position { column: expected.column + 1, ..expected },
        };
    }
    assert_eq!(index.position(u32::MAX), expected);
    assert_eq!(LineIndex::new("\u{FEFF}ab").position(4), Position { line: 1, column: 2 });
}
