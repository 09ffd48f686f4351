//! A program's declarations by kind, and walks over what they contain.

use worldscript_grammar::ast::*;

pub struct Outline<'a> {
    pub states: Vec<&'a State<'a>>,
    pub parameters: Vec<&'a Parameter<'a>>,
    /// Those outside any block.
    pub rules: Vec<&'a Rule<'a>>,
    /// Sorted by their words, as are Evolve blocks and experience libraries.
    pub tracks: Vec<&'a Track<'a>>,
    pub links: Vec<&'a Link<'a>>,
    pub evolves: Vec<&'a Evolve<'a>>,
    pub libraries: Vec<Text>,
    pub imports: Vec<&'a Import<'a>>,
    pub settings: Vec<&'a Settings<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(program: Program<'a>) -> Self {
        let (mut states, mut parameters, mut rules, mut tracks) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut links, mut evolves, mut imports, mut settings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut libraries = Vec::new();
        for declaration in program.declarations {
            match *declaration {
                Declaration::State(state) => states.push(state),
                Declaration::Parameter(parameter) => parameters.push(parameter),
                Declaration::Rule(rule) => rules.push(rule),
                Declaration::Track(track) => tracks.push(track),
                Declaration::Link(link) => links.push(link),
                Declaration::Evolve(evolve) => evolves.push(evolve),
                Declaration::ImportExperience(path) => libraries.push(path),
                Declaration::Import(import) => imports.push(import),
                Declaration::Settings(line) => settings.push(line),
            }
        }
        let words = |start: u32, end: u32| &program.source[start as usize..end as usize];
        tracks.sort_by_key(|track| words(track.span.start, track.items.last().map_or(track.span.end, end_of_item)));
        evolves.sort_by_key(|block| words(block.span.start, block.steps.last().map_or(block.span.end, end_of_step)));
        libraries.sort_by_key(|path| path.text(program.source));
        Self { states, parameters, rules, tracks, links, evolves, libraries, imports, settings }
    }

    /// The rules of `新增规则`.
    pub fn added_rules(&self) -> impl Iterator<Item = &'a Rule<'a>> {
        self.evolves.iter().flat_map(|block| lines(block)).filter_map(|step| match step.kind {
            EvolveStepKind::AddRule(rule) => Some(rule),
            _ => None,
        })
    }

    pub fn all_rules(&self) -> impl Iterator<Item = &'a Rule<'a>> {
        let predictions = self.tracks.iter().flat_map(|track| predictions(track));
        self.rules.iter().copied().chain(predictions).chain(self.added_rules())
    }

    /// Calls `visit` with every name that may stand for a field.
    pub fn each_name(&self, visit: &mut impl FnMut(Path)) {
        let mut walk = |expr: &Expr| walk_names(expr, visit);
        for state in &self.states {
            let (fields, shared) = fields_of(state);
            fields.iter().filter_map(|field| field.value.as_ref()).chain(shared).for_each(&mut walk);
        }
        self.imports.iter().flat_map(|import| import.values).for_each(|given| walk(&given.value));
        for block in &self.evolves {
            if let Schedule::When(condition) = &block.schedule {
                walk(condition);
            }
            for step in block.steps {
                if let EvolveStepKind::When { condition, .. } = &step.kind {
                    walk(condition);
                }
            }
            for step in lines(block) {
                if let EvolveStepKind::Search(Search { goal: Goal::Expression { loss, .. }, .. }) = step.kind {
                    walk(loss);
                }
            }
        }
        self.all_rules().for_each(|rule| walk_rule(rule, visit));
        for link in &self.links {
            for attribute in link.attributes {
                if let AttributeValue::Expr(value) = &attribute.value {
                    walk_names(value, visit);
                }
            }
            if let LinkEnd::Field(path) = link.from.end {
                visit(path);
            }
        }
        self.tracks.iter().for_each(|track| visit(track.field));
    }
}

/// A state's fields, and the value that follows them all.
pub fn fields_of<'a>(state: &State<'a>) -> (&'a [Field<'a>], Option<&'a Expr<'a>>) {
    match state.body {
        StateBody::Scalar(field) => (std::slice::from_ref(field), None),
        StateBody::Fields { fields, value, .. } => (fields, value),
    }
}

/// A rule's actions and then those of its `否则`, without their `提前`.
pub fn actions<'a>(rule: &Rule<'a>) -> impl Iterator<Item = ActionKind<'a>> + use<'a> {
    rule.actions.iter().chain(rule.otherwise).map(|action| match action.kind {
        ActionKind::Ahead(ahead) => ahead.action.kind,
        kind => kind,
    })
}

/// The names of the events that a rule raises.
pub fn events<'a>(rule: &Rule<'a>) -> impl Iterator<Item = Word> + use<'a> {
    actions(rule).filter_map(|action| if let ActionKind::Emerge(emerge) = action { Some(emerge.event) } else { None })
}

pub fn predictions<'a>(track: &Track<'a>) -> impl Iterator<Item = &'a Rule<'a>> + use<'a> {
    track.items.iter().filter_map(|item| match *item {
        TrackItem::Prediction(rule) => Some(rule),
        _ => None,
    })
}

/// The steps of an Evolve block, with each `当` replaced by those under it.
pub fn lines<'a>(block: &Evolve<'a>) -> impl Iterator<Item = &'a EvolveStep<'a>> + use<'a> {
    block.steps.iter().flat_map(|step| match step.kind {
        EvolveStepKind::When { steps, .. } => steps,
        _ => std::slice::from_ref(step),
    })
}

/// Calls `visit` with every name in a rule that may stand for a field.
pub fn walk_rule(rule: &Rule, visit: &mut impl FnMut(Path)) {
    walk_names(&rule.condition, visit);
    actions(rule).for_each(|action| walk_action(action, visit));
}

fn walk_action(action: ActionKind, visit: &mut impl FnMut(Path)) {
    match action {
        ActionKind::Emerge(emerge) => emerge.payload.iter().for_each(|item| walk_names(&item.value, visit)),
        ActionKind::Modify(change)
        | ActionKind::Feedback(change)
        | ActionKind::Delay(Delay { modification: change, .. }) => {
            if let Place::Name(path) = change.target {
                visit(path);
            }
            change.amount.iter().for_each(|amount| walk_names(amount, visit));
        }
        ActionKind::Spawn(spawn) => spawn.values.iter().for_each(|given| walk_names(&given.value, visit)),
        ActionKind::Flow(flow) => {
            for end in flow.ends {
                if let Some(Place::Name(path)) = end {
                    visit(path);
                }
            }
            walk_names(&flow.amount, visit);
        }
        _ => {}
    }
}

fn walk_names(expr: &Expr, visit: &mut impl FnMut(Path)) {
    let mut walk = |expr: &Expr| walk_names(expr, visit);
    match expr.kind {
        ExprKind::Name(path) => visit(path),
        ExprKind::Call(call) => call.arguments.iter().for_each(|argument| walk(&argument.value)),
        ExprKind::Negate(operand) | ExprKind::Not(operand) => walk(operand),
        ExprKind::Arithmetic(Arithmetic { left, right, .. }) | ExprKind::Comparison(Comparison { left, right, .. }) => {
            walk(left);
            walk(right);
        }
        ExprKind::Within(within) => {
            [&within.value, &within.interval.low, &within.interval.high].into_iter().for_each(walk)
        }
        ExprKind::Chain(Chain { operands: items })
        | ExprKind::And(Chain { operands: items })
        | ExprKind::Until(Chain { operands: items })
        | ExprKind::Or(Chain { operands: items })
        | ExprKind::Vector(Vector { items }) => items.iter().for_each(walk),
        _ => {}
    }
}

fn end_of_rule(rule: &Rule) -> u32 {
    rule.otherwise.last().or(rule.actions.last()).map_or(rule.span.end, |action| action.span.end)
}

fn end_of_item(item: &TrackItem) -> u32 {
    match item {
        TrackItem::Label(_, text) => text.span.end,
        TrackItem::Horizon(length) => length.span().end,
        TrackItem::Prediction(rule) => end_of_rule(rule),
    }
}

fn end_of_step(step: &EvolveStep) -> u32 {
    match step.kind {
        EvolveStepKind::When { steps: [.., last], .. } => end_of_step(last),
        EvolveStepKind::AddRule(rule) => end_of_rule(rule),
        _ => step.span.end,
    }
}
