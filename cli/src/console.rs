//! Results go to standard output; diagnostics to standard error, in the user's language.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use worldscript::{Error, ErrorKind, InputReport, Language, Message, Result, message};

pub const STANDARD_OUTPUT: &str = "standard output";

#[derive(Clone, Copy, ValueEnum)]
pub enum Lang {
    #[value(alias = "english")]
    En,
    #[value(aliases = ["chinese", "中文", "cn", "zh-cn", "zh_cn"])]
    Zh,
}

impl Lang {
    pub fn language(self) -> Language {
        match self {
            Self::En => Language::English,
            Self::Zh => Language::Chinese,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
}

pub struct Console {
    pub language: Language,
    /// Whether standard error takes colours.
    pub colored: bool,
}

impl Console {
    pub fn new(lang: Option<Lang>) -> Self {
        let is_chinese = || sys_locale::get_locale().is_some_and(|locale| locale.starts_with("zh"));
        let language = lang.unwrap_or_else(|| if is_chinese() { Lang::Zh } else { Lang::En }).language();
        Self { language, colored: AutoStream::choice(&io::stderr()) != ColorChoice::Never }
    }

    pub fn print(&self, text: impl Display) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        write!(out, "{text}").and_then(|()| out.flush()).map_err(|error| Error::writing(STANDARD_OUTPUT, &error))
    }

    pub fn print_line(&self, message: &Message) -> Result<()> {
        self.print(format_args!("{}\n", message.get(self.language)))
    }

    pub fn print_json(&self, value: &impl Serialize) -> Result<()> {
        self.print(json_line(value)?)
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn aside(&self, text: impl Display) {
        let _ = anstream::stderr().write_all(text.to_string().as_bytes());
    }

    pub fn aside_line(&self, message: &Message) {
        self.aside(format_args!("{}\n", message.get(self.language)));
    }

    pub fn warn(&self, warning: &Message) {
        self.labelled(AnsiColor::Yellow, &message!("warning", "警告"), warning);
    }

    /// For a command that prints no summary of the tables that it read.
    pub fn warn_of(&self, reports: &[InputReport]) {
        reports.iter().flat_map(InputReport::warnings).for_each(|warning| self.warn(&warning));
    }

    pub fn error(&self, error: &Error) {
        match error.kind {
            // Diagnostics bring their own labels.
            ErrorKind::Program | ErrorKind::Filter => self.aside(error.message.get(self.language)),
            _ => self.labelled(AnsiColor::Red, &message!("error", "错误"), &error.message),
        }
    }

    fn labelled(&self, color: AnsiColor, label: &Message, text: &Message) {
        let style = Style::new().bold().fg_color(Some(color.into()));
        self.aside(format_args!("{style}{}{style:#}: {}\n", label.get(self.language), text.get(self.language)));
    }
}

pub fn json_line(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(|error| Error::writing(STANDARD_OUTPUT, &error.into()))? + "\n")
}
