//! Which fields may be without a value, and what each of them waits for.
//!
//! A sensor waits for its first reading, an aggregate for a member, and a derived field for all that it reads. Where a
//! cycle makes a field read one that is computed after it, that one's wait is not yet known. So it waits instead for
//! what the whole cycle reads from outside.

use foldhash::HashMap;
use worldscript_bytecode::{
    Action, Aggregation, Around, EventId, FieldId, Flow, Link, LinkKind, Op, Payload, Program, Ref, RefKind, Role, Row,
    Scope, StateId,
};
use worldscript_lanes::Lists;

/// A field of the running instance or its ancestor, or else of the given instance.
pub(crate) type Awaited = (FieldId, Option<u32>);

#[derive(Default)]
pub(crate) struct Waiting {
    /// These are by field, and empty if none waits.
    may_wait: Vec<bool>,
    /// 1 more than its place in the order of computed fields, else 0.
    ranks: Vec<u32>,
    /// For a derived field: those that must have a value first.
    awaited: Lists<Awaited>,
}

/// The fields that a row reads, itself or through a Track.
pub(crate) fn reads<'a>(program: &'a Program, row: Row<'a>) -> impl Iterator<Item = Awaited> + 'a {
    row.shape.ops().filter_map(|op| op.spec().field()).map(move |read| (program.field_at(&row, read.at), read.instance))
}

/// Those of them that it reads at the neighbours.
pub(crate) fn reads_around<'a>(row: Row<'a>) -> impl Iterator<Item = (Around, Ref)> + 'a {
    row.shape.ops().filter_map(|op| if let Op::Neighbours(around, field) = *op { Some((around, field)) } else { None })
}

/// A link's source, and the field that weighs it.
pub(crate) fn inputs_of(link: &Link) -> impl Iterator<Item = FieldId> + use<> {
    let weight = match link.kind {
        LinkKind::Aggregate { mode: Aggregation::Weighted(weight), .. } => Some(weight),
        _ => None,
    };
    std::iter::once(link.source).chain(weight)
}

fn reads_of(program: &Program, field: FieldId) -> Vec<Awaited> {
    match program.field(field).role {
        Role::Derived(formula) => {
            let row = program.formula(formula);
            let own = row.shape.ops().filter_map(|op| op.spec().own_field());
            own.map(|read| (program.field_at(&row, read.at), read.instance)).collect()
        }
        _ => program.links[program.links_into(field)].iter().flat_map(inputs_of).map(|input| (input, None)).collect(),
    }
}

/// Whether a link may find no member, since instances can move from one group to another, or leave.
fn may_be_empty(program: &Program, link: &Link) -> bool {
    let is_sum = matches!(link.kind, LinkKind::Aggregate { mode: Aggregation::Sum, .. });
    let group = program.scope(link.target);
    let can_leave = group.is_some() || program.ceiling(program.scope(link.source)).is_some();
    link.kind != LinkKind::Constrain && !is_sum && can_leave && group != program.scope(link.source)
}

/// The ancestor whose members a row of this scope counts. A population and its own members count all of it.
pub(crate) fn counted_under(program: &Program, own: Scope, counted: StateId) -> Scope {
    program.common_ancestor(own, Some(counted)).filter(|&shared| shared != counted)
}

/// The coarsest population that a row reads anything of, or has a flow with, if that is an ancestor which an instance may lack.
pub(crate) fn needed_ancestor(program: &Program, row: Row) -> Scope {
    let own = row.shape.scope;
    program.lineage(own).flatten().find(|&state| program.may_lack_parent(state))?;
    let references =
        row.shape.ops().filter_map(|op| Some((op, op.spec().reference.filter(|it| it.instance.is_none())?)));
    let scopes = references.map(|(op, it)| match it.kind {
        RefKind::Field | RefKind::Track => program.scope(program.field_at(&row, it.at)),
        RefKind::Event => program.common_ancestor(own, program.events[row.id::<EventId>(it.at).index()].scope),
        RefKind::State if matches!(op, Op::Coordinate(..)) => Some(row.id(it.at)),
        RefKind::State => counted_under(program, own, row.id(it.at)),
        RefKind::Parameter | RefKind::Deviation | RefKind::Rule | RefKind::Text => None,
    });
    let payloads = row.shape.all_actions().flat_map(|(action, _)| match action {
        Action::Emerge { payload, .. } => &payload[..],
        _ => &[],
    });
    let ids =
        payloads.filter_map(|entry| if let Payload::Instance(state) = entry.value { Some(Some(state)) } else { None });
    let ends = row.shape.flow().into_iter().flat_map(Flow::ends).filter(|(end, _)| end.instance.is_none());
    let stocks = ends.map(|(end, _)| program.scope(row.id(end.field)));
    let at_risk = scopes.chain(ids).chain(stocks).filter(|&scope| program.loose_links(own, scope).next().is_some());
    at_risk.min_by_key(|&scope| program.lineage(scope).count())?
}

impl Waiting {
    pub fn new(program: &Program) -> Self {
        let may_wait: Vec<_> = program.fields.iter().map(|field| field.role.awaits_reading()).collect();
        let has_open = program.states.iter().any(|state| state.population.is_some_and(|it| it.ceiling.is_some()));
        if !has_open && !may_wait.contains(&true) && !program.links.iter().any(|link| may_be_empty(program, link)) {
            return Self::default();
        }
        let mut waiting = Self { ranks: vec![0; may_wait.len()], may_wait, awaited: Lists::default() };
        (1..).zip(&program.computed).for_each(|(rank, field)| waiting.ranks[field.index()] = rank);
        let (mut awaited, mut cycle, mut last) = (Vec::new(), Vec::new(), 0);
        // The order keeps a cycle together, so it ends where nothing so far reads a later field.
        for (rank, &field) in (1..).zip(&program.computed) {
            let reads = reads_of(program, field);
            last = reads.iter().map(|(read, _)| waiting.ranks[read.index()]).fold(last.max(rank), u32::max);
            cycle.push((field, reads));
            if last == rank {
                waiting.add_cycle(program, &cycle, &mut awaited);
                cycle.clear();
            }
        }
        Self { awaited: Lists::new(program.fields.len(), awaited.iter().copied()), ..waiting }
    }

    /// Takes fields that depend on each other, or a single one, each with what it reads.
    fn add_cycle(&mut self, program: &Program, cycle: &[(FieldId, Vec<Awaited>)], all: &mut Vec<(u32, Awaited)>) {
        let outside = |waiting: &Self| {
            let reads = cycle.iter().flat_map(|(_, reads)| reads).copied();
            Vec::from_iter(reads.filter(|&(read, _)| waiting.precedes(read, cycle[0].0)))
        };
        // The first field of a scope to wait for the cycle stands for it, so the lists stay short.
        let mut leaders = HashMap::<Scope, FieldId>::default();
        for &(field, ref reads) in cycle {
            if program.field(field).role == Role::Aggregated {
                self.may_wait[field.index()] = self.may_lack_members(program, field);
                continue;
            }
            let mut own: Vec<_> = reads.iter().copied().filter(|&(read, _)| self.precedes(read, field)).collect();
            if own.len() < reads.len() {
                match *leaders.entry(program.scope(field)).or_insert(field) {
                    leader if leader != field => own.push((leader, None)),
                    _ => own.extend(outside(self).into_iter().filter_map(|read| seen_from(program, field, read))),
                }
            }
            let may_lack = |read| program.loose_links(program.scope(field), program.scope(read)).next().is_some();
            own.retain(|&(read, instance)| self.may_wait(read) || instance.is_none() && may_lack(read));
            own.sort_unstable();
            own.dedup();
            let Role::Derived(formula) = program.field(field).role else { unreachable!("it is computed") };
            let row = program.formula(formula);
            let around = reads_around(row).any(|(_, read)| self.may_wait(row.id(read)));
            self.may_wait[field.index()] = !own.is_empty() || around || needed_ancestor(program, row).is_some();
            all.extend(own.into_iter().map(|read| (field.0, read)));
        }
    }

    fn may_lack_members(&self, program: &Program, field: FieldId) -> bool {
        let mut links = program.links[program.links_into(field)].iter();
        let waits = |link: &Link| inputs_of(link).any(|input| self.may_wait(input));
        match program.field(field).is_nullable {
            true => links.all(|link| waits(link) || may_be_empty(program, link)),
            false => links.any(waits),
        }
    }

    /// Whether any field may wait.
    pub fn is_possible(&self) -> bool {
        !self.may_wait.is_empty()
    }

    pub fn may_wait(&self, field: FieldId) -> bool {
        self.may_wait.get(field.index()) == Some(&true)
    }

    /// Whether a Tick settles one field's wait before it derives the other.
    pub fn precedes(&self, read: FieldId, reader: FieldId) -> bool {
        self.ranks[read.index()] < self.ranks[reader.index()]
    }

    pub fn awaited(&self, derived: FieldId) -> &[Awaited] {
        self.awaited.get(derived.index())
    }
}

/// How a field can wait for something that another field of its cycle reads. Of many instances it can see none, but
/// where fields are not nullable all instances wait together, and the first stands for them.
fn seen_from(program: &Program, field: FieldId, (read, instance): Awaited) -> Option<Awaited> {
    match instance.is_some() || program.lineage(program.scope(field)).any(|scope| scope == program.scope(read)) {
        true => Some((read, instance)),
        false => (!program.field(field).is_nullable).then_some((read, Some(0))),
    }
}
