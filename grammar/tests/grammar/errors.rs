//! What a user reads after a mistake, and what the parser makes of the rest.

use worldscript_grammar::{Bump, Language, Limits, LineIndex, parse, parse_condition, render};

use crate::{GREENHOUSE, diagnostics};

/// Each source must have exactly one error.
fn report(sources: &[&str], language: Language) -> String {
    let one = |source: &&str| {
        let errors = diagnostics(source);
        let rendered = render(&errors, "test.ws", source, language, false);
        assert_eq!(errors.len(), 1, "{source}\n{rendered}");
        rendered
    };
    sources.iter().map(one).collect::<Vec<_>>().join("\n")
}

const CHARACTERS: &[&str] = &[
    "When 水位 > 0.5: 涌现 满; 退出",
    "State 水箱 [水位、水温]",
    "State 水\u{200B}位",
    "State a\rState b",
    "When 水温 > 30 ℃: 涌现 热",
    "When a: 标记 \"未完",
    "State a /* 未完\nState b",
    "State a = 1e40",
    "State 车 ×2.5 [速度]",
];

const LAYOUT: &[&str] = &[
    "When a:  // 注\nWhen b: 涌现 e",
    "When a:\n涌现 e",
    "When a:\n    涌现 e\n      涌现 f\n      涌现 g",
    "When a:\n    涌现 e\n\t涌现 f\n\t涌现 g",
    "When a:\n    涌现 e\n    否则:\n        涌现 f",
    "State a\n否则:\n    涌现 e",
    "When a:\n    When b:\n        涌现 e",
    "State 水箱 [水位, 水温\nWhen a: 涌现 e",
    "When (a > 1 & b:\n    涌现 e",
];

const SYNTAX: &[&str] = &[
    "涌现 e",
    "State 水箱 [水位, 偏差]",
    "State 2号泵",
    "State 水箱 [水位 水温]",
    "参数 界线",
    "When a >: 涌现 e",
    "When 0 < a < 1: 涌现 e",
    "When a > .5: 涌现 e",
    "When a: 涌现 s.e",
    "When a: x = 1",
    "When a: set x 3",
    "When a until b until c: emerge e",
    "State x [0, ]",
    "When a: x - a + b",
    "When a: 提升x0.1",
    "When a: 5",
    "Track 水位 持续:\n    拟合 曲线",
    "Track 水位 持续5个Tick:\n    涌现 e",
    "Link a → b",
    "Evolve r:\n    淘汰 r",
    "Evolve r 持续迭代: 根据干旱调整一下",
    "Evolve r 持续迭代: 修正阈值 0.1",
];

const QUICK_FIXES: &[(&str, &str)] = &[
    ("When a > 1 // 注\n  涌现 e", "When a > 1: // 注\n  涌现 e"),
    ("When a = 1: 涌现 e", "When a == 1: 涌现 e"),
    ("When (a = 1): 涌现 e", "When (a == 1): 涌现 e"),
    ("When a && b: 涌现 e", "When a and b: 涌现 e"),
    ("When a: x += 1", "When a: x + 1"),
    ("When a: set x to 3", "When a: set x = 3"),
    ("When a: raise x by 3", "When a: raise x 3"),
    ("When a||b: 涌现 e", "When a or b: 涌现 e"),
    ("When 水箱。水位: 涌现 e", "When 水箱.水位: 涌现 e"),
    ("当水位 > 1:\n  涌现 e\n否则:\n  涌现 f", "当 水位 > 1:\n  涌现 e\n否则:\n  涌现 f"),
    ("Trakc x for 3 ticks:\n  fit a b c", "Track x for 3 ticks:\n  fit a b c"),
    ("State s [a, b", "State s [a, b]"),
];

#[test]
fn messages() {
    insta::assert_snapshot!("characters", report(CHARACTERS, Language::English));
    insta::assert_snapshot!("layout", report(LAYOUT, Language::English));
    insta::assert_snapshot!("syntax", report(SYNTAX, Language::English));
    let mistyped: Vec<&str> = QUICK_FIXES.iter().map(|(source, _)| *source).collect();
    insta::assert_snapshot!("in_chinese", report(&mistyped, Language::Chinese));
}

#[test]
fn quick_fixes_mend_the_program() {
    for &(source, mended) in QUICK_FIXES {
        let replacement = diagnostics(source).remove(0).replacement.expect(source);
        let mut edited = source.to_owned();
        edited.replace_range(replacement.span.range(), &replacement.text);
        assert_eq!(edited, mended);
        assert_eq!(diagnostics(mended), []);
    }
}

fn lines_with_errors(source: &str) -> Vec<usize> {
    let index = LineIndex::new(source);
    diagnostics(source).iter().map(|error| index.position(error.span.start).line as usize).collect()
}

#[test]
fn an_error_on_one_line_neither_hides_nor_causes_one_on_another() {
    let lines: Vec<&str> = GREENHOUSE.lines().map(|line| line.split("//").next().unwrap()).collect();
    let spoilable: Vec<usize> = (2..=lines.len()).filter(|&line| !lines[line - 1].is_empty()).collect();
    let mut choices: Vec<&[usize]> = spoilable.windows(1).chain(spoilable.windows(2)).collect();
    choices.push(&spoilable);
    for spoiled in choices {
        let spoil = |(line, text)| format!("{text}{}\n", if spoiled.contains(&line) { " \u{1}" } else { "" });
        let source: String = (1..).zip(&lines).map(spoil).collect();
        assert_eq!(lines_with_errors(&source), spoiled, "{source}");
    }
}

#[test]
fn the_declarations_around_an_error_are_kept() {
    let source = "State a [x]\n?\nState b [y, ?]\nState c [z]\nWhen x: 涌现 e\n?\n";
    let arena = Bump::new();
    let parsed = parse(source, &arena, &Limits::default());
    assert_eq!((parsed.program.declarations.len(), parsed.diagnostics.len()), (3, 3));
}

#[test]
fn nothing_may_follow_a_lone_condition() {
    for (source, offset) in [("a > 1 b", 6), ("a > 1; b", 5), ("a: 涌现 e", 1), ("a >", 3), ("", 0), ("a else", 2)] {
        let errors = parse_condition(source, &Bump::new(), &Limits::default()).unwrap_err();
        assert_eq!(errors.iter().map(|error| error.span.start).collect::<Vec<_>>(), [offset], "{source}");
    }
}
