//! Each derived or aggregated field is computed once, after those that it reads.

use super::{Verdict, each, require};
use crate::starts::RowStarts;
use crate::{Aggregation, FieldId, Image, ImageError, LinkKind, Ref, Role, Shape, ShapeId};

pub(super) fn check(image: &Image, formulas: &RowStarts) -> Result<(), ImageError> {
    let ready = image.fields.iter().map(|field| matches!(field.role, Role::Plain | Role::Outside)).collect();
    let mut order = Order { image, formulas, ready, taken: vec![false; formulas.len()], reads: Default::default() };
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
}

impl Order<'_> {
    fn compute(&mut self, field: FieldId) -> Verdict {
        const EARLY: &str = "it comes before a field that it reads";
        let Self { image, ready, .. } = self;
        require(ready.get(field.index()) == Some(&false), "it is repeated, or is no derived or aggregated field")?;
        if let Role::Derived(formula) = image.field(field).role {
            require(formula.index() < self.formulas.len(), "its formula does not exist")?;
            require(!std::mem::replace(&mut self.taken[formula.index()], true), "another field has its formula")?;
            let row = self.formulas.get(formula.index()).row(&image.formulas, formula.index(), &image.shapes);
            require(row.shape.scope == image.scope(field), "its formula has another scope")?;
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
