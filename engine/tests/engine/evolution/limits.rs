//! How far a number moves: εmax, bounds and the leash.

use worldscript::vm::Outcome::*;

use super::Lab;

const RULE: &str = "State 炉 [温:摄氏度[0,200] = 20, 压 = 0, 风 = 0]
When[加热, 权重=(0.5, 0.3, 0.2)] 温 > 100 & 压 > 0.5 & 风 > 0.5:
    提升 温 4
    降低 压 0.2
";

fn evolving(declarations: &str, target: &str, lines: &[&str]) -> Lab {
    Lab::new(&format!("{declarations}\nEvolve {target} 每10个Tick迭代:\n    {}\n", lines.join("\n    ")))
}

#[test]
fn a_change_is_cut_to_epsilon_of_the_span_and_to_the_bounds() {
    let declarations = "State 炉 [温[0,200]]\n参数 线 = 100 [50, 175]\nWhen 温 > 线: 涌现 热";
    let mut lab = evolving(declarations, "线", &["修正 线 ×3"]);
    lab.until(29).patch("εmax", 0.1).until(200);
    assert_eq!(lab.values(Proposed), [110.0, 120.0, 140.0, 160.0, 175.0]);
}

#[test]
fn without_bounds_a_number_stays_within_a_quarter_span_of_the_last_word() {
    let mut lab = evolving("参数 线 = 0.5", "线", &["修正 线 -0.04"]);
    assert_eq!(lab.until(200).read("线"), 0.25);
    assert_eq!(lab.patch("线", 0.4).until(400).read("线"), 0.15);
}

#[test]
fn a_threshold_that_follows_the_setting_is_anchored_there() {
    let mut lab = evolving(RULE, "加热", &["修正阈值 +0.05"]);
    assert_eq!(lab.patch("涌现阈值", 0.3).until(200).slot("加热.阈值"), 0.55);
}

#[test]
fn the_lines_that_hold_form_one_candidate_and_nothing_else_moves() {
    let lines = ["修正阈值 +0.03", "修正阈值 -0.01", "当 温 > 150: 修正阈值 +0.01", "修正系数 ×1.5"];
    let mut lab = evolving(RULE, "加热", &lines);
    lab.until(11);
    let moved: Vec<_> = lab.world.parameters().filter(|it| it.value != it.original).map(|it| it.value).collect();
    assert_eq!((moved, lab.ticks(Adopted)), (vec![0.62, 6.0, 0.25], vec![11]));
}

#[test]
fn weights_trade_against_each_other_and_each_keeps_its_limits() {
    let weights = |lab: &Lab| [1, 2, 3].map(|nth| lab.slot(&format!("加热.权重[{nth}]")));
    let mut lab = evolving(RULE, "加热", &["修正权重 +0.2"]);
    assert_eq!(weights(lab.until(11)), [0.55, 0.27, 0.18]);

    // The first pays for both, so it sets the pace and reaches its leash first.
    let mut lab = evolving(RULE, "加热", &["修正权重[2] +0.05", "修正权重[3] +0.05"]);
    assert_eq!(weights(lab.until(11)), [0.45, 0.325, 0.225]);
    assert_eq!(weights(lab.until(200)), [0.25, 0.425, 0.325]);
}

#[test]
fn fusions_and_links_evolve_their_coefficients() {
    let mut lab = evolving("State 场 [甲 = 1, 乙 = 0, 险 = 连续融合(甲↑, 乙↑)]", "险", &["修正系数 +0.05"]);
    assert_eq!([11, 12].map(|tick| lab.until(tick).read("险")), [0.5, 0.55]);

    let link = "宏域 State 城 [限 = 1]\n中域 State 路 [速]\nLink 城.限 约束→ 路.速";
    assert_eq!(evolving(link, "路.速", &["修正系数 -0.02"]).until(11).slot("路.速.系数[1]"), 0.18);
}

#[test]
fn the_twin_and_the_library_count_towards_the_memory_limit() {
    let bytes = |lab: Lab| lab.world.vm().footprint().bytes;
    let declarations = "State 车 ×1000 [速]\n参数 线 = 0.5";
    let twinned = bytes(evolving(declarations, "线", &["修正 线 +0.01"]));
    assert!(twinned >= 2 * bytes(Lab::new(declarations)));
    assert!(bytes(evolving(declarations, "线", &["修正 线 +0.01", "沉淀 甲", "适配 夏/冬"])) > twinned);
}
