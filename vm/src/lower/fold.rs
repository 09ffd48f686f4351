//! Makes one value of many: of many rules, and of many instances.

use worldscript_bytecode::Scope;
use worldscript_lanes::{Fold, MOST_PAIRS, MOST_PLACES, Opcode, Val};
use worldscript_stdlib::Math;

use super::Builder;
use super::template::Var;

/// The jobs of a level of a tree come in multiples of this. It fixes the order of sums, so it does not follow the
/// width of the machine.
const JOBS: usize = 8;

/// Folds variables of any scopes into a value of the job in hand, whose instance takes in its own members.
pub(super) fn fold(b: &mut Builder, fold: Fold, mut vars: Vec<Var>) -> Option<Val> {
    vars.sort_by_key(|var| var.scope);
    let mut values = Vec::new();
    for of_scope in vars.chunk_by(|a, b| a.scope == b.scope) {
        let (scope, mut few) = (of_scope[0].scope, of_scope.to_vec());
        let most = if is_visible(b, scope) { MOST_PAIRS } else { 1 };
        while few.len() > most {
            few = fold_once(b, fold, scope, &few);
        }
        values.extend(few.into_iter().map(|var| lift(b, fold, var)));
    }
    let joined = (!values.is_empty()).then(|| join(b, fold, values))?;
    // What is folded here is never below 0, but the highest among no instances is.
    let may_be_none = fold == Fold::Max && vars.iter().any(|var| b.cx.program.ceiling(var.scope).is_some());
    Some(if may_be_none { b.max(joined, 0.0) } else { joined })
}

/// One level of a tree. Where there are enough, a job takes every `jobs`th variable, so that variables which lie
/// side by side are read as whole vectors.
fn fold_once(b: &mut Builder, fold: Fold, scope: Scope, vars: &[Var]) -> Vec<Var> {
    let jobs = vars.len() / (MOST_PAIRS * JOBS) * JOBS;
    let mut joined = |few: &mut dyn Iterator<Item = &Var>| b.aside(scope, |b| join(b, fold, few.copied()));
    if jobs == 0 {
        return vars.chunks(MOST_PAIRS).map(|chunk| joined(&mut chunk.iter())).collect();
    }
    let (taken, left) = vars.split_at(jobs * MOST_PAIRS);
    (0..jobs).map(|first| joined(&mut taken[first..].iter().step_by(jobs))).chain(left.iter().copied()).collect()
}

fn join(b: &mut Builder, fold: Fold, vars: impl IntoIterator<Item = Var>) -> Val {
    let values: Vec<_> = vars.into_iter().map(|var| b.load(var)).collect();
    let (opcode, most) = match fold {
        Fold::Sum | Fold::Count => (Opcode::Total, MOST_PAIRS),
        Fold::Max => (Opcode::Greatest, MOST_PAIRS),
        Fold::Product => (Opcode::Math(Math::Multiply), 1),
        Fold::Min => (Opcode::Math(Math::Least), 1),
    };
    values[1..].chunks(most).fold(values[0], |so_far, more| b.op(opcode, &[&[so_far], more].concat()))
}

/// Whether the job in hand can read the variables of a scope: its own, or an ancestor's.
pub(super) fn is_visible(b: &Builder, scope: Scope) -> bool {
    b.cx.program.common_ancestor(b.scope(), scope) == scope
}

/// Folds a variable over the members of each parent, and of theirs, until the job in hand can read it.
pub(super) fn lift(b: &mut Builder, fold: Fold, var: Var) -> Var {
    lift_to(b, fold, var, b.cx.program.common_ancestor(b.scope(), var.scope))
}

pub(super) fn lift_to(b: &mut Builder, mut fold: Fold, mut var: Var, ancestor: Scope) -> Var {
    while var.scope != ancestor {
        let program = b.cx.program;
        // An instance with no parent still belongs to the world.
        let skips = ancestor.is_none() && program.lineage(var.scope).flatten().any(|it| program.may_lack_parent(it));
        var = b.reduce(fold, var, var.scope.and_then(|state| program.parent(state)).filter(|_| !skips));
        fold = if fold == Fold::Count { Fold::Sum } else { fold };
    }
    var
}

/// Values of the world, each for one instance of the job in hand, and 0 for the others. They come in order of instance.
pub(super) fn placed(b: &mut Builder, values: &[(u32, Val)]) -> Val {
    if let (None, &[(_, value)]) = (b.scope(), values) {
        return value;
    }
    let zero = b.load(0.0);
    if let Some(row) = b.unrolled_row() {
        return values.iter().fold(zero, |rest, &(instance, value)| {
            let is_own = b.same(row, f64::from(instance));
            b.select(is_own, value, rest)
        });
    }
    values.chunks(MOST_PLACES).fold(zero, |rest, chunk| {
        let places = chunk.iter().flat_map(|&(instance, value)| [Val::immediate(instance), value]);
        b.op(Opcode::Place, &Vec::from_iter([rest].into_iter().chain(places)))
    })
}

/// Deals items that are sorted by instance into as few lists as can be, with no instance twice in one.
pub(super) fn layers<T: Copy>(items: &[(u32, T)]) -> Vec<Vec<(u32, T)>> {
    let mut layers = Vec::<Vec<_>>::new();
    for of_one in items.chunk_by(|one, other| one.0 == other.0) {
        layers.resize(layers.len().max(of_one.len()), Vec::new());
        layers.iter_mut().zip(of_one).for_each(|(layer, &item)| layer.push(item));
    }
    layers
}

/// Folds variables with `Sum`, or with `Max` if none is below 0. Each is for all instances of the job in hand or for one.
pub(super) fn for_places(b: &mut Builder, how: Fold, vars: Vec<(Var, Option<u32>)>) -> Option<Val> {
    let of_all = fold(b, how, vars.iter().filter(|(_, instance)| instance.is_none()).map(|&(var, _)| var).collect());
    let mut for_one = Vec::from_iter(vars.into_iter().filter_map(|(var, instance)| Some((instance?, var))));
    for_one.sort_by_key(|&(instance, _)| instance);
    layers(&for_one).into_iter().fold(of_all, |so_far, layer| {
        let anywhere = layer.into_iter().map(|(instance, var)| {
            let anywhere = lift_to(b, how, var, None);
            (instance, b.load(anywhere))
        });
        let values = Vec::from_iter(anywhere);
        let here = placed(b, &values);
        Some(so_far.map_or(here, |so_far| if how == Fold::Sum { b.add(so_far, here) } else { b.max(so_far, here) }))
    })
}
