//! The program as far as the passes have come.

use foldhash::HashMap;
use worldscript_bytecode::{Image, Scale, ScaleId, TextId};
use worldscript_grammar::ast::Word;
use worldscript_stdlib::Unit;

use crate::context::Context;
use crate::names::{Lookup, Symbols, unit_key};

#[derive(Default)]
pub struct Module<'a> {
    /// It gets its shapes and formulas last, from the [`Rows`](crate::rows::Rows).
    pub image: Image,
    pub symbols: Symbols<'a>,
    texts: HashMap<&'a str, TextId>,
    /// By the bits of their ends, whether they are quantities', and their unit.
    scales: HashMap<([u64; 2], bool, Option<TextId>), ScaleId>,
}

impl<'a> Module<'a> {
    /// The image's one copy of a text. Callers come in an order that does not depend on that of the source.
    pub fn text(&mut self, text: &'a str) -> TextId {
        *self.texts.entry(text).or_insert_with(|| self.image.texts.push(text))
    }

    /// The image's one copy of a scale. Without a range it is a degree's.
    pub fn scale(&mut self, cx: &Context<'a>, range: Option<[f64; 2]>, unit: Option<Word>) -> ScaleId {
        let is_probability = unit.and_then(|unit| Unit::from_name_or_sign(cx.text(unit))) == Some(Unit::Probability);
        let (ends, is_quantity) = (range.unwrap_or([0.0, 1.0]), range.is_some() && !is_probability);
        let spelling = unit.map(|unit| self.text(cx.text(unit)));
        *self.scales.entry((ends.map(f64::to_bits), is_quantity, spelling)).or_insert_with(|| {
            self.image.scales.push(Scale { low: ends[0], high: ends[1], is_quantity, unit: spelling });
            self.symbols.add_scale(unit.and_then(|unit| unit_key(cx, unit)), range.is_some());
            ScaleId(self.image.scales.len() as u32 - 1)
        })
    }

    pub fn lookup<'s>(&'s self, cx: &'a Context<'a>) -> Lookup<'s, 'a> {
        Lookup { cx, image: &self.image, symbols: &self.symbols }
    }
}
