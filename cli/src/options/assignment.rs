//! Options of the form `LEFT=RIGHT`.

const EQUALS: [char; 2] = ['=', '＝'];

fn sides(split: Option<(&str, &str)>) -> Result<(String, String), String> {
    let sides = split.map(|(left, right)| (left.trim().to_owned(), right.trim().to_owned()));
    sides
        .filter(|(left, right)| !left.is_empty() && !right.is_empty())
        .ok_or("it needs two parts with = between them".to_owned())
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    sides(text.split_once(EQUALS))
}

/// The left side is a table's own text, which may hold `=`.
pub fn ending_in_assignment(text: &str) -> Result<(String, String), String> {
    sides(text.rsplit_once(EQUALS))
}
