use worldscript_bytecode::{Direction, PartsNeeded, PatchTable, Program, RuleId, Spelling, parts_needed};

use crate::{BREWERY, program};

const FIELDS: &str = "State s [a, b, c]\nState t:摄氏度[0,50] = 20\n参数 p = 0.25\n";

fn rule_on(condition: &str) -> Program {
    program(&format!("{FIELDS}When {condition}: 涌现 e"))
}

#[test]
fn the_disassembly_lists_everything() {
    insta::assert_snapshot!(program(BREWERY).disassembly());
}

#[test]
fn printed_rules_compile_to_rules_that_print_the_same_in_either_language() {
    let rules = |program: &Program, spelling| {
        let unpatched = PatchTable::default();
        let words =
            (0..program.rule_count()).map(|rule| program.rule_words(RuleId(rule), &unpatched).spelled(spelling));
        let mut rules: Vec<_> = words.map(|words| words.rule()).collect();
        rules.sort_by_key(|rule| (!rule.starts_with("When"), rule.clone()));
        rules
    };
    let original = program(BREWERY);
    for spelling in [Spelling::Chinese, Spelling::English] {
        let mut printed = rules(&original, spelling);
        let forecast = printed.pop().unwrap().replace('\n', "\n  ");
        let declarations = BREWERY.split("When").next().unwrap();
        let source = format!("{declarations}{}\nTrack 均温 持续5个Tick:\n  {forecast}", printed.join("\n"));
        assert_eq!(rules(&program(&source), Spelling::Chinese), rules(&original, Spelling::Chinese));
    }
}

#[test]
fn the_sign_of_a_unit_leaves_a_program_english() {
    assert_eq!(program("State air:°C[0,40]\nWhen air > 30: emerge hot").spelling(), Spelling::English);
    assert_eq!(program("State 气温:°C[0,40]\nWhen 气温 > 30: 涌现 热").spelling(), Spelling::Chinese);
}

#[test]
fn only_needed_brackets_are_kept() {
    for condition in [
        "s.a - (s.b - s.c) > (s.a + s.b) × s.c - s.a ÷ (s.b × s.c)",
        "(s.a ^ s.b) ^ s.c > s.a ^ s.b ^ s.c",
        "-s.a ^ 2 < (-s.a) ^ 2",
        "(s.a & s.b) & s.c 或 非 (s.a 或 s.b) & 非 s.c > p",
        "(s.a > 0.5) + (s.b 不在 [0.1, 0.2]) > 1",
        "相似度((s.a, s.b), (s.b, s.c)) > 最小(s.a, 0.001)",
    ] {
        let program = rule_on(condition);
        assert_eq!(program.rule_words(RuleId(0), &PatchTable::default()).condition(), condition);
    }
}

#[test]
fn words_show_patched_numbers() {
    let program = program("State room [heat, busy]\nWhen[warm] heat < 0.3 & busy > 0.5: raise heat 0.1");
    let mut patches = PatchTable::default();
    let patch = [("threshold", 0.9), ("weight[1]", 0.7), ("constant[2]", 0.6), ("reference[1]", 0.1), ("amount", 0.25)];
    patches.apply(&program, &patch.map(|(key, value)| (program.slot(&format!("warm.{key}")).unwrap(), value))).unwrap();
    assert_eq!(
        program.rule_words(RuleId(0), &patches).rule(),
        "When[warm, threshold=0.9, weight=(0.7, 0.3), reference=(0.1, 0.02)] room.heat < 0.3 & room.busy > 0.6:\n    \
         raise room.heat +0.25"
    );
}

#[test]
fn firing_points_at_the_default_threshold() {
    for (condition, point) in [
        ("a > 0.5", "s.a ≥ 0.512"),
        ("t < 18", "t < 18"),
        ("a >= p", "s.a ≥ 0.242"),
        ("a <= b", "s.a ≤ s.b + 0.008"),
        ("0.5 < a", "s.a ≥ 0.512"),
        ("a > 0.1", "s.a ≥ 0.106"),
        ("a > 0", "s.a > 0"),
        ("t == 20", "t == 20"),
        ("a != 0.5", "s.a 不在 [0.47, 0.53]"),
        ("t 在 [10, 20]", "t 在 [10, 20]"),
        ("a 不在 [0.3, 0.4]", "s.a 不在 [0.288, 0.412]"),
        ("时间.当前Tick == 20000001", "时间.当前Tick == 20000001"),
        ("时间.当前Tick > 20000001", "时间.当前Tick > 20000001"),
    ] {
        let (program, unpatched) = (rule_on(condition), PatchTable::default());
        let words = program.rule_words(RuleId(0), &unpatched);
        assert_eq!(words.firing_words(words.row().shape.result, words.threshold()).unwrap(), point);
    }
}

#[test]
fn parts_of_a_chain_that_suffice() {
    let needed = |fewest, any| Some(PartsNeeded { fewest, any });
    assert_eq!(parts_needed(&[1.0 / 3.0; 3], 0.6), needed(2, 2));
    assert_eq!(parts_needed(&[0.2; 5], 0.6), needed(3, 3));
    assert_eq!(parts_needed(&[0.1, 0.7, 0.2], 0.6), needed(1, 3));
    assert_eq!(parts_needed(&[0.0, 1.0], 0.0), needed(1, 2));
    assert_eq!(parts_needed(&[0.5, 0.5], 1.1), None);
}

#[test]
fn sources_stand_alone_on_the_left() {
    let sources = |program: &Program, rule, otherwise| {
        let name = |at| program.field_name(program.field_at(&program.rule(rule), at)).to_string();
        program
            .sources(rule, otherwise)
            .into_iter()
            .map(|(place, worse)| (name(place.field), worse))
            .collect::<Vec<_>>()
    };
    let rule = rule_on("a > b & 非 t <= 20 或 c + 0.1 > 0.5 & b == 0.5 & 0.5 < c");
    assert_eq!(sources(&rule, RuleId(0), false), [("s.a".into(), Direction::Up), ("t".into(), Direction::Up)]);
    assert_eq!(sources(&rule, RuleId(0), true), [("s.a".into(), Direction::Down), ("t".into(), Direction::Down)]);
    let forecast = program(&format!("{FIELDS}Track t 持续3个Tick:\n 若预测 t < 5: 偏差[冷]"));
    assert_eq!(sources(&forecast, RuleId(0), false), [("t".into(), Direction::Down)]);
}
