//! An image with a good checksum and any content is refused, or runs.

use worldscript::Program;
use worldscript::bytecode::Image;

use crate::exercise::{compile, limits, run_program};
use crate::{FuzzTarget, source};

pub const TARGET: FuzzTarget = FuzzTarget { name: "image", check, seeds };

fn seeds() -> Vec<Vec<u8>> {
    source::programs().filter_map(|source| compile(&source)).map(|program| program.to_bytes()).collect()
}

fn check(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    Image::ENVELOPE.stamp(&mut bytes);
    let Ok(program) = Program::from_bytes(&bytes, &limits()) else { return false };
    assert!(!program.disassembly().to_string().contains(|letter: char| letter.is_control() && letter != '\n'));
    run_program(program.into());
    true
}
