//! Scores, histories and their renderings.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use worldscript::{InputOptions, Language, Recorder, Run, Schedule, Scorer, Summary};

use crate::{assert_mentions, run_on, world};

const ALARM: &str = "When[警] 外部输入.x > 0.5: 涌现 警报\n";

fn recorded(mut run: Run) -> Summary {
    run.recorder = Some(Recorder::new(&run.world, None, &run.patches));
    run.complete().unwrap()
}

#[test]
fn a_score_counts_ticks_and_episodes() {
    // Three episodes: caught two Ticks early, missed, and caught one Tick late.
    let (x, truth) = ("1110000001", "0011010-11");
    let rows: String = x.chars().zip(truth.chars()).map(|(x, truth)| format!("{x},{truth}\n")).collect();
    let options = InputOptions { labels: vec!["真".into()], ..InputOptions::default() };
    let mut run = run_on(world(ALARM), format!("x,真\n{rows}"), options).unwrap();
    run.scorers.push(Scorer::new(&run.world, "警报", "真").unwrap());
    let score = run.complete().unwrap().scores.remove(0);
    assert_eq!(
        [score.hits, score.misses, score.false_alarms, score.correct_rejections, score.unlabelled],
        [2, 3, 2, 2, 1]
    );
    assert_eq!((score.episodes, score.episodes_caught, score.mean_lead), (3, 2, Some(0.5)));
    assert_eq!((score.accuracy, score.precision, score.recall), (Some(4.0 / 9.0), Some(0.5), Some(0.4)));
}

#[test]
fn the_summary_tells_what_was_read_and_what_happened() {
    let mut run = run_on(world(ALARM), "Log\nx,note\n0,a\n1,b\nNA,c\n0.25,d\n", InputOptions::default()).unwrap();
    run.patches = Schedule::parse(r#"{"tick": 4, "set": {"警.阈值": 0.9}}"#, run.world.program()).unwrap();
    assert_eq!(
        recorded(run).to_text(Language::English),
        "Ran 4 Ticks

Read 4 rows of in.csv
  x → input.x (3 read, 1 missing)
  not used: note
  1 Tick had no reading
  line 1: a title or note, skipped

Field    first  last  min  max  over time
input.x      0  0.25    0    1  ▁██▃

Parameter  first  last  min  max  over time
警.阈值      0.6   0.9  0.6  0.9  ▁▁▁█

What happened  kind   Ticks  share  first at  over time
警报           event      2  50.0%         2  ·██·
"
    );
}

#[test]
fn a_long_run_keeps_its_one_spike_in_a_page_that_does_not_grow() {
    let summary = |ticks: usize| {
        let table = format!("x\n{}1\n{}", "0\n".repeat(ticks / 2), "0\n".repeat(ticks / 2 - 1));
        recorded(run_on(world(ALARM), table, InputOptions::default()).unwrap())
    };
    let (short, long) = (summary(2_000), summary(32_000));
    let history = long.history.as_ref().unwrap();
    assert_eq!((history.fields[0].max, history.timelines[0].first_tick), (1.0, Some(16_001)));
    let [short, long] = [short, long].map(|summary| summary.to_html("t", Language::Chinese));
    assert!(long.len() < short.len() + 4000);
    let data = plot_data(&long);
    assert_eq!(
        (&data["series"][0]["band"][1][500], &data["timelines"][0]["shares"][500]),
        (&json!(1.0), &json!(0.031))
    );
}

#[test]
fn text_from_users_stays_text_in_the_page() {
    let options = InputOptions { time: vec!["t".into()], ..InputOptions::default() };
    let run = run_on(world(ALARM), "t,x,<script>\n<img src=x>,1,1\n<img>,<img>,1\n", options).unwrap();
    let page = recorded(run).to_html("</title><script>", Language::English);
    assert!(page.matches("<script").count() == 3 && !page.contains("<img"), "{page}");
    assert_eq!(plot_data(&page)["times"], json!(["<img src=x>", "<img>"]));
    assert_mentions(page, &["&lt;img src=x&gt;", "not used: &lt;script&gt;"]);
}

fn plot_data(page: &str) -> serde_json::Value {
    serde_json::from_str(page.split(r#"id="data">"#).nth(1).unwrap().split("</script>").next().unwrap()).unwrap()
}

#[test]
fn an_episode_stays_with_its_instance_when_another_leaves() {
    let source = "State ant ×1~9 [age[0,99] = 0 (merge=sum)]\nWhen all(age < 0.5, time.tick < 3): spawn ant
When always: age + 1\nWhen age > 1.5: emerge old\nWhen age > 2.5: deviation[frail]\nWhen age > 3.5: remove ant";
    let mut run = Run::new(world(source));
    (run.recorder, run.ticks) = (Some(Recorder::new(&run.world, None, &run.patches).in_detail(&run.world)), Some(7));
    let data = plot_data(&run.complete().unwrap().to_html("t", Language::English));
    let episodes = |name: &str| {
        let timeline =
            data["timelines"].as_array().unwrap().iter().find(|it| it["name"].as_str().unwrap().starts_with(name));
        let each = timeline.unwrap()["episodes"].as_array().unwrap().iter();
        json!(Vec::from_iter(each.map(|it| [&it["instance"], &it["began"][0], &it["ended"][0]])))
    };
    assert_eq!(episodes("old"), json!([["0", 3, 6], ["1", 4, 7], ["2", 5, null]]));
    assert_eq!(episodes("frail"), json!([["0", 4, 6], ["1", 5, 7], ["2", 6, null]]));
}

#[test]
fn a_run_of_no_ticks_has_a_summary_too() {
    let summary = recorded(run_on(world(ALARM), "x\n", InputOptions::default()).unwrap());
    assert_mentions(summary.to_text(Language::English), &["Ran 0 Ticks"]);
    assert_mentions(summary.to_html("t", Language::English), &["there are no rows of data"]);
}

#[test]
fn a_population_shows_its_count_and_a_grid_plays_as_a_map() {
    let source = "State cell ×2×3 [x[0,10] (initial=cell.column, merge=sum)]\nState ant ×1~100 of cell [age[0,9] = 7]
When always: cell.x + 1\nWhen ant.age > 0: spawn ant";
    let mut run = Run::new(world(source));
    (run.recorder, run.ticks) = (Some(Recorder::new(&run.world, None, &run.patches).in_detail(&run.world)), Some(4));
    let summary = run.complete().unwrap();
    let fields = summary.history.as_ref().unwrap().fields.iter().map(|it| (it.name.as_str(), it.min, it.max));
    assert_eq!(Vec::from_iter(fields), [("count(ant)", 1.0, 8.0), ("cell.x", 1.0, 4.0), ("ant.age", 7.0, 7.0)]);

    let page = summary.to_html("t", Language::English);
    let picture = page.split("data:image/gif;base64,").nth(1).unwrap().split('"').next().unwrap();
    let picture = BASE64_STANDARD.decode(picture).unwrap();
    let mut frames = gif::Decoder::new(&picture[..]).unwrap();
    // The colours span 0 to 5, and the Ticks stand one under another.
    let shade = |value: i32| (f64::from(value) / 5.0 * 254.0).round() as u8;
    let expected = (0..4).flat_map(|tick| [0, 1, 2, 0, 1, 2].map(|column| shade(column + tick)));
    assert_eq!(*frames.read_next_frame().unwrap().unwrap().buffer, Vec::from_iter(expected));
}
