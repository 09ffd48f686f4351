//! Each derived or aggregated field is computed once, after those that it reads.

use super::{Flaw, Verdict, each, require};
use crate::starts::RowStarts;
use crate::{
    Aggregation, FieldId, FormulaId, Image, ImageError, Initial, LinkKind, Op, Ref, Role, Row, Shape, ShapeId,
};

pub(super) fn check(image: &Image, formulas: &RowStarts) -> Result<(), ImageError> {
    let ready = image.fields.iter().map(|field| !field.role.is_computed()).collect();
    let mut order = Order {
        image,
        formulas,
        ready,
        taken: vec![false; formulas.len()],
        reads: Default::default(),
        timeless: Default::default(),
    };
    each("field", (0..).zip(&image.fields), |(id, field)| order.initial(FieldId(id), field.initial))?;
    each("computed entry", &image.computed, |&field| order.compute(field))?;
    each("field", &order.ready, |&ready| require(ready, "it is missing from the order of computed fields"))
}

struct Order<'a> {
    image: &'a Image,
    formulas: &'a RowStarts,
    /// For each field, whether it has its value by now.
    ready: Vec<bool>,
    /// For each formula, whether a field derives from it.
    taken: Vec<bool>,
    /// The fields whose present values a shape reads, once each: many short rows may share a long code.
    reads: foldhash::HashMap<ShapeId, Vec<Ref>>,
    /// For the same reason, whether a shape could give an initial value.
    timeless: foldhash::HashMap<ShapeId, bool>,
}

/// The row of a formula that is this field's alone.
fn claim<'a>(
    image: &'a Image,
    formulas: &RowStarts,
    taken: &mut [bool],
    field: FieldId,
    formula: FormulaId,
) -> Result<Row<'a>, Flaw> {
    require(formula.index() < formulas.len(), "its formula does not exist")?;
    require(!std::mem::replace(&mut taken[formula.index()], true), "another field has its formula")?;
    let row = formulas.get(formula.index()).row(&image.formulas, formula.index(), &image.shapes);
    require(row.shape.scope == image.scope(field), "its formula has another scope")?;
    Ok(row)
}

impl Order<'_> {
    fn initial(&mut self, field: FieldId, initial: Initial) -> Verdict {
        let Initial::Formula(formula) = initial else { return Ok(()) };
        let row = claim(self.image, self.formulas, &mut self.taken, field, formula)?;
        let is_timeless = self.timeless.entry(row.shape_id).or_insert_with(|| row.shape.ops().all(Op::is_timeless));
        require(*is_timeless, "its initial value reads something that only a running world has")
    }

    fn compute(&mut self, field: FieldId) -> Verdict {
        const EARLY: &str = "it comes before a field that it reads";
        let Self { image, ready, .. } = self;
        require(ready.get(field.index()) == Some(&false), "it is repeated, or is no derived or aggregated field")?;
        if let Role::Derived(formula) = image.field(field).role {
            let row = claim(image, self.formulas, &mut self.taken, field, formula)?;
            let reads = self.reads.entry(row.shape_id).or_insert_with(|| present_reads(row.shape));
            require(reads.iter().all(|&at| ready[row.id::<FieldId>(at).index()]), EARLY)?;
        } else {
            let links = &image.links[image.links_into(field)];
            require(!links.is_empty(), "it is aggregated, but no link leads into it")?;
            for link in links {
                require(ready[link.source.index()], EARLY)?;
                if let LinkKind::Aggregate { mode: Aggregation::Weighted(weight), .. } = link.kind {
                    require(ready[weight.index()], EARLY)?;
                }
            }
        }
        ready[field.index()] = true;
        Ok(())
    }
}

fn present_reads(shape: Shape) -> Vec<Ref> {
    let mut reads: Vec<_> = shape.ops().filter_map(|op| Some(op.spec().present_field()?.at)).collect();
    reads.sort_unstable();
    reads.dedup();
    reads
}
