//! What a filter makes of the entries of the event stream, as far as that is known before they are put into words.

use std::cell::OnceCell;
use std::sync::Arc;

use serde_json::{Value, json};
use worldscript_bytecode::{Action, Program, RuleId};
use worldscript_vm::Notice;

use crate::filter::Filter;

/// All in which the events or marks of one action can differ, but for `onset`.
const VARYING: [&str; 5] = ["tick", "time", "strength", "instance", "payload"];

/// `None` where each entry has to be looked at.
type Verdict = Option<bool>;

pub(super) struct Prefilter {
    filter: Filter,
    program: Option<Arc<Program>>,
    /// By rule, once it has raised anything: the verdict on all that it raises, with no onset and with one.
    rules: Vec<OnceCell<[Verdict; 2]>>,
    /// On deviations, alarms and the ends of alarms.
    kinds: [Verdict; 3],
}

impl Prefilter {
    pub fn new(filter: Filter) -> Self {
        let kinds = ["deviation", "alarm", "alarm_end"].map(|kind| filter.decides_from(&json!({"kind": kind})));
        Self { filter, program: None, rules: Vec::new(), kinds }
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Call it before each Tick's entries, since there may have been a reload.
    pub fn follow(&mut self, program: &Arc<Program>) {
        if !self.program.as_ref().is_some_and(|own| Arc::ptr_eq(own, program)) {
            (self.program, self.rules) = (Some(program.clone()), vec![OnceCell::new(); program.rule_count() as usize]);
        }
    }

    pub fn may_keep(&self, rule: RuleId) -> bool {
        self.of_rule(rule) != [Some(false); 2]
    }

    pub fn decides(&self, notice: &Notice) -> Verdict {
        match *notice {
            Notice::Event { rule, onset, .. } => self.of_rule(rule)[usize::from(onset)],
            Notice::Mark { rule, .. } => self.of_rule(rule)[0],
            Notice::Deviation(_) => self.kinds[0],
            Notice::Alarm { standing, .. } => self.kinds[if standing { 1 } else { 2 }],
            Notice::Evolution(_) => None,
        }
    }

    fn of_rule(&self, rule: RuleId) -> [Verdict; 2] {
        *self.rules[rule.index()].get_or_init(|| {
            let program = self.program.as_ref().expect("it has rules");
            [false, true].map(|onset| {
                let verdicts =
                    entries(program, rule, onset).into_iter().map(|entry| self.filter.decides(&entry, &VARYING));
                verdicts.reduce(|one, other| one.filter(|_| one == other)).unwrap_or(Some(false))
            })
        })
    }
}

/// What is fixed of each entry that a rule can raise.
fn entries(program: &Program, rule: RuleId, onset: bool) -> Vec<Value> {
    let (row, rule) = (program.rule(rule), program.rule_name(rule).to_string());
    let entries = row.shape.all_actions().filter_map(|(action, _)| match *action {
        Action::Emerge { event, .. } => {
            Some(json!({"kind": "event", "name": program.event_name(row.id(event)), "rule": rule, "onset": onset}))
        }
        Action::Mark(text) => Some(json!({"kind": "mark", "name": program.text(row.id(text)), "rule": rule})),
        _ => None,
    });
    entries.collect()
}
