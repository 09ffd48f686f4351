//! The tutorials are true: their commands run as written, and print what the pages show.

use std::fs;
use std::path::Path;

use crate::serving::Served;
use crate::{Outcome, Project};

/// Where the pages find their server. The test's has a free port instead.
const ADDRESS: &str = "127.0.0.1:7878";

/// Somebody who follows a page in a copy of `examples/tutorial`.
struct Reader {
    server: Option<Served>,
    project: Project,
    language: String,
}

impl Reader {
    fn new() -> Self {
        let project = Project(tempfile::tempdir().unwrap());
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/tutorial")).unwrap() {
            let path = file.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "ws" || extension == "csv") {
                let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
                project.write(path.file_name().unwrap().to_str().unwrap(), text);
            }
        }
        Self { server: None, project, language: "en".into() }
    }

    /// `stem` names the page's program and its table.
    fn follow(&mut self, page: &str, stem: &str) {
        let source = format!("{stem}.ws");
        for block in page.replace("\r\n", "\n").split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("csv", shown) => assert_shows(shown, &self.project.text(&format!("{stem}.csv"))),
                ("ws", shown) => assert_shows(shown, &self.project.text(&source)),
                ("diff", change) => self.edit(&source, change),
                ("console", transcript) => {
                    for step in transcript.strip_prefix("$ ").unwrap().split("\n$ ") {
                        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                        println!("$ {line}");
                        assert_shows(shown, &self.enter(line));
                    }
                }
                (kind, _) => panic!("nothing checks a block of the kind `{kind}`"),
            }
        }
    }

    fn edit(&self, file: &str, change: &str) {
        let (old, new) = change.strip_prefix('-').unwrap().split_once("\n+").unwrap();
        let text = self.project.text(file);
        assert!(text.contains(old), "no `{old}` in {file}");
        self.project.write(file, text.replace(old, new.trim_end()));
    }

    /// Stands in for the shell and for curl, and gives what the terminal would show.
    fn enter(&mut self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["ws", "serve", ref options @ ..] => {
                if let Some(running) = self.server.take() {
                    assert_eq!(running.stop(), Some(0));
                }
                self.server = Some(self.project.serve(&options.join(" ")));
            }
            ["ws", command, ref options @ ..] => {
                let output = self.project.command(command).args(options).env("WS_LANG", &self.language).output();
                let Outcome { out, err, .. } = Outcome::from(output.unwrap()).exits(0);
                return out + &err;
            }
            ["curl", "-H", "$auth", url] => return self.ask("GET", url, ""),
            ["curl", "-H", "$auth", url, "-d", body] => return self.ask("POST", url, body),
            ["export", setting] => self.language = setting.strip_prefix("WS_LANG=").unwrap().into(),
            [header] if header.starts_with("auth=") => {
                let file = header.strip_prefix("auth=Authorization: Bearer $(cat ").unwrap().strip_suffix(')').unwrap();
                assert_eq!(self.project.text(file).trim(), self.server().token);
            }
            _ => panic!("nothing runs `{line}`"),
        }
        String::new()
    }

    fn server(&self) -> &Served {
        self.server.as_ref().expect("no server has been started")
    }

    fn ask(&self, method: &str, url: &str, body: &str) -> String {
        let request = format!("{method} {}", url.strip_prefix(ADDRESS).unwrap());
        self.server().open(&request, body.as_bytes()).unwrap().body_mut().read_to_string().unwrap()
    }
}

/// A `…` on the page stands for any text.
fn assert_shows(shown: &str, actual: &str) {
    let mut pieces = shown.trim_end().split('…');
    let rest = actual.trim_end().strip_prefix(pieces.next().unwrap());
    let last = pieces.next_back();
    let rest = pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
    let is_true = rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)));
    assert!(is_true, "the page shows:\n{shown}\nbut it is:\n{actual}");
}

#[test]
fn both_tutorials_run_as_written() {
    let english = (include_str!("../../../docs/tutorial.md"), "cold-room");
    let chinese = (include_str!("../../../docs/tutorial.zh.md"), "冷库");
    for (page, stem) in [english, chinese] {
        let mut reader = Reader::new();
        reader.follow(page, stem);
        assert!(reader.project.text("report.html").contains("plot series"));
        assert_eq!(reader.server.unwrap().stop(), Some(0));
    }
}
