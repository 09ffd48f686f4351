//! Fixes for the mistakes that people make most.

use std::borrow::Cow;

use worldscript_stdlib::fold;

use super::unexpected::Unexpected;
use crate::lexer::is_digit;
use crate::{Diagnostic, Keyword, Span, TokenKind as T, message};

impl Unexpected<'_> {
    pub fn hint(&self) -> Option<Diagnostic> {
        let previous = self.before.last().filter(|token| !token.span.is_empty());
        let next = self.after.first().map(|token| token.kind);
        let replace = |fix, text| self.error(fix).with_replacement(self.place(), text);
        let compare = || message!("compare with `==`, `>=` or `<=`", "比较请用 `==`、`>=` 或 `<=`");
        Some(match (previous.map(|token| token.kind), self.found.kind) {
            (_, T::Newline) if self.expected.has(":") && !self.expected.has("=") => {
                replace(message!("end the line with a colon", "在行尾加上冒号"), ":")
            }
            (Some(T::PlusAmount | T::MinusAmount | T::Times), T::Equals) if self.expected.has("number") => {
                let fix = message!(
                    "leave out the `=`: `x + 1` changes `x` by itself, as do `x - 1` and `x × 2`",
                    "去掉 `=`：`x + 1` 本身就是修改 `x`，`x - 1` 和 `x × 2` 也一样",
                );
                replace(fix, "")
            }
            (_, T::Word) if self.expected.has("=") && ["to", "为"].contains(&&*self.folded(self.found.span)) => {
                replace(message!("write `=` here, as in `set x = 3`", "这里要写 `=`，如 `设置为 x = 3`"), "=")
            }
            (Some(T::Word | T::Path), _) if self.expected.has("=") && self.follows(Keyword::Set) => {
                self.error(message!("write `set FIELD = VALUE`", "请写 `设置为 字段 = 值`"))
            }
            (Some(T::Word), T::Number | T::Word | T::Path | T::Unit) if self.folded(previous?.span) == "by" => {
                let fix = message!("write the amount with no `by`", "修改量前面不写 `by`");
                self.error(fix).with_replacement(Span::new(previous?.span.start, self.found.span.start), "")
            }
            (_, T::Equals) if self.expected.has("设置为") => self.error(message!(
                "there is no assignment; write `set FIELD = VALUE`",
                "没有赋值语句；请写 `设置为 字段 = 值`"
            )),
            (_, T::Equals) if self.expected.has("comparator") => replace(compare(), "=="),
            (_, T::OpenAttributes) if self.expected.has("number") => {
                let span = self.after.get(1)?.span;
                let cause = message!("`=` does not compare", "`=` 不是比较运算符");
                Diagnostic::error("E0101", span, cause, compare()).with_replacement(span, "==")
            }
            (Some(T::Ampersand), T::Ampersand) => {
                let fix = message!("write `and`; a single `&` is a weighted vote", "请写 `并且`；单个 `&` 是加权投票");
                let span = previous?.span.to(self.found.span);
                let is_spaced = self.source[span.end as usize..].starts_with(' ');
                self.error(fix).with_replacement(span, if is_spaced { "and" } else { " and " })
            }
            (_, T::Compare(_)) if self.expected.has("&") => self.error(message!(
                "comparisons do not chain; write `x in [low, high]`",
                "比较不能连写；请写 `x 在 [下限, 上限]`",
            )),
            (_, T::Plus | T::Minus) if self.expected.has("÷") => {
                self.error(message!("after `-` or `×`, put a sum in brackets", "`-` 或 `×` 后面的加减式要加括号"))
            }
            (_, T::Dot) if next == Some(T::Number) => match previous {
                Some(name) if name.span.text(self.source).ends_with(is_digit) && name.kind != T::Number => {
                    self.error(message!("put a space between the name and the number", "在名称和数字之间加一个空格"))
                }
                _ => self.error(message!("write a number like `0.5`", "数字要写成 `0.5` 这样")),
            },
            (Some(T::Word | T::Path), T::Dot) => {
                self.error(message!("join names with a dot and no spaces", "名称之间用点连接，不留空格"))
            }
            (_, T::Number) if next == Some(T::Unit) && self.expected.has("word") => {
                self.error(message!("a name cannot start with a digit", "名称不能以数字开头"))
            }
            (_, T::Path) if self.expected.has("word") => {
                self.error(message!("write a name without dots", "这里的名称不能带点"))
            }
            (_, T::Keyword(Keyword::Else)) => self.error(message!(
                "`else` comes once, right after a rule, and is indented like the rule's first line",
                "`否则` 紧跟在规则之后，只出现一次，并与规则的第一行对齐",
            )),
            (None, T::Keyword(Keyword::When | Keyword::If)) => self.error(message!(
                "a rule cannot stand here; start it at the margin, and join conditions with `and`",
                "这里不能写规则；规则要顶格写，多个条件用 `并且` 连接",
            )),
            (previous, T::Word | T::Path | T::Unit) => match self.intended_keyword() {
                None if previous == Some(T::Number) && self.expected.has("unit") => self.error(message!(
                    "a unit touches its number; anything else needs an operator or a comma before it",
                    "单位要紧跟在数字后面；其他内容前面需要运算符或逗号",
                )),
                hint => hint?,
            },
            _ => return None,
        })
    }

    fn folded(&self, span: Span) -> Cow<'_, str> {
        fold(span.text(self.source))
    }

    fn follows(&self, keyword: Keyword) -> bool {
        self.before.iter().any(|token| token.kind == T::Keyword(keyword))
    }

    /// An expected keyword that the word starts with, or is one slip away from.
    fn intended_keyword(&self) -> Option<Diagnostic> {
        let word = self.found.span.text(self.source);
        let run_together = self.expected.keywords().filter_map(|keyword| keyword.strip_prefix(word));
        if let Some(rest) = run_together.filter(|rest| !rest.is_empty()).min_by_key(|rest| rest.len()) {
            let keyword = &word[..word.len() - rest.len()];
            let fix = message!("put a space after `{keyword}`", "在 `{keyword}` 后面加一个空格");
            return Some(self.error(fix).with_replacement(Span::of(&rest[..0], self.source), " "));
        }
        let word = fold(word);
        let is_near =
            |spelling: &&str| spelling.chars().count() > 2 && strsim::osa_distance(&word, &fold(spelling)) == 1;
        let spelling = self.expected.keywords().flat_map(Keyword::spellings).find(is_near)?;
        let fix = message!("did you mean `{spelling}`?", "是否想写 `{spelling}`？");
        Some(self.error(fix).with_replacement(self.found.span, spelling))
    }
}
