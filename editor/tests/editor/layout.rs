//! What formatted source looks like.

use worldscript_editor::{Refusal, format};
use worldscript_grammar::{Language, Limits};

use crate::{ORCHARD, corpus};

#[track_caller]
fn becomes(source: &str, formatted: &str) {
    assert_eq!(format(source, None, &Limits::default(), None).unwrap(), formatted);
}

fn rewritten(source: &str, language: Language) -> String {
    format(source, Some(language), &Limits::default(), None).unwrap()
}

#[test]
fn the_orchard_and_the_examples_are_formatted() {
    becomes(ORCHARD, ORCHARD);
    let examples = corpus().into_iter().filter(|(path, _)| path.iter().any(|folder| folder == "examples"));
    examples.for_each(|(_, source)| becomes(&source, &source));
}

#[test]
fn blanks_and_full_width_forms() {
    becomes(
        "状态 锅炉【水温 ： 摄氏度［０，１００］＝８０℃，Ｒate】\n当 水温≥－5+2*3且非(rate>0.5)：\n\t延迟-> rate*0.5（延迟 ＝ 2 Tick）\n\t标记 “热”",
        "状态 锅炉 [水温:摄氏度[0,100] = 80℃, Ｒate]\n当 水温 ≥ -5 + 2 * 3 且 非 (rate > 0.5):\n    延迟→ rate *0.5 (延迟=2Tick)\n    标记 \"热\"\n",
    );
    becomes("param  p=-1[-2,3]\nWHEN [ a , threshold = 1 ] p NOT  IN[0,1]:raise x (p+1)", {
        "Param p = -1 [-2, 3]\nWhen[a, threshold=1] p not in [0, 1]: raise x (p + 1)\n"
    });
}

#[test]
fn grids_flows_births_and_imports() {
    becomes("State cell × 20 × 30[x[0,9]=1](neighbours = 8)\nflow [f]x→:neighbours.sum( x )\nFlow→x:1", {
        "State cell ×20×30 [x[0,9] = 1] (neighbours=8)\nFlow[f] x →: neighbours.sum(x)\nFlow → x: 1\n"
    });
    becomes("import\"a.ws\"as a(rate=1,b=c+1)\nWhen a:\n spawn ewe(fat=fat/2)\n move ewe toward  grass ↓", {
        "import \"a.ws\" as a (rate = 1, b = c + 1)\nWhen a:\n    spawn ewe (fat = fat / 2)\n    move ewe toward grass↓\n"
    });
}

#[test]
fn lines_that_continue() {
    becomes("State 水箱 [a,\nb]\nState s [\nc, // one\n  // two\nd,\n  ]\nWhen a &\nb:\n c +0.1", {
        "State 水箱 [a,\n            b]\nState s [\n    c,  // one\n    // two\n    d,\n]\nWhen a &\n        b:\n    c +0.1\n"
    });
}

#[test]
fn comments_and_empty_lines() {
    becomes("\n\n// top  \nWhen a:\n// first\n\tb +1 // x\n\tlonger +1// y\n\t// last\n\n\n\n// next\nState a\n\n", {
        "// top\nWhen a:\n    // first\n    b +1       // x\n    longer +1  // y\n    // last\n\n// next\nState a\n"
    });
    becomes("", "");
    becomes("  /* only */", "/* only */\n");
}

#[test]
fn nothing_is_aligned_with_a_very_long_line() {
    let long = "a + ".repeat(40);
    becomes(&format!("State b = {long}max(a, // x\na) // y"), &format!("State b = {long}max(a,  // x\n    a)  // y\n"));
}

#[test]
fn a_file_from_windows_stays_one() {
    becomes("\u{FEFF}State a=1\r\n\r\n\r\nState b // c\r\n", "\u{FEFF}State a = 1\r\n\r\nState b  // c\r\n");
}

#[test]
fn words_that_the_image_quotes_stay_as_typed() {
    let source = "State s [a:m[0,9], b:kg[0,9]]\nWhen a+b > 1: emerge e(最大(a,1), c=最大(a,1))\n";
    let english = "State s [a:m[0,9], b:kg[0,9]]\nWhen a+b > 1: emerge e(最大(a,1), c=max(a, 1))\n";
    assert_eq!(rewritten(source, Language::English), english);
}

#[test]
fn phrases_and_built_in_names_are_rewritten() {
    let english = rewritten(ORCHARD, Language::English);
    let chinese = rewritten(&english, Language::Chinese);
    let lines = [
        ("When[浇水, threshold=0.7, weight=(0.6, 0.4), sustain=2]", "当[浇水, 阈值=0.7, 权重=(0.6, 0.4), 持续=2]"),
        ("delay→ raise 果树.含水 (delay=2~4 ticks, strength=0.8)", "延迟→ 提升 果树.含水 (延迟=2~4个Tick, 强度=0.8)"),
        ("deviations.query(\"墒情\", medium) < system.stability:", "偏差流.查询(\"墒情\", 中) < 系统.稳定性指数:"),
        ("fuse(input.湿度↑, distance(", "连续融合(外部输入.湿度↑, 距离("),
        ("if not emerge.缺水 or", "若 非 涌现.缺水 或"),
        ("果树[2].长势 lower\n", "果树[2].长势 降低\n"),
        ("地表气温.trend.rate", "地表气温.趋势.速率"),
        ("Track 地块.地表气温 for 8 ticks:", "跟踪 地块.地表气温 持续8个Tick:"),
        ("ahead raise 地块喷淋", "提前 提升 地块喷淋"),
        ("ahead 2 ticks raise 告警", "提前2个Tick 提升 告警"),
        ("Link meso.喷淋 constrain→", "联动 中域.喷淋 约束→"),
        ("(mode=weighted(滴速))", "(方式=加权(滴速))"),
        ("using past 干旱 adjust 滴灌 step", "根据 历史 干旱 修正 滴灌 步长"),
        ("store 省水的浇法 to library", "沉淀 省水的浇法 到经验库"),
        ("adjust 浇水 weight[2] -0.02", "修正 浇水 权重[2] -0.02"),
        ("adjust threshold ×1.01", "修正 阈值 ×1.01"),
    ];
    for (in_english, in_chinese) in lines {
        assert!(english.contains(in_english), "no `{in_english}` in:\n{english}");
        assert!(chinese.contains(in_chinese), "no `{in_chinese}` in:\n{chinese}");
    }
}

#[test]
fn a_built_in_name_is_not_rewritten_into_a_declared_one() {
    let source = "State s [high, x]\nWhen x > 高 or x < 低: raise high\n";
    assert_eq!(rewritten(source, Language::English), source.replace('低', "low"));
}

#[test]
fn refusals() {
    let refusal = |source, keywords| format(source, keywords, &Limits::default(), None).unwrap_err();
    assert!(matches!(refusal("When x >: emerge e", None), Refusal::Errors(errors) if errors[0].code == "E0101"));
    becomes("When x>1: emerge e", "When x > 1: emerge e\n");
    assert!(matches!(refusal("When x>1: emerge e", Some(Language::Chinese)), Refusal::Errors(_)));
    // `adjust threshold` would adjust the parameter.
    let source = "Param threshold = 0.5\nWhen[r] threshold > 0: emerge e\nEvolve r 持续迭代: 修正阈值 +0.01";
    assert_eq!(refusal(source, Some(Language::English)), Refusal::Unfaithful);
}

#[test]
fn settings() {
    becomes("settings[precision=64,threshold = 0.5]", "Settings [precision = 64, threshold = 0.5]\n");
    assert_eq!(rewritten("Settings [precision = 64]\n", Language::Chinese), "配置 [精度 = 64]\n");
}

#[test]
fn quantities_and_their_conditions() {
    let english = "Settings [tick = 5min]\nState s [n[-∞,∞] = 0, t[0,9] (missing=-127, readings=max), a]\n\
                   When t > 5 and a & a until t < 4: n + 1\n";
    becomes(&english.replace(" = ", "=").replace(", ", " ,").replace(" > ", ">"), english);
    let chinese = rewritten(english, Language::Chinese);
    for part in ["Tick长度 = 5", "(缺失值=-127, 读数=最大)", "t > 5 并且 a & a 直到 t < 4"] {
        assert!(chinese.contains(part), "no `{part}` in:\n{chinese}");
    }
    assert_eq!(rewritten(&chinese, Language::English), english);
    assert_eq!(rewritten("State a\n当 a 且 a: 涌现 e\n", Language::English), "State a\nWhen a & a: emerge e\n");
}

#[test]
fn the_keys_of_a_search_keep_their_indexes() {
    let rule = "When[r] a > 0.5 & b > 0.5: emerge e\nEvolve r every 10 ticks:\n";
    becomes(&format!("{rule} using(a)adjust r.weight [2]"), &format!("{rule}    using (a) adjust r.weight[2]\n"));
}
