//! What a patch takes for granted. It is refused if any of that has changed, and so never undoes a change unseen.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;
use worldscript::bytecode::{PatchTable, Slot};
use worldscript::vm::context_finder;
use worldscript::{Parameter, Program, message};

use crate::fault::Fault;

pub const CHANGED_SINCE: &str = "changed_since";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precondition {
    pub context: Option<String>,
    pub value: Option<f64>,
}

/// A parameter with all that a client needs to expect it.
#[derive(Serialize)]
pub struct Described {
    #[serde(flatten)]
    parameter: Parameter,
    context: String,
}

/// As text, since JavaScript would round the number.
pub fn contexts(program: &Program) -> impl FnMut(Slot) -> String {
    let mut find = context_finder(program);
    move |slot| format!("{:016x}", find(slot))
}

pub fn describe(program: &Program, table: &PatchTable, slots: impl Iterator<Item = Slot>) -> Vec<Described> {
    let mut context = contexts(program);
    slots.map(|slot| Described { parameter: Parameter::of(program, table, slot), context: context(slot) }).collect()
}

pub fn check(program: &Program, table: &PatchTable, expected: &[(String, Precondition)]) -> Result<(), Fault> {
    let mut context_of = contexts(program);
    for (key, Precondition { context, value }) in expected {
        let slot = program.find_slot(key).filter(|&slot| context.as_ref().is_none_or(|it| *it == context_of(slot)));
        let Some(slot) = slot else {
            let fault = message!(
                "since a reload, `{key}` is no longer the number that this change was meant for",
                "重载之后，`{key}` 已不再是这项更改所针对的那个数"
            );
            return Err(Fault::new(StatusCode::CONFLICT, "key_moved", fault).with(json!({"key": key})));
        };
        // A value may come as it is, or as it was listed.
        let (exact, now) = (table.value(program, slot), Parameter::of(program, table, slot).value);
        let is_the_same =
            |then| [exact, now].iter().any(|&it| program.precision.round(it) == program.precision.round(then));
        if let Some(then) = value.filter(|&then| !is_the_same(then)) {
            let fault =
                message!("`{key}` was {then}, and has since become {now}", "`{key}` 原为 {then}，之后变成了 {now}");
            return Err(Fault::new(StatusCode::CONFLICT, CHANGED_SINCE, fault).with(json!({"key": key, "value": now})));
        }
    }
    Ok(())
}
