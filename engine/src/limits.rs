//! Limits as people write them, and what a program takes of them.

use worldscript_bytecode::{Limit, Program};
use worldscript_grammar::message;
use worldscript_stdlib::fold;
use worldscript_vm::{Footprint, measure};

use crate::quoting::excerpt;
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
