//! Programs of several files.

use worldscript_compiler::compile_files;
use worldscript_grammar::{Language, SourceMap, render_files};

use crate::{image, permissive};

const TANK: &str = "State tank [level]";

fn with_tank(rules: &str) -> SourceMap<'static> {
    let mut files = SourceMap::new("tank.ws", TANK);
    files.add("rules.ws", rules);
    files
}

#[test]
fn declarations_mean_the_same_in_any_file() {
    let rules = "When level > 0.9: emerge full\n";
    assert_eq!(compile_files(&with_tank(rules), &permissive()).image, Some(image(&format!("{TANK}\n{rules}"))));
}

#[test]
fn a_diagnostic_names_each_file_that_it_points_into() {
    for (rules, places) in [
        ("\nWhen levle > 0.9: emerge full\n", &["rules.ws:2:6"][..]),
        ("When level >: emerge full\n", &["rules.ws:1:13"]),
        ("State tank [depth]\n", &["rules.ws:1:7", "tank.ws:1:7"]),
    ] {
        let files = with_tank(rules);
        let report = render_files(&compile_files(&files, &permissive()).diagnostics, &files, Language::English, false);
        assert!(places.iter().all(|place| report.contains(place)), "{report}");
    }
}
