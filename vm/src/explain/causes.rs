//! Where each name in an explanation leads, for the instance that is asked about.

use worldscript_bytecode::spec::Reference;
use worldscript_bytecode::{EventId, FieldId, RefKind, Reg, Row, RuleId, Scope};
use worldscript_lanes::NO_PARENT;

use super::{Cause, CauseKind, Explainer, MOST};
use crate::key::Key;

impl Explainer<'_> {
    /// Of what a rule or a formula reads.
    pub(super) fn cause(&self, row: &Row, Reference { at, kind, instance }: Reference) -> Option<Cause> {
        match kind {
            RefKind::Field | RefKind::Track => {
                Some(self.field_cause(row.shape.scope, self.world.program().field_at(row, at), instance))
            }
            RefKind::Event => self.raiser(row, row.id(at)),
            RefKind::Parameter | RefKind::Deviation | RefKind::Rule | RefKind::Text | RefKind::State => None,
        }
    }

    /// Of all that an expression reads, once each.
    pub(super) fn causes(&self, row: &Row, reg: Reg) -> Vec<Cause> {
        let references = row.shape.subtree(reg).filter_map(|reg| row.shape.op(reg).spec().reference);
        let mut causes = Vec::new();
        for cause in references.take(MOST).filter_map(|reference| self.cause(row, reference)) {
            causes.extend((!causes.contains(&cause)).then_some(cause));
        }
        causes
    }

    /// Seen from the instance that is asked about, which is of this scope. A field of its members names none of them.
    pub(super) fn field_cause(&self, scope: Scope, field: FieldId, named: Option<u32>) -> Cause {
        let (program, own) = (self.world.program(), self.world.program().scope(field));
        let is_above = program.lineage(scope).any(|above| above == own);
        let row = named.or_else(|| is_above.then(|| self.world.row_in(scope, self.instance, own)));
        let instance = row.and_then(|row| self.label(own, row));
        Cause { kind: CauseKind::Field, name: program.field_name(field).to_string(), instance }
    }

    pub(super) fn rule_cause(&self, rule: RuleId, row: Option<u32>) -> Cause {
        let program = self.world.program();
        let instance = row.and_then(|row| self.label(program.rule(rule).shape.scope, row));
        Cause { kind: CauseKind::Rule, name: program.rule_name(rule).to_string(), instance }
    }

    /// Of the rules that can raise an event, the strongest.
    fn raiser(&self, reader: &Row, event: EventId) -> Option<Cause> {
        let program = self.world.program();
        let row = |rule| (program.rule(rule).shape.scope == reader.shape.scope).then_some(self.instance);
        let strength = |&rule: &RuleId| row(rule).and_then(|_| self.get(Key::strength(rule, false))).unwrap_or(0.0);
        let rules = self.world.executable.analysis.raisers.get(event.index()).iter().rev().map(|action| action.rule);
        let rule = rules.max_by(|one, other| strength(one).total_cmp(&strength(other)))?;
        Some(self.rule_cause(rule, row(rule)))
    }

    pub(super) fn label(&self, scope: Scope, row: u32) -> Option<String> {
        (scope.is_some() && row != NO_PARENT).then(|| self.world.instances().of(scope).label(row).to_string())
    }
}
