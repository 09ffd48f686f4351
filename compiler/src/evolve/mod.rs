//! Evolve blocks and the experience library.

mod targets;

use worldscript_bytecode::{
    Change, Evolution, Experience, FormulaId, Image, InBlock, Objective, Recall, RuleId, RuleSlot, Schedule, Search,
    Slot, Step,
};
use worldscript_grammar::ast::{self, EvolveStep, EvolveStepKind, Expr, Goal, Operator, Text};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::LARGEST;

use self::targets::{Evolvable, Finder, RuleIndex};
use crate::binary::BinaryFields;
use crate::context::Context;
use crate::diagnostics::{Checked, bad_import, guarded, idle_threshold, rule_evolution, this_rule};
use crate::length::{Bounds, Length};
use crate::literal::constant;
use crate::module::Module;
use crate::rows::Rows;
use crate::rules::Site;
use crate::tree::Purpose;

/// What each line changes, if notes are wanted.
pub type Evolved = Vec<(Span, Vec<Slot>)>;

/// Compiles the blocks of a program, one at a time.
struct Blocks<'b, 'a> {
    cx: &'a Context<'a>,
    module: &'b mut Module<'a>,
    rows: &'b mut Rows<'a>,
    rules: RuleIndex<'b>,
    evolved: Evolved,
}

/// `rules` has the site and the id of each.
pub fn compile<'a>(
    cx: &'a Context<'a>,
    module: &mut Module<'a>,
    rows: &mut Rows<'a>,
    written: &[&'a ast::Evolve<'a>],
    rules: (&[Site], &[RuleId]),
    binary: &BinaryFields,
) -> Evolved {
    if written.is_empty() {
        return Evolved::new();
    }
    let (rules, mut written) = (RuleIndex::new(&module.image, rows.shapes(), rules, binary), written.to_vec());
    written.sort_by_cached_key(|block| cx.key(block.target));
    let mut blocks = Blocks { cx, module, rows, rules, evolved: Evolved::new() };
    for block in written.into_iter().take_while(|_| !cx.report().is_full()) {
        let evolution = blocks.block(block);
        blocks.module.image.evolutions.extend(evolution);
    }
    blocks.module.image.durations.sort_unstable();
    blocks.evolved
}

impl<'a> Blocks<'_, 'a> {
    fn finder(&self) -> Finder<'_, 'a> {
        Finder::new(self.module.lookup(self.cx), self.rows, &self.rules)
    }

    fn formula(&mut self, purpose: Purpose, expr: &'a Expr<'a>) -> Option<FormulaId> {
        self.rows.formula(self.module.lookup(self.cx), purpose, expr)
    }

    fn block(&mut self, written: &'a ast::Evolve<'a>) -> Option<Evolution> {
        let (cx, report) = (self.cx, self.cx.report());
        let target = report.take(self.finder().header_target(written))?;
        let schedule = match &written.schedule {
            ast::Schedule::Continuous => Schedule::Every(1),
            ast::Schedule::Every(period) => {
                let period = report.take(Length::of(self.module.lookup(cx), *period, &Bounds::fixed(1..=u32::MAX)))?;
                let place = InBlock::Period(self.module.image.evolutions.len() as u32);
                self.module.image.durations.extend(period.duration.map(|duration| (place, duration)));
                Schedule::Every(period.ticks)
            }
            ast::Schedule::When(condition) => Schedule::When(self.formula(Purpose::Condition, condition)?),
        };
        let mut evolution = Evolution {
            name: self.module.text(cx.qualified(written.target)),
            schedule,
            rules: if let Evolvable::Rules(rules) = &target { rules.clone() } else { Vec::new() },
            slots: report.take(self.finder().all_slots(&target, written.span))?,
            changes: Vec::new(),
            searches: Vec::new(),
            recalls: Vec::new(),
            deposits: Vec::new(),
            scenarios: Vec::new(),
        };
        self.steps(&mut evolution, &target, written.steps, None);
        // A line may name numbers of something other than the header's target, and those are the block's too.
        let numeric = evolution.changes.iter().filter(|change| !matches!(change.step, Step::Switch(_)));
        evolution.slots.extend(numeric.flat_map(|change| &change.slots));
        evolution.slots.extend(evolution.searches.iter().flat_map(|search| &search.slots));
        evolution.slots.sort_unstable();
        evolution.slots.dedup();
        Some(evolution)
    }

    fn steps(
        &mut self,
        evolution: &mut Evolution,
        target: &Evolvable,
        steps: &'a [EvolveStep<'a>],
        guard: Option<FormulaId>,
    ) {
        let report = self.cx.report();
        for step in steps.iter().take_while(|_| !report.is_full()) {
            report.take(self.step(evolution, target, step, guard));
        }
    }

    fn step(
        &mut self,
        evolution: &mut Evolution,
        target: &Evolvable,
        step: &'a EvolveStep<'a>,
        guard: Option<FormulaId>,
    ) -> Checked<()> {
        let (cx, span) = (self.cx, step.span);
        let switch = |rule, on| match cx.options().allow_rule_evolution {
            true => Ok(Change { guard, slots: vec![Slot::Rule(rule, RuleSlot::Enabled)], step: Step::Switch(on) }),
            false => Err(rule_evolution(span)),
        };
        match &step.kind {
            EvolveStepKind::When { condition, steps } => {
                if let guard @ Some(_) = self.formula(Purpose::Condition, condition) {
                    self.steps(evolution, target, steps, guard);
                }
            }
            EvolveStepKind::Adjust(adjustment) => {
                let slots = self.finder().adjusted_slots(adjustment.key, target, Some(1))?;
                let amount = constant(self.module.lookup(cx), &adjustment.amount, -LARGEST..=LARGEST)?;
                let step = match adjustment.operator {
                    Operator::Plus => Step::Add(amount),
                    Operator::Minus => Step::Add(-amount),
                    Operator::Times => Step::Multiply(amount),
                };
                self.note(adjustment.key.subject.span, &slots);
                evolution.changes.push(Change { guard, slots, step });
            }
            EvolveStepKind::Search(search) => {
                let names = self.module.lookup(cx);
                let window =
                    search.window.map(|it| Length::of(names, it, &Bounds::window(names, Search::SHORTEST_WINDOW)));
                let window = window.transpose()?;
                let Some((objective, slots)) = self.goal(&search.goal, target, span)? else { return Ok(()) };
                self.note(span, &slots);
                let place = InBlock::Past(self.module.image.evolutions.len() as u32, evolution.searches.len() as u32);
                self.module.image.durations.extend(window.and_then(|window| Some((place, window.duration?))));
                evolution.searches.push(Search { guard, objective, slots, window: window.map(|window| window.ticks) });
            }
            EvolveStepKind::Store(_) | EvolveStepKind::Scenarios(_) if guard.is_some() => {
                return Err(guarded(span, cx.text(span)));
            }
            EvolveStepKind::Store(name) => evolution.deposits.push(self.module.text(cx.qualified(*name))),
            EvolveStepKind::Scenarios(names) => {
                evolution.scenarios.extend(names.iter().map(|&name| self.module.text(cx.text(name))))
            }
            EvolveStepKind::UseExperience(name) => {
                evolution.recalls.push(Recall { guard, name: self.module.text(cx.qualified(*name)) })
            }
            EvolveStepKind::AddRule(rule) => evolution.changes.push(switch(self.rules.added(rule.span), true)?),
            EvolveStepKind::Retire(name) => {
                evolution.changes.push(switch(self.rules.at_site(self.module.lookup(cx).resolve_rule(*name)?), false)?);
            }
        }
        Ok(())
    }

    /// What a search lessens, and with which numbers. `None` if the faults of its expression have been reported.
    fn goal(&mut self, goal: &'a Goal<'a>, target: &Evolvable, span: Span) -> Checked<Option<(Objective, Vec<Slot>)>> {
        match goal {
            Goal::Deviation(phrase) => {
                let (deviation, aspect) = self.finder().search(*phrase)?;
                let slots = self.finder().searched_slots(target, (deviation, aspect), span)?;
                Ok(Some((Objective::Deviation(deviation), slots)))
            }
            Goal::Expression { loss, keys } => {
                let (formula, mut slots) = (self.formula(Purpose::Loss, loss), Vec::new());
                for &key in *keys {
                    slots.extend(self.finder().adjusted_slots(key, target, None)?);
                }
                slots.sort_unstable();
                slots.dedup();
                Ok(formula.map(|formula| (Objective::Expression(formula), slots)))
            }
        }
    }

    fn note(&mut self, span: Span, slots: &[Slot]) {
        if let Some(rule) = slots.iter().find_map(|&slot| self.rules.idle_threshold(slot)) {
            let image = &self.module.image;
            let name = image.rule_names[rule.index()].text().map(|name| image.text(name));
            self.cx.report().add(idle_threshold(span, this_rule(name), message!("threshold", "阈值")));
        }
        self.evolved.extend(self.cx.options().verbose.then(|| (span, slots.to_vec())));
    }
}

/// Keeps the best entry for each name and scenario.
pub fn import(cx: &Context, image: &mut Image, paths: &[Text]) {
    for same in paths.chunk_by(|one, other| cx.path(one.span) == cx.path(other.span)) {
        let entries = read_library(cx, same[0]);
        image.experiences.extend(cx.report().take(entries).into_iter().flatten());
    }
    let entries = &mut image.experiences;
    entries.sort_by(|a, b| (&a.name, &a.scenario).cmp(&(&b.name, &b.scenario)).then(b.score.total_cmp(&a.score)));
    entries.dedup_by(|a, b| (&a.name, &a.scenario) == (&b.name, &b.scenario));
}

fn read_library(cx: &Context, written: Text) -> Checked<Vec<Experience>> {
    let (span, path) = (written.span, cx.text(written));
    let Some(import) = cx.options().import else {
        return Err(bad_import(span, path, message!("this source is not in a folder", "这段源码不在任何目录中")));
    };
    let entries = import(&cx.path(span)).map_err(|reason| bad_import(span, path, reason))?;
    if let Some(Experience { name, .. }) = entries.iter().find(|entry| !entry.is_sound()) {
        let reason = message!(
            "`{name}` has a score outside [0, 1] or a value beyond ±10³⁰",
            "`{name}` 的评分不在 [0, 1] 内，或有绝对值超过 10³⁰ 的值",
        );
        return Err(bad_import(span, path, reason));
    }
    Ok(entries)
}
