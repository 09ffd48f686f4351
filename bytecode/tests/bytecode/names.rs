use worldscript_bytecode::{NameError, RuleId};

use crate::{BREWERY, program};

#[test]
fn a_value_is_found_however_it_is_typed() {
    let program = program(BREWERY);
    for (full, spellings) in [
        ("酒厂.能耗", &["能耗", " 酒厂 . 能耗 ", "酒厂．能耗", "酒厂[0].能耗"][..]),
        ("阀门", &[]),
        ("罐[3].酸度", &["罐【3】.酸度", "罐［３］.酸度", "酸度[3]"]),
        ("车间[1].均温.趋势.速率", &["车间[1].均温.趋势", "车间[1].均温.TREND.Rate"]),
        ("外部输入.室温", &["室温", "Input.室温"]),
        ("系统.稳定性指数", &["system.stability", "稳定性指数"]),
        ("时间.当前Tick", &["时间.当前tick"]),
        ("涌现.到点", &["到点", "emerge.到点"]),
        ("涌现.过热[2]", &["过热[2]"]),
        ("酸线", &[]),
    ] {
        for name in spellings.iter().chain([&full]) {
            assert_eq!(program.readable_name(program.resolve(name).unwrap()), full);
        }
    }
}

#[test]
fn a_name_that_finds_nothing_says_why() {
    let program = program(BREWERY);
    for (name, message) in [
        ("酒厂.能号", "nothing is named `酒厂.能号`; did you mean `酒厂.能耗`?"),
        ("罐[2].酸渡", "did you mean `罐[2].酸度`?"),
        ("system.stabilty", "did you mean `system.stability`?"),
        ("罐.酸度", "name one, as in `罐[0].酸度`"),
        ("酒厂[1].能耗", "belongs to no population, so it has no instances to choose from"),
        ("阀门.趋势", "exactly one Track, and it has 0"),
        ("时间.稳定性指数", "did you mean `系统.稳定性指数`?"),
        ("zzz", "nothing is named `zzz`"),
        ("a.b.c.d.e[", "nothing is named `a.b.c.d.e[`"),
    ] {
        let error = program.resolve(name).unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
        assert_eq!(program.lookup(name), None);
    }
    let Err(NameError::Ambiguous { mut candidates, .. }) = program.resolve("进") else { panic!() };
    candidates.sort();
    assert_eq!(candidates, ["基准.进", "管路.进"]);
}

#[test]
fn declared_names_hide_inputs_and_built_ins() {
    let program = program("State s [heat, tick]\nState 系统 [alert]\nWhen 外部输入.heat > 0.5: 涌现 e");
    for (name, full) in [("HEAT", "s.heat"), ("tick", "s.tick"), ("system.alert", "系统.alert")] {
        assert_eq!(program.readable_name(program.resolve(name).unwrap()), full);
    }
}

#[test]
fn a_message_stays_short_and_plain_whatever_was_typed() {
    let program = program(BREWERY);
    let typed = "\x1b长".repeat(100_000);
    for message in [program.resolve(&typed).unwrap_err().to_string(), program.slot(&typed).unwrap_err().chinese()] {
        assert!(message.len() < 1000 && !message.contains('\x1b'));
    }
}

#[test]
fn each_of_many_names_finds_its_own() {
    let declare = |n| format!("State s{n} [x]\nWhen[r{n}] s{n}.x > 0.5: 降低 s{n}.x\nWhen s{n}.x < 0.5: 提升 s{n}.x\n");
    let program = program(&(0..600).map(declare).collect::<String>());
    for rule in (0..program.rule_count()).map(RuleId) {
        let name = program.rule_name(rule).to_string();
        for typed in [name.to_uppercase(), name.replace("规则", "rule")] {
            assert_eq!(program.find_rule(&typed), Some(rule));
        }
    }
    assert_eq!(program.field_name(program.find_field("S599.x").unwrap()).to_string(), "s599.x");
    assert_eq!(program.find_rule("r600"), None);
    assert!(matches!(program.resolve("x"), Err(NameError::Ambiguous { candidates, .. }) if candidates.len() == 8));
}

#[test]
fn a_scalar_state_keeps_its_only_name() {
    let program = program("State heat = 0.2\nState room [heat]");
    assert_eq!(program.readable_name(program.resolve("heat").unwrap()), "heat");
}
