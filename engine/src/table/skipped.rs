//! The account of rows that gave no readings.

use serde::Serialize;
use worldscript_grammar::{Message, message};

/// How many line numbers are kept for each reason.
const LINES_KEPT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Blank,
    /// A title, a comment or a footer.
    Caption,
    RepeatedHeader,
    Units,
    Total,
    WrongWidth,
    NotJson,
    NoTime,
    /// Time runs backwards. The row is still used.
    Backwards,
    UnknownInstance,
    UnknownParent,
    UnknownScenario,
}

impl Reason {
    /// Whether readings may have been lost, rather than decoration passed over.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Blank | Self::Caption | Self::RepeatedHeader | Self::Units | Self::Total)
    }

    pub fn describe(self) -> Message {
        match self {
            Self::Blank => message!("blank, skipped", "空行，已跳过"),
            Self::Caption => message!("a title or note, skipped", "标题或注释，已跳过"),
            Self::RepeatedHeader => message!("the header again, skipped", "重复的表头，已跳过"),
            Self::Units => message!("units under the header, skipped", "表头下的单位行，已跳过"),
            Self::Total => message!("totals, skipped", "合计行，已跳过"),
            Self::WrongWidth => {
                message!("not as many cells as the header, so no readings", "单元格数与表头不符，未取读数")
            }
            Self::NotJson => message!("not one JSON object, so no readings", "不是完整的 JSON 对象，未取读数"),
            Self::NoTime => message!("no readable time, so no readings", "时间无法识别，未取读数"),
            Self::Backwards => message!("time runs backwards", "时间倒退"),
            Self::UnknownInstance => {
                message!("the id names no instance, so no readings", "id 不对应任何实例，未取读数")
            }
            Self::UnknownScenario => {
                message!("the program has no such scenario, so it is unchanged", "程序中没有这个场景，场景未变")
            }
            Self::UnknownParent => {
                message!("the parent names no instance, so membership is unchanged", "上级不对应任何实例，归属未变")
            }
        }
    }

    pub(crate) fn fix(self) -> Message {
        match self {
            Self::WrongWidth => message!(
                "give every row one cell for each name of the header, or pass --delimiter",
                "请让每行的单元格与表头一一对应，或用 --delimiter 指定分隔符"
            ),
            Self::NotJson => {
                message!("write one object a line, as `jq -c .` does", "请每行写一个对象，例如用 `jq -c .` 转换")
            }
            Self::NoTime => message!("describe the times with --time-format", "请用 --time-format 说明时间格式"),
            Self::Backwards => message!(
                "pass --tick to place rows by their times, or sort them with the oldest first",
                "请加 --tick 按时间安排各行，或按时间从早到晚排序"
            ),
            Self::UnknownScenario => message!("name a scenario of an `adapt` line", "请使用 `适配` 中列出的场景名"),
            _ => message!(
                "list the ids with --instances, or let instances join by giving the state a ceiling, as in `×0~100`",
                "请用 --instances 列出 id，或像 `×0~100` 那样给状态一个上限，让实例自行加入"
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub reason: Reason,
    pub count: u64,
    /// The first few.
    pub lines: Vec<u64>,
}

impl Skipped {
    pub fn describe(&self) -> Message {
        let Message { english, chinese } = self.reason.describe();
        let lines = self.lines.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        match (self.count, self.count - self.lines.len() as u64) {
            (1, _) => message!("line {lines}: {english}", "第 {lines} 行：{chinese}"),
            (_, 0) => message!("lines {lines}: {english}", "第 {lines} 行：{chinese}"),
            (count, more) => {
                message!("lines {lines} and {more} more: {english}", "第 {lines} 等 {count} 行：{chinese}")
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct SkipLog(pub Vec<Skipped>);

impl SkipLog {
    pub fn note(&mut self, reason: Reason, line: u64) {
        match self.0.iter_mut().find(|skipped| skipped.reason == reason) {
            None => self.0.push(Skipped { reason, count: 1, lines: vec![line] }),
            Some(skipped) => {
                skipped.count += 1;
                skipped.lines.extend((skipped.lines.len() < LINES_KEPT).then_some(line));
            }
        }
    }
}
