//! What `check --verbose` says of a finished image: firing points, chains, loops and what evolves.

use worldscript_bytecode::{
    CausalGraph, Comparator, FieldId, Instruction, Loop, Node, Op, PartsNeeded, Program, Reg, Role, RuleId, Sign, Slew,
    Spelling, Words, parts_needed,
};
use worldscript_grammar::{Message, Span, message};
use worldscript_stdlib::{Precision, Setting};

use crate::diagnostics::list;
use crate::evolve::Evolved;
use crate::names::Lookup;
use crate::rules::Site;

/// A large program has a loop through nearly every rule, and each takes a search.
const MOST_LOOPS: usize = 20;

pub fn take(names: Lookup, (sites, ids): (&[Site], &[RuleId]), evolved: Evolved) {
    // Only an image past the limits can fail here, and loading it will say so.
    let Ok(program) = Program::verify(names.image.clone(), &names.cx.options().limits) else { return };
    let mut spans = vec![Span::default(); ids.len()];
    for (site, &id) in sites.iter().zip(ids) {
        spans[id.index()] = site.rule.span;
        let [english, chinese] = [Spelling::English, Spelling::Chinese]
            .map(|spelling| Words::new(&program, program.rule(id)).spelled(spelling));
        let name = site.rule.name().is_none().then(|| {
            let [name, name_in_chinese] = [Spelling::English, Spelling::Chinese].map(|it| program.rule_label(id, it));
            message!("this rule is named `{name}`", "这条规则的名称是 `{name_in_chinese}`")
        });
        let regs = (0..=english.row().shape.result.0).map(Reg);
        let parts =
            regs.filter_map(|reg| firing_point(reg, &english, &chinese).or_else(|| chain(reg, &english, &chinese)));
        name.into_iter().chain(parts).for_each(|message| names.cx.report().note(site.rule.span, || message));
    }
    for field in names.symbols.fields().ids() {
        behaviour(&program, field)
            .into_iter()
            .for_each(|it| names.cx.report().note(names.symbols.fields()[field].span, || it));
    }
    for (span, slots) in evolved {
        let (english, chinese) = (
            list(slots.iter().map(|&slot| program.english_key(slot))),
            list(slots.iter().map(|&slot| program.key(slot))),
        );
        names.cx.report().note(span, || message!("this changes {english}", "此行修正 {chinese}"));
    }
    for found in CausalGraph::new(&program).loops(MOST_LOOPS) {
        let rule = found
            .nodes
            .iter()
            .find_map(|node| if let Node::Rule(rule) = node { Some(spans[rule.index()]) } else { None });
        let field = found.nodes.iter().find_map(|node| {
            if let Node::Field(field) = node { Some(names.symbols.fields()[*field].span) } else { None }
        });
        names.cx.report().note(rule.or(field).unwrap_or_default(), || causal_loop(&found, &program));
    }
}

/// What a field does that its declaration does not say.
fn behaviour(program: &Program, id: FieldId) -> Option<Message> {
    let (field, scale, name) = (program.field(id), program.scale(id), program.field_name(id));
    Some(match (field.role, field.slew) {
        (Role::Sensor, _) => message!(
            "`{name}` is a sensor: it has no value until its first reading, and whatever reads it waits",
            "`{name}` 是传感器：收到第一个读数之前它没有值，读取它的规则和字段也都等待",
        ),
        (Role::Derived(_), _) if scale.span().is_none() => {
            message!("`{name}` is a quantity on {scale}", "`{name}` 是范围为 {scale} 的物理量")
        }
        (_, Slew::Setting) if scale.is_quantity => {
            let reach = Precision::Double.tidy(program.setting(Setting::DeltaMax) * scale.span()?);
            message!(
                "`{name}` moves by at most {reach} a Tick; with `merge=sum` its changes would add up and show at once",
                "`{name}` 每个 Tick 最多变化 {reach}；写上 `叠加=求和`，各项修改会相加并立即生效",
            )
        }
        _ => return None,
    })
}

fn firing_point(reg: Reg, english: &Words, chinese: &Words) -> Option<Message> {
    let threshold = english.threshold();
    let [from, from_in_chinese] = [english.firing_words(reg, threshold)?, chinese.firing_words(reg, threshold)?];
    let [full, full_in_chinese] = [english.firing_words(reg, 1.0)?, chinese.firing_words(reg, 1.0)?];
    let [words, words_in_chinese] = [english, chinese].map(|words| words.expression(reg));
    if english.widest_reference(reg) == 0.0 {
        return Some(message!("`{words}` is sharp: it is 1 or 0", "`{words_in_chinese}` 是严格比较：非 1 即 0"));
    }
    // `!=` only tends to 1.
    let can_hold_fully = !matches!(english.row().shape.op(reg), Op::Compare(Comparator::Unequal, ..));
    Some(if can_hold_fully && from != full {
        message!(
            "`{words}` reaches the threshold of {threshold} when {from}, and holds fully when {full}",
            "`{words_in_chinese}` 在 {from_in_chinese} 时达到阈值 {threshold}，在 {full_in_chinese} 时完全满足",
        )
    } else {
        message!(
            "`{words}` reaches the threshold of {threshold} when {from}",
            "`{words_in_chinese}` 在 {from_in_chinese} 时达到阈值 {threshold}",
        )
    })
}

fn chain(reg: Reg, english: &Words, chinese: &Words) -> Option<Message> {
    let Instruction { op: Op::Chain, operands: parts } = english.row().shape.instruction(reg) else { return None };
    let (all, threshold) = (parts.len(), english.threshold());
    let PartsNeeded { fewest, any } = parts_needed(&english.weights(reg), threshold)?;
    let [words, words_in_chinese] = [english, chinese].map(|words| words.expression(reg));
    Some(if fewest == all {
        message!(
            "`{words}` needs all of its {all} parts to reach {threshold}",
            "`{words_in_chinese}` 的 {all} 项都成立才能达到 {threshold}",
        )
    } else if fewest == any {
        message!(
            "any {any} of the {all} parts of `{words}` suffice to reach {threshold}; `and` would need every one",
            "`{words_in_chinese}` 的 {all} 项中任意 {any} 项成立即可达到 {threshold}；要求全部成立请用 `并且`",
        )
    } else {
        message!(
            "the heaviest {fewest} of the {all} parts of `{words}` suffice to reach {threshold}, as do any {any}",
            "`{words_in_chinese}` 的 {all} 项中，权重最大的 {fewest} 项或任意 {any} 项成立即可达到 {threshold}",
        )
    })
}

fn causal_loop(found: &Loop, program: &Program) -> Message {
    let words = found.words(program);
    match found.sign {
        Sign::Positive => {
            message!("a positive loop, which reinforces a change: {words}", "正反馈回路，会放大变化：{words}")
        }
        Sign::Negative => {
            message!("a negative loop, which balances a change: {words}", "负反馈回路，会抑制变化：{words}")
        }
        Sign::Mixed => message!("a loop whose sign depends on the values: {words}", "正负随取值而变的回路：{words}"),
    }
}
