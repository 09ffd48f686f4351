//! Which slots an Evolve block is given, and what is imported.

use worldscript_bytecode::{Experience, Program, Slot, Step};
use worldscript_compiler::{Options, compile};

use crate::program;

const WORLD: &str = "State s [a, b, c, 风险 = 连续融合(a, b) × 0.5]\n微域 State m [p, q]\n参数 线 = 0.5\n\
    Link p 聚合→ c\nLink q 聚合→ c\n\
    When[甲] a > 线 & b > 0.5:\n  涌现 警\n  提升 a 0.1\n  提升 b a\n  b × 0.9\n  偏差[热]\n\
    When[乙] b > 0.9:\n  涌现 警\n  偏差[热]\n  降低 a 0.2\n  偏差[冷]\n";

fn keys(program: &Program, slots: &[Slot]) -> String {
    let mut keys: Vec<_> = slots.iter().map(|&slot| program.key(slot)).collect();
    keys.sort();
    keys.join(" ")
}

#[test]
fn each_line_changes_the_numbers_that_it_names() {
    for (target, line, expected) in [
        ("甲", "修正阈值 +0.1", "甲.阈值"),
        ("甲规则", "修正权重 +0.1", "甲.权重[1]"),
        ("甲权重", "修正权重[2] +0.1", "甲.权重[2]"),
        ("甲", "修正系数 ×1.1", "甲.幅度[1] 甲.幅度[3]"),
        ("警阈值", "修正阈值 -0.1", "乙.阈值 甲.阈值"),
        ("甲", "修正 乙阈值 +0.1", "乙.阈值"),
        ("甲", "修正 线 +0.1", "线"),
        ("线", "修正阈值 +0.1", "线"),
        ("风险", "修正系数 +0.1", "s.风险.系数[1]"),
        ("s.c", "修正系数[2] +0.1", "s.c.系数[2]"),
        ("甲", "根据热修正权重", "甲.幅度[1] 甲.幅度[3]"),
        ("甲", "根据冷修正权重", "甲.权重[1] 甲.权重[2]"),
        ("警", "根据冷修正阈值", "甲.阈值"),
        ("线", "根据冷修正阈值", "线"),
        ("c", "根据热修正系数", "s.c.系数[1] s.c.系数[2]"),
        ("温控", "根据历史热修正调节步长", "乙.幅度[1] 甲.幅度[1] 甲.幅度[3]"),
        ("线", "using (a - 线) adjust 线, 甲.weight, 线", "甲.权重[1] 甲.权重[2] 线"),
        ("线", "根据（风险）修正甲.幅度[3]，风险系数[2]回看50个Tick", "s.风险.系数[2] 甲.幅度[3]"),
        ("甲", "using (a) adjust threshold, 甲.constant[1] over 50 ticks", "甲.常数[1] 甲.阈值"),
        ("甲", "根据冷修正权重回看50个Tick", "甲.权重[1] 甲.权重[2]"),
        ("甲", "淘汰 乙", "乙.启用"),
    ] {
        let program = program(&format!("{WORLD}Evolve {target} 持续迭代: {line}\n"));
        let block = &program.evolutions[0];
        let slots = block.changes.first().map_or_else(|| &block.searches[0].slots, |change| &change.slots);
        assert_eq!(keys(&program, slots), expected, "{target}: {line}");
    }
}

#[test]
fn a_block_keeps_its_targets_numbers_and_those_that_its_lines_name() {
    let program = program(&format!(
        "{WORLD}Evolve 乙 每5个Tick迭代:\n  当 警:\n    修正 线 -0.02\n    使用经验 \"夏\"\n  沉淀 夏\n"
    ));
    let block = &program.evolutions[0];
    assert_eq!(keys(&program, &block.slots), "乙.幅度[1] 乙.阈值 线");
    assert_eq!(block.changes[0].step, Step::Add(-0.02));
    assert!(block.changes[0].guard.is_some() && block.changes[0].guard == block.recalls[0].guard);
    assert_eq!(block.deposits, [block.recalls[0].name]);
}

#[test]
fn an_added_rule_is_compiled_but_starts_switched_off() {
    let program = program(&format!("{WORLD}Evolve 甲 持续迭代:\n  新增规则 When[丙] a > 0.9: 降低 a 0.1\n"));
    assert_eq!(keys(&program, &program.evolutions[0].changes[0].slots), "丙.启用");
    assert_eq!([crate::value(&program, "丙.启用"), crate::value(&program, "甲.启用")], [0.0, 1.0]);
}

#[test]
fn imports_keep_the_best_entry_of_each_name_and_refuse_nonsense() {
    let import = |path: &str| {
        let score = path.parse().map_err(|_| "no such file".to_owned())?;
        Ok(vec![Experience { name: "夏".to_owned(), score, ..Experience::default() }])
    };
    let options = Options { import: Some(&import), ..Options::default() };
    let image = compile("导入经验库 \"0.9\"\n导入经验库 \"0.2\"\n", &options).image.unwrap();
    assert_eq!(image.experiences.iter().map(|entry| entry.score).collect::<Vec<_>>(), [0.9]);

    let cause = |source| compile(source, &options).diagnostics.remove(0).cause.english;
    assert_eq!(cause("导入经验库 \"x\"\n"), "cannot import `x`: no such file");
    assert!(cause("导入经验库 \"NaN\"\n").contains("a score outside [0, 1]"));
}
