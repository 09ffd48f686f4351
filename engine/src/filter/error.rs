//! Why a condition is no filter.

use std::fmt;

use worldscript_bytecode::{LimitError, nearest};
use worldscript_grammar::{Diagnostic, Language, LineIndex, Message, Position, Span, message, render};

use super::record::Kind;
use crate::quoting::{excerpt, listed};
use crate::{Error, ErrorKind};

pub type Checked<T = ()> = Result<T, Box<Diagnostic>>;

/// A fault at a place in a condition. As an [`Error`], it is drawn under the condition's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterError {
    pub diagnostic: Box<Diagnostic>,
    pub position: Position,
    drawn: Message,
}

impl FilterError {
    pub(super) fn new(text: &str, diagnostic: Diagnostic) -> Self {
        let diagnostics = [diagnostic];
        let draw = |language| render(&diagnostics, "condition", text, language, false);
        let drawn = Message { english: draw(Language::English), chinese: draw(Language::Chinese) };
        let [diagnostic] = diagnostics;
        Self { position: LineIndex::new(text).position(diagnostic.span.start), diagnostic: diagnostic.into(), drawn }
    }

    /// The place, cause and fix on one line.
    pub fn message(&self) -> Message {
        let (Position { line, column }, Diagnostic { cause, fix, .. }) = (self.position, &*self.diagnostic);
        Message {
            english: format!("{line}:{column}: {}; {}", cause.english, fix.english),
            chinese: format!("{line}:{column}：{}；{}", cause.chinese, fix.chinese),
        }
    }
}

impl fmt::Display for FilterError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message().english)
    }
}

impl std::error::Error for FilterError {}

impl From<FilterError> for Error {
    fn from(error: FilterError) -> Self {
        Self::new(ErrorKind::Filter, error.drawn)
    }
}

pub fn not_a_comparison(span: Span) -> Box<Diagnostic> {
    let cause = message!(
        "a filter only compares fields with constants: it has no calls, arithmetic or units",
        "筛选条件只能比较字段和常量：不支持函数调用、算术和单位"
    );
    let fix = message!("write it like `priority >= 4`", "写成 `priority >= 4` 的形式");
    Diagnostic::error("E0701", span, cause, fix).into()
}

pub fn unquoted(span: Span, word: &str) -> Box<Diagnostic> {
    let cause = message!("a field is compared with a constant, not with a name", "字段只能与常量比较，不能与名称比较");
    Diagnostic::error(
        "E0701",
        span,
        cause,
        message!("if it is text, write `\"{word}\"`", "如果是文本，请写 `\"{word}\"`"),
    )
    .into()
}

pub fn unknown_field<'k>(span: Span, name: &str, known: impl Iterator<Item = &'k str> + Clone) -> Box<Diagnostic> {
    let (name, fix) = (excerpt(name), suggestion(name, known));
    Diagnostic::error("E0702", span, message!("there is no field `{name}`", "没有字段 `{name}`"), fix).into()
}

pub fn suggestion<'k>(name: &str, known: impl Iterator<Item = &'k str> + Clone) -> Message {
    let all = listed(known.clone());
    match nearest(name, known).map(|meant| excerpt(&meant)) {
        Some(meant) => message!("did you mean `{meant}`?", "是不是想写 `{meant}`？"),
        None => message!("the fields are {all}", "可用的字段有 {all}"),
    }
}

/// With a line, the field's kind is that of the record there; with none, the schema's.
pub fn wrong_kind(span: Span, name: &str, field: Kind, constant: Kind, line: Option<u64>) -> Box<Diagnostic> {
    let (Message { english: is, chinese: is_zh }, Message { english: not, chinese: not_zh }) =
        (field.noun(), constant.noun());
    let cause = match line {
        Some(line) => {
            message!("on line {line}, `{name}` is {is}, not {not}", "第 {line} 行的 `{name}` 是{is_zh}，不是{not_zh}")
        }
        None => message!("`{name}` is {is}, not {not}", "`{name}` 是{is_zh}，不是{not_zh}"),
    };
    let fix = match field {
        Kind::Object => message!("name one of its fields, as `{name}.FIELD`", "请写出其中的字段，如 `{name}.字段`"),
        _ if line.is_some() => message!(
            "compare it with {is}, mend the record, or give the field the type `any` in a schema",
            "请把它与{is_zh}比较、更正该记录，或在模式中把该字段的类型设为 `any`"
        ),
        _ => message!("compare it with {is}", "请把它与{is_zh}比较"),
    };
    Diagnostic::error("E0703", span, cause, fix).into()
}

pub fn wrong_operator(span: Span, symbol: &str, subject: &Message, allowed: &str) -> Box<Diagnostic> {
    let Message { english, chinese } = subject;
    let cause = message!("`{symbol}` does not apply to {english}", "`{symbol}` 不能用于{chinese}");
    Diagnostic::error("E0704", span, cause, message!("use one of {allowed}", "可以使用 {allowed}")).into()
}

pub fn wrong_value(span: Span, name: &str, wanted: &Message) -> Box<Diagnostic> {
    let Message { english, chinese } = wanted;
    let cause = message!("the schema does not allow this value for `{name}`", "模式不允许 `{name}` 取这个值");
    Diagnostic::error("E0705", span, cause, message!("it must be {english}", "它必须是{chinese}")).into()
}

pub fn over_limit(span: Span, excess: LimitError) -> Box<Diagnostic> {
    let (name, allowed) = (excess.limit.name(), excess.allowed);
    let cause = message!(
        "the condition is over the limit `{name}`, which is {allowed}",
        "条件超过了上限 `{name}`（{allowed}）"
    );
    Diagnostic::error("E0706", span, cause, message!("write a simpler one", "请把条件写得简单一些")).into()
}
