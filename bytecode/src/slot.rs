//! The numbers that a patch or evolution can change while a world runs.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::Setting;

use crate::{FieldId, LinkId, ParameterId, RuleId};

/// A place in the patch table. Indexes count from 0 here, and from 1 in keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Slot {
    Setting(Setting),
    Parameter(ParameterId),
    Rule(RuleId, RuleSlot),
    /// The `Δmax` that the source gives a field.
    DeltaMax(FieldId),
    /// A weight of a derived field's outermost `连续融合`.
    Fusion(FieldId, u32),
    /// A link's coefficient.
    Link(LinkId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RuleSlot {
    Threshold,
    /// An operand of the outermost chain.
    Weight(u32),
    /// A number of the condition, in the order of its code.
    Constant(u32),
    /// `R` of a comparison of the condition.
    Reference(u32),
    /// The first number in the amount of this modification.
    Amount(u32),
    Enabled,
    Sustain,
    Cooldown,
    Release,
}
