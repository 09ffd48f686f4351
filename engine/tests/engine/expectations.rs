//! `//!` expectations.

use worldscript::{CompileOptions, ErrorKind, Script, TestReport};

use crate::assert_mentions;

const TANK: &str = "State 水位 = 0.5\nWhen[满] 水位 > 0.8: 涌现 将满\nWhen[空] 水位 < 0.2: 涌现 将空\n";

fn test(lines: &str) -> TestReport {
    Script::new("tank.ws", format!("{TANK}{lines}")).test(&CompileOptions::default()).unwrap()
}

fn failures(lines: &str) -> String {
    test(lines).failures.iter().map(|failure| format!("{}: {}\n", failure.line, failure.message.english)).collect()
}

#[test]
fn each_case_has_a_fresh_world_and_unfired_rules_are_named() {
    let report = test(
        "//! case full\n//! expect 3 no event 将满\n//! input 2 水位 = 0.9\n//! patch 3 满.启用 = 0\n//! expect 2 event 将满\n\
         //! case untouched\n//! expect 2 水位=0.5\n",
    );
    assert_eq!((report.cases, report.expectations, report.failures.len()), (2, 3, 0));
    assert_eq!(report.unfired, ["空 (水位 < 0.2)"]);
}

#[test]
fn each_kind_of_wrong_expectation_fails_on_its_line() {
    assert_mentions(failures("//! expect 1 水位 = 0.6"), &["4: on Tick 1, 水位 is 0.5, not 0.6"]);
    assert_mentions(failures("//! expect 1 event 将满"), &["将满 did not appear"]);
    assert_mentions(failures("//! input 1 水位 = 1\n//! expect 1 no event 将满"), &["5: on Tick 1, 将满 appeared"]);
    assert_mentions(failures("//! expect 1 no event 将慢"), &["check its spelling"]);
    assert_mentions(failures("//! expect one 水位 = 0.5"), &["cannot read"]);
    assert_mentions(failures("//! case idle\n//! input 1 水位 = 1"), &["4: this case expects nothing"]);
    assert_mentions(failures("//! expect error 水位"), &["reported nothing"]);
}

#[test]
fn a_compile_error_passes_only_if_it_is_expected() {
    assert_eq!(failures("When 水味 > 0.1: 涌现 甲\n//! expect error 水味"), "");
    assert_mentions(failures("When 水味 > 0.1: 涌现 甲\n//! expect error 摄氏度"), &["did not mention `摄氏度`"]);
    let unexpected =
        Script::new("a.ws", "When 水味 > 0.1: 涌现 甲\n//! expect 1 event 甲").test(&CompileOptions::default());
    assert_eq!(unexpected.unwrap_err().kind, ErrorKind::Program);
}

#[test]
fn a_value_is_expected_within_a_tolerance_or_not_at_all() {
    let fields = "State s [fine[0,0.01] = 0.005, probe[0,9]]\n";
    assert_eq!(failures(&format!("{fields}//! expect 1 fine = 0.006 ± 0.001\n//! expect 1 probe = none")), "");
    assert_mentions(failures(&format!("{fields}//! expect 1 fine = 0.00501")), &["is 0.005, not 0.00501"]);
    assert_mentions(failures(&format!("{fields}//! expect 1 fine = none")), &["is 0.005, not none"]);
    assert_mentions(failures(&format!("{fields}//! expect 1 probe = 4.5")), &["is none, not 4.5"]);
}
