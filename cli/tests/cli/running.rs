//! `ws run`: its outputs, pipes and signals.

use std::io::{BufRead, BufReader, Write};

use crate::{Outcome, Project, json};

const ROWS: &str = "tick,水箱.水位\n1,13.6\n2,16\n3,17\n";

#[test]
fn standard_output_has_the_rows_alone_and_a_file_opens_in_excel() {
    let project = Project::new();
    assert_eq!(project.ws("run tank.ws -i levels.csv -o -").exits(0).says("水位 → 水箱.水位").out, ROWS);
    assert_eq!(project.out("run tank.ws -i levels.csv -o out.csv"), "");
    assert_eq!(project.text("out.csv"), format!("\u{FEFF}{ROWS}"));
    project.out("run tank.ws -i levels.csv --ticks 4 -o out.JSONL --watch 将满，水位");
    assert!(project.text("out.JSONL").ends_with("{\"tick\":4,\"将满\":1,\"水位\":17}\n"));
}

#[test]
fn a_patch_changes_events_from_exactly_its_tick() {
    let project = Project::new();
    project.write("patch.jsonl", r#"{"tick": 3, "set": {"满.常数[1]": 19}}"#);
    let stream = project.out("run tank.ws -i levels.csv --set 满.常数[1]=10 --patch patch.jsonl --events -");
    let seen: Vec<String> = stream.lines().map(json).map(|line| format!("{} {}", line["tick"], line["kind"])).collect();
    assert_eq!(seen, ["1 \"patch\"", "1 \"event\"", "2 \"event\"", "3 \"patch\""]);
}

#[test]
fn the_summary_scores_and_the_report_stands_alone() {
    let project = Project::new();
    project
        .ws("run tank.ws -i levels.csv --score 将满=溢 --report page.html")
        .exits(0)
        .prints("Ran 3 Ticks")
        .prints("100.0%");
    let page = project.text("page.html");
    assert!(
        page.contains("plot series") && page.contains("将满 = 溢") && !page.contains("http:") && !page.contains("src=")
    );
    assert_eq!(json(&project.out("run tank.ws -i levels.csv --score 将满=溢 --format json"))["scores"][0]["hits"], 2);
    project.ws("run tank.ws --ticks 2 --lang zh").exits(0).prints("运行了 2 个 Tick");
}

#[test]
fn the_seed_and_not_the_threads_decides_the_results() {
    let project = Project::new();
    project.write("crowd.ws", "State 人 ×3 [速=[0,1]]\n");
    let rows = |options| project.out(&format!("run crowd.ws --ticks 1 -o - --watch 人 {options}"));
    assert_eq!(rows("--threads 1"), rows("--threads 2 --seed 0"));
    assert_ne!(rows("--seed 0"), rows("--seed 1"));
    project.write("people.csv", "id,速\n甲,0.25\n");
    assert_eq!(rows("--instances 人=people.csv"), "tick,id,人.速\n1,甲,0.25\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new();
    let mut child = project.command("run tank.ws --ticks 1000000000 -o -").spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).exits(0).err, "");
}

#[cfg(unix)]
#[test]
fn rows_are_answered_as_they_come_and_an_interrupt_ends_the_wait_cleanly() {
    let project = Project::new();
    let mut child = project.command("run tank.ws -i - -o - --events log.jsonl --report page.html").spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    input.write_all("水位\n13.6\n".as_bytes()).unwrap();
    assert_eq!(output.nth(1).unwrap().unwrap(), "1,13.6");
    input.write_all(b"16\n1").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "2,16");

    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    Outcome::from(child.wait_with_output().unwrap()).exits(0).says("Interrupted after 2 Ticks");
    assert!(output.next().is_none());
    assert!(project.text("log.jsonl").contains("将满") && project.text("page.html").ends_with("</html>\n"));
}

#[test]
fn a_collapse_exits_with_3() {
    let project = Project::new();
    project.write("doom.ws", "State 火 = 1\nWhen 火 > 0.5: 偏差[大火] 等级=最高\n");
    project
        .ws("run doom.ws --ticks 500 --set 崩溃阈值=0.9")
        .exits(3)
        .prints("Collapsed after 50 Ticks")
        .says("protective stop");
}

#[test]
fn the_precision_is_chosen_when_compiling_and_never_patched() {
    let project = Project::new();
    project.write("third.ws", "Settings [precision = 32]\nState s [one = 1, third = one / 3]\n");
    project.write("wide.toml", "precision = 64\n");
    let third = |options: &str| project.out(&format!("run {options} -n 1 -w third -o -"));
    assert!(third("third.ws").ends_with(",0.333333\n"));
    project.out("build third.ws --config wide.toml");
    for options in
        ["third.ws --set precision=64", "third.ws --config wide.toml", "third.wsb", "third.wsb --set 精度=64"]
    {
        assert!(third(options).ends_with(",0.333333333333\n"), "{options}");
    }
    project.ws("run third.wsb -n 1 --set precision=32").exits(1).says("precision");
    project.ws("run third.ws -n 1 --set precision=16").exits(1).says("32");
    project.write("later.jsonl", r#"{"tick": 2, "set": {"precision": 64}}"#);
    project.ws("run third.ws -n 3 --patch later.jsonl").exits(1).says("compil");
}

#[test]
fn the_summary_counts_the_verdicts_of_evolution() {
    let project = Project::new();
    let blocks =
        "Evolve pace every 10 ticks: adjust pace +0.05\nEvolve idle every 25 ticks: using reckless adjust step";
    project.write(
        "a.ws",
        format!("Param pace = 0.5 [0, 1]\nParam idle = 0\nWhen pace > 0.57: deviation[reckless]\n{blocks}"),
    );
    project.ws("run a.ws -n 22").exits(0).prints("Evolution: 1 adopted, 1 refused, 0 rolled back");
    assert_eq!(crate::json(&project.out("run a.ws -n 60 --format json"))["verdicts"]["unchanged"], 1);
}
