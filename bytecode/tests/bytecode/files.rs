use worldscript_bytecode::{Envelope, FileError, Image, ImageError, Limits, Program};

use crate::{BREWERY, image};

fn refusal(bytes: &[u8]) -> FileError {
    match Image::from_bytes(bytes, &Limits::default()) {
        Err(ImageError::File(error)) => error,
        other => panic!("{other:?}"),
    }
}

fn stamped(content: &[u8]) -> Vec<u8> {
    let mut bytes = [&[0; Envelope::HEADER], content].concat();
    Image::ENVELOPE.stamp(&mut bytes);
    bytes
}

#[test]
fn an_image_comes_back_as_it_was_and_in_the_same_bytes() {
    for source in [BREWERY, ""] {
        let bytes = image(source).to_bytes();
        let program = Program::from_bytes(&bytes, &Limits::default()).unwrap();
        assert_eq!(*program, image(source));
        assert_eq!(program.to_bytes(), bytes);
    }
}

#[test]
fn every_truncation_is_called_one() {
    let bytes = image(BREWERY).to_bytes();
    for length in 1..bytes.len() {
        assert!(matches!(refusal(&bytes[..length]), FileError::Truncated { .. }), "{length}");
    }
}

#[test]
fn every_flipped_bit_is_refused() {
    let mut bytes = image(BREWERY).to_bytes();
    for (at, bit) in (0..bytes.len()).flat_map(|at| (0..8).map(move |bit| (at, 1 << bit))) {
        bytes[at] ^= bit;
        let error = refusal(&bytes);
        assert!(at < Envelope::HEADER || matches!(error, FileError::Checksum { .. }), "{at}: {error}");
        bytes[at] ^= bit;
    }
}

#[test]
fn other_files_are_told_apart_from_damaged_ones() {
    let mut bytes = image(BREWERY).to_bytes();
    assert!(Image::ENVELOPE.recognises(&bytes) && !Image::ENVELOPE.recognises(BREWERY.as_bytes()));
    for other in [BREWERY.as_bytes(), b""] {
        assert_eq!(refusal(other).to_string(), "this is not a WorldScript image");
    }
    bytes.push(0);
    assert!(matches!(refusal(&bytes), FileError::Overlong { .. }));
    bytes[8] = 7;
    assert_eq!(refusal(&bytes).to_string(), "the image has format version 7, and this release reads up to version 2");
    assert_eq!(refusal(&bytes).chinese(), "映像的格式版本是 7，而本版本最高只能读取 2");
}

#[test]
fn content_must_fill_the_file() {
    let content = [&Image::default().to_bytes()[Envelope::HEADER..], &[0]].concat();
    assert!(refusal(&stamped(&content)).to_string().contains("ends before the file does"));
}

/// An empty image is a zero for each of its lists and precisions. Reserving any of these lengths would abort the test.
#[test]
fn no_stated_length_is_taken_on_trust() {
    let lists = Image::default().to_bytes().len() - Envelope::HEADER;
    for (list, length) in (0..lists).flat_map(|list| [1 << 46, 1 << 62, u64::MAX].map(|length| (list, length))) {
        const EIGHT_BYTES_FOLLOW: u8 = 253;
        let content = [&vec![0; list][..], &[EIGHT_BYTES_FOLLOW], &length.to_le_bytes()].concat();
        let cause = refusal(&stamped(&content)).to_string();
        assert!(cause.contains("runs past the end") || cause.contains("malformed number"), "list {list}: {cause}");
    }
}

#[test]
fn an_envelope_holds_other_kinds_of_file() {
    let (other, limits) = (Envelope { magic: *b"\x89OTHER\r\n", ..Image::ENVELOPE }, Limits::default());
    // Small numbers in wide types are what the decoder's allowance must leave room for.
    let content = (vec![0u64; 1000], "text".to_owned());
    let bytes = other.seal(&content);
    assert_eq!(other.open(&bytes, &limits).and_then(|sealed| sealed.decode()), Ok(content));
    assert!(matches!(refusal(&bytes), FileError::Foreign { .. }));
}

#[test]
fn a_rule_of_three_comparisons_and_two_changes_takes_under_64_bytes() {
    let size = |rules: usize| {
        let rule = |n| format!("When a > 0.{n} & b < 0.5 & c > 0.2:\n 提升 a 0.1\n 降低 b 0.1\n");
        image(&format!("State s [a, b, c]\n{}", (1000..1000 + rules).map(rule).collect::<String>())).to_bytes().len()
    };
    assert!(size(200) - size(100) < 100 * 64);
}
