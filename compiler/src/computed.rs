//! Derived fields, and the order in which they and aggregated fields are computed.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use worldscript_bytecode::{Aggregation, FieldId, Image, Initial, LinkKind, Role};
use worldscript_grammar::message;
use worldscript_stdlib::{FieldAttribute, Vocabulary};

use crate::context::Context;
use crate::declare::Pending;
use crate::diagnostics::{cycle, idle_attribute, list, no_start};
use crate::literal::{Literal, check_on_scale};
use crate::module::Module;
use crate::names::Lookup;
use crate::rows::Rows;
use crate::tree::Purpose;

/// That one field is computed from another.
struct Dependency {
    reader: FieldId,
    read: FieldId,
    /// Whether it is as the other is on this Tick, rather than through `前值` or a Track.
    now: bool,
}

/// Compiles the formulas, and returns the order of all computed fields.
pub fn derive<'a>(names: Lookup<'_, 'a>, rows: &mut Rows<'a>, pending: &Pending<'a>) -> Vec<FieldId> {
    let mut compiled = Vec::new();
    // The fields of a state may share one expression, and then its first error is enough.
    for sharing in pending.derived.chunk_by(|one, other| one.formula.span == other.formula.span) {
        if names.cx.report().is_full() {
            return Vec::new();
        }
        compiled.extend(
            sharing
                .iter()
                .map_while(|it| rows.formula(names, Purpose::Field(it.field), it.formula).and(Some(it.field))),
        );
    }
    order(names, &needs(names.image, rows, &compiled), pending)
}

/// Compiles what the attribute `初值` gives. Formulas come after those of derived fields.
pub fn initialise<'a>(cx: &'a Context<'a>, module: &mut Module<'a>, rows: &mut Rows<'a>, pending: &Pending<'a>) {
    for &(field, value) in pending.initialised.iter().take_while(|_| !cx.report().is_full()) {
        let names = module.lookup(cx);
        let initial = match Literal::of(names, value) {
            Some(literal) => {
                let number = literal.beside(names, field).and_then(|it| check_on_scale(names, it, value.span, field));
                cx.report().take(number).map(|number| Initial::Between([number; 2]))
            }
            None => rows.formula(names, Purpose::Field(field), value).map(Initial::Formula),
        };
        if let Some(Initial::Formula(_)) = initial
            && let Some((_, span)) = rows.tree().operations().find(|(op, _)| !op.is_timeless())
        {
            let wanted = message!(
                "an initial value from numbers, parameters, draws and grid places alone",
                "只由数、参数、随机数和网格位置算出的初值"
            );
            cx.report().add(cx.expected(span, wanted));
        }
        // After an error it still counts as given, or each rule that modifies the field would be blamed too.
        module.image.fields[field.index()].initial = initial.unwrap_or(Initial::Between([0.0; 2]));
    }
}

/// `derived` has the field of each formula so far.
fn needs(image: &Image, rows: &Rows, derived: &[FieldId]) -> Vec<Dependency> {
    let mut needs = Vec::new();
    for (&reader, row) in derived.iter().zip(rows.formulas()) {
        needs.extend(row.shape.ops().filter_map(|op| {
            let spec = op.spec();
            Some(Dependency {
                reader,
                read: image.field_at(&row, spec.field()?.at),
                now: spec.present_field().is_some(),
            })
        }));
    }
    for link in &image.links {
        let LinkKind::Aggregate { mode, .. } = link.kind else { continue };
        let weight = if let Aggregation::Weighted(weight) = mode { Some(weight) } else { None };
        let reads = std::iter::once(link.source).chain(weight);
        needs.extend(reads.map(|read| Dependency { reader: link.target, read, now: true }));
    }
    needs
}

/// Fields that need each other at all stay together, and among them only present needs count.
fn order(names: Lookup, needs: &[Dependency], pending: &Pending) -> Vec<FieldId> {
    let is_computed = |&field: &FieldId| names.image.field(field).role.is_computed();
    let fields: Vec<_> = names.symbols.fields().ids().filter(is_computed).collect();
    for &field in fields.iter().filter(|&&field| names.image.field(field).sums) {
        let [chinese, english] = FieldAttribute::Merge.spellings();
        let needs = message!("a field that rules can modify", "可由规则修改的字段");
        names.cx.report().add(idle_attribute(
            names.symbols.fields()[field].span,
            message!("{english}", "{chinese}"),
            needs,
        ));
    }
    let mut group_of = vec![0; fields.len()];
    for (at, group) in components(&fields, needs.iter()).iter().enumerate() {
        group.iter().for_each(|node| group_of[node.index()] = at);
    }
    let group = |field| fields.binary_search(&field).ok().map(|at| group_of[at]);
    for &Dependency { read, .. } in needs.iter().filter(|need| !need.now && group(need.read) == group(need.reader)) {
        let is_derived_quantity =
            matches!(names.image.field(read).role, Role::Derived(_)) && names.image.scale(read).is_quantity;
        if is_derived_quantity && pending.initialised.binary_search_by_key(&read, |&(field, _)| field).is_err() {
            names.cx.report().add(no_start(names.symbols.fields()[read].span, names.field_name(read)));
        }
    }
    let mut present = components(&fields, needs.iter().filter(|need| need.now));

    let own_needs = needs.iter().filter(|need| need.now && need.reader == need.read).map(|need| vec![need.reader]);
    let circles = present.iter().filter(|component| component.len() > 1);
    for mut circle in
        own_needs.chain(circles.map(|component| component.iter().map(|node| fields[node.index()]).collect()))
    {
        circle.sort_unstable();
        let members = list(circle.iter().map(|&field| names.field_name(field)));
        names.cx.report().add(cycle(names.symbols.fields()[circle[0]].span, members));
    }
    present.sort_by_key(|component| group_of[component[0].index()]);
    present.into_iter().flatten().map(|node| fields[node.index()]).collect()
}

/// The strongly connected components, as positions in `fields`, each after those that it needs.
fn components<'n>(fields: &[FieldId], needs: impl Iterator<Item = &'n Dependency>) -> Vec<Vec<NodeIndex>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(fields.len(), 0);
    fields.iter().for_each(|_| _ = graph.add_node(()));
    let node = |field| fields.binary_search(&field).ok().map(NodeIndex::new);
    graph.extend_with_edges(needs.filter_map(|need| node(need.reader).zip(node(need.read))));
    // Unlike Tarjan's, this one does not recurse, and a chain of derived fields may be as long as the program.
    kosaraju_scc(&graph)
}
