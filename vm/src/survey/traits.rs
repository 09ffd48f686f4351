//! What a rule needs to know of each field that it names.
//!
//! Rules name fields all over a program, but most fields are alike. So each has only a few bits here, which stay in the
//! cache where the declarations would not.

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, Program, Scale, Scope};
use worldscript_lanes::{MOST_PAIRS, Packed};

use super::Modifiers;

pub(crate) struct Traits {
    pub scope: Scope,
    pub scale: Scale,
    /// Whether it has more modifiers than one instruction merges.
    pub is_crowded: bool,
}

#[derive(Default)]
pub(crate) struct FieldTraits {
    kinds: Vec<Traits>,
    by_field: Packed,
}

impl FieldTraits {
    pub fn new(program: &Program, modifiers: &Modifiers) -> Self {
        let (mut kinds, mut known) = (Vec::new(), HashMap::default());
        let kind_of = |field| {
            let (scope, is_crowded) = (program.scope(field), modifiers.count(field.index()) > MOST_PAIRS);
            *known.entry((scope, program.field(field).scale, is_crowded)).or_insert_with(|| {
                kinds.push(Traits { scope, scale: *program.scale(field), is_crowded });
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
}
