//! Wherever a source is cut, its pieces parse as the whole does.

use worldscript_grammar::{Bump, Limits, parse, parse_in_pieces};

use crate::GREENHOUSE;

const RULE: &str = "When x > 0.5:\n    raise x 0.1\n";

#[test]
fn pieces_give_the_tree_and_the_errors_of_the_whole() {
    let awkward = [
        "",
        "else:\n    lower x 0.1\n",
        "/*\nState hidden [x]\nWhen x > 0.1: raise x 0.1\n*/\n",
        "State wide [\na,\nb,\nc\n]\n",
        "When x > 0.1 &\nx < 0.9:\n    raise x 0.1\n",
        "When x > 0.1:\nState unindented [x]\n",
        "When x >:\n    raise x 0.1\n",
    ];
    let sources =
        awkward.map(|middle| format!("\u{FEFF}{RULE}{middle}{RULE}").repeat(2).replacen("\n\u{FEFF}", "\n", 1));
    for source in sources.into_iter().chain([GREENHOUSE.to_owned(), GREENHOUSE.replace('\n', "\r\n"), String::new()]) {
        let whole = format!("{:?}", parse(&source, &Bump::new(), &Limits::default()));
        for helpers in 0..24 {
            let (arena, mut spare) = (Bump::new(), Vec::from_iter((0..helpers).map(|_| Bump::new())));
            let in_pieces = parse_in_pieces(&source, &arena, &mut spare, &Limits::default());
            assert_eq!(format!("{in_pieces:?}"), whole, "{helpers} helpers");
        }
    }
}
