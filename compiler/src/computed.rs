//! Derived fields, and the order in which they and aggregated fields are computed.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use worldscript_bytecode::{Aggregation, FieldId, LinkKind, Op, Role};
use worldscript_grammar::message;
use worldscript_stdlib::{FieldAttribute, Vocabulary};

use crate::compiler::Compiler;
use crate::declare::Derivation;
use crate::diagnostics::{cycle, idle_attribute, list};
use crate::lower::Lowering;

/// That one field is computed from another.
struct Need {
    reader: FieldId,
    read: FieldId,
    /// Whether it is as the other is on this Tick, rather than through `前值` or a Track.
    now: bool,
}

impl<'a> Compiler<'a> {
    pub fn derive(&mut self, derived: &[Derivation<'a>]) {
        let mut lowering = Lowering::new(self);
        let mut lowered = Vec::new();
        // The fields of a state may share one expression, and then its first error is enough.
        for sharing in derived.chunk_by(|(_, one), (_, other)| one.span == other.span) {
            if lowering.compiler.report.is_full() {
                return;
            }
            let lower = |&(field, expr): &Derivation<'a>| lowering.derivation(field, expr).map(|_| lowered.push(field));
            let done = sharing.iter().try_for_each(lower);
            lowering.compiler.report.take(done);
        }
        let needs = self.needs(&lowered);
        self.order(&needs);
    }

    /// `derived` has the field of each formula so far.
    fn needs(&self, derived: &[FieldId]) -> Vec<Need> {
        let image = &self.image;
        let mut needs = Vec::new();
        for (&reader, row) in derived.iter().zip(image.formulas.rows(&image.shapes)) {
            needs.extend(row.shape.code.iter().filter_map(|op| match *op {
                Op::Field(place) => Some(Need { reader, read: row.id(place.field), now: true }),
                Op::Past(place, _) => Some(Need { reader, read: row.id(place.field), now: false }),
                Op::Trend(track, _) => Some(Need { reader, read: image.field_at(&row, track), now: false }),
                _ => None,
            }));
        }
        for link in &image.links {
            let LinkKind::Aggregate { mode, .. } = link.kind else { continue };
            let weight = if let Aggregation::Weighted(weight) = mode { Some(weight) } else { None };
            let reads = std::iter::once(link.source).chain(weight);
            needs.extend(reads.map(|read| Need { reader: link.target, read, now: true }));
        }
        needs
    }

    /// Fields that need each other at all stay together, and among them only present needs count.
    fn order(&mut self, needs: &[Need]) {
        let is_computed =
            |&field: &FieldId| matches!(self.image.field(field).role, Role::Derived(_) | Role::Aggregated);
        let fields: Vec<_> = self.fields.ids().filter(is_computed).collect();
        for &field in fields.iter().filter(|&&field| self.image.field(field).sums) {
            let [chinese, english] = FieldAttribute::Merge.spellings();
            let needs = message!("a field that rules can modify", "可由规则修改的字段");
            self.report.add(idle_attribute(self.fields[field].span, message!("{english}", "{chinese}"), needs));
        }
        let mut group_of = vec![0; fields.len()];
        for (at, group) in knots(&fields, needs.iter()).iter().enumerate() {
            group.iter().for_each(|node| group_of[node.index()] = at);
        }
        let mut present = knots(&fields, needs.iter().filter(|need| need.now));

        let own_needs = needs.iter().filter(|need| need.now && need.reader == need.read).map(|need| vec![need.reader]);
        let circles = present.iter().filter(|knot| knot.len() > 1);
        for mut circle in own_needs.chain(circles.map(|knot| knot.iter().map(|node| fields[node.index()]).collect())) {
            circle.sort_unstable();
            let names = list(circle.iter().map(|&field| self.field_name(field)));
            self.report.add(cycle(self.fields[circle[0]].span, names));
        }
        present.sort_by_key(|knot| group_of[knot[0].index()]);
        self.image.computed = present.into_iter().flatten().map(|node| fields[node.index()]).collect();
    }
}

/// The strongly connected components, as positions in `fields`, each after those that it needs.
fn knots<'n>(fields: &[FieldId], needs: impl Iterator<Item = &'n Need>) -> Vec<Vec<NodeIndex>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(fields.len(), 0);
    fields.iter().for_each(|_| _ = graph.add_node(()));
    let node = |field| fields.binary_search(&field).ok().map(NodeIndex::new);
    graph.extend_with_edges(needs.filter_map(|need| node(need.reader).zip(node(need.read))));
    // Unlike Tarjan's, this one does not recurse, and a chain of derived fields may be as long as the program.
    kosaraju_scc(&graph)
}
