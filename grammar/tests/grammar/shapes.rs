//! The trees that correct programs give.

use worldscript_grammar::ast::*;
use worldscript_grammar::{Bump, Limits, parse};

use crate::{GREENHOUSE, outline};

#[test]
fn every_construct() {
    insta::assert_snapshot!(outline::program(GREENHOUSE));
}

#[test]
fn precedence() {
    for (source, tree) in [
        ("a - b - c", "(Subtract (Subtract a b) c)"),
        ("a + b × c ÷ d", "(Add a (Divide (Multiply b c) d))"),
        ("a ^ b ^ c * d", "(Multiply (Power a (Power b c)) d)"),
        ("2 ^ f(a, b - 1)", "(Power 2 f(a, (Subtract b 1)))"),
        ("f(1, (2, 3), g(4↓)↑, 5 in [6, 7])", "f(1, (Vector 2 3), g(4 Down) Up, (Inside 5 6 7))"),
        ("-2 ^ 2", "(Negate (Power 2 2))"),
        ("(-2) ^ -a", "(Power -2 (Negate a))"),
        ("-a * +b", "(Multiply (Negate a) b)"),
        ("a<-1", "(Less a -1)"),
        ("not a + 1 > b & c", "(Chain (Not (Greater (Add a 1) b)) c)"),
        ("a 或 b & c 且 d or e", "(Or a (Chain b c d) e)"),
        ("a or b and c & d 并且 e", "(Or a (And b (Chain c d) e))"),
        ("(a & b) & c", "(Chain (Chain a b) c)"),
        ("not a not in [b - 1, 2]", "(Not (Outside a (Subtract b 1) 2))"),
        ("(a > b) * 2", "(Multiply (Greater a b) 2)"),
    ] {
        assert_eq!(outline::condition(source), tree, "{source}");
    }
}

#[test]
fn literals() {
    for (source, tree) in [
        ("(1e-3, 2E2, -0, -40%)", "(Vector 0.001 200 0 -40%)"),
        ("(-5°C, 15km/h, 3m/s^2, 8μg/m³, 2eV)", "(Vector -5:°c 15:km/h 3:m/s^2 8:μg/m³ 2:ev)"),
        ("30℃/2", "(Divide 30:℃ 2)"),
        ("f(\"a // b\", \"“c”\", “：d”, \"\")", "f(\"a // b\", \"“c”\", \"：d\", \"\")"),
    ] {
        assert_eq!(outline::condition(source), tree, "{source}");
    }
}

#[test]
fn a_lone_condition_may_hold_texts_and_span_lines() {
    assert_eq!(
        outline::condition("  status == \"done\" // either\nor priority >= 4 and tag == \"ruby\"\n"),
        "(Or (Equal status \"done\") (And (GreaterOrEqual priority 4) (Equal tag \"ruby\")))"
    );
}

#[test]
fn a_lone_condition_reserves_only_its_own_words() {
    assert_eq!(outline::condition("优先级 > 3 且 not state"), "(Chain (Greater 优先级 3) (Not state))");
}

#[test]
fn word_orders_of_a_modification() {
    for (source, tree) in [
        ("提升 x 0.1", "Raise @x 0.1"),
        ("提升 x +a - b", "Raise @x Plus (Subtract a b)"),
        ("降低 s.x -0.1", "Lower @s.x Minus 0.1"),
        ("降低 x ×0.7", "Lower @x Times 0.7"),
        ("提升 x (a + b) × 2", "Raise @x (Multiply (Add a b) 2)"),
        ("x 降低0.1", "Lower @x 0.1"),
        ("x 上升", "Raise @x"),
        ("升级 x", "Raise @x"),
        ("x-a×b", "@x Minus (Multiply a b)"),
        ("车[2].速 - 1", "@车#2.速 Minus 1"),
        ("设置为 x = -3", "Set @x -3"),
        ("设置为s.x=3", "Set @s.x 3"),
        ("x 设置为 -3", "Set @x -3"),
        ("s.x设置为0.5", "Set @s.x 0.5"),
        ("x设置为 -3", "Set @x -3"),
        ("延迟->降低 x y (延迟=3 个 Tick)", "delay Lower @x y <延迟=3~3>"),
        ("delay-> x + 1 (delay=1 tick ~ 2 ticks)", "delay @x Plus 1 <delay=1~2>"),
        ("提前 涌现 e", "ahead emerge e()"),
        ("提前降低 x 0.1", "ahead Lower @x 0.1"),
        ("提前 3 个Tick x下降", "ahead 3 @x下降"),
        ("ahead 1 tick raise x", "ahead 1 Raise @x"),
    ] {
        assert_eq!(outline::action(source), tree, "{source}");
    }
}

#[test]
fn words_that_are_not_reserved_may_be_names() {
    for (source, tree) in [
        ("提升量 + 0.1", "@提升量 Plus 0.1"),
        ("提前量 - 0.1", "@提前量 Minus 0.1"),
        ("提前降低水泵功率", "@提前降低水泵功率"),
        ("mark + 0.1", "@mark Plus 0.1"),
        ("deviation × 2", "@deviation Times 2"),
        ("raise raise lower", "Raise @raise lower"),
        ("set.point + 1", "@set.point Plus 1"),
        ("pump.set + 1", "@pump.set Plus 1"),
        ("水温set + 1", "@水温set Plus 1"),
        ("reset + 1", "@reset Plus 1"),
        ("emerge emerge(持续=1)", "emerge emerge(持续=1)"),
    ] {
        assert_eq!(outline::action(source), tree, "{source}");
    }
    assert_eq!(outline::program("State of [状态, for, 非机动车, index]"), "state of {状态; for; 非机动车; index}");
    assert_eq!(
        outline::condition("当前Tick > 在线率 & 经验库.条目数 & not input"),
        "(Chain (Greater 当前tick 在线率) 经验库.条目数 (Not input))"
    );
}

#[test]
fn a_name_may_hold_a_keyword_that_could_stand_near_it() {
    for (source, tree) in [
        ("Track 持续时间持续3个Tick: 拟合 x", "track 持续时间 3 {Fit \"x\"}"),
        ("Track for for 3 ticks: fit x", "track for 3 {Fit \"x\"}"),
        ("Evolve 每3天 每3个Tick迭代: 淘汰 r", "evolve 每3天 every 3 {retire r}"),
        ("When[r]或然率: 涌现 e", "rule #r 或然率 {emerge e()}"),
        ("Evolve r when iterate > 1 iterate: retire r", "evolve r when (Greater iterate 1) {retire r}"),
        ("Link 聚合度聚合->约束力", "link 聚合度 Aggregate 约束力"),
    ] {
        assert_eq!(outline::program(source), tree, "{source}");
    }
}

#[test]
fn spans_cover_what_was_written() {
    let source = "State s [a:m[0,9] = 1 , b ]\nWhen (a + 1) × 2 > -3 :  // c\n    提升 s.a +1  \n";
    let arena = Bump::new();
    let [Declaration::State(state), Declaration::Rule(rule)] =
        parse(source, &arena, &Limits::default()).program.declarations
    else {
        panic!("expected a state and a rule")
    };
    let (StateBody::Fields { fields: [a, b], .. }, ExprKind::Comparison(comparison)) =
        (state.body, rule.condition.kind)
    else {
        panic!("expected two fields and a comparison")
    };
    let spans =
        [state.span, a.span, b.span, rule.span, comparison.left.span, comparison.right.span, rule.actions[0].span];
    assert_eq!(
        spans.map(|span| span.text(source)),
        [
            "State s [a:m[0,9] = 1 , b ]",
            "a:m[0,9] = 1",
            "b",
            "When (a + 1) × 2 > -3",
            "(a + 1) × 2",
            "-3",
            "提升 s.a +1"
        ]
    );
}

#[test]
fn the_tree_of_plain_rules_is_under_four_times_their_size() {
    let source = "When 棚12.气温 > 0.62512 & 棚7.墒情 < 0.37512:\n    提升 棚12.风机 0.12512\n".repeat(1000);
    let mut arena = Bump::new();
    assert_eq!(parse(&source, &arena, &Limits::default()).program.declarations.len(), 1000);
    assert!(arena.iter_allocated_chunks().map(<[_]>::len).sum::<usize>() < 4 * source.len());
}
