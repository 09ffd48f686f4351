//! The lines and tables of which explanations are made.

use worldscript_grammar::{Language, Message, message};
use worldscript_stdlib::Precision;
use worldscript_vm::explain::{Explanation, Parts, Term};

use crate::Grid;
use crate::number::{NO_VALUE, grouped, significant};
use crate::quoting::{excerpt, label, printable};

/// The most rows of a table.
pub const MOST_ROWS: usize = 16;

pub struct TextPage {
    pub language: Language,
    precision: Precision,
    text: String,
}

fn plain(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => NO_VALUE.to_owned(),
        0.0 | 1e-5..1e15 => (value + 0.0).to_string(),
        _ => format!("{value:e}"),
    }
}

/// A strength, a weight or a factor.
pub fn degree(value: f64) -> String {
    plain(significant(value, 5))
}

impl TextPage {
    pub fn new(language: Language, precision: Precision) -> Self {
        Self { language, precision, text: String::new() }
    }

    /// A value on a field's scale.
    pub fn number(&self, value: f64) -> String {
        match self.precision {
            // The difference of two 32-bit floats has no more digits than this that are not rounding.
            Precision::Single => degree(value),
            Precision::Double => plain(value),
        }
    }

    pub fn signed(&self, value: f64) -> String {
        format!("{}{}", if value > 0.0 { "+" } else { "" }, self.number(value))
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn say(&self, message: Message) -> String {
        message.get(self.language).to_owned()
    }

    /// Names come from programs and tables, so nothing in a line may be for a terminal to obey.
    pub fn line(&mut self, line: Message) {
        self.text += &printable(&label(line.get(self.language), self.language));
        self.gap();
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    pub fn title(&mut self, explanation: &Explanation) {
        let Explanation { name, tick, instance, .. } = explanation;
        let Some(member) = instance else {
            return self.line(message!("{name} on Tick {tick}", "{name}，Tick {tick}"));
        };
        let id = member.id.as_deref().map_or_else(|| member.row.to_string(), excerpt);
        let member = format!("{}[{id}]", member.population);
        self.line(message!("{name} on Tick {tick}, for {member}", "{name}，Tick {tick}，实例 {member}"));
    }

    /// Shows the first few of `total` rows, without the columns that are empty in all of them.
    pub fn table(&mut self, header: Message, rows: impl Iterator<Item = Vec<String>>, total: usize) {
        let mut grid = Grid::new(header.get(self.language), 0..0);
        for row in rows.take(MOST_ROWS) {
            grid.push(row.iter().map(|cell| label(cell, self.language).into_owned()));
        }
        for column in (0..grid.rows[0].len()).rev() {
            if grid.rows[1..].iter().all(|row| row[column].is_empty()) {
                grid.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self.text.extend(grid.to_string().lines().map(|line| format!("  {line}\n")));
        if total > MOST_ROWS {
            let more = grouped((total - MOST_ROWS) as u64);
            self.line(message!("  and {more} more", "  另有 {more} 项"));
        }
    }

    /// `header` names the first and third of the columns.
    pub fn terms(&mut self, header: Message, terms: &[Term], result: fn(&Self, f64) -> String) {
        let row = |term: &Term| {
            let values = term.values.iter().map(|named| match named.words == term.words {
                true => self.number(named.value),
                false => format!("{} = {}", excerpt(&named.words), self.number(named.value)),
            });
            vec![
                "  ".repeat(term.depth as usize) + &excerpt(&term.words),
                values.collect::<Vec<_>>().join(", "),
                result(self, term.result),
                term.weight.map(degree).unwrap_or_default(),
                term.parts
                    .map(|parts| self.say(suffice(parts)))
                    .or(term.firing_point.as_deref().map(excerpt))
                    .unwrap_or_default(),
            ]
        };
        let rows: Vec<_> = terms.iter().map(row).collect();
        let Message { english, chinese } = header;
        self.table(message!("{english}|weight|firing point", "{chinese}|权重|触发点"), rows.into_iter(), terms.len());
    }
}

fn suffice(Parts { heaviest, any, of }: Parts) -> Message {
    if heaviest == of {
        message!("all {of} parts", "全部 {of} 项")
    } else if heaviest == any {
        message!("any {any} of {of} parts", "{of} 项中的任意 {any} 项")
    } else {
        message!(
            "the heaviest {heaviest} of {of} parts, or any {any}",
            "{of} 项中最重的 {heaviest} 项，或任意 {any} 项"
        )
    }
}
