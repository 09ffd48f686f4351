//! `ws refused`.

use clap::Args;
use serde_json::{Value, json};
use worldscript::{Language, Result, message};

use super::Remote;
use crate::Status;
use crate::console::Console;

#[derive(Args)]
pub struct Refused {
    /// Send them again, and try a sink that is down at once
    #[arg(long, conflicts_with = "discard")]
    resend: bool,
    /// Give them up
    #[arg(long)]
    discard: bool,
    /// Only those of this sink, as `ws status` names it
    #[arg(long, value_name = "NAME")]
    sink: Option<String>,
    /// Only this event; a list starts from it
    #[arg(long, value_name = "N")]
    id: Option<u64>,
    #[command(flatten)]
    remote: Remote,
}

impl Refused {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let client = self.remote.connect()?;
        if !self.resend && !self.discard {
            let after = self.id.unwrap_or(0).saturating_sub(1).to_string();
            let query =
                Vec::from_iter(self.sink.as_deref().map(|sink| ("sink", sink)).into_iter().chain([("after", &*after)]));
            let answer: Value = client.get("/v1/refused", &query)?;
            return self.remote.show(console, &answer, || describe(&answer, console.language));
        }
        let path = if self.resend { "/v1/refused/resend" } else { "/v1/refused/discard" };
        let answer: Value = client.post(path, &json!({"sink": self.sink, "id": self.id}))?;
        let count = &answer["count"];
        let text = match self.resend {
            true => message!("Events to be sent again: {count}\n", "将重发 {count} 条事件\n"),
            false => message!("Events discarded: {count}\n", "已丢弃 {count} 条事件\n"),
        };
        self.remote.show(console, &answer, || text.get(console.language).to_owned())
    }
}

fn describe(answer: &Value, language: Language) -> String {
    let listed = answer["refused"].as_array().into_iter().flatten().map(|refusal| {
        let (id, event) = (&refusal["id"], &refusal["event"]);
        let [sink, reason] = ["sink", "reason"].map(|key| refusal[key].as_str().unwrap_or_default());
        message!("{sink} refused event {id}: {reason}\n  {event}\n", "{sink} 拒收了事件 {id}：{reason}\n  {event}\n")
    });
    let (mut lines, next) = (Vec::from_iter(listed), answer["next"].as_u64().unwrap_or(0) + 1);
    if lines.is_empty() {
        lines.push(message!("No event is set aside.\n", "没有被拒收的事件。\n"));
    } else if answer["more"] == true {
        lines.push(message!("There are more; --id {next} lists them.\n", "还有更多；用 --id {next} 列出。\n"));
    }
    lines.iter().map(|line| line.get(language)).collect()
}
