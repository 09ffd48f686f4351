//! Patches by key: from `KEY=VALUE`, from a settings file, and on a schedule.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{PatchTable, Program, Slot};
use worldscript_grammar::message;
use worldscript_stdlib::{Setting, fold};

use crate::error::excerpt;
use crate::limits::is_limits;
use crate::number::significant;
use crate::{Error, ErrorKind, Result, parse_duration};

/// Keys such as `加热.阈值`, each with its new value. All of them land, or none.
pub type Patch = Vec<(String, f64)>;

pub(crate) fn resolve(program: &Program, patch: &[(impl AsRef<str>, f64)]) -> Result<Vec<(Slot, f64)>> {
    patch.iter().map(|(key, value)| Ok((program.slot(key.as_ref())?, *value))).collect()
}

/// A slot of the patch table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub key: String,
    pub value: f64,
    /// What the source says, or else the default.
    pub original: f64,
    pub low: f64,
    pub high: f64,
}

/// Every slot of a program's patch table, as it would be after these patches.
pub fn parameters<'a>(program: &'a Program, patches: &[Patch]) -> Result<impl Iterator<Item = Parameter> + use<'a>> {
    let mut table = PatchTable::default();
    for patch in patches {
        table.apply(program, &resolve(program, patch)?)?;
    }
    Ok(list(program, table))
}

pub(crate) fn list(program: &Program, patches: PatchTable) -> impl Iterator<Item = Parameter> {
    program.slots().map(move |slot| Parameter::of(program, &patches, slot))
}

impl Parameter {
    pub fn of(program: &Program, patches: &PatchTable, slot: Slot) -> Self {
        let (bounds, original) = (program.bounds(slot), PatchTable::default().value(program, slot));
        let [value, original, low, high] = [patches.value(program, slot), original, *bounds.start(), *bounds.end()]
            .map(|number| significant(number, 12));
        Self { key: program.spelled_key(slot), value, original, low, high }
    }
}

/// Reads the value for a key: a number, a percentage, `true` or `false`, or for the length of a Tick a time like `5m`.
pub fn parse_value(key: &str, text: &str) -> Result<f64> {
    let folded = fold(text.trim());
    let number = match (&*folded, folded.strip_suffix('%')) {
        ("true" | "on" | "是", _) => Some(1.0),
        ("false" | "off" | "否", _) => Some(0.0),
        _ if Setting::from_name(key) == Some(Setting::TickSeconds) => Some(parse_duration(&folded)?.as_secs_f64()),
        // On a slot that is not a share, 40% could be 40 as well as 0.4.
        (_, Some(percent)) if Setting::from_name(key).is_some() => {
            percent.parse::<f64>().ok().map(|percent| percent / 100.0)
        }
        (number, _) => number.parse().ok(),
    };
    number.filter(|number| number.is_finite()).ok_or_else(|| not_a_number(key, text))
}

fn not_a_number(key: &str, value: &str) -> Error {
    let (key, value) = (excerpt(key), excerpt(value));
    let fault =
        message!("`{key}` needs a number such as 0.7, not `{value}`", "`{key}` 需要 0.7 这样的数字，而不是 `{value}`");
    Error::new(ErrorKind::Patch, fault)
}

/// Reads `ws.toml`, whose keys are those of patches, at the top or under `[settings]`.
pub fn parse_settings(text: &str) -> Result<Patch> {
    let (mut table, mut patch) = (settings_table(text)?, Patch::new());
    table.retain(|name, value| !is_limits(name, value));
    flatten("", table, &mut patch)?;
    Ok(patch)
}

pub(crate) fn settings_table(text: &str) -> Result<toml::Table> {
    let quoted: String = text.lines().map(|line| quote_key(line) + "\n").collect();
    quoted.parse().map_err(|error: toml::de::Error| {
        let line = error.span().map_or(0, |span| quoted[..span.start].matches('\n').count()) + 1;
        let cause = error.message().trim();
        let fault = message!("{cause}; write each setting as KEY = NUMBER", "{cause}；每项设置请写成 键 = 数字");
        Error::new(ErrorKind::Patch, fault).on_line(line as u64)
    })
}

/// TOML allows `涌现阈值` and `权重[2]` as keys only in quotes, which nobody types.
fn quote_key(line: &str) -> String {
    let line = line.trim();
    let header = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let is_bare = |key: &str| !key.contains(['"', '\'', '#', '\\']);
    match (header, line.split_once(['=', '＝'])) {
        (Some((name, rest)), _) if is_bare(name) => format!("[\"{}\"]{rest}", name.trim()),
        (None, Some((key, value))) if is_bare(key) => format!("\"{}\" = {}", key.trim(), value.trim()),
        _ => line.to_owned(),
    }
}

fn flatten(prefix: &str, table: toml::Table, patch: &mut Patch) -> Result<()> {
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        let number = match value {
            toml::Value::Table(inner) => {
                let is_top = matches!(&*fold(&key), "settings" | "设置");
                flatten(&if is_top { String::new() } else { key + "." }, inner, patch)?;
                continue;
            }
            toml::Value::Float(number) => number,
            toml::Value::Integer(number) => number as f64,
            toml::Value::Boolean(truth) => truth.into(),
            toml::Value::String(text) => parse_value(&key, &text)?,
            other => return Err(not_a_number(&key, other.type_str())),
        };
        patch.push((key, number));
    }
    Ok(())
}

/// Patches that are to land before given Ticks.
#[derive(Clone, Debug, Default)]
pub struct Schedule(VecDeque<(u64, Patch)>);

#[derive(Deserialize)]
struct ScheduledLine {
    tick: std::num::NonZeroU64,
    set: serde_json::Map<String, serde_json::Value>,
}

impl Schedule {
    /// Reads lines like `{"tick": 5, "set": {"加热.阈值": 0.7}}`, and refuses now any that would be refused later.
    pub fn parse(text: &str, program: &Program) -> Result<Self> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let parsed = lines.map(|(number, line)| parse_line(line, program).map_err(|error| error.on_line(number)));
        let mut patches = parsed.collect::<Result<Vec<_>>>()?;
        patches.sort_by_key(|&(tick, _)| tick);
        Ok(Self(patches.into()))
    }

    /// The next patch that is due before this Tick, or overdue.
    pub fn take_due(&mut self, tick: u64) -> Option<Patch> {
        self.0.front().filter(|(due, _)| *due <= tick)?;
        self.0.pop_front().map(|(_, patch)| patch)
    }

    /// Forgets those that landed before a snapshot of this Tick.
    pub fn skip_to(&mut self, tick: u64) {
        self.0.retain(|&(due, _)| due > tick);
    }

    /// Those still to land, in order.
    pub fn iter(&self) -> impl Iterator<Item = &(u64, Patch)> {
        self.0.iter()
    }
}

fn parse_line(line: &str, program: &Program) -> Result<(u64, Patch)> {
    const FORM: &str = r#"{"tick": 5, "set": {"KEY": 0.7}}"#;
    let ScheduledLine { tick, set } = serde_json::from_str(line).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line").map_or(&*cause, |(cause, _)| cause);
        Error::new(ErrorKind::Patch, message!("{cause}; write each line as {FORM}", "{cause}；每行请写成 {FORM}"))
    })?;
    let entry = |(key, value): (String, serde_json::Value)| {
        let number = parse_value(&key, &value.as_str().map_or_else(|| value.to_string(), str::to_owned))?;
        Ok((key, number))
    };
    let patch = set.into_iter().map(entry).collect::<Result<Patch>>()?;
    PatchTable::default().check(program, &resolve(program, &patch)?)?;
    Ok((tick.get(), patch))
}
