//! Searches, which learn from a replay of the past.

use worldscript::Evidence;
use worldscript::vm::{Outcome::*, Reason};

use super::Lab;
use super::experience::library;

/// The level is the rule's step, and the deviation grows with its distance from 0.32.
const VALLEY: &str = "State 池 [位 = 0.5]
When[注] 总是: 设置为 位 = 0.5
When[量, 阈值=0.001, 参考范围=0.5] 绝对值(位 - 0.32) > 0: 偏差[偏离]
Evolve 注 每10个Tick迭代:
    根据偏离修正步长
";

/// `k` should be whatever the readings say.
fn follower(window: &str) -> String {
    format!("Param k = 0.5 [0, 1]\nEvolve k every 10 ticks:\n    using (abs(k - input.aim)) adjust k {window}\n")
}

/// The Ticks that each round judged by.
fn windows(lab: &Lab) -> Vec<(u64, u64)> {
    let ticks = |evidence: &Evidence| if let Evidence::History { ticks, .. } = *evidence { Some(ticks) } else { None };
    lab.log.iter().filter_map(|(tick, entry)| Some((*tick, entry.evidence.iter().find_map(ticks)?))).collect()
}

#[test]
fn a_search_heads_for_the_best_by_one_step_in_each_period() {
    let mut lab = Lab::new(VALLEY);
    lab.until(200);
    assert_eq!(lab.values(Adopted)[..3], [0.45, 0.4, 0.35]);
    assert_eq!(lab.ticks(Adopted)[..3], [19, 29, 39]);
    assert!((lab.read("位") - 0.32).abs() < 0.002, "{}", lab.read("位"));
    let evidence = &lab.entries(Proposed).next().unwrap().1.evidence;
    assert_eq!(evidence[0], Evidence::Search("偏离".into()));
    assert!(matches!(evidence[1], Evidence::History { ticks: 10, candidates: 64, present, best } if best < present));
}

#[test]
fn a_deviation_at_full_intensity_is_judged_by_how_far_it_is_past_its_limit() {
    // No value ends the deviation, but the highest comes nearest.
    for rule in ["When y < 2: deviation[short]", "When y >= 2: emerge enough\nelse: deviation[short]"] {
        let evolve = "Evolve k every 10 ticks:\n    using short adjust coefficient";
        let mut lab = Lab::new(&format!("Param k = 0.8 [0, 1]\nState y[0,3] = k\n{rule}\n{evolve}\n"));
        assert_eq!(lab.until(100).read("k"), 1.0, "{rule}");
        assert!(matches!(lab.log[0].1.evidence[2], Evidence::Excess { present, best } if best < present));
    }
}

#[test]
fn where_only_readings_answer_the_numbers_have_no_effect_and_the_search_rests() {
    let source = "State 炉 [火, 风]\nWhen[加热] 外部输入.温 < 0.5:\n    提升 火 0.1\n    提升 风 0.1\n    偏差[冷]
Evolve 加热 每20个Tick迭代:\n    根据冷修正步长\n";
    let mut lab = Lab::new(source);
    let reasons = lab.feed("温", 0.0).until(2000).reasons(Unchanged);
    assert!(reasons.iter().all(|&(_, reason)| reason == Reason::NoEffect));
    let gaps = Vec::from_iter(reasons.windows(2).map(|pair| pair[1].0 - pair[0].0));
    assert_eq!((gaps[0], gaps[gaps.len() - 1]), (20, 120));
    assert!(lab.world.vm().patches().is_empty());
}

#[test]
fn noise_alone_moves_nothing_for_long() {
    let mut lab = Lab::new(include_str!("../../../../benches/learning/tuning/pure-noise.ws"));
    assert!(lab.until(3000).read("trust").abs() < 0.05);
    assert!(lab.reasons(Unchanged).iter().all(|&(_, reason)| reason == Reason::NoEvidence));
}

#[test]
fn the_best_experience_is_among_the_candidates() {
    let needle = "Param k = 0.5 [0, 1]\nEvolve k every 10 ticks:\n    using (abs(k - 0.4321) > 1e-5) adjust k\n";
    let mut lab = Lab::new(needle);
    let entries = [("poor", "", 0.5, "k", 0.6), ("good", "", 0.9, "k", 0.4321), ("unrelated", "", 1.0, "other", 0.0)];
    lab.world.import_experience(&library(&entries)).unwrap();
    assert_eq!(lab.until(60).values(Adopted), [0.45, 0.4321]);
    assert!(lab.log[0].1.evidence.contains(&Evidence::Experience {
        name: "good".into(),
        scenario: "".into(),
        score: 0.9
    }));
}

#[test]
fn a_search_may_not_buy_its_gain_with_much_harm_elsewhere() {
    let mut lab = Lab::new(&format!("{VALLEY}When 位 < 0.4: 偏差[干涸]\n"));
    assert!((0.38..0.41).contains(&lab.until(400).read("位")), "{}", lab.read("位"));
    assert_eq!(lab.reasons(Unchanged).last().unwrap().1, Reason::HigherRate);
}

#[test]
fn the_window_is_twenty_periods_unless_it_is_given() {
    for (window, ticks) in [("", 200), ("over 30 ticks", 30), ("回看40个Tick", 40), ("over 1min", 60)] {
        let mut lab = Lab::new(&format!("Settings [tick = 1s]\n{}", follower(window)));
        lab.feed("aim", 0.5).until(600);
        assert_eq!(windows(&lab).last().unwrap().1, ticks);
    }
}

#[test]
fn a_short_window_follows_a_change_sooner() {
    let [short, long] = ["over 20 ticks", "over 1000 ticks"]
        .map(|window| Lab::new(&follower(window)).feed("aim", 0.5).until(300).feed("aim", 0.7).until(400).read("k"));
    assert!((short - 0.7).abs() < 0.005 && long == 0.5, "{short} {long}");
}

#[test]
fn an_operators_patch_starts_the_past_afresh() {
    let mut lab = Lab::new(&follower(""));
    lab.feed("aim", 0.5).until(300).patch("k", 0.9).until(330);
    assert_eq!(windows(&lab).into_iter().filter(|&(tick, _)| tick > 300).collect::<Vec<_>>(), [(318, 10), (328, 20)]);
    assert_eq!(lab.values(Adopted), [0.85, 0.8]);
}

#[test]
fn the_condition_that_predicts_well_gains_weight() {
    let mut lab = Lab::new(include_str!("../../../../benches/learning/tuning/telling-sign.ws"));
    let weights = [1, 2, 3].map(|nth| lab.until(1000).slot(&format!("warn.weight[{nth}]")));
    assert!(weights[0] > 0.51 && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{weights:?}");
}

#[test]
fn a_search_moves_the_constants_and_amounts_that_it_names() {
    let source = "State s [x[0,10] = 0, y[0,10] = 0]
When[fill] x < 4: raise x 0.1
When[put] always: set y = 2
Evolve fill every 10 ticks:
    using (abs(x - 5) + abs(y - 3)) adjust fill.constant[1], put.amount over 50 ticks
";
    let mut lab = Lab::new(source);
    lab.until(1000);
    assert!((lab.read("x") - 5.0).abs() < 0.3 && (lab.read("y") - 3.0).abs() < 0.05, "{:?}", lab.log.last());
}

#[test]
fn a_replay_has_the_instances_that_came_and_went() {
    let source =
        "Param k = 0.5 [0, 1]\nState probe ×0~4 [aim]\nEvolve k every 10 ticks:\n    using (abs(k - aim)) adjust k\n";
    let mut lab = Lab::new(source);
    for tick in 1..=300 {
        // Each stays for three Ticks, so none is in the copy that a replay starts from.
        lab.feed(&format!("probe[p{tick}].aim"), 0.3).until(tick);
        if tick >= 3 {
            lab.world.remove("probe", &format!("p{}", tick - 2)).unwrap();
        }
    }
    assert!((lab.read("k") - 0.3).abs() < 0.005, "{}", lab.read("k"));
}

#[test]
fn a_candidate_has_births_of_its_own() {
    let source = "Param rate = 0.1 [0, 1]
State fly ×0~100 [age[0,inf] = 0]
Flow → age: 1
When chance(rate): spawn fly
When age >= 9: remove fly
Evolve rate every 20 ticks:
    using (abs(count(fly) - 6)) adjust rate
";
    let mut lab = Lab::new(source);
    assert!((lab.until(1500).read("rate") - 0.6).abs() < 0.12, "{}", lab.read("rate"));
}

#[test]
fn a_long_round_holds_up_no_other_block_and_is_good_for_several_steps() {
    let source = "Param k = 0.1 [0, 1]\nParam line = 0 [0, 100]\nState s ×40000 [x = 0.6]
Evolve k every 10 ticks:\n    using (abs(k - x)) adjust k\nEvolve line every 20 ticks:\n    adjust line +1\n";
    let mut lab = Lab::new(source);
    lab.until(200);
    let steps = Vec::from_iter(windows(&lab).into_iter().take(2));
    assert!(steps[0].0 > 30 && steps[1].0 <= steps[0].0 + 16 && steps[1].1 == 10, "{steps:?}");
    assert_eq!(lab.read("line"), 9.0);
}

#[test]
fn a_search_and_the_other_lines_take_turns() {
    let mut lab = Lab::new(&format!("{VALLEY}    修正阈值 +0.001\n"));
    let keys: Vec<_> = lab.until(40).entries(Proposed).map(|(_, entry)| &*entry.changes[0].key).collect();
    assert_eq!(keys[..4], ["注.阈值", "注.幅度[1]", "注.阈值", "注.幅度[1]"]);
}

#[test]
fn searches_take_turns_at_rounds() {
    let block =
        |name| format!("Param {name} = 0.5 [0, 1]\nEvolve {name} continuously:\n    using ({name}) adjust {name}\n");
    let mut lab = Lab::new(&["a", "b", "c"].map(block).concat());
    let names: Vec<_> = lab.until(70).entries(Adopted).map(|(_, entry)| entry.name.clone().unwrap()).collect();
    assert_eq!(names[..6], ["a", "b", "c", "a", "b", "c"]);
}
