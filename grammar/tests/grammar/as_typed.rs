//! A program means the same however it was typed or saved.

use crate::{GREENHOUSE, outline};

/// Applies `change` to everything but texts in quotes.
fn outside_texts(source: &str, change: impl Fn(&str) -> String) -> String {
    let parts = source.split('"').enumerate();
    parts
        .map(|(index, part)| if index % 2 == 0 { change(part) } else { part.to_owned() })
        .collect::<Vec<_>>()
        .join("\"")
}

fn full_width(text: &str) -> String {
    let widen = |c: char| if c.is_ascii_graphic() { char::from_u32(c as u32 + 0xFEE0).unwrap() } else { c };
    text.chars().map(widen).collect()
}

#[test]
fn keyboards_and_editors() {
    let clean = outline::program(GREENHOUSE);
    for (variant, source) in [
        ("byte order mark", format!("\u{FEFF}{GREENHOUSE}")),
        ("CRLF", GREENHOUSE.replace('\n', "\r\n")),
        ("no final newline", GREENHOUSE.trim_end().to_owned()),
        ("tabs", GREENHOUSE.replace("    ", "\t")),
        ("ideographic spaces", GREENHOUSE.replace(' ', "\u{3000}")),
        ("no-break spaces", GREENHOUSE.replace(' ', "\u{A0}")),
        ("trailing and blank lines", GREENHOUSE.replace('\n', " \t\n  \n")),
        ("line comments", GREENHOUSE.replace('\n', " // 注\n\t// 注\n")),
        (
            "block comments",
            GREENHOUSE.replace("\n", " /* 注\n 注 */\n").replace(", ", ", /**/ ").replace("// 两个都要看", ""),
        ),
        ("full width", outside_texts(GREENHOUSE, full_width)),
        ("upper case", outside_texts(GREENHOUSE, str::to_ascii_uppercase)),
        ("lower case", outside_texts(GREENHOUSE, str::to_ascii_lowercase)),
        ("Chinese brackets", GREENHOUSE.replace('[', "【").replace(']', "】")),
        ("Chinese quotes", GREENHOUSE.replace(" \"", " “").replace('"', "”")),
        ("ASCII signs", GREENHOUSE.replace('→', "->").replace('↔', "<->").replace('×', "*")),
        (
            "spaced phrases",
            GREENHOUSE.replace("个Tick", " 个 Tick ").replace("持续8", "持续 8").replace("到经验库", " 到 经验库"),
        ),
        (
            "run together",
            GREENHOUSE
                .replace(" 持续", "持续")
                .replace(" 每", "每")
                .replace(" 时迭代", "时迭代")
                .replace(" 属于 ", "属于"),
        ),
        ("broken lines", GREENHOUSE.replace(", ", ",\n").replace("& ", "&\n  ").replace("或 ", "或 // 注\n\n")),
    ] {
        assert_eq!(outline::program(&source), clean, "{variant}");
    }
}

#[test]
fn layouts_of_one_rule() {
    for source in [
        "When a > 1 & b < 2:\n  涌现 x\n否则:\n      涌现 y",
        "when a>1 & b<2: emerge x\nelse: emerge y",
        "if a > 1 & b < 2 then emerge x else emerge y",
        "若 a>1且b<2则涌现 x 否则 涌现 y",
        "若 (a>1)且(b<2)则:\n 涌现 x\n否则\n 涌现 y",
        "当 (\n a > 1\n & b < 2\n):\n 涌现 x()\n\n// 注\n否则: 涌现 y",
    ] {
        assert_eq!(
            outline::program(source),
            "rule (Chain (Greater a 1) (Less b 2)) {emerge x()} else {emerge y()}",
            "{source}"
        );
    }
}

#[test]
fn a_source_may_hold_nothing() {
    for source in ["", "\u{FEFF}", "\n  \r\n", "  // 注", "/* 注 */"] {
        assert_eq!(outline::program(source), "");
    }
}
