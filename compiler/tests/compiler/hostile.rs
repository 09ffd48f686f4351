//! Whatever the source, the compiler does not panic, and an image that it gives passes the verifier.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{Limits, Program};
use worldscript_compiler::{Options, compile};

use crate::{ORCHARD, codes, permissive, program};

/// Runs of word characters, and single characters of any other kind.
fn pieces(source: &str) -> Vec<&str> {
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '.';
    let letters: Vec<_> = source.char_indices().collect();
    let runs = letters.chunk_by(|one, next| in_word(one.1) && in_word(next.1));
    runs.map(|run| &source[run[0].0..][..run.iter().map(|(_, letter)| letter.len_utf8()).sum()]).collect()
}

#[test]
fn a_program_with_words_swapped_is_refused_or_verifies() {
    let original = pieces(ORCHARD);
    let is_word = |piece: &str| piece.starts_with(char::is_alphanumeric);
    let mut words: Vec<_> = original.iter().copied().filter(|piece| is_word(piece)).collect();
    words.extend(
        ["0", "-1", "4294967295", "1000000000000000000000000000000", "0.00000000000000000000000000000000001", "50%"]
            .repeat(8),
    );
    let places: Vec<_> = (0..original.len()).filter(|&at| is_word(original[at])).collect();
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut accepted = 0;
    for _ in 0..2000 {
        let mut mutant = original.clone();
        mutant[*places.choose(&mut random).unwrap()] = words.choose(&mut random).unwrap();
        let source = mutant.concat();
        let compilation = compile(&source, &Options { verbose: random.random_ratio(1, 10), ..permissive() });
        assert_eq!(
            compilation.image.is_none(),
            compilation.diagnostics.iter().any(|found| found.is_error()),
            "{source}"
        );
        if let Some(image) = compilation.image {
            Program::verify(image, &Limits::default()).unwrap_or_else(|error| panic!("{error}\n{source}"));
            accepted += 1;
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn each_limit_admits_its_own_value_and_refuses_the_next() {
    let limits = Limits { window: 10, delay: 10, instances: 10, height: 10, population_depth: 10, ..Limits::default() };
    let nested = |n: usize| {
        (1..n).fold("State p0 ×1 [x]\n".to_owned(), |all, at| format!("{all}State p{at} of p{} [x]\n", at - 1))
    };
    let sources: [&dyn Fn(usize) -> String; 8] = [
        &|n| format!("State s [x, y = smooth(x, {n})]"),
        &|n| format!("State s [x, y = previous(x, {n})]"),
        &|n| format!("State s [x]\nTrack x for {n} ticks: fit line"),
        &|n| format!("State s [x]\nTrack x for 3 ticks: project {n} ticks"),
        &|n| format!("State s [x]\nWhen x: delay→ x + 0.1 (delay={n})"),
        &|n| format!("State a ×{} [x]\nState b ×5 [y]", n - 5),
        &|n| format!("State s [x, y = max(x, x, x, x){}]", " + x".repeat(n - 3)),
        &nested,
    ];
    for source in sources {
        let image = |n| compile(&source(n), &Options { limits, ..Options::default() }).image;
        Program::verify(image(10).unwrap_or_else(|| panic!("{}", source(10))), &limits).unwrap();
        assert!(image(11).is_none(), "{}", source(11));
    }
}

#[test]
fn long_and_tall_programs_fit_on_the_stack() {
    let chain: String = (0..20_000).map(|at| format!("State d{at} = d{} × 1\n", at + 1)).collect();
    assert_eq!(program(&format!("{chain}State d20000 = 0.5\n")).computed.len(), 20_000);
    assert_eq!(codes(&format!("{chain}State d20000 = d0\n")), ["E0210"]);

    let (wide, tall) = (vec!["x"; 20_000].join(", "), vec!["x"; 255].join(" + "));
    assert_eq!(
        program(&format!("State s [x]\nWhen max({wide}) > 0.5: 涌现 e\nWhen {tall} > 0.5: 涌现 f\n")).rule_count(),
        2
    );
}
