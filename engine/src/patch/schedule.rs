//! Patches that land before given Ticks.

use std::collections::VecDeque;

use serde::Deserialize;
use worldscript_bytecode::{PatchTable, Program};
use worldscript_grammar::message;

use super::{Patch, parse_value, resolve};
use crate::{Error, ErrorKind, Result};

/// In the order of their Ticks.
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
    #[inline]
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
