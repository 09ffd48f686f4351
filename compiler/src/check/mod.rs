//! Checks the units and scales of a resolved tree, and settles what depends on them: the value of a literal such as
//! `40%`, and where each comparison gets `R`.
//!
//! It knows an operation by the unit rule and the range in its row of the table.

mod operations;
mod scales;

use worldscript_bytecode::{Direction, FieldId, Initial, Place, Ref, Scope, Verb};
use worldscript_grammar::{Span, message};

use self::scales::Loose;
use crate::diagnostics::{Checked, flowing_degree, no_initial_value, parentless_birth, shared_instance, slewed_stock};
use crate::literal::{Literal, Suffix};
use crate::names::{Lookup, Name};
use crate::tree::{Action, ActionKind, Datum, NodeId, NodeKind, Purpose, Tree};

/// What the trees so far have shown of the whole program.
#[derive(Default)]
pub struct Findings {
    /// By parameter: the span of the widest field that it meets.
    pub parameter_spans: Vec<Option<f64>>,
    /// The places where two units meet.
    pub unit_clashes: Vec<Span>,
    /// The type that each `偏差流.查询` asks for.
    pub queries: Vec<(Name, Span)>,
    /// The name in each `使用经验` of a rule or formula.
    pub experiences: Vec<(Name, Span)>,
    /// By field: whether a rule modifies it.
    pub modified: Vec<bool>,
    /// The ends of flows.
    pub stocks: Vec<FieldId>,
    /// These can be checked only once all rules are known.
    pub cancellations: Vec<Cancellation>,
    /// Counters outgrow 32 bits.
    pub reads_counter: bool,
}

pub struct Cancellation {
    pub span: Span,
    pub scope: Scope,
    /// The position of the rule that it names.
    pub site: u32,
}

pub struct Checker<'r, 'a> {
    names: Lookup<'r, 'a>,
    tree: &'r mut Tree,
    findings: &'r mut Findings,
    loose: Vec<Loose>,
}

impl<'r, 'a> Checker<'r, 'a> {
    pub fn new(names: Lookup<'r, 'a>, tree: &'r mut Tree, findings: &'r mut Findings) -> Self {
        Self { names, tree, findings, loose: Vec::new() }
    }

    /// Reports the error of each part, and returns whether there was none.
    pub fn run(mut self) -> bool {
        let (report, actions) = (self.names.cx.report(), std::mem::take(&mut self.tree.actions));
        let mut is_sound = self.tree.root.is_none_or(|root| report.take(self.root(root)).is_some());
        for action in &actions {
            is_sound &= report.take(self.action(action)).is_some();
        }
        self.tree.actions = actions;
        is_sound
    }

    fn root(&mut self, root: NodeId) -> Checked<()> {
        match self.tree.purpose {
            Purpose::Condition => self.degree(root),
            Purpose::Field(field) => self.value(root).and_then(|value| self.assign(field, value)),
            Purpose::Loss => self.whole_value(root),
        }
    }

    fn action(&mut self, action: &Action) -> Checked<()> {
        match action.kind {
            ActionKind::Modify { target, verb, amount, .. } => {
                self.modification(self.tree.id(target.field), verb, amount, action.span)
            }
            ActionKind::Emerge { ref payload, .. } => payload.iter().try_for_each(|&(_, datum)| match datum {
                Datum::Value(value) => self.whole_value(value),
                Datum::Text(_) | Datum::Instance(_) => Ok(()),
            }),
            ActionKind::Cancel { rule, .. } => {
                let (named, scope) = (self.tree.references[rule.index()], self.tree.scope);
                self.findings.cancellations.push(Cancellation { span: named.span, scope, site: named.id });
                Ok(())
            }
            ActionKind::Recall(name) => {
                self.note_experience(name);
                Ok(())
            }
            ActionKind::Flow { ends, amount, .. } => self.flow(ends, amount, action.span),
            ActionKind::Spawn { state, ref values } => {
                let (image, id) = (self.names.image, self.tree.id(state));
                if let Some(parent) = image.parent(id).filter(|&it| !self.names.lies_within(self.tree.scope, Some(it)))
                {
                    return Err(parentless_birth(action.span, image.state_name(id), image.state_name(parent)));
                }
                values.iter().try_for_each(|&(field, value)| self.set(self.tree.id(field), value, action.span))
            }
            ActionKind::Remove(state) | ActionKind::Move { state, .. } => {
                match (self.tree.scope, self.tree.id(state)) {
                    (Some(own), named) if own != named => Err(shared_instance(
                        action.span,
                        self.names.image.state_name(named),
                        self.names.image.state_name(own),
                    )),
                    _ => Ok(()),
                }
            }
            ActionKind::Mark(_) | ActionKind::Record(_) => Ok(()),
        }
    }

    fn note_experience(&mut self, name: Ref) {
        let named = self.tree.references[name.index()];
        self.findings.experiences.push((Name(named.id), named.span));
    }

    fn note_change(&mut self, field: FieldId, span: Span) -> Checked<()> {
        self.findings.modified[field.index()] = true;
        if self.names.image.field(field).initial == Initial::Default && self.names.image.scale(field).span().is_none() {
            return Err(no_initial_value(span, self.names.field_name(field)));
        }
        Ok(())
    }

    fn flow(&mut self, ends: [Option<Place>; 2], amount: NodeId, span: Span) -> Checked<()> {
        let (names, image) = (self.names, self.names.image);
        let [from, to] = ends.map(|end| end.map(|end| (self.tree.id::<FieldId>(end.field), end.instance)));
        for end in ends.into_iter().flatten() {
            let (field, span) = (self.tree.id(end.field), self.tree.references[end.field.index()].span);
            if !image.scale(field).is_quantity {
                return Err(flowing_degree(span, names.field_name(field)));
            }
            if image.field(field).delta_max().is_some() {
                return Err(slewed_stock(span, names.field_name(field)));
            }
            self.note_change(field, span)?;
            self.findings.stocks.push(field);
        }
        if from == to {
            return Err(names.cx.expected(self.tree.span, message!("two different ends", "不同的两端")));
        }
        from.zip(to).map_or(Ok(()), |(from, to)| self.check_units(from.0, to.0, span))?;
        let (value, (stock, _)) = (self.value(amount)?, from.or(to).expect("the grammar asks for an end"));
        self.add_to(stock, value, span)
    }

    fn modification(&mut self, field: FieldId, verb: Verb, amount: NodeId, span: Span) -> Checked<()> {
        self.note_change(field, span)?;
        match (verb, &self.tree[amount].kind) {
            (Verb::Multiply(_), _) => return self.whole_value(amount),
            // So that an unclear `降低 x 20%` is offered `×0.8` and `-20`.
            (Verb::Add(Direction::Down), &NodeKind::Literal(literal @ Literal { suffix: Suffix::Percent, .. })) => {
                Literal { digits: -literal.digits, ..literal }.beside(self.names, field)?;
            }
            (Verb::Set, _) => return self.set(field, amount, span),
            _ => {}
        }
        let value = self.value(amount)?;
        self.add_to(field, value, span)
    }

    fn set(&mut self, field: FieldId, node: NodeId, span: Span) -> Checked<()> {
        let value = self.value(node)?;
        self.add_to(field, value, span)?;
        self.assign(field, value)
    }

    /// Puts the `R` that the rule gives one of its comparisons on the scale of that one's field.
    fn settle_reference(&mut self, ordinal: u32, field: Option<FieldId>) -> Checked<()> {
        let Some(written) = self.tree.header.references.get_mut(ordinal as usize) else { return Ok(()) };
        let reference = field.map_or(Ok(written.alone()), |field| written.beside(self.names, field))?;
        if reference < 0.0 {
            return Err(self.names.cx.expected(written.span, message!("a number of at least 0", "不小于 0 的数")));
        }
        *written = Literal::plain(written.span, reference);
        Ok(())
    }
}
