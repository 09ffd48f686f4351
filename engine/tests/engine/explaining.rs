//! Why rules fire and fields move.

use worldscript::vm::explain::{Account, Fate, FieldAccount, RuleAccount, Verdict};
use worldscript::{ErrorKind, Language, World};

use crate::{assert_mentions, world};

fn rule(world: &World, name: &str) -> RuleAccount {
    let Account::Rule(account) = world.explain(name).unwrap().account.clone() else { panic!("{name} is a rule") };
    account
}

fn field(world: &World, name: &str) -> Box<FieldAccount> {
    let Account::Field(account) = world.explain(name).unwrap().account.clone() else { panic!("{name} is a field") };
    account
}

fn text(world: &World, name: &str) -> String {
    let explanation = world.explain(name).unwrap();
    explanation.to_text(Language::English) + &explanation.to_text(Language::Chinese)
}

#[test]
fn a_rule_shows_each_comparison_with_the_numbers_it_has_now() {
    let mut world = world(
        "State 房间 [温度[0,50], 有人]\nWhen[加热, 权重=(3, 1), 参考范围=(1, 0.02)] 温度 < 18 & 非 有人 < 0.5: 涌现 冷\n",
    );
    world.feed(&[("温度", 19.5), ("有人", 1.0)]).unwrap();
    world.patch(&[("加热.常数[1]", 20.0), ("加热.阈值", 0.7)]).unwrap();
    let before = world.snapshot();
    let account = rule(&world, "加热");
    let terms: Vec<_> = account.terms.iter().map(|term| (term.depth, &*term.words, term.result, term.weight)).collect();
    assert_eq!(
        terms[1..],
        [
            (1, "房间.温度 < 20", 0.5, Some(0.75)),
            (1, "非 房间.有人 < 0.5", 1.0, Some(0.25)),
            (2, "房间.有人 < 0.5", 0.0, None)
        ]
    );
    assert_eq!((account.strength, account.verdict), (0.625, Verdict::Weak));
    assert_mentions(
        text(&world, "冷"),
        &["房间.温度 = 19.5", "房间.温度 ≤ 19.3", "0.625, is under the threshold of 0.7", "heaviest 1 of 2", "未触发"],
    );
    assert!(world.snapshot() == before);
}

#[test]
fn each_thing_that_blocks_a_rule_is_named() {
    let mut world = world(
        "State x = 1\nState 间接 = 外部输入.烟 × 1\nWhen[等] 间接 > 0.1 & x > 外部输入.光: 涌现 a\nWhen[关] 总是: 涌现 b\n\
         When[久, 持续=5] 总是: 涌现 c\nWhen[沿, 触发=上升沿] 总是: 涌现 d\nWhen[歇, 冷却=4] 总是: 涌现 e\n\
         When[留, 解除=0.1] x: 涌现 f\nWhen[另] x < 0.1: 涌现 g\n否则: 涌现 h\nWhen[无关] 外部输入.别: 涌现 i\n\
         Track x 持续9个Tick:\n  若预测[望] x > 0.1: 涌现 j\nWhen 总是: x - 0.25\n",
    );
    world.patch(&[("关.启用", 0.0), ("Δmax", 1.0)]).unwrap();
    world.feed(&[("光", 0.0)]).unwrap();
    (0..2).for_each(|_| world.step());
    for (name, verdict) in [
        ("等", Verdict::Waiting { inputs: vec!["外部输入.烟".into()] }),
        ("关", Verdict::Disabled),
        ("久", Verdict::Sustaining { held: 3, needed: 5 }),
        ("沿", Verdict::Spent { held: 3 }),
        ("歇", Verdict::Resting { left: 2 }),
        ("留", Verdict::Lingering { release: 0.1 }),
        ("望", Verdict::Filling { window: 9 }),
    ] {
        assert_eq!(rule(&world, name).verdict, verdict);
    }
    assert_mentions(text(&world, "望"), &["x（预测） = 0.5"]);
    assert_mentions(text(&world, "另"), &["else fires, with strength 1", "涌现 h"]);
}

#[test]
fn a_field_shows_its_step_its_contributions_and_their_merge() {
    let mut world =
        world("State x[0,100] = 50 (Δmax=0.05)\nWhen[升] 总是: x + 40\nWhen[降] 总是: x - 8\nWhen[闲] x > 90: x - 1\n");
    world.step();
    let account = field(&world, "x");
    let (step, merge) = (account.step.unwrap(), account.merge.unwrap());
    assert_eq!((account.before, account.value, step.goal, step.held_back), (50.0, 55.0, 58.0, 3.0));
    let amounts: Vec<_> = merge.contributions.iter().map(|it| (&*it.rule, it.amount)).collect();
    assert_eq!((amounts, merge.opposed, merge.net), (vec![("升", 40.0), ("降", -8.0)], true, Some(8.0)));
    assert_mentions(text(&world, "x"), &["Nothing comes from 闲", "halved", "goal is now 63", "holds back 3", "减半"]);
}

#[test]
fn convergence_priority_and_constraints_show_what_they_did() {
    let mut world = world(
        "宏域 State 限 = 0.5\n微域 State 机 [热 = 0.9, 速 = 0.9, 压 = 0.9]\nLink 限 约束→ 压\n\
         When[过热] 热 > 0.5: 偏差[烫] 等级=高\nWhen[加] 总是: 热 + 0.05\n\
         When[快] 总是: 速 + 0.1\nWhen[急] 总是:\n  速 - 0.2\n  偏差[险] 优先级=最高\n",
    );
    world.patch(&[("收敛灵敏度", 0.5)]).unwrap();
    let merge = field(&world, "热").merge.unwrap();
    assert_eq!(
        (merge.contributions[0].fate, merge.restraints[0].factor, merge.net),
        (Fate::Weakened, 0.5, Some(0.025))
    );
    assert_mentions(text(&world, "热"), &["deviation 烫 (high, intensity 1)"]);
    assert_mentions(text(&world, "速"), &["outranked", "net change is -0.2"]);
    assert_mentions(text(&world, "压"), &["Link 限 约束→ 机.压", "-0.04", "goal is now 0.86"]);
}

#[test]
fn a_population_is_explained_for_one_instance() {
    let mut world = world(
        "中域 State 路 ×2 [堵 = 0, 均]\n微域 State 车 ×6 属于 路 [速 = 0.1]\nState 险 = 连续融合(车[4].速↑, 车[0].速↓)\n\
         When[超速] 速 > 0.5: 延迟→ 堵 + 0.1 (延迟=1Tick)\nLink 速 聚合→ 均 (方式=最大)\n",
    );
    world.feed(&[("车[4].速", 0.9), ("车[5].速", 0.8)]).unwrap();
    assert_mentions(text(&world, "超速"), &["for 车[4]", "2 of 6 instances"]);
    assert_eq!(rule(&world, "超速【1】").verdict, Verdict::Weak);
    let contributions = |name| field(&world, name).merge.unwrap().contributions;
    assert_eq!((contributions("路[0].堵").len(), contributions("路[1].堵")[0].instances), (0, 2));
    assert_eq!(field(&world, "路[1].均").links[0].value, 0.9);
    assert_mentions(text(&world, "险"), &["车[0].速↓", "takes this result at once"]);
    assert_eq!(world.explain("超速[6]").unwrap_err().kind, ErrorKind::Name);
    assert_mentions(world.explain("超束").unwrap_err(), &["超速"]);
}

#[test]
fn a_field_with_hundreds_of_rules_still_takes_one_screen() {
    let rules: String = (0..300).map(|rule| format!("When[r{rule}] x > 0.{}: x + 0.001\n", rule % 9)).collect();
    let text = world(&format!("State x\n{rules}")).explain("x").unwrap().to_text(Language::English);
    assert!(text.lines().count() <= 30, "{text}");
    assert_mentions(text, &["and 152 more"]);
}
