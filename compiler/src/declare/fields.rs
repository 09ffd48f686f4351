//! Fields: their scales, attributes and initial values.

use foldhash::HashMap;
use worldscript_bytecode::{Field, FieldId, FormulaId, NARROWEST, Role, Scale, ScaleId, StateId, TextId};
use worldscript_grammar::ast::{self, Expr, ExprKind, Interval};
use worldscript_grammar::message;
use worldscript_stdlib::{Combination, FieldAttribute, Setting, Unit};

use super::Derivation;
use crate::compiler::Compiler;
use crate::diagnostics::{Checked, decorated_input, empty_range, wrong_length};
use crate::digest::Digest;
use crate::fields::Facts;
use crate::outline::fields_of;

/// The scales so far, by the bits of their range and their unit.
pub type Scales = HashMap<(Option<[u32; 2]>, Option<TextId>), ScaleId>;

impl<'a> Compiler<'a> {
    /// A state's fields must be declared one after another.
    pub(super) fn declare_field(
        &mut self,
        state: StateId,
        field: &ast::Field<'a>,
        role: Role,
        scales: &mut Scales,
    ) -> Checked<()> {
        let (id, spelling) = (FieldId(self.image.fields.len() as u32), field.name.text(self.source));
        let scale = self.declare_scale(field, scales)?;
        let attributes = self.attributes(field.attributes)?;
        let delta_max =
            attributes.read(FieldAttribute::DeltaMax, |it| self.number_of(it, Setting::DeltaMax.bounds()))?;
        let sums = attributes.read(FieldAttribute::Merge, |it| self.flag_of(it, Combination::Sum))?.is_some();

        let full_name = self.key(self.arena.alloc_str(&[self.state_name(state), spelling].join(".")));
        if let Some(first) = self.fields.find(full_name) {
            return Err(self.given_twice(self.fields[first].span, field.name.span));
        }
        let key = self.key(spelling);
        if role == Role::Outside {
            self.names.inputs.insert(key, id);
        } else {
            self.names.bare.entry(key).or_default().push(id);
        }
        let members = &mut self.names.members[state.index()];
        *members = id.0 - members.len() as u32..id.0 + 1;

        let Scale { low, high, .. } = self.image.scales[scale.index()];
        let (name, initial) = (self.text(spelling), [low.midpoint(high); 2]);
        let delta_max = delta_max.map(|share| share as f32);
        self.image.fields.push(Field { state, name, scale, initial, role, delta_max, sums });
        let (digest, scope) = (Digest::of_words(full_name), self.image.scope(id));
        self.fields.push(Facts { key: full_name, digest, scope, span: field.name.span });
        Ok(())
    }

    fn declare_scale(&mut self, field: &ast::Field, scales: &mut Scales) -> Checked<ScaleId> {
        let known = field.unit.and_then(|unit| Unit::from_name_or_sign(unit.text(self.source)));
        let mut range = known.and_then(Unit::range);
        if let Some(interval) = field.range {
            let declared = Some(self.range(interval, known == Some(Unit::Percent))?);
            if known == Some(Unit::Probability) && declared != range {
                let wanted =
                    message!("no range: a probability is always on [0, 1]", "不带范围的字段：概率的范围总是 [0, 1]");
                return Err(self.expected(interval.span, wanted));
            }
            range = declared;
        }
        let unit = field.unit.map(|unit| self.text(unit.text(self.source)));
        Ok(*scales.entry((range.map(|ends| ends.map(f32::to_bits)), unit)).or_insert_with(|| {
            let [low, high] = range.unwrap_or([0.0, 1.0]);
            self.image.scales.push(Scale { low, high, ranged: range.is_some(), unit });
            let key = field.unit.and_then(|unit| self.unit_key(unit));
            self.units.push(key);
            self.names.ranged_units.extend(range.map(|_| key));
            ScaleId(self.units.len() as u32 - 1)
        }))
    }

    /// The ends of a field's range or a parameter's bounds.
    pub(super) fn range(&self, interval: &Interval, in_percent: bool) -> Checked<[f32; 2]> {
        let end = |expr| self.require_literal(expr).map(|end| if in_percent { end.digits } else { end.alone() } as f32);
        match [end(&interval.low)?, end(&interval.high)?] {
            [low, high] if high - low >= NARROWEST => Ok([low, high]),
            _ => Err(empty_range(interval.span, interval.span.text(self.source))),
        }
    }

    /// Gives fields their initial values, and returns those that are derived instead.
    pub(super) fn initialise(&mut self, states: &[&'a ast::State<'a>]) -> Vec<Derivation<'a>> {
        let mut derived = Vec::new();
        for (id, state) in (0..).map(StateId).zip(states) {
            let (fields, shared) = fields_of(state);
            for ((at, field), member) in fields.iter().enumerate().zip(self.members(id)) {
                let value = match shared {
                    Some(&Expr { kind: ExprKind::Vector(vector), span }) => match field.value {
                        _ if vector.items.len() != fields.len() => {
                            Err(wrong_length(span, vector.items.len(), fields.len(), message!("field", "字段")))
                        }
                        Some(own) => Err(self.given_twice(own.span, vector.items[at].span)),
                        None => Ok(Some(&vector.items[at])),
                    },
                    _ => Ok(field.value.as_ref().or(shared)),
                };
                let done = value.and_then(|value| value.map_or(Ok(()), |it| self.give(member, it, &mut derived)));
                self.report.take(done);
            }
        }
        derived
    }

    fn give(&mut self, field: FieldId, value: &'a Expr<'a>, derived: &mut Vec<Derivation<'a>>) -> Checked<()> {
        let on_scale =
            |expr: &Expr| self.check_on_scale(self.beside(self.require_literal(expr)?, field)?, expr.span, field);
        let initial = match value.kind {
            ExprKind::Interval(interval) => match [on_scale(&interval.low)?, on_scale(&interval.high)?] {
                [low, high] if low > high => return Err(empty_range(value.span, value.span.text(self.source))),
                ends => ends,
            },
            _ if self.literal(value)?.is_some() => [on_scale(value)?; 2],
            _ if self.image.field(field).role == Role::Outside => {
                return Err(decorated_input(value.span, self.state_name(self.image.field(field).state)));
            }
            _ => {
                self.image.fields[field.index()].role = Role::Derived(FormulaId(derived.len() as u32));
                derived.push((field, value));
                return Ok(());
            }
        };
        self.image.fields[field.index()].initial = initial;
        Ok(())
    }
}
