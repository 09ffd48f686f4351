//! How evolution's trials and searches ended.

use serde::Serialize;
use worldscript_grammar::{Message, message};
use worldscript_vm::{EvolutionEntry, Outcome, Reason};

use crate::number::grouped;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Verdicts {
    pub adopted: u64,
    pub refused: u64,
    pub rolled_back: u64,
    pub abandoned: u64,
    /// The searches that found nothing to propose, and those of them in which all candidates tied.
    pub unchanged: u64,
    pub no_effect: u64,
}

impl Verdicts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn count(&mut self, entry: EvolutionEntry) {
        self.adopted += u64::from(entry.outcome == Outcome::Adopted);
        self.refused += u64::from(entry.outcome == Outcome::Refused);
        self.rolled_back += u64::from(entry.outcome == Outcome::RolledBack);
        self.abandoned += u64::from(entry.outcome == Outcome::Abandoned);
        self.unchanged += u64::from(entry.outcome == Outcome::Unchanged);
        self.no_effect += u64::from(entry.reason == Some(Reason::NoEffect));
    }

    pub(super) fn describe(&self) -> Option<Message> {
        let [adopted, refused, rolled_back, abandoned, unchanged, tied] =
            [self.adopted, self.refused, self.rolled_back, self.abandoned, self.unchanged, self.no_effect].map(grouped);
        let Message { english, chinese } = match (self.unchanged, self.no_effect) {
            (0, _) => message!("", ""),
            (_, 0) => {
                message!("; searches that found nothing better: {unchanged}", "；{unchanged} 次搜索没有找到更好的值")
            }
            _ => message!(
                "; searches that found nothing better: {unchanged}, and in {tied} the numbers made no difference",
                "；{unchanged} 次搜索没有找到更好的值，其中 {tied} 次各候选值毫无差别"
            ),
        };
        (!self.is_empty()).then(|| {
            message!(
                "Evolution: {adopted} adopted, {refused} refused, {rolled_back} rolled back, {abandoned} abandoned{english}",
                "演化：采纳 {adopted} 次，否决 {refused} 次，回滚 {rolled_back} 次，放弃 {abandoned} 次{chinese}"
            )
        })
    }
}
