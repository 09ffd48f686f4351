//! A source gets diagnostics, or compiles to an image that verifies and runs.

use worldscript::{CompileOptions, ErrorKind, Language, ProgramFile};

use crate::exercise::{ORCHARD, compile_options, run_program};
use crate::{FuzzTarget, awkward};

pub const TARGET: FuzzTarget = FuzzTarget { name: "source", check, seeds };

pub(crate) fn programs() -> impl Iterator<Item = String> {
    let whole = [ORCHARD, include_str!("../../../examples/thermostat.ws")];
    whole.map(str::to_owned).into_iter().chain(awkward().map(|program| program.source(2)))
}

fn seeds() -> Vec<Vec<u8>> {
    programs().map(String::into_bytes).collect()
}

fn check(bytes: &[u8]) -> bool {
    let ProgramFile::Source(script) = ProgramFile::from_bytes("fuzz.ws", bytes.to_vec()) else { return false };
    let options = CompileOptions { verbose: true, ..compile_options() };
    let compilation = script.compile(&options);
    assert_eq!(compilation.image.is_none(), compilation.diagnostics.iter().any(|found| found.is_error()));
    script.findings(&compilation, Language::Chinese);
    match script.load_compiled(compilation, &options) {
        Ok(loaded) => run_program(loaded.program),
        Err(error) if error.kind == ErrorKind::Program => return false,
        Err(error) => panic!("the compiler's image does not verify: {error}"),
    }
    true
}
