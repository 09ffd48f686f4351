//! The word lists of the VS Code extension are the language's.

use std::collections::BTreeSet;

use worldscript_grammar::KEYWORDS;
use worldscript_stdlib::{Colour, Level, Term, Vocabulary};

/// The alternatives of the first capturing group in a pattern.
fn listed(pattern: &str) -> BTreeSet<String> {
    let grammar: serde_json::Value =
        serde_json::from_str(include_str!("../../vscode/worldscript.tmLanguage.json")).unwrap();
    let pattern = grammar["repository"][pattern]["match"].as_str().unwrap().replace("(?:→|->)", "→");
    let group = pattern.split(['(', ')']).find(|group| group.contains('|') && !group.starts_with('?')).unwrap();
    let words: Vec<_> = group.split('|').map(str::to_owned).collect();
    assert!(words.is_sorted_by_key(|word| std::cmp::Reverse(word.chars().count())), "the longest must be tried first");
    words.into_iter().collect()
}

fn spellings<V: Vocabulary>(words: &[V]) -> impl Iterator<Item = String> {
    words.iter().flat_map(|word| word.spellings()).map(str::to_owned)
}

#[test]
fn keywords() {
    let all = KEYWORDS.iter().flat_map(|entry| entry.chinese.iter().chain(entry.english));
    // A sign is coloured as an operator.
    let all = all.filter(|word| word.contains(char::is_alphabetic));
    assert_eq!(listed("keyword"), all.map(|&word| word.to_owned()).collect());
}

#[test]
fn levels() {
    let levels = spellings(&Level::ALL).chain(spellings(&Colour::ALL)).chain(spellings(&[Term::Always]));
    assert_eq!(listed("level"), levels.collect());
}
