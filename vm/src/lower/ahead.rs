//! Asks for the rows and shapes of a few units before they are lowered, so that the waits for them overlap.

use smallvec::SmallVec;
use worldscript_bytecode::Row;
use worldscript_lanes::{MOST_PAIRS, fetch_ahead};

use super::{Lowering, Target, Unit};

/// Enough units to keep memory busy, and few enough that what they need stays in the nearest cache.
pub(super) const AHEAD: usize = 16;
/// This many shapes stay in the cache.
const FEW_SHAPES: usize = 512;

impl Lowering<'_> {
    pub(super) fn expect(&self, units: &[Unit]) {
        let (program, survey) = (self.program, self.survey);
        let is_varied = program.shapes.len() > FEW_SHAPES;
        // Planning and settings take the rules in order, which the processor foresees by itself.
        let is_in_order = matches!(self.target, Target::Plan { .. })
            || self.stencils.as_ref().is_some_and(|it| it.give_differences());
        let (mut rules, mut modifiers) = (SmallVec::<[_; AHEAD]>::new(), SmallVec::<[_; 8 * AHEAD]>::new());
        for &unit in units {
            match unit {
                Unit::Rule(rule) if is_varied || !is_in_order => rules.push(rule),
                Unit::Settle(field) if survey.modifiers.plain(field).is_none() => {
                    let all = survey.modifiers.get(field).take(MOST_PAIRS);
                    modifiers.extend(all.filter(|it| it.nth > 0 || is_varied || !is_in_order).map(|it| it.rule));
                }
                _ => {}
            }
        }
        // Each pass follows one more pointer. A retuned merge reads no amount that has not been patched.
        let rows = rules.iter().chain(modifiers.iter().filter(|_| matches!(self.target, Target::Plan { .. })));
        modifiers.iter().for_each(|rule| fetch_ahead(&program.rules.shapes[rule.index()..=rule.index()]));
        program.touch_rules(rows.clone().copied());
        rows.for_each(|&rule| fetch_ahead(program.row_onward(rule).1.get(..8).unwrap_or_default()));
        for &rule in rules.iter().chain(&modifiers).filter(|_| is_varied) {
            fetch_ahead(std::slice::from_ref(survey.shapes.of(program, rule)));
        }
        rules.iter().filter(|_| is_varied).for_each(|&rule| fetch_ahead(std::slice::from_ref(program.shape_of(rule))));
        for rule in rules {
            let Row { shape_id, shape, refs, .. } = program.rule(rule);
            fetch_ahead(refs);
            if is_varied {
                fetch_ahead(&shape.actions);
                fetch_ahead(&shape.code);
                fetch_ahead(&shape.refs);
                fetch_ahead(&survey.classes.of(shape_id)[..shape.code.len()]);
            }
        }
        if let (Target::Retune { machine, first_jobs, .. }, false) = (&self.target, is_in_order) {
            machine.expect(&SmallVec::<[_; AHEAD]>::from_iter(units.iter().map(|&unit| first_jobs.of(unit, program))));
        }
    }
}
