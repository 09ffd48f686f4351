//! Limits as people write them, on a command line or in `ws.toml`, and what a program takes of them.

use worldscript_bytecode::{Limit, Program};
use worldscript_grammar::message;
use worldscript_stdlib::fold;
use worldscript_vm::{Footprint, measure};

use crate::error::excerpt;
use crate::patch::settings_table;
use crate::{CompileOptions, Error, ErrorKind, Result, WorldOptions};

/// The work of a Tick at its worst and the memory of a world, without making one. It is an error if either is over its
/// limit, as it would be to make the world.
pub fn footprint(program: &Program, options: &CompileOptions) -> Result<Footprint> {
    let &CompileOptions { allow_rule_evolution, limits, .. } = options;
    Ok(measure(program, &WorldOptions { allow_rule_evolution, limits, ..WorldOptions::default() })?)
}

/// Reads a limit's value, such as `5000`, `1e9`, `20M` or `2GiB`.
pub fn parse_limit(name: &str, value: &str) -> Result<(Limit, u64)> {
    let refusal = |fault| Error::new(ErrorKind::Limit, fault);
    let limit = Limit::from_name(name).ok_or_else(|| {
        let (name, all) = (excerpt(name), Limit::ALL.map(Limit::name).join(", "));
        refusal(message!("`{name}` is not a limit; the limits are {all}", "没有上限 `{name}`；可用的有 {all}"))
    })?;
    let (name, ceiling, typed) = (limit.name(), limit.ceiling(), excerpt(value));
    match parse_size::parse_size(fold(value.trim()).as_bytes()) {
        Ok(value) if value <= ceiling => Ok((limit, value)),
        Ok(_) => Err(refusal(message!("`{name}` can be at most {ceiling}", "`{name}` 最大只能是 {ceiling}"))),
        Err(_) => Err(refusal(message!(
            "`{name}` needs a whole number such as 5000, 20M or 2GiB, not `{typed}`",
            "`{name}` 需要 5000、20M、2GiB 这样的整数，而不是 `{typed}`"
        ))),
    }
}

/// Reads the `[limits]` of `ws.toml`.
pub fn parse_limits(text: &str) -> Result<Vec<(Limit, u64)>> {
    let sections = settings_table(text)?.into_iter().filter(|(name, value)| is_limits(name, value));
    let entries = sections.filter_map(|(_, section)| section.try_into::<toml::Table>().ok()).flatten();
    let parse = |(name, value): (String, toml::Value)| match value {
        toml::Value::String(text) => parse_limit(&name, &text),
        toml::Value::Integer(number) => parse_limit(&name, &number.to_string()),
        toml::Value::Float(number) => parse_limit(&name, &number.to_string()),
        other => parse_limit(&name, other.type_str()),
    };
    entries.map(parse).collect()
}

pub(crate) fn is_limits(name: &str, value: &toml::Value) -> bool {
    value.is_table() && matches!(&*fold(name), "limits" | "上限")
}
