//! `根据<deviation>修正…`.

use worldscript::Evidence;
use worldscript::vm::{Outcome::*, Reason};

use super::Lab;
use super::experience::library;

/// The level is the rule's step, and the deviation grows with its distance from 0.32.
const VALLEY: &str = "State 池 [位 = 0.4]
When[注] 总是: 设置为 位 = 0.4
When[量, 阈值=0.001, 参考范围=0.5] 绝对值(位 - 0.32) > 0: 偏差[偏离]
Evolve 注 每4个Tick迭代:
    根据偏离修正步长
";

#[test]
fn a_search_reverses_on_failure_and_narrows_its_stride() {
    let mut lab = Lab::new(VALLEY);
    lab.until(200);
    assert_eq!(lab.values(Proposed)[..6], [0.45, 0.35, 0.3, 0.25, 0.35, 0.275]);
    assert_eq!(lab.reasons(Refused)[0], (14, Reason::HigherIntensity), "a search's shadow lasts 10 Ticks at least");
    assert!((lab.read("位") - 0.32).abs() < 0.006, "{}", lab.read("位"));
    let Evidence::Intensities { with, without, .. } = lab.entries(Adopted).next().unwrap().1.evidence[1] else {
        panic!()
    };
    assert!(with < without);
}

#[test]
fn where_only_readings_answer_there_is_no_evidence() {
    let source = "State 炉 [火, 风]\nWhen[加热] 外部输入.温 < 0.5:\n    提升 火 0.1\n    提升 风 0.1\n    偏差[冷]
Evolve 加热 每20个Tick迭代:\n    根据冷修正步长\n";
    let mut lab = Lab::new(source);
    lab.feed("温", 0.0).until(100);
    assert_eq!(lab.reasons(Refused), [40, 60, 80, 100].map(|tick| (tick, Reason::NoEvidence)));
    let tried = lab.entries(Proposed).map(|(_, entry)| (&*entry.changes[0].key, entry.changes[0].new));
    let expected = [("加热.幅度[1]", 0.15), ("加热.幅度[2]", 0.15), ("加热.幅度[1]", 0.05), ("加热.幅度[2]", 0.05)];
    assert_eq!(tried.take(4).collect::<Vec<_>>(), expected);
    assert!(lab.world.vm().patches().is_empty());
}

#[test]
fn the_best_experience_is_the_first_candidate() {
    let mut lab = Lab::new(VALLEY);
    let entries =
        [("差", "", 0.5, "注.幅度[1]", 0.6), ("好", "", 0.9, "注.幅度[1]", 0.32), ("无关", "", 1.0, "别的", 0.0)];
    lab.world.import_experience(&library(&entries)).unwrap();
    assert_eq!(lab.until(60).values(Adopted), [0.35, 0.32]);
    assert_eq!(lab.log[0].1.evidence[0], Evidence::Experience { name: "好".into(), scenario: "".into(), score: 0.9 });
}

#[test]
fn a_search_may_not_buy_its_gain_with_much_harm_elsewhere() {
    let mut lab = Lab::new(&format!("{VALLEY}When 位 < 0.38: 偏差[干涸]\n"));
    assert_eq!(lab.until(24).reasons(Refused)[1], (24, Reason::HigherRate));
}

#[test]
fn a_search_and_the_other_lines_take_turns() {
    let mut lab = Lab::new(&format!("{VALLEY}    修正阈值 +0.01\n"));
    let keys: Vec<_> = lab.until(26).entries(Proposed).map(|(_, entry)| &*entry.changes[0].key).collect();
    assert_eq!(keys, ["注.阈值", "注.幅度[1]", "注.阈值", "注.幅度[1]"]);
}
