//! `ws fmt`, `ws lsp`, `ws new` and `ws completions`.

use std::io::Write;

use crate::{Outcome, Project};

fn piped(project: &Project, line: &str, input: &str) -> Outcome {
    let mut child = project.command(line).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn fmt_checks_and_then_rewrites_a_folder() {
    let project = Project::new();
    let untidy = project.text("tank.ws");
    project.ws("fmt --check").exits(1).prints("tank.ws");
    assert_eq!(project.text("tank.ws"), untidy);

    project.out("build tank.ws -o before.wsb");
    project.ws("fmt --keywords en").exits(0).prints("tank.ws");
    assert!(project.text("tank.ws").contains("When[满, reference=0.1] 水位 > 15: emerge 将满\n//! input"));
    assert_eq!(project.out("fmt --check tank.ws"), "");
    project.out("build tank.ws -o after.wsb");
    assert_eq!(project.bytes("before.wsb"), project.bytes("after.wsb"));
}

#[test]
fn fmt_leaves_a_file_with_errors_and_goes_on() {
    let project = Project::new();
    project.write("broken.ws", "When  水位 >");
    project.ws("fmt").exits(1).says("E0101").says("broken.ws: not formatted").prints("tank.ws");
    assert_eq!(project.text("broken.ws"), "When  水位 >");
    project.ws("fmt missing.ws").exits(1).says("cannot read missing.ws");
}

#[test]
fn fmt_filters_standard_input() {
    let project = Project::new();
    assert_eq!(piped(&project, "fmt - --keywords zh", "State a=1").exits(0).out, "状态 a = 1\n");
    assert_eq!(piped(&project, "fmt -", "State a=").exits(1).out, "");
    piped(&project, "fmt --check -", "State a=1").exits(1);
}

#[test]
fn fmt_loses_nothing_of_another_encoding() {
    let project = Project::new();
    project.write("gbk.ws", b"State \xCB\xAE\xCF\xE4=1 // \xCB\xAE\xCE\xBB\xB5\xC4\xB3\xF5\xCA\xBC\xD6\xB5\n");
    project.ws("fmt gbk.ws").exits(0).says("gbk.ws is now in UTF-8");
    assert_eq!(project.text("gbk.ws"), "State 水箱 = 1  // 水位的初始值\n");

    let damaged = b"\xEF\xBB\xBFState a=1 // \xFF\n";
    project.write("damaged.ws", damaged);
    project.ws("fmt damaged.ws").exits(1).says("would be lost");
    assert_eq!(project.bytes("damaged.ws"), damaged);
}

#[test]
fn lsp_ends_well_only_after_a_shutdown() {
    let project = Project::new();
    let frames = |messages: &[&str]| -> String {
        let frame = |body: String| format!("Content-Length: {}\r\n\r\n{body}", body.len());
        messages.iter().map(|message| frame(format!(r#"{{"jsonrpc":"2.0",{message}}}"#))).collect()
    };
    let start = frames(&[r#""id":1,"method":"initialize","params":{}"#, r#""method":"initialized""#]);
    let [shutdown, exit] = [r#""id":2,"method":"shutdown""#, r#""method":"exit""#].map(|message| frames(&[message]));
    piped(&project, "lsp", &format!("{start}{shutdown}{exit}")).exits(0).prints("renameProvider");
    piped(&project, "lsp", &format!("{start}{exit}")).exits(1).says("without a shutdown");
    piped(&project, "lsp", "hello\n").exits(1).says("is for an editor to start");
}

#[test]
fn a_new_project_runs_passes_its_tests_and_is_formatted() {
    let project = Project::new();
    for language in ["en", "zh"] {
        project.ws(&format!("new a/{language} --lang {language}")).exits(0).prints("ws test main.ws");
        project.ws(&format!("test --strict a/{language}")).exits(0).prints("1 passed");
        let run = project.ws(&format!("run a/{language}/main.ws --input a/{language}/readings.csv --output -"));
        assert_eq!(run.exits(0).out.lines().count(), 13);
        project.out(&format!("fmt --check a/{language}"));
    }
    project.write("readings.csv", "mine");
    project.ws("new .").exits(1).says("readings.csv exists already");
    assert!(project.text("readings.csv") == "mine" && !project.0.path().join("main.ws").exists());
}

#[test]
fn completions_know_commands_and_options() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        project.ws(&format!("completions {shell}")).exits(0).prints("disasm").prints("allow-rule-evolution");
    }
    project.ws("completions dos").exits(2).says("bash");
}
