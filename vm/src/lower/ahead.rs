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
        let (is_varied, rules) = (program.shapes.len() > FEW_SHAPES, &mut SmallVec::<[_; 8 * AHEAD]>::new());
        for &unit in units {
            match unit {
                // Planning takes the rules in order, which the processor foresees by itself.
                Unit::Rule(_) if !is_varied && matches!(self.target, Target::Plan { .. }) => {}
                Unit::Rule(rule) => rules.push((rule, true)),
                Unit::Settle(field) => {
                    let deeds = survey.modifiers.get(field.index());
                    deeds.take(MOST_PAIRS).for_each(|deed| rules.push((deed.rule, false)));
                }
                Unit::Update(_) => {}
            }
        }
        // Each pass follows one more pointer.
        program.touch_rules(rules.iter().map(|rule| rule.0));
        for &(rule, _) in rules.iter().filter(|_| is_varied) {
            fetch_ahead(std::slice::from_ref(program.shape_of(rule)));
        }
        for &(rule, needs_condition) in &*rules {
            let Row { shape_id, shape, refs, numbers } = program.rule(rule);
            fetch_ahead(refs);
            fetch_ahead(numbers);
            if is_varied {
                fetch_ahead(&shape.actions);
                fetch_ahead(&shape.code[if needs_condition { 0 } else { shape.result.index() }..]);
                if needs_condition {
                    fetch_ahead(&shape.refs);
                    fetch_ahead(&survey.classes.of(shape_id)[..shape.code.len()]);
                }
            }
        }
        if let Target::Retune { machine, first_jobs, .. } = &self.target {
            units.iter().for_each(|&unit| machine.expect(first_jobs.of(unit, program)));
        }
    }
}
