//! What a rule or a reading needs to know of each field that it names.
//!
//! Rules name fields all over a program, but most fields are alike. So each has only a few bits here, which stay in the
//! cache where the declarations would not.

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, Program, RefKind, Role, Row, Scope};
use worldscript_lanes::{MOST_PAIRS, Packed};

use super::{Modifiers, Waiting};

pub(crate) struct Traits {
    pub scope: Scope,
    pub extent: Extent,
    /// Whether it has more modifiers than one instruction merges.
    pub is_crowded: bool,
    pub intake: Intake,
}

/// A field's scale, in the numbers that its world computes with.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub low: f64,
    pub high: f64,
    pub span: f64,
}

impl Extent {
    fn of(program: &Program, field: FieldId) -> Self {
        let scale = program.scale(field).rounded(program.precision);
        Self { low: scale.low, high: scale.high, span: program.precision.round(scale.span()) }
    }

    #[inline]
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.low, self.high)
    }
}

/// What a field does with a reading.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Intake {
    Goal,
    /// It is an outside input.
    Value,
    /// It is aggregated.
    Observation,
    /// It is derived.
    Refusal,
}

pub(crate) struct FieldTraits {
    kinds: Vec<Traits>,
    by_field: Packed,
}

impl FieldTraits {
    pub fn new(program: &Program, modifiers: &Modifiers, waiting: &Waiting) -> Self {
        let (mut kinds, mut known) = (Vec::new(), HashMap::default());
        let kind_of = |field| {
            let (scope, is_crowded) = (program.scope(field), modifiers.count(field) > MOST_PAIRS);
            let intake = match program.field(field).role {
                Role::Plain => Intake::Goal,
                Role::Outside => Intake::Value,
                Role::Aggregated => Intake::Observation,
                Role::Derived(_) => Intake::Refusal,
            };
            *known
                .entry((scope, program.field(field).scale, is_crowded, intake, waiting.may_wait(field)))
                .or_insert_with(|| {
                    kinds.push(Traits { scope, extent: Extent::of(program, field), is_crowded, intake });
                    kinds.len() as u32 - 1
                })
        };
        let by_field: Vec<_> = (0..program.fields.len() as u32).map(FieldId).map(kind_of).collect();
        Self { kinds, by_field: Packed::new(by_field.iter().copied()) }
    }

    #[inline(always)]
    pub fn of(&self, field: FieldId) -> &Traits {
        &self.kinds[self.by_field.get(field.index()) as usize]
    }

    /// The number of a field's traits.
    #[inline]
    pub fn number(&self, field: FieldId) -> u64 {
        self.by_field.get(field.index()).into()
    }

    /// A number that two rows of a shape share only if their fields are alike, one by one, here and in whether they
    /// wait. `None` if 64 bits cannot tell that.
    #[inline]
    pub fn of_row(&self, row: &Row) -> Option<u64> {
        if self.kinds.len() <= 1 {
            return Some(0);
        }
        let mut fields = row.refs.iter().zip(&row.shape.refs).filter(|(_, kind)| **kind == RefKind::Field);
        fields.try_fold(0u64, |digits, (&field, _)| {
            digits.checked_mul(self.kinds.len() as u64)?.checked_add(self.number(FieldId(field)))
        })
    }
}
