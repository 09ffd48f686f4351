//! The keyword table, the token stream and name folding: what a formatter builds on.

use std::borrow::Cow;

use worldscript_grammar::{KEYWORDS, Keyword, Language, Limits, TokenKind, fold, tokens};

use crate::{GREENHOUSE, diagnostics, outline};

fn translate(source: &str, language: Language) -> String {
    let mut translated = source.to_owned();
    for token in tokens(source, &Limits::default()).iter().rev() {
        if let TokenKind::Keyword(keyword) = token.kind {
            translated.replace_range(token.span.range(), &format!("{} ", keyword.spelling(language)));
            if !source[..token.span.start as usize].ends_with([' ', '\n']) {
                translated.insert(token.span.start as usize, ' ');
            }
        }
    }
    translated
}

#[test]
fn keywords_translate_one_for_one() {
    let english = translate(GREENHOUSE, Language::English);
    assert!(english.contains("for 8 ticks") && english.contains("if predicted"));
    assert_eq!(outline::program(&english), outline::program(GREENHOUSE));
    assert_eq!(outline::program(&translate(&english, Language::Chinese)), outline::program(GREENHOUSE));
}

#[test]
fn only_the_reserved_spellings_cannot_name_a_field() {
    for entry in KEYWORDS {
        for spelling in entry.chinese.iter().chain(entry.english) {
            assert!(entry.keyword.is(spelling), "{spelling}");
            if !spelling.contains([' ', '→', '&']) {
                let codes: Vec<_> =
                    diagnostics(&format!("State s [{spelling}]")).iter().map(|error| error.code).collect();
                assert_eq!(codes, if entry.reserved.contains(spelling) { &["E0111"][..] } else { &[] }, "{spelling}");
            }
        }
    }
    assert!(Keyword::Emerge.is("ＥＭＥＲＧＥ") && !Keyword::Emerge.is("emergency") && !Keyword::Emerge.is("涌现率"));
}

#[test]
fn comments_are_among_the_tokens() {
    let source = "// a\nWhen x /* b */ & // c\n  y: 涌现 e // d";
    let texts = tokens(source, &Limits::default()).into_iter().map(|token| token.span.text(source));
    let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    assert_eq!(texts, ["// a", "When", "x", "/* b */", "&", "// c", "y", ":", "涌现", "e", "// d"]);
}

#[test]
fn folding_borrows_unless_it_must_change_something() {
    assert!(matches!(fold("棚3.air_温度"), Cow::Borrowed("棚3.air_温度")));
    assert_eq!(fold("Ｌｅｖｅｌ＿２．ΔMax"), "level_2.Δmax");
}
