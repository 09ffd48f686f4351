//! What a change of program does to a world, as data and in words.

use serde::Serialize;
use worldscript_grammar::{Message, message};
use worldscript_vm::{self as vm, ChangeKind};

use crate::quoting::{excerpt, translated};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// Of a rule, field, population or deviation, or a patch's key.
    pub name: String,
    /// As its kind says.
    pub detail: Option<String>,
    /// Whether the operator must allow it.
    pub loss: bool,
}

impl From<Vec<vm::Change>> for Difference {
    fn from(changes: Vec<vm::Change>) -> Self {
        let change = |vm::Change { kind, name, detail }| Change { kind, name, detail, loss: kind.is_loss() };
        Self { changes: changes.into_iter().map(change).collect() }
    }
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The fields, instances, patches and queued delays that are dropped, and the patches that move.
    pub fn losses(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.loss)
    }

    /// The error with which a reload is refused, if it would lose anything.
    pub fn check(&self) -> Result<()> {
        let losses = Self { changes: self.losses().cloned().collect() };
        if losses.is_empty() { Ok(()) } else { Err(losses.refusal()) }
    }

    pub(crate) fn refusal(&self) -> Error {
        let Message { english, chinese } = self.list();
        let fault = message!(
            "the changed program would lose state:\n{english}\nif that is meant, allow it with --allow-drop",
            "改动后的程序会丢失状态：\n{chinese}\n如确属有意，请加上 --allow-drop"
        );
        Error::new(ErrorKind::Loss, fault)
    }

    /// A line for each of the first few changes, losses first.
    pub fn list(&self) -> Message {
        const MOST: usize = 20;
        let changes = self.losses().chain(self.changes.iter().filter(|change| !change.loss));
        let more = self.changes.len().checked_sub(MOST + 1).map(|more| more + 1);
        let more = more.map(|more| message!("and {more} more", "另有 {more} 项"));
        let lines = changes.take(MOST).map(Change::message).chain(more);
        let (english, chinese): (Vec<_>, Vec<_>) =
            lines.map(|line| (format!("  - {}", line.english), format!("  - {}", line.chinese))).unzip();
        Message { english: english.join("\n"), chinese: chinese.join("\n") }
    }
}

impl Change {
    pub fn message(&self) -> Message {
        let (name, detail) = (excerpt(&self.name), excerpt(self.detail.as_deref().unwrap_or_default()));
        translated(match self.kind {
            ChangeKind::RuleAdded => message!("the rule `{name}` is new", "新增规则 `{name}`"),
            ChangeKind::RuleChanged => message!("the rule `{name}` has changed", "规则 `{name}` 有改动"),
            ChangeKind::RuleRemoved => message!("the rule `{name}` is gone", "规则 `{name}` 已删除"),
            ChangeKind::Sharpened => message!("`{name}` now compares more sharply", "`{name}` 的比较变得更锐利"),
            ChangeKind::FieldInstant => message!("`{name}` now takes its goal at once", "`{name}` 现在立即达到目标"),
            ChangeKind::FieldSlewed => {
                message!("`{name}` now moves by at most Δmax a Tick", "`{name}` 现在每个 Tick 最多移动 Δmax")
            }
            ChangeKind::FieldWaits => message!(
                "`{name}` is now a sensor, and waits unless it has had a reading",
                "`{name}` 现在是传感器，没有读数时会等待"
            ),
            ChangeKind::FieldAdded => message!("the field `{name}` is new", "新增字段 `{name}`"),
            ChangeKind::FieldRescaled => {
                message!(
                    "`{name}` keeps its value within its new range, {detail}",
                    "`{name}` 的值保留，并限制在新范围 {detail} 内"
                )
            }
            ChangeKind::FieldDropped => message!("the field `{name}` is dropped", "字段 `{name}` 被丢弃"),
            ChangeKind::InstancesDropped => {
                message!("`{name}` loses {detail} of its instances", "`{name}` 的 {detail} 个实例被丢弃")
            }
            ChangeKind::InstancesEdited => message!(
                "`{name}` takes {detail} edited cells of its instance table",
                "`{name}` 采用了实例表中改动过的 {detail} 个单元格"
            ),
            ChangeKind::TableNotCompared => message!(
                "the instances that `{name}` had keep their values and parents, since a snapshot of version 1 does not show which cells of the table are edited",
                "`{name}` 原有的实例保留各自的值和上级：第 1 版的快照看不出实例表中哪些单元格有改动"
            ),
            ChangeKind::PatchReplaced => message!(
                "the patch `{name}={detail}` yields to the source's new number",
                "补丁 `{name}={detail}` 让位于源码中的新数值"
            ),
            ChangeKind::PatchMoved => {
                message!("the patch `{name}` moves to `{detail}`", "补丁 `{name}` 移到 `{detail}`")
            }
            ChangeKind::PatchDropped => {
                message!("the patch `{name}={detail}` is dropped", "补丁 `{name}={detail}` 被丢弃")
            }
            ChangeKind::DelayHastened => message!(
                "what `{name}` has queued lands within {detail} Ticks, its longest delay now",
                "`{name}` 已排队的修改提前到 {detail} 个 Tick（现在的最长延迟）之内"
            ),
            ChangeKind::DelayDropped => {
                message!("a delayed change that `{name}` has queued is dropped", "`{name}` 已排队的延迟修改被丢弃")
            }
            ChangeKind::DeviationClosed => {
                message!(
                    "the deviation `{name}` ends with the rule that recorded it",
                    "偏差 `{name}` 随记录它的规则一起消除"
                )
            }
        })
    }
}
