//! Seeded nonsense: nothing panics, no character is lost, and no declaration disappears without an error.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_grammar::{Bump, KEYWORDS, Language, Limits, TokenKind, parse, parse_condition, render, tokens};

use crate::GREENHOUSE;

const SCRAPS: &str = "\n|\n|\n  |\n\t|\r\n|\r| | |　|:|：|(|)|[|]|【|,|.|．|\"|“|”|/*|*/|//|-|->|<->|+|×|/|^|\
                      %|~|=|>|&|↑|、|0|1|０.５|1e|2.5|℃|x|水|_|\u{FEFF}|\u{301}|\0|😀";

fn scrap(random: &mut ChaCha8Rng) -> &'static str {
    if random.random_ratio(1, 3) {
        let entry = KEYWORDS.choose(random).unwrap();
        [entry.chinese, entry.english].choose(random).unwrap().choose(random).unwrap()
    } else {
        SCRAPS.split('|').collect::<Vec<_>>().choose(random).unwrap()
    }
}

/// A few lines of a good program, with scraps in place of some of their characters.
fn damaged(random: &mut ChaCha8Rng) -> String {
    let lines =
        GREENHOUSE.split_inclusive('\n').skip(random.random_range(0..45)).skip_while(|line| line.starts_with(' '));
    let mut pieces: Vec<&str> = lines.take(7).flat_map(|line| line.split_inclusive(|_| true)).collect();
    for _ in 0..random.random_range(1..6) {
        let start = random.random_range(0..=pieces.len());
        let end = pieces.len().min(start + random.random_range(0..4));
        pieces.splice(start..end, [scrap(random)]);
    }
    pieces.concat()
}

fn survive(source: &str, limits: &Limits) {
    let arena = Bump::new();
    let parsed = parse(source, &arena, limits);
    let lone = parse_condition(source, &arena, limits).err().unwrap_or_default();
    for error in parsed.diagnostics.iter().chain(&lone) {
        assert!(source.get(error.span.range()).is_some(), "{source:?}");
        assert!(!error.cause.english.contains("expected ,") && !error.fix.chinese.is_empty(), "{source:?}");
    }
    assert!(parsed.diagnostics.is_sorted_by_key(|error| error.span.start), "{source:?}");
    render(&parsed.diagnostics, "", source, Language::Chinese, false);

    let tokens = tokens(source, limits);
    let mut end = 0;
    for token in tokens.iter().filter(|token| !token.span.is_empty()) {
        let gap = source.get(end..token.span.start as usize);
        assert!(gap.is_some_and(|gap| gap.chars().all(|c| c.is_whitespace() || c == '\u{FEFF}')), "{source:?}");
        end = token.span.end as usize;
    }
    if parsed.diagnostics.is_empty() {
        assert_eq!(source[end..].trim_start_matches('\u{FEFF}').trim(), "", "{source:?}");
        let boundaries = tokens.iter().filter(|token| token.kind == TokenKind::Boundary).count();
        assert_eq!(parsed.program.declarations.len() + 1, boundaries, "{source:?}");
    }
}

#[test]
fn damaged_programs() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let tight = Limits { line_tokens: 9, nesting: 1, height: 2, ..Limits::default() };
    for limits in [Limits::default(), Limits::default(), tight].iter().cycle().take(1500) {
        survive(&damaged(&mut random), limits);
    }
}

#[test]
fn heaps_of_scraps() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..1500 {
        let heap: String = (0..random.random_range(1..20)).map(|_| scrap(&mut random)).collect();
        survive(&heap, &Limits::default());
    }
}
