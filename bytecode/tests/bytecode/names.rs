use std::sync::Arc;

use worldscript_bytecode::{Instances, Members, NameError, Program, Readable, RuleId};

use crate::{BREWERY, program};

fn resolve(program: &Program, name: &str) -> Result<Readable, NameError> {
    program.resolve(name, &Instances::declared(program))
}

fn full_name(program: &Program, name: &str) -> String {
    program.readable_name(resolve(program, name).unwrap(), &Instances::declared(program))
}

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
            assert_eq!(full_name(&program, name), full);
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
        ("罐[900].酸度", "numbered from 0"),
        ("阀门.趋势", "exactly one Track, and it has 0"),
        ("时间.稳定性指数", "did you mean `系统.稳定性指数`?"),
        ("zzz", "nothing is named `zzz`"),
        ("a.b.c.d.e[", "nothing is named `a.b.c.d.e[`"),
    ] {
        let error = resolve(&program, name).unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
        assert_eq!(program.lookup(name, &Instances::declared(&program)), None);
    }
    let Err(NameError::Ambiguous { mut candidates, .. }) = resolve(&program, "进") else { panic!() };
    candidates.sort();
    assert_eq!(candidates, ["基准.进", "管路.进"]);
}

#[test]
fn declared_names_hide_inputs_and_built_ins() {
    let program = program("State s [heat, tick]\nState 系统 [alert]\nWhen 外部输入.heat > 0.5: 涌现 e");
    for (name, full) in [("HEAT", "s.heat"), ("tick", "s.tick"), ("system.alert", "系统.alert")] {
        assert_eq!(full_name(&program, name), full);
    }
}

#[test]
fn a_message_stays_short_and_plain_whatever_was_typed() {
    let program = program(BREWERY);
    let typed = "\x1b长".repeat(100_000);
    for message in [resolve(&program, &typed).unwrap_err().to_string(), program.slot(&typed).unwrap_err().chinese()] {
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
    assert!(matches!(resolve(&program, "x"), Err(NameError::Ambiguous { candidates, .. }) if candidates.len() == 8));
}

#[test]
fn a_scalar_state_keeps_its_only_name() {
    let program = program("State heat = 0.2\nState room [heat]");
    assert_eq!(full_name(&program, "heat"), "heat");
}

#[test]
fn an_instance_that_has_an_id_goes_by_it_alone() {
    let program = program("State fridge ×4 [t]\nWhen fridge.t > 0.5: emerge warm");
    let (mut instances, ids) = (Instances::declared(&program), ["1", "2", "Fr.3", "a[0], b"].map(String::from));
    let members = Members { count: 4, ids: Some(Arc::new(ids.to_vec().into())) };
    instances.replace(program.find_state("fridge").unwrap(), members);
    for (row, id) in (0..).zip(ids) {
        let found = program.resolve(&format!("FRIDGE[ {id} ].t"), &instances).unwrap();
        assert_eq!(found, Readable::Field(program.find_field("t").unwrap(), row));
        assert_eq!(program.readable_name(found, &instances), format!("fridge[{id}].t"));
    }
    for (name, example) in [("fridge[0].t", "fridge[1].t"), ("warm[fr.3]", "warm[Fr.3]"), ("fridge.t", "fridge[1].t")] {
        let error = program.resolve(name, &instances).unwrap_err().to_string();
        assert!(error.ends_with(&format!("as in `{example}`")), "{error}");
    }
}
