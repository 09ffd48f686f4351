//! Finds the derived fields that have no range and yet are quantities, because they are computed from one.

use foldhash::HashMap;
use worldscript_bytecode::FieldId;

use crate::context::Context;
use crate::declare::Derivation;
use crate::module::Module;
use crate::names::Interner;
use crate::resolve::Resolver;
use crate::tree::{Purpose, Tree};

/// Gives each of them an open range. Formulas may read each other's pasts, so this is a search and not a pass in order.
pub fn infer<'a>(cx: &'a Context<'a>, module: &mut Module<'a>, derived: &[Derivation<'a>]) {
    let names = module.lookup(cx);
    let (mut tree, mut labels) = (Tree::default(), Interner::default());
    let (mut readers, mut found) = (HashMap::<FieldId, Vec<usize>>::default(), Vec::new());
    for (at, it) in derived.iter().enumerate().filter(|(_, it)| !names.has_range(it.field)) {
        // An error is reported when the formula is compiled.
        let resolved = Resolver::new(names, &mut labels, &mut tree).formula(Purpose::Field(it.field), it.formula);
        let mut is_quantity = |read: Option<FieldId>| {
            let degree = read.filter(|&field| !names.image.scale(field).is_quantity);
            degree.map(|field| readers.entry(field).or_default().push(at)).is_none()
        };
        if resolved.is_ok() && tree.root.is_some_and(|root| tree.exposes(names.image, root, &mut is_quantity)) {
            found.push(at);
        }
    }
    let mut are_quantities = vec![false; derived.len()];
    while let Some(at) = found.pop() {
        are_quantities[at] = true;
        found.extend(readers.remove(&derived[at].field).into_iter().flatten());
    }
    for (it, _) in derived.iter().zip(are_quantities).filter(|&(_, is_quantity)| is_quantity) {
        let scale = module.scale(cx, Some([f64::NEG_INFINITY, f64::INFINITY]), it.unit);
        module.image.fields[it.field.index()].scale = scale;
    }
}
