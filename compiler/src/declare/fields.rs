//! Fields: their scales, attributes and initial values.

use foldhash::HashMap;
use worldscript_bytecode::{Field, FieldId, FormulaId, NARROWEST, Role, Scale, ScaleId, StateId, TextId};
use worldscript_grammar::ast::{self, Expr, ExprKind, Interval};
use worldscript_grammar::message;
use worldscript_stdlib::{Combination, FieldAttribute, Setting, Unit};

use super::{Declarer, Derivation};
use crate::attributes::Attributes;
use crate::diagnostics::{Checked, decorated_input, empty_range, wrong_length};
use crate::digest;
use crate::literal::{Literal, check_on_scale};
use crate::names::{FieldEntry, unit_key};
use crate::outline::fields_of;

/// The scales so far, by the bits of their range and their unit.
pub type Scales = HashMap<(Option<[u64; 2]>, Option<TextId>), ScaleId>;

impl<'a> Declarer<'_, 'a> {
    /// A state's fields must be declared one after another.
    pub(super) fn declare_field(&mut self, state: StateId, field: &ast::Field<'a>, role: Role) -> Checked<()> {
        let (id, spelling) = (FieldId(self.module.image.fields.len() as u32), self.cx.text(field.name));
        let scale = self.declare_scale(field)?;
        let attributes = Attributes::new(self.names(), field.attributes)?;
        let delta_max = attributes.read(FieldAttribute::DeltaMax, |it| it.number(Setting::DeltaMax.bounds()))?;
        let sums = attributes.read(FieldAttribute::Merge, |it| it.flag(Combination::Sum))?.is_some();

        let full_name = self.cx.folded(self.cx.keep(&[self.module.image.state_name(state), spelling].join(".")));
        if let Some(first) = self.module.symbols.fields().find(full_name) {
            return Err(self.cx.given_twice(self.module.symbols.fields()[first].span, field.name.span));
        }
        let key = self.cx.folded(spelling);
        if role == Role::Outside {
            self.module.symbols.add_input(key, id);
        }
        let Scale { low, high, .. } = self.module.image.scales[scale.index()];
        let (name, initial) = (self.module.text(spelling), [low.midpoint(high); 2]);

        self.module.image.fields.push(Field { state, name, scale, initial, role, delta_max, sums });
        let (digest, scope) = (digest::of_words(full_name), self.module.image.scope(id));
        let entry = FieldEntry { key: full_name, digest, scope, span: field.name.span };
        self.module.symbols.add_field(state, entry, (role != Role::Outside).then_some(key));
        Ok(())
    }

    fn declare_scale(&mut self, field: &ast::Field) -> Checked<ScaleId> {
        let known = field.unit.and_then(|unit| Unit::from_name_or_sign(self.cx.text(unit)));
        let mut range = known.and_then(Unit::range);
        if let Some(interval) = field.range {
            let declared = Some(self.range(interval, known == Some(Unit::Percent))?);
            if known == Some(Unit::Probability) && declared != range {
                let wanted =
                    message!("no range: a probability is always on [0, 1]", "不带范围的字段：概率的范围总是 [0, 1]");
                return Err(self.cx.expected(interval.span, wanted));
            }
            range = declared;
        }
        let unit = field.unit.map(|unit| self.module.text(self.cx.text(unit)));
        Ok(*self.scales.entry((range.map(|ends| ends.map(f64::to_bits)), unit)).or_insert_with(|| {
            let [low, high] = range.unwrap_or([0.0, 1.0]);
            self.module.image.scales.push(Scale { low, high, ranged: range.is_some(), unit });
            self.module.symbols.add_scale(field.unit.and_then(|unit| unit_key(self.cx, unit)), range.is_some());
            ScaleId(self.module.image.scales.len() as u32 - 1)
        }))
    }

    /// The ends of a field's range or a parameter's bounds.
    pub(super) fn range(&self, interval: &Interval, in_percent: bool) -> Checked<[f64; 2]> {
        let precision = self.module.image.precision;
        let end =
            |expr| Literal::require(self.names(), expr).map(|end| if in_percent { end.digits } else { end.alone() });
        match [end(&interval.low)?, end(&interval.high)?] {
            [low, high] if precision.round(high) - precision.round(low) >= NARROWEST => Ok([low, high]),
            _ => Err(empty_range(interval.span, self.cx.text(interval.span))),
        }
    }

    /// Gives fields their initial values, and returns those that are derived instead.
    pub(super) fn initialise(&mut self, states: &[&'a ast::State<'a>]) -> Vec<Derivation<'a>> {
        let mut derived = Vec::new();
        for (id, state) in (0..).map(StateId).zip(states) {
            let (fields, shared) = fields_of(state);
            for ((at, field), member) in fields.iter().enumerate().zip(self.module.symbols.members(id)) {
                let value = match shared {
                    Some(&Expr { kind: ExprKind::Vector(vector), span }) => match field.value {
                        _ if vector.items.len() != fields.len() => {
                            Err(wrong_length(span, vector.items.len(), fields.len(), message!("field", "字段")))
                        }
                        Some(own) => Err(self.cx.given_twice(own.span, vector.items[at].span)),
                        None => Ok(Some(&vector.items[at])),
                    },
                    _ => Ok(field.value.as_ref().or(shared)),
                };
                let done = value.and_then(|value| value.map_or(Ok(()), |it| self.give(member, it, &mut derived)));
                self.cx.report().take(done);
            }
        }
        derived
    }

    fn give(&mut self, field: FieldId, value: &'a Expr<'a>, derived: &mut Vec<Derivation<'a>>) -> Checked<()> {
        let names = self.names();
        let on_scale =
            |expr: &Expr| check_on_scale(names, Literal::require(names, expr)?.beside(names, field)?, expr.span, field);
        let initial = match value.kind {
            ExprKind::Interval(interval) => match [on_scale(&interval.low)?, on_scale(&interval.high)?] {
                [low, high] if low > high => return Err(empty_range(value.span, self.cx.text(value.span))),
                ends => ends,
            },
            _ if Literal::of(names, value).is_some() => [on_scale(value)?; 2],
            _ if self.module.image.field(field).role == Role::Outside => {
                return Err(decorated_input(
                    value.span,
                    self.module.image.state_name(self.module.image.field(field).state),
                ));
            }
            _ => {
                self.module.image.fields[field.index()].role = Role::Derived(FormulaId(derived.len() as u32));
                derived.push((field, value));
                return Ok(());
            }
        };
        self.module.image.fields[field.index()].initial = initial;
        Ok(())
    }
}
