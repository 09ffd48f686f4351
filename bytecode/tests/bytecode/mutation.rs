//! Altered images with a good checksum: each is refused, or is safe for everything that this crate does with one.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{CausalGraph, Envelope, Image, Limits, PatchTable, Program, Reg, RuleId};

use crate::{BREWERY, image};

#[test]
fn altered_content_is_refused_or_safe() {
    let original = image(BREWERY).to_bytes();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut refused, mut accepted) = (0, 0);
    for _ in 0..4000 {
        let mut bytes = original.clone();
        for _ in 0..random.random_range(1..=3) {
            let at = random.random_range(Envelope::HEADER..bytes.len());
            match random.random_range(0..8) {
                0 => _ = bytes.remove(at),
                1 => bytes.insert(at, random.random()),
                2 => bytes[at] = random.random(),
                3 | 4 => bytes[at] = random.random_range(0..12),
                _ => bytes[at] = bytes[at].wrapping_add_signed(if random.random() { 1 } else { -1 }),
            }
        }
        Image::ENVELOPE.stamp(&mut bytes);
        match Program::from_bytes(&bytes, &Limits::default()) {
            Ok(program) => {
                exercise(&program);
                accepted += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 2000 && accepted > 100, "{refused} refused, {accepted} accepted");
}

fn exercise(program: &Program) {
    let mut patches = PatchTable::default();
    for slot in program.slots() {
        let value = patches.value(program, slot);
        assert!(program.bounds(slot).contains(&value) && program.span(slot) > 0.0, "{}", program.key(slot));
        patches.apply(program, &[(slot, value)]).unwrap();
    }
    for rule in (0..program.rule_count()).map(RuleId) {
        let words = program.rule_words(rule, &patches);
        (0..words.row().shape.code().len() as u32).for_each(|reg| _ = words.firing_words(Reg(reg), words.threshold()));
        program.sources(rule, false).iter().for_each(|source| _ = program.field_at(&words.row(), source.0.field));
        assert_eq!(program.find_rule(&program.rule_name(rule).to_string()), Some(rule));
    }
    let graph = CausalGraph::new(program);
    graph.loops(10).iter().for_each(|found| _ = found.words(program));
    graph.downstream(&program.computed, u32::MAX);
    let shown = format!("{}{}{}", program.disassembly(), graph.mermaid(program), graph.dot(program));
    assert!(!shown.contains(|letter: char| letter.is_control() && letter != '\n'));
}
