//! An image depends on what a program says, and not on its order, layout or language.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{Image, RuleId};

use crate::{ORCHARD, image, program};

fn without_positions(mut image: Image) -> Image {
    image.states.iter_mut().for_each(|state| state.position = 0);
    image
}

fn rule_names(source: &str) -> Vec<String> {
    let program = program(source);
    let mut names: Vec<_> = (0..program.rule_count()).map(|rule| program.rule_name(RuleId(rule)).to_string()).collect();
    names.sort();
    names
}

#[test]
fn shuffled_declarations_give_the_same_image() {
    let expected = without_positions(program(ORCHARD).into_image());
    let mut declarations: Vec<_> = ORCHARD.trim_end().split("\n\n").collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        declarations.shuffle(&mut random);
        let source = declarations.join("\n");
        assert!(without_positions(image(&source)) == expected, "{source}");
    }
}

#[test]
fn rules_are_sorted_by_the_first_field_that_they_modify_and_then_by_name() {
    let program =
        program("State s [x, y]\nWhen[a] x: 涌现 e\nWhen[b] x: y + 0.1\nWhen[d] y: x + 0.1\nWhen[c] y: x + 0.1\n");
    assert_eq!([0, 1, 2, 3].map(|rule| program.rule_name(RuleId(rule)).to_string()), ["c", "d", "b", "a"]);
}

#[test]
fn rules_that_differ_in_fields_and_numbers_share_a_shape() {
    assert_eq!(
        image("State s [x, y]\nWhen x > 0.1 & x < 0.9: y + 0.1\nWhen y > 0.2 & x < -0: x + 0.3\n").shapes.len(),
        1
    );
}

#[test]
fn an_unnamed_rule_takes_its_first_events_name_unless_another_would() {
    let names = rule_names("When 1: 涌现 a\nWhen 1: 涌现 b\nWhen 0.9: 涌现 B\nWhen 1: 涌现 c\nWhen[C] 1: 涌现 a\n");
    assert_eq!(names[..2], ["C", "a"]);
    assert!(names[2..].iter().all(|name| name.starts_with("规则_")));
}

/// Snapshots and patch files hold such names, so this one must never change.
#[test]
fn a_digest_names_a_rule_whatever_its_layout_language_and_neighbours() {
    let name = "规则_592448dc4944";
    for source in [
        "State 车 ×2 [x]\nWhen[阈值=0.7, 持续=2] x > 0.5 & 非 车.x:\n    提升 x 0.1\n    涌现 e(车ID, x + 1)\nWhen[e] 1: 涌现 e\n",
        "State a ×3 [z]\nState 车 ×9 [w, X]\nWhen[e] z: 涌现 d\n\
         if[sustain=2,threshold=70%]（车.x＞0.50）＆ not x then\n\traise x +0.1\n\temerge E(车id, x+1)\n",
    ] {
        assert_eq!(rule_names(source)[1], name);
    }
}

#[test]
fn rules_that_differ_in_any_way_or_in_none_get_different_names() {
    let rules = ["x > 0.5: x + 0.1", "y > 0.5: x + 0.1", "x > 0.6: x + 0.1", "x < 0.5: x + 0.1", "x > 0.5: x - 0.1"];
    let source = |rules: &[&str]| format!("State s [x, y]\nWhen {}\n", rules.join("\nWhen "));
    let mut names: Vec<_> = rules.iter().flat_map(|rule| rule_names(&source(&[rule]))).collect();
    names.sort();
    names.dedup();
    assert_eq!(names, rule_names(&source(&rules)));

    let mut copies = rule_names(&source(&[rules[0]; 50]));
    copies.dedup();
    assert_eq!(copies.len(), 50);
}
