//! The compiler as the engine uses it: a source goes in, and an image, diagnostics and notes come out.

mod diagnostics;
mod evolution;
mod files;
mod hostile;
mod meaning;
mod notes;
mod order;
mod settings;
mod structure;

use worldscript_bytecode::{Image, PatchTable, Program};
use worldscript_compiler::{Compilation, Options, compile};
use worldscript_grammar::{Language, render};

/// Uses every kind of declaration and action. Blank lines separate its declarations.
const ORCHARD: &str = include_str!("orchard.ws");

fn permissive() -> Options<'static> {
    Options { allow_rule_evolution: true, ..Options::default() }
}

fn image(source: &str) -> Image {
    let Compilation { image, diagnostics, .. } = compile(source, &permissive());
    image.unwrap_or_else(|| panic!("{}", render(&diagnostics, "test.ws", source, Language::English, false)))
}

fn program(source: &str) -> Program {
    Program::verify(image(source), &Default::default()).unwrap()
}

fn codes(source: &str) -> Vec<&'static str> {
    compile(source, &permissive()).diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

/// The number that a patch with this key would replace.
fn value(program: &Program, key: &str) -> f64 {
    PatchTable::default().value(program, program.slot(key).unwrap())
}
