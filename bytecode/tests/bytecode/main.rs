//! Images as their users meet them: compiled from source, stored, damaged, named, patched and explained.

mod files;
mod graph;
mod limits;
mod mutation;
mod names;
mod patches;
mod verifier;
mod words;

use worldscript_bytecode::{Image, Limits, Program};
use worldscript_compiler::{Options, compile};

const BREWERY: &str = include_str!("brewery.ws");

fn image(source: &str) -> Image {
    let compilation = compile(source, &Options::default());
    compilation.image.unwrap_or_else(|| panic!("{source}\n{:#?}", compilation.diagnostics))
}

fn program(source: &str) -> Program {
    Program::verify(image(source), &Limits::default()).unwrap()
}
