//! Every limit of the toolchain, named in one place.

use serde::{Deserialize, Serialize};

/// No number of an image, a patch or a running world is further from 0 than this.
pub const HUGE: f32 = 1e30;

/// The narrowest range that a field may have. The least `R` that the settings derive from it is then 1 ÷ [`HUGE`].
pub const NARROWEST: f32 = 1e-20;

macro_rules! limits {
    ($($(#[doc = $doc:literal])+ $variant:ident $field:ident: $kind:ty = $default:expr,)+) => {
        /// Bounds on what is accepted from a source, an image or a snapshot. The defaults are well above real use.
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

            pub fn doc(self) -> &'static str {
                match self { $(Self::$variant => concat!($($doc),+).trim_start(),)+ }
            }
        }

        impl Limits {
            pub const fn get(&self, limit: Limit) -> u64 {
                match limit { $(Limit::$variant => self.$field as u64,)+ }
            }

            /// A value too large for the limit's field becomes the largest that fits.
            pub fn set(&mut self, limit: Limit, value: u64) {
                match limit { $(Limit::$variant => self.$field = value.min(<$kind>::MAX as u64) as $kind,)+ }
            }
        }
    };
}

limits! {
    /// The size of a source, in bytes.
    SourceBytes source_bytes: u32 = 1 << 30,
    /// Tokens on one line, with the lines that continue it.
    LineTokens line_tokens: u32 = 1_000_000,
    /// Brackets inside brackets.
    Nesting nesting: u32 = 64,
    /// Levels of an expression's tree, a lone number being 1.
    Height height: u32 = 256,
    /// The length of a declared name, in bytes.
    NameBytes name_bytes: u32 = 256,
    /// The size of an image, in bytes.
    ImageBytes image_bytes: u64 = 1 << 30,
    /// The size of a snapshot, in bytes.
    SnapshotBytes snapshot_bytes: u64 = 16 << 30,
    /// The instances of all populations together.
    Instances instances: u32 = 100_000_000,
    /// Populations inside populations, one that belongs to the world being 1.
    PopulationDepth population_depth: u32 = 16,
    /// The Ticks that a Track, `平滑`, `前值` or an error rate looks back, or a prediction ahead.
    Window window: u32 = 1_000_000,
    /// The Ticks by which a change is delayed.
    Delay delay: u32 = 1_000_000,
    /// The memory of a running world, in bytes.
    Memory memory: u64 = 16 << 30,
    /// The work of one Tick at its worst, in instructions times the instances that run them.
    Budget budget: u64 = 20_000_000_000,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{found} is over the limit `{}`, which is {allowed}", limit.name())]
pub struct LimitError {
    pub limit: Limit,
    pub found: u64,
    pub allowed: u64,
}

impl Limit {
    /// Finds a limit by its name, in which `-` and `_` are the same.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = worldscript_stdlib::fold(name).replace('-', "_");
        Self::ALL.into_iter().find(|limit| limit.name() == name)
    }
}

impl Limits {
    pub fn check(&self, limit: Limit, found: impl Into<u64>) -> Result<(), LimitError> {
        let (found, allowed) = (found.into(), self.get(limit));
        if found <= allowed { Ok(()) } else { Err(LimitError { limit, found, allowed }) }
    }
}
