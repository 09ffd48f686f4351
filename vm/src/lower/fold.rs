//! Makes one value of many: of many rules, and of many instances.

use worldscript_bytecode::Scope;
use worldscript_lanes::{Fold, MOST_PAIRS, Opcode, STRIP, Val, Var};

use super::emit::scope_of;
use super::{Lowering, Target};

impl Lowering<'_> {
    /// Folds variables of any scopes into a value of the job in hand, whose instance takes in its own members.
    pub(super) fn fold(&mut self, fold: Fold, mut vars: Vec<Var>) -> Option<Val> {
        vars.sort_by_key(|var| var.population);
        let mut values = Vec::new();
        for of_scope in vars.chunk_by(|a, b| a.population == b.population) {
            let (scope, mut few) = (scope_of(of_scope[0]), of_scope.to_vec());
            let most = if self.is_visible(scope) { MOST_PAIRS } else { 1 };
            while few.len() > most {
                few = self.fold_once(fold, scope, &few);
            }
            values.extend(few.into_iter().map(|var| self.lift(fold, var)));
        }
        (!values.is_empty()).then(|| self.join(fold, values))
    }

    /// One level of a tree. Where there are enough, a job takes every `jobs`th variable, so that variables which lie
    /// side by side are read as whole vectors.
    fn fold_once(&mut self, fold: Fold, scope: Scope, vars: &[Var]) -> Vec<Var> {
        let jobs = vars.len() / (MOST_PAIRS * STRIP) * STRIP;
        let mut join = |few: &mut dyn Iterator<Item = &Var>| self.aside(scope, |this| this.join(fold, few.copied()));
        if jobs == 0 {
            return vars.chunks(MOST_PAIRS).map(|chunk| join(&mut chunk.iter())).collect();
        }
        let (taken, left) = vars.split_at(jobs * MOST_PAIRS);
        (0..jobs).map(|first| join(&mut taken[first..].iter().step_by(jobs))).chain(left.iter().copied()).collect()
    }

    fn join(&mut self, fold: Fold, vars: impl IntoIterator<Item = Var>) -> Val {
        let values: Vec<_> = vars.into_iter().map(|var| self.job.read(var)).collect();
        let (opcode, most) = match fold {
            Fold::Sum | Fold::Count => (Opcode::Total, MOST_PAIRS),
            Fold::Max => (Opcode::Greatest, MOST_PAIRS),
            Fold::Product => (Opcode::Mul, 1),
            Fold::Min => (Opcode::Min, 1),
        };
        values[1..].chunks(most).fold(values[0], |so_far, more| self.job.op(opcode, &[&[so_far], more].concat()))
    }

    /// Whether the job in hand can read the variables of a scope: its own, or an ancestor's.
    pub(super) fn is_visible(&self, scope: Scope) -> bool {
        self.program.lineage(self.job.population.map(Into::into)).any(|ancestor| ancestor == scope)
    }

    /// Folds a variable over the members of each parent, and of theirs, until the job in hand can read it.
    pub(super) fn lift(&mut self, fold: Fold, var: Var) -> Var {
        let to = self.program.lineage(scope_of(var)).find(|&scope| self.is_visible(scope));
        self.lift_to(fold, var, to.expect("every job sees the world"))
    }

    pub(super) fn lift_to(&mut self, mut fold: Fold, mut var: Var, ancestor: Scope) -> Var {
        while scope_of(var) != ancestor {
            let folded = self.temp(self.program.lineage(scope_of(var)).nth(1).expect("it is an ancestor"));
            if let Target::Plan { planner, .. } = &mut self.target {
                planner.reduce(fold, var, folded, self.job.only_at_start);
            }
            (var, fold) = (folded, if fold == Fold::Count { Fold::Sum } else { fold });
        }
        var
    }

    /// The value for one given instance of the job in hand, and 0 for the others.
    pub(super) fn only(&mut self, instance: Option<u32>, value: Val) -> Val {
        let Some(instance) = instance.filter(|_| self.job.population.is_some()) else { return value };
        let chosen = self.job.op(Opcode::Only, &[Val::immediate(instance)]);
        self.mul(value, chosen)
    }
}
