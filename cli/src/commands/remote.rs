//! The commands that talk to a running server: `ws patch`, `ws reload`, `ws freeze` and `ws status`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, Value, json};
use worldscript::{Error, Grid, Language, Result, message, parse_value};
use worldscript_server::{Client, Quantiles, Status as Report};

use crate::Status;
use crate::console::{Console, OutputFormat};
use crate::options::assignment;

#[derive(Args)]
pub struct Remote {
    /// The server's address, program or data folder [default: the one that serves a program of this folder]
    #[arg(long, value_name = "URL", env = "WS_SERVER")]
    server: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Args)]
pub struct Patch {
    /// They land together before the next Tick; `ws params` lists the keys
    #[arg(value_name = "KEY=VALUE", value_parser = assignment, required_unless_present_any = ["revert", "reset"])]
    set: Vec<(String, String)>,
    /// Let a key follow the source again; repeatable
    #[arg(long, value_name = "KEY")]
    reset: Vec<String>,
    /// Undo the patch that made this version
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["set", "reset"])]
    revert: Option<u64>,
    /// Revert even if a number has changed again since
    #[arg(long, requires = "revert")]
    force: bool,
    /// Refuse unless the server is still at this version
    #[arg(long, value_name = "VERSION")]
    base_version: Option<u64>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Why, for the audit
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Args)]
pub struct Reload {
    /// A .ws source or a .wsb image
    program: PathBuf,
    /// Accept that fields, patches or queued delays are lost
    #[arg(long)]
    allow_drop: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Why, for the audit
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Args)]
pub struct Freeze {
    /// Let evolution go on
    #[arg(long)]
    off: bool,
    /// Why, for the audit
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

pub fn connect(server: Option<&str>) -> Result<Client> {
    Client::new(server, std::env::var("WS_TOKEN").ok())
}

/// The text of an answer that has it in both languages.
pub fn text_of<'a>(answer: &'a Value, key: &str, language: Language) -> &'a str {
    let suffix = if language == Language::Chinese { "_zh" } else { "" };
    answer[format!("{key}{suffix}")].as_str().unwrap_or_default()
}

impl Remote {
    fn connect(&self) -> Result<Client> {
        connect(self.server.as_deref())
    }

    fn show(&self, console: &Console, answer: &Value, text: impl FnOnce() -> String) -> Result<Status> {
        match self.format {
            OutputFormat::Json => console.print_json(answer)?,
            OutputFormat::Text => console.print(text())?,
        }
        Ok(Status::Done)
    }

    /// `ws status`. A server with an alarm of its own is at fault.
    pub fn execute(self, console: &Console) -> Result<Status> {
        let client = self.connect()?;
        let report: Report = client.get("/v1/status", &[])?;
        self.show(console, &json!(report), || describe(&report, client.url(), console.language))?;
        Ok(if report.alarms.is_empty() { Status::Done } else { Status::Fault })
    }
}

impl Patch {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let mut body = json!({"base_version": self.base_version, "dry_run": self.dry_run, "note": self.note});
        let path = if let Some(version) = self.revert {
            body["force"] = self.force.into();
            format!("/v1/patches/{version}/revert")
        } else {
            let set = self.set.iter().map(|(key, value)| Ok((key.clone(), parse_value(key, value)?.into())));
            let reset = self.reset.iter().map(|key| Ok((key.clone(), Value::Null)));
            body["set"] = reset.chain(set).collect::<Result<Map<_, _>>>()?.into();
            "/v1/patches".to_owned()
        };
        let answer: Value = self.remote.connect()?.post(&path, &body)?;
        self.remote.show(console, &answer, || {
            let mut grid = Grid::new(message!("Key|from|to", "键|原值|新值").get(console.language), 1..3);
            for change in answer["changes"].as_array().into_iter().flatten() {
                let [from, to] =
                    ["from", "to"].map(|side| (change[side].as_f64().unwrap_or_default() as f32).to_string());
                grid.push([change["key"].as_str().unwrap_or_default().to_owned(), from, to]);
            }
            format!("{grid}{}", verdict(&answer, console.language))
        })
    }
}

impl Reload {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let program = std::fs::read(&self.program).map_err(|error| Error::reading(self.program.display(), &error))?;
        let flags = [("allow_drop", self.allow_drop), ("dry_run", self.dry_run)];
        let mut query: Vec<_> =
            flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| (flag, "true")).collect();
        query.extend(self.note.as_deref().map(|note| ("note", note)));
        let answer = self.remote.connect()?.put_program(&program, &query)?;
        console.aside(text_of(&answer, "warnings", console.language));
        self.remote.show(console, &answer, || {
            let lines = text_of(&answer, "text", console.language).lines().map(|line| format!("{line}\n"));
            lines.chain([verdict(&answer, console.language)]).collect()
        })
    }
}

impl Freeze {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let answer: Value =
            self.remote.connect()?.post("/v1/evolution", &json!({"frozen": !self.off, "note": self.note}))?;
        let text = match self.off {
            true => message!("Evolution goes on.\n", "演化已恢复。\n"),
            false => message!("Evolution is frozen.\n", "演化已冻结。\n"),
        };
        self.remote.show(console, &answer, || text.get(console.language).to_owned())
    }
}

fn verdict(answer: &Value, language: Language) -> String {
    let (version, tick) = (&answer["version"], &answer["tick"]);
    let text = match answer["dry_run"] == true {
        true => message!(
            "A dry run: the server is still at version {version}.\n",
            "仅为试运行：服务器仍是版本 {version}。\n"
        ),
        false => message!("Version {version}, after Tick {tick}.\n", "版本 {version}，在 Tick {tick} 之后生效。\n"),
    };
    text.get(language).to_owned()
}

fn describe(report: &Report, url: &str, language: Language) -> String {
    let Report { name, rules, tick, version, stability, fired, overruns, skipped, readings, events, .. } = report;
    let Quantiles { median, p99, max } = report.tick_ms;
    let mut lines = vec![
        message!(
            "{name} at {url}: {rules} rules, version {version}",
            "{name}（{url}）：{rules} 条规则，版本 {version}"
        ),
        match report.tick_seconds {
            Some(seconds) => message!("Tick {tick}, one every {seconds} s", "Tick {tick}，每 {seconds} 秒一个"),
            None => message!("Tick {tick}, more on request", "Tick {tick}，手动推进"),
        },
        message!(
            "A Tick takes {median} ms (p99 {p99}, longest {max}); {overruns} overran, {skipped} skipped",
            "每个 Tick 用时 {median} 毫秒（p99 {p99}，最长 {max}）；超时 {overruns} 个，跳过 {skipped} 个"
        ),
        message!(
            "Stability {stability}, {fired} rules fired; {readings} readings since the start, {events} events",
            "稳定性 {stability}，触发规则 {fired} 条；启动以来读数 {readings} 个，事件共 {events} 条"
        ),
    ];
    lines.extend(report.frozen.then(|| message!("Evolution is frozen", "演化已冻结")));
    for sink in &report.sinks {
        let (name, waiting, dropped) = (&sink.name, sink.waiting, sink.dropped);
        let (english, chinese) = if sink.up { ("up", "正常") } else { ("down", "不通") };
        lines.push(message!(
            "{name} is {english}; {waiting} events wait, {dropped} dropped",
            "{name} {chinese}；待发送 {waiting} 条，已丢弃 {dropped} 条"
        ));
    }
    for alarm in &report.alarms {
        let (name, cause) =
            (alarm["name"].as_str().unwrap_or_default(), text_of(alarm, "message", language).trim_end());
        lines.push(message!("ALARM {name}: {cause}", "告警 {name}：{cause}"));
    }
    lines.iter().map(|line| format!("{}\n", line.get(language))).collect()
}
