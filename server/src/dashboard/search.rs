//! Sorts and searches rules. Both take a while on a large program, and an open page asks for the same again and again.

use std::sync::{Arc, Mutex, Weak};

use worldscript::Program;
use worldscript::bytecode::{PatchTable, RuleId, Spelling};
use worldscript::stdlib::fold;

/// Enough for a few readers, who would otherwise push each other's searches out.
const REMEMBERED: usize = 8;

#[derive(Default)]
pub struct Search(Mutex<Memory>);

#[derive(Default)]
struct Memory {
    program: Weak<Program>,
    all: Arc<[RuleId]>,
    /// The latest filters, and what each found.
    recent: Vec<(String, Arc<[RuleId]>)>,
}

impl Search {
    /// In order of name, the rules whose name or unpatched text contains every word of the filter.
    pub fn find(&self, program: &Arc<Program>, filter: &str) -> Arc<[RuleId]> {
        let (mut memory, filter) = (self.0.lock().unwrap(), fold(filter.trim()));
        if memory.program.as_ptr() != Arc::as_ptr(program) {
            *memory = Memory { program: Arc::downgrade(program), all: by_name(program), recent: Vec::new() };
        }
        if filter.is_empty() {
            return memory.all.clone();
        }
        if let Some((_, found)) = memory.recent.iter().find(|(asked, _)| *asked == filter) {
            return found.clone();
        }
        let unpatched = PatchTable::default();
        let matches = |&rule: &RuleId| {
            let text = format!(
                "{} {} {}",
                program.rule_name(rule),
                program.rule_label(rule, Spelling::English),
                program.rule_words(rule, &unpatched).rule()
            );
            let text = fold(&text);
            filter.split_whitespace().all(|word| text.contains(word))
        };
        let found: Arc<[_]> = memory.all.iter().copied().filter(matches).collect();
        memory.recent.insert(0, (filter.into(), found.clone()));
        memory.recent.truncate(REMEMBERED);
        found
    }
}

/// With `r2` before `r10`.
fn by_name(program: &Program) -> Arc<[RuleId]> {
    let mut rules: Vec<_> = (0..program.rule_count()).map(RuleId).collect();
    rules.sort_by_cached_key(|&rule| {
        let mut name = fold(&program.rule_name(rule).to_string()).into_owned();
        let number = name.split_off(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
        (name, number.len(), number)
    });
    rules.into()
}
