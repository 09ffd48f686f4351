//! Evolve blocks, whose searches could only be after a deviation.

use serde::Deserialize;

use crate::{Change, DeviationId, FormulaId, Objective, Recall, RuleId, Schedule, Slot, TextId};

#[derive(Deserialize)]
pub(super) struct Evolution {
    name: TextId,
    schedule: Schedule,
    rules: Vec<RuleId>,
    slots: Vec<Slot>,
    changes: Vec<Change>,
    searches: Vec<(Option<FormulaId>, DeviationId, Vec<Slot>)>,
    recalls: Vec<Recall>,
    deposits: Vec<TextId>,
    scenarios: Vec<TextId>,
}

impl From<Evolution> for crate::Evolution {
    fn from(
        Evolution { name, schedule, rules, slots, changes, searches, recalls, deposits, scenarios }: Evolution,
    ) -> Self {
        let search =
            |(guard, id, slots)| crate::Search { guard, objective: Objective::Deviation(id), slots, window: None };
        let searches = searches.into_iter().map(search).collect();
        Self { name, schedule, rules, slots, changes, searches, recalls, deposits, scenarios }
    }
}
