//! What `verbose` adds.

use worldscript_compiler::{Options, compile};
use worldscript_grammar::LineIndex;

const HOUSE: &str = "\
State 房间 [温度:℃[0, 40], 有人, 门, 窗]
State 暖气 [功率]
微域 State 住户 ×2 [有人]
Link 微域 聚合→ 中域
When 温度 < 18 & 房间.有人 & 非 窗: 提升 暖气功率 0.1
When[升温, 权重=(3, 1, 1)] 功率 & 门 & 窗: 反馈→ 温度 +1
When 时间.当前Tick == 3 & 门 != 0.5: 涌现 查门(房间ID)
Track 温度 持续6个Tick:
    若预测 温度 在 [25, 30]: 提前降低暖气功率
Evolve 升温规则 持续迭代: 修正系数 ×1.1
";

#[test]
fn notes_show_firing_points_chains_loops_and_bindings() {
    let lines = LineIndex::new(HOUSE);
    let notes = compile(HOUSE, &Options { verbose: true, ..Options::default() }).notes;
    let notes = notes.iter().map(|note| {
        format!("{:2} {}\n   {}\n", lines.position(note.span.start).line, note.message.english, note.message.chinese)
    });
    insta::assert_snapshot!(format!("{HOUSE}\n{}", notes.collect::<String>()));
}

#[test]
fn notes_are_taken_only_on_request_and_change_no_image() {
    let [quiet, verbose] = [false, true].map(|verbose| compile(HOUSE, &Options { verbose, ..Options::default() }));
    assert!(quiet.notes.is_empty() && quiet.image.is_some());
    assert_eq!(quiet.image, verbose.image);
}
