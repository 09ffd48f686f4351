//! The meaning of a Tick, written as jobs for the lane machine.
//!
//! A Tick is a list of [`Unit`]s: a rule, a field's step, its merge, a Track and so on. The modules named after those
//! each describe one as if it were the only one, to a [`Builder`]. What comes out is a [`Template`]: jobs in which the
//! unit's own numbers and fields are still parameters. The [`driver`] fills those in and hands the jobs on, for
//! [`planning`] or for [`updating`] a running machine. Units that are alike share one template.

mod aggregate;
mod ancestry;
mod builder;
mod chance;
mod code;
mod comparison;
mod condition;
mod contributions;
mod delay;
mod deviation;
mod driver;
mod event;
mod expression;
mod field;
mod flow;
mod fold;
mod merge;
mod neighbours;
mod objective;
mod planning;
mod prefetch;
mod ramps;
mod readers;
mod rule;
mod template;
mod track;
mod unit;
mod updating;

use worldscript_bytecode::{FieldId, ParameterId, PatchTable, Precision, Program, Slot};
use worldscript_stdlib::Setting;

use self::builder::Builder;
pub(crate) use self::chance::salts;
pub(crate) use self::deviation::{ALARM_STREAK, rank_base};
pub(crate) use self::driver::{Driver, Workspace};
pub(crate) use self::field::{goal_part, has_given_past, longest_step, reach};
pub(crate) use self::merge::LEAST_SIGNED;
pub(crate) use self::planning::{FirstJobs, plan};
pub(crate) use self::readers::Readers;
use self::template::{Number, Template};
pub(crate) use self::track::largest_sample;
pub(crate) use self::unit::Unit;
pub(crate) use self::updating::Updating;
use crate::Subject;
use crate::analysis::{Analysis, Extent};

/// All that lowering reads.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub patches: &'a PatchTable,
    pub analysis: &'a Analysis,
    /// Whether the lanes will be copies of the world.
    pub is_for_copies: bool,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, patches: &'a PatchTable, analysis: &'a Analysis) -> Self {
        Self { program, patches, analysis, is_for_copies: false }
    }

    #[inline]
    fn precision(&self) -> Precision {
        self.program.precision
    }

    #[inline]
    fn rounded(&self, number: f64) -> Number {
        self.precision().round(number).into()
    }

    #[inline]
    fn setting(&self, setting: Setting) -> f64 {
        self.patches.setting(self.program, setting)
    }

    /// Rounded to the world's precision.
    #[inline]
    pub fn parameter(&self, id: ParameterId) -> f64 {
        let written = self.program.parameters[id.index()].value;
        self.precision().round(self.patches.get(Slot::Parameter(id)).unwrap_or(written))
    }

    #[inline]
    fn extent(&self, field: FieldId) -> &'a Extent {
        &self.analysis.traits.of(field).extent
    }

    /// Whether it keeps the steps on the way to its result, for an explanation.
    #[inline]
    fn is_traced(&self, subject: Subject) -> bool {
        self.analysis.traced.contains(&subject)
    }
}
