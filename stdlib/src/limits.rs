//! Every limit of the toolchain, named in one place.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! limits {
    ($($(#[doc = $doc:literal])+ $variant:ident $field:ident: $kind:ty = $default:expr; $ceiling:expr,)+) => {
        /// Bounds on what is accepted from a source, an image, a snapshot or a filter. The defaults are well above real use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Limits { $($(#[doc = $doc])+ pub $field: $kind,)+ }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        /// One of the [`Limits`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit { $($(#[doc = $doc])+ $variant,)+ }

        impl Limit {
            pub const ALL: [Self; [$(stringify!($field)),+].len()] = [$(Self::$variant),+];

            /// The name of its field, by which users adjust it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($field),)+ }
            }

            /// The most that it can be raised to.
            pub const fn ceiling(self) -> u64 {
                match self { $(Self::$variant => $ceiling as u64,)+ }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Self::$variant => concat!($($doc),+).trim_start(),)+ }
            }
        }

        impl Limits {
            pub const fn get(&self, limit: Limit) -> u64 {
                match limit { $(Limit::$variant => self.$field as u64,)+ }
            }

            /// A value over the limit's ceiling becomes the ceiling.
            pub fn set(&mut self, limit: Limit, value: u64) {
                match limit { $(Limit::$variant => self.$field = value.min(limit.ceiling()) as $kind,)+ }
            }
        }
    };
}

// Each is `default; ceiling`. Walks over a tree recurse, so the stack sets the ceilings of `height` and `filter_depth`.
// Ticks are counted in 32-bit floats, which sets those of `window` and `delay`, and a world's numbers are addressed with
// 32 bits, which sets that of `memory`.
limits! {
    /// The size of a source, in bytes.
    SourceBytes source_bytes: u32 = 1 << 30; u32::MAX,
    /// Tokens on one line, with the lines that continue it.
    LineTokens line_tokens: u32 = 1_000_000; u32::MAX,
    /// Brackets inside brackets.
    Nesting nesting: u32 = 64; u32::MAX,
    /// Levels of an expression's tree, a lone number being 1. A sum of n terms has n; a chain of `&` has 2.
    Height height: u32 = 256; 1024,
    /// The actions of one rule, with those of its `else`.
    Actions actions: u32 = 1000; u32::MAX,
    /// The length of a declared name, in bytes.
    NameBytes name_bytes: u32 = 256; u32::MAX,
    /// The size of an image, in bytes.
    ImageBytes image_bytes: u64 = 1 << 30; 1u64 << 48,
    /// The size of a snapshot, in bytes.
    SnapshotBytes snapshot_bytes: u64 = 16 << 30; 1u64 << 48,
    /// The instances of all populations together.
    Instances instances: u32 = 100_000_000; u32::MAX,
    /// Populations inside populations, one that belongs to the world being 1.
    PopulationDepth population_depth: u32 = 16; u32::MAX,
    /// The Ticks that a Track, `smooth`, `previous` or an error rate looks back, or a prediction ahead.
    Window window: u32 = 1_000_000; 1 << 24,
    /// The Ticks by which a change is delayed.
    Delay delay: u32 = 1_000_000; 1 << 24,
    /// The memory of a running world, in bytes.
    Memory memory: u64 = 16 << 30; 16u64 << 30,
    /// The work of one Tick at its worst, in the numbers that its instructions read and write.
    Budget budget: u64 = 20_000_000_000; u64::MAX,
    /// The size of a filter's condition, in bytes.
    FilterBytes filter_bytes: u32 = 16 << 10; 1 << 30,
    /// The tokens of a filter's condition.
    FilterTokens filter_tokens: u32 = 2048; u32::MAX,
    /// In a filter, brackets inside brackets, and `not` inside `not`.
    FilterDepth filter_depth: u32 = 32; 64,
    /// The visits to a filter's nodes, over one batch of records.
    FilterVisits filter_visits: u64 = 1_000_000_000; u64::MAX,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitError {
    pub limit: Limit,
    pub found: u64,
    pub allowed: u64,
}

impl LimitError {
    pub fn chinese(&self) -> String {
        format!("{} 超过了上限 `{}`（{}）", self.found, self.limit.name(), self.allowed)
    }
}

impl fmt::Display for LimitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} is over the limit `{}`, which is {}", self.found, self.limit.name(), self.allowed)
    }
}

impl std::error::Error for LimitError {}

impl Limit {
    pub const OF_FILTERS: [Self; 4] = [Self::FilterBytes, Self::FilterTokens, Self::FilterDepth, Self::FilterVisits];

    /// Finds a limit by its name, in which `-` and `_` are the same.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = crate::fold(name).replace('-', "_");
        Self::ALL.into_iter().find(|limit| limit.name() == name)
    }
}

impl Limits {
    /// These limits, with some of them set in turn.
    #[must_use]
    pub fn with(mut self, values: impl IntoIterator<Item = (Limit, u64)>) -> Self {
        values.into_iter().for_each(|(limit, value)| self.set(limit, value));
        self
    }

    pub fn check(&self, limit: Limit, found: impl Into<u64>) -> Result<(), LimitError> {
        let (found, allowed) = (found.into(), self.get(limit));
        if found <= allowed { Ok(()) } else { Err(LimitError { limit, found, allowed }) }
    }
}
