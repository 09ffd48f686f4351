//! Diagnostics for text that the lexer could not read, or that is over a limit.

use worldscript_stdlib::narrow;

use crate::lexer::{MAX_NAME_CHARS, MAX_PHRASE_CHARS, is_unit_start};
use crate::{Diagnostic, Flaw, Limits, Span, message};

pub fn diagnostic(flaw: Flaw, span: Span, source: &str, limits: &Limits) -> Diagnostic {
    let Limits { source_bytes, line_tokens, nesting, .. } = limits;
    let (code, cause, fix) = match flaw {
        Flaw::Character => return stray_character(span, source),
        Flaw::UnclosedText => (
            "E0103",
            message!("this text has no closing quote", "这段文本缺少结束的引号"),
            message!("end it on the same line, with the same kind of quote", "在同一行内用同一种引号结束它"),
        ),
        Flaw::UnclosedComment => (
            "E0104",
            message!("this comment never ends", "这段注释没有结束"),
            message!("end it with `*/`", "用 `*/` 结束它"),
        ),
        Flaw::Misaligned => (
            "E0105",
            message!("this line is indented like none of the blocks above it", "这一行的缩进与上面任何一层都对不上"),
            message!(
                "indent it exactly like the other lines of its block; spaces, tabs and full-width spaces all differ",
                "让它与同一块里的其他行缩进完全一致；空格、制表符和全角空格互不相同",
            ),
        ),
        Flaw::LongName => (
            "E0120",
            message!(
                "this name is over the limit of {MAX_NAME_CHARS} characters",
                "这个名称超过了 {MAX_NAME_CHARS} 个字符的上限"
            ),
            message!("shorten it", "把它缩短"),
        ),
        Flaw::LongPhrase => (
            "E0121",
            message!(
                "this phrase is over the limit of {MAX_PHRASE_CHARS} characters",
                "这个短语超过了 {MAX_PHRASE_CHARS} 个字符的上限"
            ),
            message!("shorten it", "把它缩短"),
        ),
        Flaw::LargeSource => (
            "E0122",
            message!(
                "the source is over the limit of {source_bytes} bytes (`source_bytes`)",
                "源码超过了 {source_bytes} 字节的上限（`source_bytes`）"
            ),
            message!("shorten it, or raise the limit", "缩短源码，或者调高上限"),
        ),
        Flaw::LongLine => (
            "E0123",
            message!(
                "this line is over the limit of {line_tokens} tokens (`line_tokens`)",
                "这一行超过了 {line_tokens} 个词元的上限（`line_tokens`）"
            ),
            message!(
                "shorten it, or look for a bracket left open before this place",
                "缩短这一行，或者检查前面是否有未闭合的括号"
            ),
        ),
        Flaw::DeepNesting => (
            "E0124",
            message!(
                "these brackets are over the limit of {nesting} levels (`nesting`)",
                "括号超过了 {nesting} 层的上限（`nesting`）"
            ),
            message!("use fewer brackets inside one another", "减少括号的嵌套"),
        ),
    };
    Diagnostic::error(code, span, cause, fix)
}

/// What people who type the first probably mean.
const LOOKALIKES: &[(&str, &str)] = &[
    ("。", "."),
    ("、", ","),
    ("》", ">"),
    ("《", "<"),
    ("⩾", "≥"),
    ("⩽", "≤"),
    ("≧", "≥"),
    ("≦", "≤"),
    ("—", "-"),
    ("–", "-"),
    ("〜", "~"),
    ("#", "//"),
    ("||", " or "),
    ("|", " or "),
    ("!", " not "),
];

fn stray_character(span: Span, source: &str) -> Diagnostic {
    let rest = &source[span.start as usize..];
    let c = rest.chars().next().unwrap_or_default();
    // Debug formatting escapes exactly the characters that show as nothing or as something else.
    let invisible = c.escape_debug().nth(1) == Some('u') || c.is_control() || c.is_whitespace();
    let shown = if invisible { format!("U+{:04X}", c as u32) } else { format!("`{c}`") };
    let cause = message!("the character {shown} has no meaning here", "字符 {shown} 在这里没有意义");
    let error = |fix| Diagnostic::error("E0102", span, cause, fix);

    let narrowed: String = rest.chars().take(2).map(narrow).collect();
    if let Some((typed, meant)) = LOOKALIKES.iter().find(|(typed, _)| narrowed.starts_with(typed)) {
        let length: usize = rest.chars().take(typed.chars().count()).map(char::len_utf8).sum();
        let english = meant.trim();
        let chinese = english.replace("or", "或").replace("not", "非");
        let fix = message!("write `{english}`", "改写为 `{chinese}`");
        return error(fix).with_replacement(Span::of(&rest[..length], source), *meant);
    }
    error(match narrow(c) {
        '\r' => message!("save the file with LF or CRLF line ends", "把文件的换行符存为 LF 或 CRLF"),
        '\0' | '\u{FFFD}' => message!("save the file as UTF-8", "把文件存为 UTF-8 编码"),
        ';' => message!("remove it, and give each statement a line of its own", "删掉它，每条语句单独写一行"),
        '{' | '}' => message!("a block starts with a colon and is indented", "块以冒号开始，用缩进表示"),
        '\'' | '‘' | '’' | '「' | '」' => message!("put text in double quotes", "文本要放在双引号里"),
        '±' => message!("write either `+` or `-`", "写 `+` 或 `-` 中的一个"),
        _ if is_unit_start(c) => message!("a unit touches its number, as in `30℃`", "单位要紧跟在数字后面，如 `30℃`"),
        _ => message!("remove it; a name holds only letters, digits and `_`", "删掉它；名称里只能有文字、数字和 `_`"),
    })
}
