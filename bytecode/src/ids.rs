//! Typed indexes, so that a field's number cannot be mistaken for a rule's.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<u32> for $name {
            fn from(index: u32) -> Self {
                Self(index)
            }
        }
    )+};
}

ids! {
    TextId,
    StateId,
    ScaleId,
    FieldId,
    ParameterId,
    EventId,
    DeviationId,
    TrackId,
    LinkId,
    ShapeId,
    /// A row of [`Image::rules`](crate::Image::rules).
    RuleId,
    /// A row of [`Image::formulas`](crate::Image::formulas).
    FormulaId,
    /// The result of the instruction at this position of a shape's code.
    Reg,
    /// A position among a row's references.
    Ref,
    /// A position among a row's numbers.
    Num,
}

/// The population that something runs over or belongs to; `None` is the world, which has one instance.
pub type Scope = Option<StateId>;
