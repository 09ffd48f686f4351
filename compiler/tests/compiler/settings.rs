//! `Settings [...]`, and the precision.

use worldscript_bytecode::Precision;
use worldscript_compiler::{Options, compile};

use crate::{image, program, value};

const TANK: &str = "State tank [level]\nWhen[full] level > 0.123456789012: emerge spill\n";

#[test]
fn the_image_keeps_the_settings_of_the_source() {
    for settings in ["Settings [threshold = 0.5, precision = 64]", "配置 [涌现阈值 = 50%]\n配置 [精度 = 64]"]
    {
        let program = program(&format!("{TANK}{settings}\n"));
        assert_eq!(["full.threshold", "full.constant"].map(|key| value(&program, key)), [0.5, 0.123_456_789_012]);
    }
}

#[test]
fn degrees_take_32_bits_unless_the_source_or_the_caller_asks_for_more() {
    assert_eq!(image(TANK).precision, Precision::Single);
    let options = Options { precision: Some(Precision::Double), ..Options::default() };
    let image = compile(&format!("Settings [precision = 32]\n{TANK}"), &options).image.unwrap();
    assert_eq!(image.precision, Precision::Double);
}

#[test]
fn a_faulty_setting_is_pointed_at() {
    for (settings, culprit, words) in [
        ("precision = 16", "16", "`32` or `64`"),
        ("treshold = 0.5", "treshold", "`threshold`"),
        ("threshold = 7", "7", "1"),
        ("threshold = 0.5]\nSettings [涌现阈值 = 0.6", "涌现阈值", "twice"),
    ] {
        let source = format!("Settings [{settings}]\n{TANK}");
        let diagnostics = compile(&source, &Options::default()).diagnostics;
        assert_eq!(diagnostics[0].span.text(&source), culprit);
        assert!(format!("{:?}", diagnostics[0]).contains(words), "{diagnostics:?}");
    }
}
