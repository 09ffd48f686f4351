//! Evolve blocks name only slots that exist, and stored experience holds only numbers.

use super::declarations::text_exists;
use super::{Verdict, each, require};
use crate::patch::Bounds;
use crate::{Change, Evolution, FormulaId, ImageError, Objective, Precision, Program, RuleSlot, Schedule, Slot, Step};

pub(crate) fn evolutions(program: &Program) -> Result<(), ImageError> {
    each("Evolve block", &program.evolutions, |block| evolution(program, block))?;
    each("experience", &program.experiences, |experience| {
        require(experience.is_sound(), "its score is not in [0,1], or a value is not a number within ±1e30")
    })
}

fn evolution(program: &Program, block: &Evolution) -> Verdict {
    let mut texts = [&block.name].into_iter().chain(&block.deposits).chain(&block.scenarios);
    texts.try_for_each(|&text| text_exists(program, text))?;
    match block.schedule {
        Schedule::Every(period) => require(period > 0, "its period is 0")?,
        Schedule::When(condition) => guard(program, Some(condition))?,
    }
    require(block.rules.iter().all(|rule| rule.0 < program.rule_count()), "it names a rule that does not exist")?;
    slots(program, &block.slots, false)?;
    for Change { guard: condition, slots: changed, step } in &block.changes {
        guard(program, *condition)?;
        slots(program, changed, matches!(step, Step::Switch(_)))?;
        if let Step::Add(amount) | Step::Multiply(amount) = *step {
            number(amount)?;
        }
    }
    for recall in &block.recalls {
        guard(program, recall.guard)?;
        text_exists(program, recall.name)?;
    }
    block.searches.iter().try_for_each(|search| {
        guard(program, search.guard)?;
        let exists = match search.objective {
            Objective::Deviation(id) => id.index() < program.deviations.len(),
            Objective::Expression(id) => id.index() < program.formulas.shapes.len(),
        };
        require(exists, "it searches by a deviation or an expression that does not exist")?;
        require(search.window != Some(0) && !search.slots.is_empty(), "it searches over no Ticks, or for no numbers")?;
        slots(program, &search.slots, false)
    })
}

/// Only a switch may name `启用`, since that is how a loader tells that rules can be added or retired.
fn slots(program: &Program, slots: &[Slot], switched: bool) -> Verdict {
    slots.iter().try_for_each(|&slot| {
        require(program.has_slot(slot), "it names a slot that does not exist")?;
        require(!matches!(slot, Slot::Setting(_)), "it evolves a setting")?;
        let enables = matches!(slot, Slot::Rule(_, RuleSlot::Enabled));
        require(enables == switched, "it switches a number, or turns a rule on or off other than by a switch")
    })
}

fn guard(program: &Program, formula: Option<FormulaId>) -> Verdict {
    require(formula.is_none_or(|id| id.index() < program.formulas.shapes.len()), "its condition does not exist")
}

fn number(value: f64) -> Verdict {
    require(Bounds::ANY.admits(value, Precision::Single), "it holds something that is not a number within ±1e30")
}
