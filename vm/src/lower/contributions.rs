//! Collects the contributions to a field as a few `(strength, amount)` pairs.
//!
//! A merge depends only on the total strength and mean amount of its rises, of its falls and of the rest. So any number
//! of contributions, from any number of instances, can be pooled into three that merge alike.

use std::borrow::Cow;

use smallvec::SmallVec;
use worldscript_bytecode::{FieldId, Ref, RuleId, Scope};
use worldscript_lanes::{Family, Fold, MOST_PAIRS, Opcode, Val};

use super::builder::Input;
use super::template::{Formula, Number, Var};
use super::{Builder, Context, fold};
use crate::analysis::{Analysis, Effect, Modifier, pool_families};
use crate::key::{Key, OfRule, Queued};

#[derive(Clone, Copy)]
pub(super) enum Amount {
    Fixed(Number),
    Computed(Var),
}

impl Input for Amount {
    fn load(self, b: &mut Builder) -> Val {
        match self {
            Self::Fixed(number) => b.load(number),
            Self::Computed(var) => b.load(var),
        }
    }
}

/// As its rule or its queue hands it on.
#[derive(Clone, Copy)]
pub(super) struct Contribution {
    strength: Var,
    amount: Amount,
    /// Whether its rule records a deviation of the highest priority.
    is_urgent: bool,
    /// The one instance that it is for.
    instance: Option<u32>,
    /// That of the job which pools it with others.
    family: Family,
}

pub(super) type Contributions = SmallVec<[Contribution; MOST_PAIRS]>;

/// One contribution within the job that merges it.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub strength: Val,
    pub amount: Val,
    pub is_urgent: bool,
}

pub(super) type Pairs = SmallVec<[Pair; MOST_PAIRS]>;

impl Pair {
    pub fn operands(&self) -> [Val; 2] {
        [self.strength, self.amount]
    }
}

/// An amount that is just a number belongs to the job that uses it: a queue, or else the merge, unless patching it
/// would mean lowering a long merge. For a whole population that is still cheaper than a column of equal amounts.
#[inline(always)]
pub(super) fn is_left_to_reader(analysis: &Analysis, field: FieldId, effect: &Effect) -> bool {
    let traits = analysis.traits.of(field);
    let is_for_many = traits.scope.is_some() && effect.target.instance.is_none();
    effect.literal.is_some() && (effect.is_delayed || is_for_many || !traits.is_crowded)
}

/// So many contributions, whose rules and amounts are the unit's arguments.
pub(super) fn from_arguments(b: &mut Builder, count: usize) -> Contributions {
    let contribution = |nth| Contribution {
        strength: b.var_of_named(Key::strength(RuleId(0), false), Ref(nth), None),
        amount: Amount::Fixed(Number::argument(nth)),
        is_urgent: false,
        instance: None,
        family: Family::default(),
    };
    (0..count as u32).map(contribution).collect()
}

pub(super) fn of_field(b: &mut Builder, field: FieldId) -> Contributions {
    let mut all: Contributions = b.cx.analysis.modifiers.get(field).map(|it| contribution(b, field, it)).collect();
    let families = pool_families(b.cx.program, b.cx.analysis, field);
    all.iter_mut().step_by(MOST_PAIRS).zip(families).for_each(|(first, family)| first.family = family);
    all
}

#[inline(always)]
fn contribution(b: &mut Builder, field: FieldId, modifier @ Modifier { rule, nth }: Modifier) -> Contribution {
    let Context { program, patches, analysis, .. } = b.cx;
    let facts = analysis.shapes.of(program, rule);
    let (scope, effect) = (facts.scope, &facts.effects[nth as usize]);
    let due = |part| Key::Rule(rule, OfRule::Due(effect.action, part));
    let amount = match effect.literal {
        _ if effect.is_delayed => Amount::Computed(b.var(due(Queued::Amount), scope)),
        Some((literal, direction)) if is_left_to_reader(analysis, field, effect) => {
            let patched = patches.get(literal.slot(program, modifier));
            Amount::Fixed(b.cx.rounded(direction.sign() * patched.unwrap_or(literal.written(program, rule))))
        }
        _ => Amount::Computed(b.var(Key::Rule(rule, OfRule::Amount(effect.action)), scope)),
    };
    let strength =
        b.var(if effect.is_delayed { due(Queued::Strength) } else { Key::strength(rule, effect.otherwise) }, scope);
    Contribution {
        strength,
        amount,
        is_urgent: effect.is_urgent,
        instance: effect.target.instance,
        family: Family::default(),
    }
}

/// The contributions, in the job that merges them. `least` is the least amount that has a sign.
pub(super) fn pairs(b: &mut Builder, contributions: &mut [Contribution], least: Amount) -> Pairs {
    let kind = |it: &Contribution| (it.is_urgent, it.instance, it.strength.scope);
    contributions.sort_by_key(kind);
    let (mut pairs, mut for_one) = (Pairs::new(), [Vec::new(), Vec::new()]);
    for alike in contributions.chunk_by(|a, b| kind(a) == kind(b)) {
        let (is_urgent, instance, scope) = kind(&alike[0]);
        let destination = if instance.is_some() { None } else { b.scope() };
        let mut few = Cow::Borrowed(alike);
        while few.len() > if scope == destination { MOST_PAIRS } else { 3 } {
            few = few.chunks(MOST_PAIRS).flat_map(|chunk| pool_aside(b, chunk, least)).collect();
        }
        if scope != destination {
            few = pool_aside(b, &few, least).map(|it| over_members(b, it, destination)).to_vec().into();
        }
        for contribution in few.iter() {
            let (strength, amount) = (b.load(contribution.strength), b.load(contribution.amount));
            match instance {
                Some(instance) => for_one[usize::from(is_urgent)].push((instance, [strength, amount])),
                None => pairs.push(Pair { strength, amount, is_urgent }),
            }
        }
    }
    // Those for different instances share a pair.
    for (of_kind, is_urgent) in for_one.iter().zip([false, true]) {
        for layer in fold::layers(of_kind) {
            let column = |part: usize| Vec::from_iter(layer.iter().map(|&(instance, pair)| (instance, pair[part])));
            let [strength, amount] = [0, 1].map(|part| fold::placed(b, &column(part)));
            pairs.push(Pair { strength, amount, is_urgent });
        }
    }
    pairs
}

/// The least amount that has a sign, or 0 where these are merged as they are and each is a number that has one.
pub(super) fn least_that_matters(b: &mut Builder, contributions: &[Contribution], least: Amount) -> Amount {
    let (Amount::Fixed(number), ..=MOST_PAIRS) = (least, contributions.len()) else { return least };
    let mut so_far = Number::from(0.0);
    for own in contributions {
        let is_direct = own.instance.is_none() && own.strength.scope == b.scope();
        let (Amount::Fixed(amount), true) = (own.amount, is_direct) else { return least };
        let if_still: Formula = |_, [so_far, amount, least]| if amount.abs() < least { least } else { so_far };
        so_far = b.calculate([so_far, amount, number], if_still);
    }
    Amount::Fixed(so_far)
}

/// Pairs that never fire, which give a merge the code of the wider ones in its strip.
pub(super) fn padding(b: &mut Builder, field: FieldId) -> Pairs {
    let (count, is_for_copies) = (b.cx.analysis.families.padding(field), b.cx.is_for_copies);
    let pair = |_| {
        // Nothing writes it.
        let zero = b.temporary(None);
        Pair { strength: b.load(zero), amount: b.load(0.0), is_urgent: false }
    };
    // Copies have no use for them, but their jobs must have the same arguments.
    (0..count).map(pair).filter(|_| !is_for_copies).collect()
}

fn pool_aside(b: &mut Builder, few: &[Contribution], least: Amount) -> [Contribution; 3] {
    let results = b.aside_many(few[0].strength.scope, |b| {
        b.join_family(few[0].family);
        let pair =
            |it: &Contribution| Pair { strength: b.load(it.strength), amount: b.load(it.amount), is_urgent: false };
        let pairs: Pairs = few.iter().map(pair).collect();
        let least = match least {
            Amount::Computed(var) => b.load_at(var, few[0].instance),
            fixed => b.load(fixed),
        };
        pool(b, &pairs, least)
    });
    let pooled = Contribution { family: Family::default(), ..few[0] };
    [0, 2, 4].map(|at| Contribution { strength: results[at], amount: Amount::Computed(results[at + 1]), ..pooled })
}

pub(super) fn pool(b: &mut Builder, pairs: &[Pair], least: impl Input) -> [Val; 6] {
    let mut operands = vec![b.load(least)];
    operands.extend(pairs.iter().flat_map(Pair::operands));
    b.emit(Opcode::Pool, &operands)
}

/// Pools one contribution of each member into one for their ancestor.
fn over_members(b: &mut Builder, own: Contribution, ancestor: Scope) -> Contribution {
    let weighted = b.aside(own.strength.scope, |b| b.mul(own.strength, own.amount));
    let [strength, weighted] = [own.strength, weighted].map(|var| fold::lift_to(b, Fold::Sum, var, ancestor));
    Contribution { strength, amount: Amount::Computed(b.aside(ancestor, |b| b.div(weighted, strength))), ..own }
}

/// The strength of the strongest contribution, or at least 1 where a queue brings a forceful one.
pub(super) fn peak(b: &mut Builder, field: FieldId) -> Option<Val> {
    let Context { program, analysis, .. } = b.cx;
    let peaks = analysis.modifiers.get(field).map(|modifier| {
        let (rule, effect) = (modifier.rule, analysis.shapes.effect(program, modifier));
        let key = match effect.is_delayed {
            true => Key::Rule(rule, OfRule::Due(effect.action, Queued::Forceful)),
            false => Key::strength(rule, effect.otherwise),
        };
        (b.var(key, analysis.shapes.of(program, rule).scope), effect.target.instance)
    });
    let peaks = peaks.collect();
    fold::for_places(b, Fold::Max, peaks)
}
