//! Whatever is wrong, there is a clear message and the right exit status, and nothing is lost.

use crate::{Project, TANK};

const COMMANDS: [&str; 5] = ["run --ticks 1", "bench", "params", "disasm", "graph"];

#[test]
fn a_missing_file_or_a_program_with_errors_exits_with_1() {
    let project = Project::new();
    project.write("bad.ws", "When 水位 >: 涌现 甲\n");
    for command in COMMANDS.iter().chain(&["check", "build", "test"]) {
        project.ws(&format!("{command} missing.ws")).exits(1).says("cannot read missing.ws: no such file");
        project.ws(&format!("{command} bad.ws")).exits(1).says("bad.ws:1:");
    }
    for option in ["--input ", "--patch ", "--config ", "--instances 水箱="] {
        project.ws(&format!("run tank.ws --ticks 1 {option}gone")).exits(1).says("cannot read gone");
    }
}

#[test]
fn a_truncated_or_altered_image_exits_with_1() {
    let project = Project::new();
    project.out("build tank.ws");
    let image = project.bytes("tank.wsb");
    let places = [0, 3, 9, 13, 20, 30, image.len() / 2, image.len() - 1];
    for (at, command) in places.into_iter().zip(COMMANDS.iter().cycle()) {
        let mut altered = image.clone();
        altered[at] ^= 1;
        for bytes in [&image[..at], &altered] {
            project.write("bad.wsb", bytes);
            project.ws(&format!("{command} bad.wsb")).exits(1).says("error: bad.wsb: ");
        }
    }
}

#[test]
fn a_failed_build_leaves_the_old_image_and_no_litter() {
    let project = Project::new();
    project.out("build tank.ws");
    let image = project.bytes("tank.wsb");
    project.write("tank.ws", "When");
    project.ws("build tank.ws").exits(1);
    assert_eq!(project.bytes("tank.wsb"), image);
    assert_eq!(project.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn no_input_is_ever_overwritten() {
    let project = Project::new();
    let levels = project.bytes("levels.csv");
    std::fs::hard_link(project.0.path().join("levels.csv"), project.0.path().join("alias.csv")).unwrap();
    for outputs in ["-o ./levels.csv", "--events alias.csv", "--report tank.ws", "-o new.csv --events ./new.csv"] {
        project.ws(&format!("run tank.ws -i levels.csv {outputs}")).exits(1).says("would overwrite");
    }
    project.ws("build tank.ws -o tank.ws").exits(1).says("would overwrite");
    assert_eq!((project.bytes("levels.csv"), project.text("tank.ws")), (levels, TANK.to_owned()));
}

#[test]
fn a_refused_run_leaves_an_earlier_output_as_it_was() {
    let project = Project::new();
    project.write("out.csv", "earlier");
    for (fault, hint) in [
        ("--set 满.阀值=0.5", "满.阈值"),
        ("--watch 水箱.水味", "水箱.水位"),
        ("--map level=水位", "no column `level`"),
        ("--score 将空=溢", "将满"),
        ("--report nowhere/page.html", "cannot write"),
        ("--report .", "it is a folder"),
        ("--report -", "needs a file"),
        ("--save -", "needs a file"),
        ("--export-experience -", "needs a file"),
    ] {
        project.ws(&format!("run tank.ws -i levels.csv -o out.csv {fault}")).exits(1).says(hint);
    }
    assert_eq!(project.text("out.csv"), "earlier");
}

#[test]
fn every_command_refuses_outputs_that_would_be_lost_or_mixed() {
    let project = Project::new();
    for line in ["build tank.ws -o -", "replay tank.ws --save -", "replay tank.ws --save-program -"] {
        project.ws(line).exits(1).says("needs a file");
    }
    for line in ["run tank.ws -n 1 -o -", "replay tank.ws -o -", "replay tank.ws --watch 水位"] {
        project.ws(&format!("{line} --events -")).exits(1).says("cannot both");
    }
}

#[test]
fn every_command_that_reads_a_table_warns_of_its_bad_cells() {
    let project = Project::new();
    project.write("crowd.ws", "State 人 ×2 [速]\nState 风\n");
    project.write("people.csv", "速\n0.1\n0.2\n快\n");
    project.write("wind.csv", "风\n0.2\n大\n0.3\n");
    for command in ["run crowd.ws", "sweep crowd.ws", "bench crowd.ws", "explain crowd.ws 风 --tick 3"] {
        project.ws(&format!("{command} -i wind.csv --instances 人=people.csv")).exits(0).says("`快`").says("`大`");
    }
    #[cfg(unix)]
    {
        project.serve("crowd.ws --instances 人=people.csv").stop();
        assert!(project.text("log").contains("`快`"));
    }
}

#[test]
fn a_list_of_names_may_have_chinese_commas_and_one_at_its_end() {
    let project = Project::new();
    project.write("days.csv", "年,月,日,水位\n2024,1,31,16\n");
    let table = |time, watch| project.out(&format!("run tank.ws -i days.csv -o - --time {time} --watch {watch}"));
    assert_eq!(table("年，月，日", "水位，将满,"), table("年,月,日", "水位,将满"));
}

#[test]
fn a_server_is_not_asked_with_options_that_it_would_ignore() {
    let project = Project::new();
    for options in ["--tick 5", "--seed 1", "--patch p.jsonl", "--config ws.toml", "--set 阈值=0.5"] {
        project.ws(&format!("explain 满 --server tank.ws {options}")).exits(2);
    }
    project.ws("params --server tank.ws --config ws.toml").exits(2);
}

#[test]
fn wrong_usage_exits_with_2() {
    let project = Project::new();
    for line in
        ["fly", "run", "run tank.ws --ticks many", "run tank.ws --set 0.5", "run tank.ws -i levels.csv --tick 1h"]
    {
        project.ws(line).exits(2);
    }
}

#[test]
fn limits_can_be_lowered() {
    let project = Project::new();
    project.write("crowd.ws", "State 人 ×100 [速]\n");
    project.ws("run crowd.ws --ticks 1 --limit instances=100").exits(0);
    project.ws("run crowd.ws --ticks 1 --limit instances=99").exits(1).says("99");
}
