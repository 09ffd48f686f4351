//! All the rules of a program: their names, the checks that take more than one, and their order.

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{Action, RefKind, Row, RuleId, RuleName, Scope, Shape, ShapeId, Table, Timing, TrackId};
use worldscript_grammar::ast::{self, ActionKind, Word};
use worldscript_grammar::{Span, message};
use worldscript_stdlib::{Automatic, fold};

use crate::compiler::Compiler;
use crate::diagnostics::*;
use crate::fields::Warming;
use crate::lower::{Cancellation, Lowering};
use crate::outline::{Outline, actions};

/// How many rules have their fields brought into the cache together.
const BATCH: usize = 32;

/// A rule and where it stands. Until they are sorted, rules go by their position among these.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub rule: &'a ast::Rule<'a>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Program,
    Track(TrackId),
    Evolve,
}

/// What sorting needs to know of a rule.
struct Entry {
    first_target: u32,
    site: u32,
    digest: u64,
    shape: ShapeId,
    refs: u32,
    numbers: u32,
}

/// For each event and deviation, the scope and the place of the first rule found to raise or record it.
struct Owners {
    events: Vec<Option<Scope>>,
    deviations: Vec<Option<(Scope, Span)>>,
}

impl<'a> Compiler<'a> {
    /// Lists every rule, and gives names to those that have one or can take one from an event.
    pub fn name_rules(&mut self, outline: &Outline<'a>, predictions: Vec<Site<'a>>) -> Vec<Site<'a>> {
        let own = outline.rules.iter().map(|&rule| Site { rule, origin: Origin::Program });
        let added = outline.added_rules().map(|rule| Site { rule, origin: Origin::Evolve });
        let sites: Vec<_> = own.chain(predictions).chain(added).collect();
        let numbered = || (0u32..).zip(&sites);

        let given = numbered().filter_map(|(at, site)| Some((at, site.rule.name()?)));
        let mut named = self.sorted_by_name(given, |&(_, name)| name);
        let mut claims: HashMap<&str, Option<(u32, Word)>> = named.iter().map(|&(key, _)| (key, None)).collect();
        let has_events = !self.image.events.is_empty();
        for (at, site) in numbered().filter(|(_, site)| has_events && site.rule.name().is_none()) {
            if let Some(event) = first_event(site.rule) {
                let claim = claims.entry(self.key(event.text(self.source)));
                claim.and_modify(|contested| *contested = None).or_insert(Some((at, event)));
            }
        }
        named.extend(claims.into_iter().filter_map(|(key, claim)| Some((key, claim?))));
        named.sort_unstable_by_key(|&(key, _)| key);

        self.image.rule_names = vec![RuleName::from_digest(0); sites.len()];
        for (key, (at, name)) in named {
            self.names.rules.insert(key, at);
            self.image.rule_names[at as usize] = RuleName::from_text(self.text(name.text(self.source)));
        }
        sites
    }

    /// The position of the rule that has this name.
    pub fn resolve_rule(&self, name: Word) -> Checked<u32> {
        self.bind_rule(name.span);
        self.names.rules.get(&*fold(name.text(self.source))).copied().ok_or_else(|| self.unknown_rule(name))
    }

    /// Puts the rules into the image and returns the id of each, unless one has an error.
    pub fn compile_rules(&mut self, sites: &[Site<'a>]) -> Option<Vec<RuleId>> {
        let (events, deviations) = (vec![None; self.image.events.len()], vec![None; self.image.deviations.len()]);
        let mut owners = Owners { events, deviations };
        let (mut table, mut entries) = (Table::default(), Vec::with_capacity(sites.len()));
        let (mut lowering, mut warming) = (Lowering::new(self), Warming::default());
        for (at, &site) in (0..).zip(sites) {
            if lowering.compiler.report.is_full() {
                return None;
            }
            if (at as usize).is_multiple_of(BATCH) {
                lowering.compiler.warm(sites[at as usize..].iter().take(BATCH).map(|site| site.rule), &mut warming);
            }
            let (refs, numbers) = (table.refs.len() as u32, table.numbers.len() as u32);
            let Some(digest) = lowering.rule(site, &mut table) else { continue };
            let mut entry = Entry { first_target: 0, site: at, digest, shape: *table.shapes.last()?, refs, numbers };
            let compiler = &mut *lowering.compiler;
            let row = entry.row(&table, &compiler.image.shapes);
            entry.first_target =
                row.shape.modifications().next().map_or(u32::MAX, |(first, _)| row.id(first.target.field));
            let faults = [owners.claim(compiler, &row, site.rule.span), compiler.check_reach(&row, site.rule, at)];
            faults.into_iter().filter_map(Result::err).for_each(|fault| compiler.report.add(fault));
            entries.push(entry);
        }
        let cancellations = lowering.cancellations;
        if entries.len() < sites.len() {
            return None;
        }
        for cancellation in cancellations {
            let checked = self.check_cancellation(&cancellation, table.shapes[cancellation.site as usize]);
            self.report.take(checked);
        }
        self.image.events.iter_mut().zip(owners.events).for_each(|(event, scope)| event.scope = scope.flatten());
        for (deviation, owner) in self.image.deviations.iter_mut().zip(owners.deviations) {
            deviation.scope = owner.and_then(|(scope, _)| scope);
        }
        self.name_by_digest(&entries);
        Some(self.sort_rules(entries, &table))
    }

    fn check_cancellation(&self, cancellation: &Cancellation, target: ShapeId) -> Checked<()> {
        let (&Cancellation { span, scope, .. }, target) = (cancellation, &self.image.shapes[target.index()]);
        if let (Some(own), Some(other)) = (scope, target.scope)
            && !(self.lies_within(scope, target.scope) || self.lies_within(target.scope, scope))
        {
            return Err(unrelated_populations(span, self.state_name(own), self.state_name(other)));
        }
        let delays = target.modifications().any(|(change, _)| matches!(change.timing, Timing::Delayed { .. }));
        if delays { Ok(()) } else { Err(nothing_to_cancel(span, span.text(self.source))) }
    }

    /// Warns of each query for a type that nothing records.
    pub fn check_queries(&mut self) {
        if self.queries.is_empty() {
            return;
        }
        let mut recorded = HashSet::default();
        for row in self.image.rules.rows(&self.image.shapes) {
            recorded.extend(row.shape.all_actions().filter_map(|(action, _)| match action {
                Action::Record(recording) => Some(self.labels[row.id::<u32>(recording.kind) as usize]),
                _ => None,
            }));
        }
        for &(kind, span) in &self.queries {
            if !recorded.contains(kind) && Automatic::from_name(kind).is_none() {
                self.report.add(never_recorded(span, kind));
            }
        }
    }

    /// Of rules whose digests give the same name, each later one takes the next that is free.
    fn name_by_digest(&mut self, entries: &[Entry]) {
        let names = &mut self.image.rule_names;
        let unnamed = entries.iter().filter(|entry| names[entry.site as usize].text().is_none());
        let mut unnamed: Vec<_> = unnamed.map(|entry| (entry.digest, entry.site)).collect();
        unnamed.sort_unstable();
        // The last names are left for those that collide just before them.
        const LAST_WANTED: u64 = (1 << 48) - (1 << 32);
        let mut free = 0;
        for (digest, site) in unnamed {
            let taken = (digest >> 16).min(LAST_WANTED).max(free);
            names[site as usize] = RuleName::from_digest(taken);
            free = taken + 1;
        }
    }

    fn sort_rules(&mut self, entries: Vec<Entry>, table: &Table) -> Vec<RuleId> {
        let names = std::mem::take(&mut self.image.rule_names);
        let mut entries: Vec<_> = names.into_iter().zip(entries).collect();
        entries.sort_unstable_by_key(|(name, entry)| (entry.first_target, *name));
        let mut ids = vec![RuleId(0); entries.len()];
        (0..).zip(&entries).for_each(|(id, (_, entry))| ids[entry.site as usize] = RuleId(id));

        let sorted = &mut self.image.rules;
        sorted.shapes.reserve_exact(table.shapes.len());
        sorted.refs.reserve_exact(table.refs.len());
        sorted.numbers.reserve_exact(table.numbers.len());
        for (_, entry) in &entries {
            let row = entry.row(table, &self.image.shapes);
            let renumbered = |(&id, &kind)| if kind == RefKind::Rule { ids[id as usize].0 } else { id };
            sorted.shapes.push(row.shape_id);
            sorted.refs.extend(row.refs.iter().zip(&row.shape.refs).map(renumbered));
            sorted.numbers.extend(row.numbers);
        }
        self.image.rule_names = entries.into_iter().map(|(name, _)| name).collect();
        ids
    }
}

impl Entry {
    fn row<'t>(&self, table: &'t Table, shapes: &'t [Shape]) -> Row<'t> {
        let shape = &shapes[self.shape.index()];
        let refs = &table.refs[self.refs as usize..][..shape.refs.len()];
        let numbers = &table.numbers[self.numbers as usize..][..shape.numbers as usize];
        Row { shape_id: self.shape, shape, refs, numbers }
    }
}

impl Owners {
    /// An event that several populations raise becomes the world's, but a deviation may have only one.
    fn claim(&mut self, compiler: &Compiler, row: &Row, span: Span) -> Checked<()> {
        let scope = row.shape.scope;
        for (action, _) in row.shape.all_actions() {
            match *action {
                Action::Emerge { event, .. } => {
                    let owner = &mut self.events[row.refs[event.index()] as usize];
                    *owner = Some(scope.filter(|_| owner.is_none_or(|owner| owner == scope)));
                }
                Action::Record(recording) => {
                    let id = row.refs[recording.deviation.index()] as usize;
                    let (owner, first) = *self.deviations[id].get_or_insert((scope, span));
                    if owner != scope {
                        let name = compiler.image.text(compiler.image.deviations[id].name);
                        return Err(
                            shared_deviation(span, name).also(first, message!("also recorded here", "此处也记录了它"))
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn first_event(rule: &ast::Rule) -> Option<Word> {
    actions(rule).find_map(|action| if let ActionKind::Emerge(emerge) = action { Some(emerge.event) } else { None })
}
