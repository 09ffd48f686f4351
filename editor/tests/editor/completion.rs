//! What is offered after what.

use serde_json::json;

use crate::ORCHARD;
use crate::client::Client;

/// The line as each offer would leave it, when it is typed at the end of a program.
fn offers(program: &str, line: &str) -> Vec<String> {
    let mut client = Client::open(&format!("{program}{line}"));
    let list = client.ask_at("completion", client.text.len(), json!({})).unwrap();
    let complete = |item: &serde_json::Value| {
        let typed = client.text[client.span(&item["textEdit"]["range"])].to_lowercase();
        assert!(item["filterText"].as_str().unwrap().to_lowercase().starts_with(&typed), "{item} would be hidden");
        client.edited(&json!([item["textEdit"]]))[program.len()..].to_owned()
    };
    list["items"].as_array().into_iter().flatten().map(complete).collect()
}

#[test]
fn english_offers_the_chinese_form() {
    assert_eq!(offers(ORCHARD, "When 总是: emer"), ["When 总是: emerge", "When 总是: 涌现"]);
    assert_eq!(offers(ORCHARD, "When SMOO"), ["When smooth", "When 平滑"]);
    assert_eq!(offers(ORCHARD, "When[a, coold"), ["When[a, cooldown", "When[a, 冷却"]);
    assert_eq!(offers(ORCHARD, "When 连续"), ["When 连续融合"]);
}

#[test]
fn arrows() {
    assert_eq!(offers("", "    delay->"), ["    延迟→", "    delay→"]);
    assert_eq!(offers("", "Link 车速聚合->"), ["Link 车速聚合→", "Link 车速aggregate→"]);
    assert_eq!(offers("", "Link a <->"), ["Link a ↔"]);
    assert_eq!(offers("", "Link a ->").len(), 8);
    assert!(offers("", "When a >").is_empty());
}

#[test]
fn declared_names() {
    assert_eq!(offers(ORCHARD, "When 干"), ["When 干旱线", "When 干旱"]);
    assert_eq!(offers("State a [温度]\nState b [温度]\n", "When 温"), ["When a.温度", "When b.温度"]);
    assert!(offers(ORCHARD, "// 干").is_empty());
}

#[test]
fn after_a_dot() {
    assert_eq!(offers(ORCHARD, "When 风口."), ["When 风口.东", "When 风口.西"]);
    assert_eq!(offers(ORCHARD, "When 果树[3].含"), ["When 果树[3].含水"]);
    assert_eq!(offers(ORCHARD, "When 地块.墒"), ["When 地块.墒情"]);
    assert_eq!(offers(ORCHARD, "When 地块.地表气温.趋"), ["When 地块.地表气温.趋势"]);
    assert_eq!(offers(ORCHARD, "When 地表气温.趋势.速"), ["When 地表气温.趋势.速率"]);
    assert_eq!(offers(ORCHARD, "When system.stab"), ["When system.stability", "When system.稳定性指数"]);
    assert_eq!(offers(ORCHARD, "When input."), ["When input.湿度"]);
    assert_eq!(offers(ORCHARD, "When 涌现.缺"), ["When 涌现.缺水"]);
    assert!(offers(ORCHARD, "When 水压 > 0.").is_empty());
}

#[test]
fn settings() {
    assert_eq!(offers("", "Settings [preci"), ["Settings [precision", "Settings [精度"]);
    assert_eq!(offers("", "配置 [精度 = 64, 涌现阈"), ["配置 [精度 = 64, 涌现阈值"]);
}
