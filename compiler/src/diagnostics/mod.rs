//! Everything that the compiler can say against a program. A code never changes its meaning and is never used again.

/// Declares diagnostics: for each, a function that takes the place and the arguments, and an entry of `CODES`.
macro_rules! diagnostics {
    ($(
        #[doc = $summary:literal]
        $code:ident $name:ident($($argument:ident),*) {
            $cause:literal, $cause_in_chinese:literal,
            $fix:literal, $fix_in_chinese:literal,
        }
    )+) => {
        pub(super) const CODES: &[super::Code] =
            &[$(super::Code { code: stringify!($code), summary: $summary.trim_ascii_start() }),+];

        $(
            #[doc = $summary]
            #[cold]
            pub fn $name(span: worldscript_grammar::Span, $($argument: impl super::Words),*) -> super::Fault {
                let english = {
                    $(let $argument = $argument.words(worldscript_grammar::Language::English);)*
                    [format!($cause), format!($fix)]
                };
                let chinese = {
                    $(let $argument = $argument.words(worldscript_grammar::Language::Chinese);)*
                    [format!($cause_in_chinese), format!($fix_in_chinese)]
                };
                super::Fault::new(stringify!($code), span, english, chinese)
            }
        )+
    };
}

mod blocks;
mod names;
mod report;
mod rules;
mod values;

pub use blocks::*;
pub use names::*;
pub use report::Report;
pub use rules::*;
pub use values::*;
use worldscript_bytecode::Precision;
use worldscript_grammar::{Diagnostic, Language, Message, Span, first_few, message, shorten};

/// A kind of diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// `E` and four digits for an error, `W` for a warning.
    pub code: &'static str,
    pub summary: &'static str,
}

/// Every code that [`compile`](crate::compile) can give, other than those of syntax errors.
pub fn codes() -> impl Iterator<Item = Code> {
    [names::CODES, values::CODES, rules::CODES, blocks::CODES].into_iter().flatten().copied()
}

/// A diagnostic on its way to the [`Report`].
pub struct Fault(Box<Diagnostic>);

pub type Checked<T> = Result<T, Fault>;

impl Fault {
    fn new(code: &'static str, span: Span, english: [String; 2], chinese: [String; 2]) -> Self {
        let ([cause, fix], [cause_in_chinese, fix_in_chinese]) = (english, chinese);
        let cause = Message { english: cause, chinese: cause_in_chinese };
        let fix = Message { english: fix, chinese: fix_in_chinese };
        let make = if code.starts_with('W') { Diagnostic::warning } else { Diagnostic::error };
        Self(Box::new(make(code, span, cause, fix)))
    }

    /// Points at another place that bears on it.
    pub fn also(self, span: Span, message: Message) -> Self {
        Self(Box::new(self.0.with_label(span, message)))
    }

    /// Makes the fix a name to write instead, if there is one.
    pub fn suggesting(mut self, name: Option<String>) -> Self {
        let Some(name) = name else { return self };
        self.0.fix = message!("did you mean `{name}`?", "是否想写 `{name}`？");
        let span = self.0.span;
        Self(Box::new(self.0.with_replacement(span, name)))
    }
}

/// What can fill a gap in a message.
pub trait Words {
    fn words(&self, language: Language) -> String;
}

impl Words for Message {
    fn words(&self, language: Language) -> String {
        self.get(language).to_owned()
    }
}

impl Words for &str {
    fn words(&self, _: Language) -> String {
        const LONGEST: usize = 160;
        shorten(self, LONGEST)
    }
}

macro_rules! same_in_both_languages {
    ($($kind:ty),+) => {$(
        impl Words for $kind {
            fn words(&self, _: Language) -> String {
                self.to_string()
            }
        }
    )+};
}
same_in_both_languages!(String, u32, u64, usize);

impl Words for f64 {
    fn words(&self, _: Language) -> String {
        Precision::Double.tidy(*self).to_string()
    }
}

/// What a message calls a rule.
pub fn this_rule(name: Option<&str>) -> Message {
    name.map_or(message!("this rule", "这条规则"), |name| message!("the rule `{name}`", "规则 `{name}` "))
}

/// The first few of some names, each in backticks.
pub fn list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const MOST: usize = 8;
    first_few(names.into_iter().map(|name| format!("`{name}`")), MOST, ", ")
}
