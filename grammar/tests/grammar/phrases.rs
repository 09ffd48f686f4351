//! The readings of run-together phrases, in the order in which the compiler tries them.

use worldscript_grammar::Span;
use worldscript_grammar::ast::{Path, Phrase, Verb};
use worldscript_grammar::phrase::{self, Aspect, Subject};

fn whole(text: &str) -> Span {
    Span::of(text, text)
}

fn subjects(text: &str, readings: Vec<Subject>) -> Vec<(Option<&str>, Option<Aspect>)> {
    readings.iter().map(|reading| (reading.name.map(|name| name.text(text)), reading.aspect)).collect()
}

#[test]
fn modifications() {
    let read = |text: &'static str| {
        let readings = phrase::modifications(text, Path { span: whole(text) });
        assert_eq!((readings[0].verb, readings[0].field.text(text)), (None, text));
        readings[1..].iter().map(|r| (r.ahead, r.verb.unwrap(), r.field.text(text))).collect::<Vec<_>>()
    };
    assert_eq!(read("棚.气温下降"), [(false, Verb::Lower, "棚.气温")]);
    assert_eq!(read("提前降低水泵功率"), [(true, Verb::Lower, "水泵功率")]);
    assert_eq!(read("提前量上升"), [(false, Verb::Raise, "提前量"), (true, Verb::Raise, "量")]);
    assert_eq!(read("升级费下降"), [(false, Verb::Raise, "费下降"), (false, Verb::Lower, "升级费")]);
    for text in ["提升", "棚.提升", "flower", "raised", "提前开窗"] {
        assert_eq!(read(text), [], "{text}");
    }
}

#[test]
fn evolve_targets() {
    let read = |text| subjects(text, phrase::evolve_targets(text, Path { span: whole(text) }));
    assert_eq!(read("浇水规则"), [(Some("浇水规则"), None), (Some("浇水"), None)]);
    assert_eq!(read("浇水阈值"), [(Some("浇水阈值"), None), (Some("浇水"), Some(Aspect::Threshold))]);
    assert_eq!(read("阈值"), [(Some("阈值"), None)]);
}

#[test]
fn adjustments() {
    let read = |text| subjects(text, phrase::adjustments(text, Phrase { span: whole(text) }));
    assert_eq!(read("权重"), [(Some("权重"), None), (None, Some(Aspect::Weight))]);
    assert_eq!(read("浇水.系数"), [(Some("浇水.系数"), None), (Some("浇水"), Some(Aspect::Coefficient))]);
    assert_eq!(read("water Threshold"), [(Some("water"), Some(Aspect::Threshold))]);
    assert_eq!(read("overweight"), [(Some("overweight"), None)]);
}

#[test]
fn searches() {
    let read = |text: &'static str| {
        let readings = phrase::searches(text, Phrase { span: whole(text) });
        readings.iter().map(|r| (r.deviation.text(text), r.label.text(text), r.aspect)).collect::<Vec<_>>()
    };
    assert_eq!(read("历史干旱修正滴灌步长"), [("历史干旱", "滴灌", Aspect::Step), ("干旱", "滴灌", Aspect::Step)]);
    assert_eq!(read("未修正量修正阈值"), [("未修正量", "", Aspect::Threshold), ("未", "量修正", Aspect::Threshold)]);
    assert_eq!(read("past drought adjust drip line weights"), [("drought", "drip line", Aspect::Weight)]);
    assert_eq!(read("干旱修正滴灌"), []);
}
