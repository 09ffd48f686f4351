//! Evolve blocks and the experience library.

mod targets;

use worldscript_bytecode::{
    Change, Evolution, Experience, FormulaId, Recall, RuleId, RuleSlot, Schedule, Search, Slot, Step,
};
use worldscript_grammar::ast::{self, EvolveStep, EvolveStepKind, Expr, Operator, Text};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::LARGEST;

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, bad_import, guarded, rule_evolution};
use crate::lower::Lowering;
use crate::rules::{Origin, Site};
use targets::{Roster, Target};

/// One block on its way into the image.
struct Block<'b, 'a> {
    compiler: &'b mut Compiler<'a>,
    roster: &'b Roster<'b>,
    target: Target,
    evolution: Evolution,
}

impl<'a> Compiler<'a> {
    pub fn compile_evolutions(&mut self, blocks: &[&'a ast::Evolve<'a>], sites: &[Site<'a>], ids: &[RuleId]) {
        if blocks.is_empty() {
            return;
        }
        let added = sites.iter().zip(ids).filter(|(site, _)| site.origin == Origin::Evolve);
        let roster = Roster::new(&self.image, ids, added.map(|(site, &id)| (site.rule.span, id)).collect());
        let mut blocks = blocks.to_vec();
        blocks.sort_by_cached_key(|block| self.key(block.target.text(self.source)));
        for block in blocks {
            if self.report.is_full() {
                return;
            }
            let evolution = self.compile_evolution(block, &roster);
            self.image.evolutions.extend(self.report.take(evolution));
        }
    }

    fn compile_evolution(&mut self, written: &'a ast::Evolve<'a>, roster: &Roster) -> Checked<Evolution> {
        let target = self.header_target(written, roster)?;
        let schedule = match &written.schedule {
            ast::Schedule::Continuous => Schedule::Every(1),
            ast::Schedule::Every(period) => {
                Schedule::Every(self.whole(period.span, Some(period.value.into()), 1..=u32::MAX)?)
            }
            ast::Schedule::When(condition) => Schedule::When(self.guard(condition)?),
        };
        let evolution = Evolution {
            name: self.text(written.target.text(self.source)),
            schedule,
            rules: if let Target::Rules(rules) = &target { rules.clone() } else { Vec::new() },
            slots: self.all_slots(&target, written.span)?,
            changes: Vec::new(),
            searches: Vec::new(),
            recalls: Vec::new(),
            deposits: Vec::new(),
            scenarios: Vec::new(),
        };
        let mut block = Block { compiler: self, roster, target, evolution };
        block.steps(written.steps, None);
        Ok(block.finish())
    }

    fn guard(&mut self, condition: &'a Expr<'a>) -> Checked<FormulaId> {
        Lowering::new(self).guard(condition)
    }

    /// Keeps the best entry for each name and scenario.
    pub fn import(&mut self, paths: &[Text]) {
        for same in paths.chunk_by(|one, other| one.text(self.source) == other.text(self.source)) {
            let entries = self.read_library(same[0]);
            self.image.experiences.extend(self.report.take(entries).into_iter().flatten());
        }
        let entries = &mut self.image.experiences;
        entries.sort_by(|a, b| (&a.name, &a.scenario).cmp(&(&b.name, &b.scenario)).then(b.score.total_cmp(&a.score)));
        entries.dedup_by(|a, b| (&a.name, &a.scenario) == (&b.name, &b.scenario));
    }

    fn read_library(&self, written: Text) -> Checked<Vec<Experience>> {
        let (span, path) = (written.span, written.text(self.source));
        let Some(import) = self.options.import else {
            return Err(bad_import(span, path, message!("this source is not in a folder", "这段源码不在任何目录中")));
        };
        let entries = import(path).map_err(|reason| bad_import(span, path, reason))?;
        if let Some(Experience { name, .. }) = entries.iter().find(|entry| !entry.is_sound()) {
            let reason = message!(
                "`{name}` has a score outside [0, 1] or a value beyond ±10³⁰",
                "`{name}` 的评分不在 [0, 1] 内，或有绝对值超过 10³⁰ 的值",
            );
            return Err(bad_import(span, path, reason));
        }
        Ok(entries)
    }
}

impl<'a> Block<'_, 'a> {
    fn steps(&mut self, steps: &'a [EvolveStep<'a>], guard: Option<FormulaId>) {
        for step in steps {
            if self.compiler.report.is_full() {
                return;
            }
            let done = self.step(step, guard);
            self.compiler.report.take(done);
        }
    }

    fn step(&mut self, step: &'a EvolveStep<'a>, guard: Option<FormulaId>) -> Checked<()> {
        let Self { compiler, roster, target, evolution } = self;
        let (source, span) = (compiler.source, step.span);
        match &step.kind {
            EvolveStepKind::When { condition, steps } => {
                let guard = compiler.guard(condition)?;
                self.steps(steps, Some(guard));
            }
            EvolveStepKind::Adjust(adjustment) => {
                let slots = compiler.adjusted_slots(adjustment, target, roster)?;
                let amount = compiler.constant(&adjustment.amount, -LARGEST..=LARGEST)?;
                let step = match adjustment.operator {
                    Operator::Plus => Step::Add(amount),
                    Operator::Minus => Step::Add(-amount),
                    Operator::Times => Step::Multiply(amount),
                };
                evolution.changes.push(Change { guard, slots, step });
            }
            EvolveStepKind::Search(phrase) => {
                let (deviation, aspect) = compiler.search(*phrase)?;
                evolution.searches.push(Search {
                    guard,
                    deviation,
                    slots: compiler.searched_slots(target, aspect, span)?,
                });
            }
            EvolveStepKind::Store(_) | EvolveStepKind::Scenarios(_) if guard.is_some() => {
                return Err(guarded(span, span.text(source)));
            }
            EvolveStepKind::Store(name) => evolution.deposits.push(compiler.text(name.text(source))),
            EvolveStepKind::Scenarios(names) => {
                evolution.scenarios.extend(names.iter().map(|name| compiler.text(name.text(source))));
            }
            EvolveStepKind::UseExperience(name) => {
                evolution.recalls.push(Recall { guard, name: compiler.text(name.text(source)) });
            }
            EvolveStepKind::AddRule(rule) => {
                let rule = roster.added[&rule.span];
                self.switch(rule, true, guard, span)?;
            }
            EvolveStepKind::Retire(name) => {
                let rule = roster.ids[compiler.resolve_rule(*name)? as usize];
                self.switch(rule, false, guard, span)?;
            }
        }
        Ok(())
    }

    fn switch(&mut self, rule: RuleId, on: bool, guard: Option<FormulaId>, span: Span) -> Checked<()> {
        if !self.compiler.options.allow_rule_evolution {
            return Err(rule_evolution(span));
        }
        let slots = vec![Slot::Rule(rule, RuleSlot::Enabled)];
        self.evolution.changes.push(Change { guard, slots, step: Step::Switch(on) });
        Ok(())
    }

    /// A line may name numbers of something other than the header's target, and those are the block's too.
    fn finish(self) -> Evolution {
        let mut evolution = self.evolution;
        let numeric = evolution.changes.iter().filter(|change| !matches!(change.step, Step::Switch(_)));
        evolution.slots.extend(numeric.flat_map(|change| &change.slots));
        evolution.slots.sort_unstable();
        evolution.slots.dedup();
        evolution
    }
}
