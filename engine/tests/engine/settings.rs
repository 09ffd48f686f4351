//! Settings files and scheduled patches.

use worldscript::{Schedule, parse_settings};

use crate::{assert_mentions, pairs, world};

#[test]
fn settings_are_read_as_people_type_them() {
    for text in [
        "\"涌现阈值\" = 0.5\n\"加热.权重[2]\" = 0.7\n",
        "# 注释\n涌现阈值\u{A0}= 0.5  # 再一条\n加热.权重[2]＝0.7",
        "[settings]\n涌现阈值 = \"50%\"\n[加热]\n权重[2] = 7e-1\n",
    ] {
        let mut patch = parse_settings(text).unwrap();
        patch.sort_by(|one, other| one.1.total_cmp(&other.1));
        assert_eq!(patch, pairs(&[("涌现阈值", 0.5), ("加热.权重[2]", 0.7)]), "{text}");
    }
    assert_eq!(parse_settings("tick-seconds = \"5m\"").unwrap(), pairs(&[("tick-seconds", 300.0)]));
}

#[test]
fn a_faulty_setting_is_named() {
    assert_mentions(parse_settings("threshold = 0.5\ndelta-max = 0,3\n").unwrap_err(), &["line 2"]);
    assert_mentions(parse_settings("threshold = \"high\"").unwrap_err(), &["`threshold`", "`high`"]);
}

#[test]
fn a_schedule_is_refused_before_the_run_starts() {
    let world = world("State 水位 = 0.5\nWhen[满] 水位 > 0.9: 涌现 将满\n");
    let refusal = |line: &str| Schedule::parse(&format!("\n{line}\n"), world.program()).unwrap_err();
    assert_mentions(refusal(r#"{"tick": 5, "set": {"满.阀值": 0.7}}"#), &["line 2", "满.阈值"]);
    assert_mentions(refusal(r#"{"tick": 5, "set": {"满.阈值": 7}}"#), &["line 2", "满.threshold"]);
    assert_mentions(refusal(r#"{"tick": 0, "set": {}}"#), &["line 2", "write each line as"]);
}
