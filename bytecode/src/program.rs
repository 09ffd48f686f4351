//! An image that has passed the verifier, and the way from bytes to it.

use std::hint::black_box;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::names::Indexes;
use crate::patch::Layout;
use crate::starts::RowStarts;
use crate::{
    Direction, Envelope, FileError, Floats, FormulaId, Image, Limit, LimitError, Limits, Noun, Place, Row, RuleId,
    Shape, TooLong, v1, verify,
};

/// Why an image is refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImageError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Duration(#[from] TooLong),
    #[error("{place}: {excess}")]
    Limit { place: String, excess: LimitError },
    #[error("the image is invalid: {place}: {cause}")]
    Invalid { place: String, cause: &'static str },
}

impl Image {
    /// The first byte starts no UTF-8 text, and the rest changes if something converts line ends.
    pub const ENVELOPE: Envelope = Envelope {
        noun: Noun { english: "image", chinese: "映像" },
        magic: *b"\x89WSB\r\n\x1a\n",
        version: 2,
        limit: Limit::ImageBytes,
    };

    pub fn to_bytes(&self) -> Vec<u8> {
        Self::ENVELOPE.seal(self)
    }

    /// Nothing in the result can be trusted before [`Program::verify`] has passed it.
    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self, ImageError> {
        let sealed = Self::ENVELOPE.open(bytes, limits)?;
        Ok(match sealed.version {
            1 => {
                (sealed.decode::<v1::Image>()?.migrate()).ok_or(sealed.malformed("its rows do not fit its numbers"))?
            }
            _ => sealed.decode()?,
        })
    }
}

/// A verified [`Image`]: every index in it is in range, so following one never fails.
#[derive(Clone, Debug)]
pub struct Program {
    image: Image,
    rule_starts: RowStarts,
    formula_starts: RowStarts,
    /// One for each shape, worked out when one of its slots is first asked for.
    pub(crate) layouts: OnceLock<Box<[OnceLock<Box<Layout>>]>>,
    pub(crate) indexes: Indexes,
    /// The seconds of the Tick for which its durations have been counted in full.
    counted_for: Option<f64>,
}

impl Program {
    pub fn verify(image: Image, limits: &Limits) -> Result<Self, ImageError> {
        let [rule_starts, formula_starts] = verify::image(&image, limits)?;
        let (layouts, indexes) = Default::default();
        let program = Self { image, rule_starts, formula_starts, layouts, indexes, counted_for: None };
        verify::evolutions(&program)?;
        Ok(program)
    }

    /// Decodes and verifies.
    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self, ImageError> {
        Self::verify(Image::from_bytes(bytes, limits)?, limits)
    }

    /// The program with its durations counted in Ticks of so many seconds. Every id stays as it is.
    pub fn for_tick(self: Arc<Self>, seconds: f64, limits: &Limits) -> Result<Arc<Self>, ImageError> {
        if self.counted_for == Some(seconds) || !self.has_durations() {
            return Ok(self);
        }
        let mut image = self.image.clone();
        image.count_durations(seconds, limits)?;
        Ok(Arc::new(Self { counted_for: Some(seconds), ..Self::verify(image, limits)? }))
    }

    pub fn into_image(self) -> Image {
        self.image
    }

    #[inline]
    pub fn rule_count(&self) -> u32 {
        self.rule_starts.len() as u32
    }

    #[inline(always)]
    pub fn rule(&self, id: RuleId) -> Row<'_> {
        self.rule_starts.get(id.index()).row(&self.rules, id.index(), &self.shapes)
    }

    /// The references and the numbers of all rules from this one on. Unlike a [`Row`], they need no look at its shape.
    #[inline]
    pub fn row_onward(&self, id: RuleId) -> (&[u32], Floats<'_>) {
        let start = self.rule_starts.get(id.index());
        (
            &self.rules.refs[start.refs as usize..],
            self.rules.numbers.as_slice().slice(start.numbers as usize..self.rules.numbers.len()),
        )
    }

    /// Brings what [`rule`](Self::rule) looks up into the cache. In so short a loop, the misses overlap.
    #[inline]
    pub fn touch_rules(&self, rules: impl Iterator<Item = RuleId>) {
        let touch = |rule: RuleId| self.rule_starts.get(rule.index()).refs ^ self.rules.shapes[rule.index()].0;
        black_box(rules.map(touch).fold(0, |all, word| all | word));
    }

    #[inline]
    pub fn shape_of(&self, rule: RuleId) -> Shape<'_> {
        self.shapes.get(self.rules.shapes[rule.index()])
    }

    #[inline]
    pub fn formula(&self, id: FormulaId) -> Row<'_> {
        self.formula_starts.get(id.index()).row(&self.formulas, id.index(), &self.shapes)
    }

    /// See [`Shape::sources`].
    pub fn sources(&self, rule: RuleId, otherwise: bool) -> Vec<(Place, Direction)> {
        self.rule(rule).shape.sources(otherwise)
    }
}

impl Deref for Program {
    type Target = Image;

    #[inline]
    fn deref(&self) -> &Image {
        &self.image
    }
}
