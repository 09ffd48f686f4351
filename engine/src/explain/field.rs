//! A field's explanation in words.

use worldscript_grammar::{Message, message};
use worldscript_stdlib::Level;
use worldscript_vm::explain::{Contribution, Explanation, Fate, FieldAccount, FieldRole, Merge, Restraint, Step};

use super::screen::{TextPage, number, signed};
use crate::number::grouped;
use crate::quoting::{excerpt, listed};

impl TextPage {
    pub fn field(&mut self, explanation: &Explanation, account: &FieldAccount) {
        self.title(explanation);
        let (before, value) = (number(account.before), number(account.value));
        self.line(match account.before == account.value {
            true => message!("It stays at {value}.", "保持为 {value}。"),
            false => message!("It goes from {before} to {value}.", "从 {before} 变为 {value}。"),
        });
        reading(account).into_iter().chain(movement(account)).for_each(|line| self.line(line));
        if !account.formula.is_empty() {
            self.gap();
            self.terms(message!("formula|reads|result", "表达式|读到的值|结果"), &account.formula);
        }
        match &account.merge {
            Some(merge) => self.merge(merge, account),
            None if account.role == FieldRole::Plain => self.line(message!("No rule modifies it.", "没有规则修改它。")),
            None => self.links(message!("link|gives", "联动|聚合值"), account, number),
        }
    }

    fn links(&mut self, header: Message, account: &FieldAccount, show: fn(f64) -> String) {
        if !account.links.is_empty() {
            self.gap();
            self.table(
                header,
                account.links.iter().map(|link| vec![excerpt(&link.words), show(link.value)]),
                account.links.len(),
            );
        }
    }

    fn merge(&mut self, merge: &Merge, account: &FieldAccount) {
        self.gap();
        if !merge.contributions.is_empty() {
            let rows: Vec<_> = merge.contributions.iter().map(|contribution| self.contribution(contribution)).collect();
            self.table(
                message!("rule|action|instances|strength|amount|", "规则|动作|实例数|强度|幅度|"),
                rows.into_iter(),
                merge.contributing,
            );
            self.gap();
        }
        if !merge.idle_rules.is_empty() {
            let rules = listed(&merge.idle_rules);
            self.line(message!("Nothing comes from {rules}.", "没有贡献的规则：{rules}。"));
        }
        merge.restraints.iter().for_each(|restraint| self.line(convergence(restraint)));
        if merge.contributing + merge.idle > 0 {
            self.line(net(merge));
        }
        if merge.clamped {
            self.line(message!("The end of the field's range cuts that short.", "该变化被字段范围的边界截断。"));
        }
        self.links(message!("constraint|pull", "约束|拉力"), account, signed);
        if merge.broke_through {
            self.line(message!(
                "A strength of 0.9 or more breaks through, so nothing pulls.",
                "强度达到 0.9 的贡献突破了约束，拉力不生效。"
            ));
        }
        let (goal, Message { english, chinese }) = (number(merge.next.goal), stride(&merge.next));
        self.line(match merge.next.change == 0.0 {
            true => message!("Its goal is {goal}, where it already is.", "目标为 {goal}，即当前值。"),
            false => message!(
                "Its goal is now {goal}. The next Tick moves it {english}.",
                "目标现为 {goal}。下一个 Tick {chinese}。"
            ),
        });
    }

    fn contribution(&self, contribution: &Contribution) -> Vec<String> {
        let &Contribution { instances, strength, amount, .. } = contribution;
        let fate = match contribution.fate {
            Fate::Counted => message!("", ""),
            Fate::Outranked => message!("outranked by the highest priority", "让位于最高优先级"),
            Fate::Weakened => message!("weakened by convergence", "被收敛削弱"),
            Fate::Dropped => message!("dropped by convergence", "被收敛丢弃"),
        };
        let instances = if instances > 1 { grouped(instances.into()) } else { String::new() };
        vec![
            excerpt(&contribution.rule),
            excerpt(&contribution.words),
            instances,
            number(strength),
            signed(amount),
            self.say(fate),
        ]
    }
}

fn reading(account: &FieldAccount) -> Option<Message> {
    let reading = account.reading?;
    let shown = number(reading);
    Some(match account.role {
        _ if reading.is_nan() => {
            message!("Its reading is unreadable, and changes nothing.", "读数无法识别，不起作用。")
        }
        FieldRole::Aggregated => {
            message!("The reading {shown} is an observation, and changes nothing.", "读数 {shown} 只是观测，不改变它。")
        }
        FieldRole::Plain if account.step.is_some() => {
            message!("The reading {shown} sets its goal.", "读数 {shown} 成为它的目标。")
        }
        FieldRole::Plain => message!("It takes its first reading, {shown}, at once.", "第一个读数 {shown} 立即生效。"),
        _ => message!("It takes the reading {shown} at once.", "读数 {shown} 立即生效。"),
    })
}

fn movement(account: &FieldAccount) -> Option<Message> {
    match account.step {
        _ if !account.waiting.is_empty() => {
            let inputs = listed(&account.waiting);
            Some(message!("It waits for the first reading of {inputs}.", "正在等待 {inputs} 的第一个读数。"))
        }
        Some(step) => (step.change != 0.0).then(|| {
            let (goal, Message { english, chinese }) = (number(step.goal), stride(&step));
            message!("Toward its goal of {goal}, it moves {english}.", "朝目标 {goal} {chinese}。")
        }),
        None => matches!(account.role, FieldRole::Derived | FieldRole::Aggregated)
            .then(|| message!("It takes its first value at once.", "第一个值立即生效。")),
    }
}

fn stride(step: &Step) -> Message {
    let (change, reach, rest) = (signed(step.change), number(step.reach), number(step.held_back.abs()));
    if step.held_back == 0.0 {
        message!("by {change}", "移动 {change}")
    } else {
        message!(
            "by {change}; Δmax allows {reach} a Tick, and holds back {rest}",
            "移动 {change}；Δmax 每个 Tick 只允许 {reach}，留下 {rest}"
        )
    }
}

fn convergence(restraint: &Restraint) -> Message {
    let (name, intensity, factor) =
        (excerpt(&restraint.deviation), number(restraint.intensity), number(restraint.factor));
    let (way, direction) = if restraint.rises { ("rise", "上升") } else { ("fall", "下降") };
    let level = Level::from_name(restraint.level).unwrap_or(Level::Medium);
    let Message { english, chinese } = match level {
        Level::Highest => message!("drops every {way}", "丢弃所有{direction}的贡献"),
        Level::High => message!(
            "multiplies the strength and amount of each {way} by {factor}",
            "把每个{direction}贡献的强度和幅度乘以 {factor}"
        ),
        _ => message!("multiplies a net {way} by {factor}", "把{direction}的净变化乘以 {factor}"),
    };
    let (in_english, in_chinese) = (level.english(), level.chinese());
    message!(
        "The deviation {name} ({in_english}, intensity {intensity}) {english}.",
        "偏差 {name}（等级{in_chinese}，强度 {intensity}）{chinese}。"
    )
}

fn net(merge: &Merge) -> Message {
    let Some(net) = merge.net.map(signed) else {
        return message!("With no contribution that counts, it keeps its goal.", "没有有效的贡献，目标不变。");
    };
    if merge.sums {
        message!("The net change is {net}: the sum of strength × amount.", "净变化 {net}：强度 × 幅度之和。")
    } else if merge.opposed {
        message!(
            "The net change is {net}: the mean by strength, halved because rises and falls are about even.",
            "净变化 {net}：按强度加权平均，因升降势均力敌而减半。"
        )
    } else {
        message!("The net change is {net}: the mean by strength.", "净变化 {net}：按强度加权平均。")
    }
}
