//! Each limit, on both sides.

use worldscript_grammar::{Bump, Limits, MAX_DIAGNOSTICS, parse, parse_condition};

use crate::diagnostics;

#[track_caller]
fn check(limits: Limits, code: &str, most: usize, source: impl Fn(usize) -> String) {
    let codes =
        |size| parse(&source(size), &Bump::new(), &limits).diagnostics.iter().map(|e| e.code).collect::<Vec<_>>();
    assert_eq!(codes(most), [""; 0]);
    assert_eq!(codes(most + 1), [code]);
    assert_eq!(codes(most + 20_000), [code]);
}

#[test]
fn source_size() {
    check(Limits { source_bytes: 100, ..Limits::default() }, "E0122", 100, |size| "\n".repeat(size));
}

#[test]
fn tokens_on_a_line() {
    let limits = Limits { line_tokens: 50, ..Limits::default() };
    check(limits, "E0123", 46, |count| format!("State x = {}1", "+".repeat(count)));
    check(limits, "E0123", 23, |count| format!("State s [{}]\nState t", "x,\n".repeat(count)));
    check(limits, "E0123", 24, |count| format!("Evolve r 持续迭代:\n  适配 a{}", "/a".repeat(count)));
}

#[test]
fn nesting() {
    check(Limits::default(), "E0124", 64, |depth| format!("State x = {}1{}", "(".repeat(depth), ")".repeat(depth)));
}

#[test]
fn height() {
    for level in ["a + ", "a ^ ", "not ", "-"] {
        check(Limits::default(), "E0125", 255, |count| format!("State x = {}a", level.repeat(count)));
    }
    let limits = Limits { height: 10, nesting: u32::MAX, ..Limits::default() };
    for (open, close) in [("f(", ")"), ("(1, ", ")"), ("(a & ", ")"), ("(a in [1, ", "])"), ("(a > ", ")")] {
        check(limits, "E0125", 9, |count| format!("State x = {}a{}", open.repeat(count), close.repeat(count)));
    }
}

#[test]
fn a_long_chain_is_not_tall() {
    assert_eq!(diagnostics(&format!("State x = {}a", "a & ".repeat(10_000))), []);
}

#[test]
fn names_and_phrases() {
    check(Limits::default(), "E0120", 64, |length| format!("State {}", "水".repeat(length)));
    check(Limits::default(), "E0120", 64, |length| format!("State x = 1{}", "m".repeat(length)));
    check(Limits::default(), "E0121", 127, |dots| format!("State x = {}aa", "a.".repeat(dots)));
    check(Limits::default(), "E0121", 256, |length| format!("Evolve r 持续迭代: 沉淀 {}", "水".repeat(length)));
}

#[test]
fn numbers() {
    check(Limits::default(), "E0109", 30, |exponent| format!("State x = 1e{exponent}"));
    check(Limits::default(), "E0108", u32::MAX as usize, |count| format!("State s ×{count} [x]"));
}

#[test]
fn diagnostics_are_capped() {
    assert_eq!(diagnostics(&"?\n".repeat(MAX_DIAGNOSTICS - 1)).len(), MAX_DIAGNOSTICS - 1);
    assert_eq!(diagnostics(&"?\n".repeat(10_000)).len(), MAX_DIAGNOSTICS);
}

#[test]
fn a_lone_condition_has_the_same_limits() {
    let limits = Limits { source_bytes: 20, line_tokens: 7, nesting: 2, height: 3, ..Limits::default() };
    let code = |source| parse_condition(source, &Bump::new(), &limits).err().map(|errors| errors[0].code);
    assert_eq!([code("((a + b))"), code("a + b + c"), code("twenty_characters_ok")], [None; 3]);
    let refused = ["twenty_one_characters", "a & b & c & -d", "(((a)))", "a + b + c + d"];
    assert_eq!(refused.map(code), ["E0122", "E0123", "E0124", "E0125"].map(Some));
}
