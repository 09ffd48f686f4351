//! The lines and tables of which explanations are made.

use worldscript_grammar::{Language, Message, message};
use worldscript_vm::explain::{Explanation, Parts, Term};

use crate::Grid;
use crate::number::{grouped, significant};
use crate::quoting::{excerpt, printable};

/// The most rows of a table.
pub const MOST_ROWS: usize = 16;

pub struct TextPage {
    pub language: Language,
    text: String,
}

pub fn number(value: f64) -> String {
    let value = significant(value, 5);
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

pub fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
}

impl TextPage {
    pub fn new(language: Language) -> Self {
        Self { language, text: String::new() }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn say(&self, message: Message) -> String {
        message.get(self.language).to_owned()
    }

    /// Names come from programs and tables, so nothing in a line may be for a terminal to obey.
    pub fn line(&mut self, line: Message) {
        self.text += &printable(line.get(self.language));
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
        let id = member.id.as_ref().map(|id| format!(" ({})", excerpt(id))).unwrap_or_default();
        let member = format!("{}[{}]{id}", member.population, member.row);
        self.line(message!("{name} on Tick {tick}, for {member}", "{name}，Tick {tick}，实例 {member}"));
    }

    /// Shows the first few of `total` rows, without the columns that are empty in all of them.
    pub fn table(&mut self, header: Message, rows: impl Iterator<Item = Vec<String>>, total: usize) {
        let mut grid = Grid::new(header.get(self.language), 0..0);
        rows.take(MOST_ROWS).for_each(|row| grid.push(row));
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
    pub fn terms(&mut self, header: Message, terms: &[Term]) {
        let row = |term: &Term| {
            let values = term.values.iter().map(|named| match named.words == term.words {
                true => number(named.value),
                false => format!("{} = {}", excerpt(&named.words), number(named.value)),
            });
            vec![
                "  ".repeat(term.depth as usize) + &excerpt(&term.words),
                values.collect::<Vec<_>>().join(", "),
                number(term.result),
                term.weight.map(number).unwrap_or_default(),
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
