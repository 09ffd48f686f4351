//! The program as far as the passes have come.

use foldhash::HashMap;
use worldscript_bytecode::{Image, TextId};

use crate::context::Context;
use crate::names::{Lookup, Symbols};

#[derive(Default)]
pub struct Module<'a> {
    /// It gets its shapes and formulas last, from the [`Rows`](crate::rows::Rows).
    pub image: Image,
    pub symbols: Symbols<'a>,
    texts: HashMap<&'a str, TextId>,
}

impl<'a> Module<'a> {
    /// The image's one copy of a text. Callers come in an order that does not depend on that of the source.
    pub fn text(&mut self, text: &'a str) -> TextId {
        *self.texts.entry(text).or_insert_with(|| self.image.texts.push(text))
    }

    pub fn lookup<'s>(&'s self, cx: &'a Context<'a>) -> Lookup<'s, 'a> {
        Lookup { cx, image: &self.image, symbols: &self.symbols }
    }
}
