//! Checks each shape once, and works out what it demands of its rows, so that a row is checked without its code.

use std::ops::Range;

use worldscript_stdlib::Threads;

use super::{Flaw, Verdict, each, each_from, populations, reaches, require, scope_exists};
use crate::patch::Meaning;
use crate::spec::{Reference, StateKept};
use crate::{
    Action, Attributes, Basis, Header, Image, ImageError, InRow, Instruction, Limit, Limits, Num, Op, Payload, Place,
    Ref, RefKind, Reg, Scope, Shape, ShapeId, Timing,
};

const MISPLACED_ORDINAL: &str = "an ordinal is repeated, too high or outside the condition";

/// Shapes with one header mostly demand the same, so the demands of a varied program still fit the cache.
#[derive(Default)]
pub(super) struct Demands {
    distinct: Vec<Demand>,
    by_shape: Vec<u32>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Demand {
    pub scope: Scope,
    pub refs: Vec<RefDemand>,
    /// Those that instructions read may be any, and so count as free.
    pub numbers: Vec<Meaning>,
    /// The first of the numbers that must add up to 1, and how many they are.
    pub weights: Option<(Num, u32)>,
    pub fits_rule: bool,
    pub fits_formula: bool,
    /// Whether its rows need the [checks of populations](populations).
    pub concerns_populations: bool,
}

impl Demands {
    #[inline]
    pub fn of(&self, shape: ShapeId) -> Option<&Demand> {
        self.by_shape.get(shape.index()).map(|&at| &self.distinct[at as usize])
    }

    fn followed_by(mut self, later: Self) -> Self {
        self.by_shape.extend(later.by_shape.iter().map(|at| at + self.distinct.len() as u32));
        self.distinct.extend(later.distinct);
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct RefDemand {
    pub kind: RefKind,
    /// The field or Track is used without an instance, so the shape's scope must reach it.
    pub reached: bool,
    /// The field is modified, or the event raised.
    pub written: bool,
    /// The field shows what the flow moved.
    pub is_meter: bool,
    /// One more than the highest instance that is named.
    pub instances: u32,
}

pub(super) fn check(image: &Image, limits: &Limits, threads: Threads) -> Result<Demands, ImageError> {
    pools(image, limits)?;
    let pieces = threads.map(0..image.shapes.len(), &|shapes| check_some(image, limits, shapes));
    pieces.into_iter().try_fold(Demands::default(), |all, piece| Ok(all.followed_by(piece?)))
}

fn check_some(image: &Image, limits: &Limits, shapes: Range<usize>) -> Result<Demands, ImageError> {
    let (demand, heights, ordinals, numbers, seen) = Default::default();
    let mut checker = Checker { image, limits, demand, heights, ordinals, numbers, seen };
    let (mut demands, mut latest) = (Demands::default(), vec![u32::MAX; image.shapes.headers().len()]);
    each_from(shapes.start, "shape", shapes.map(|id| ShapeId(id as u32)), |id| {
        checker.shape(image.shapes.get(id))?;
        let latest = &mut latest[image.shapes.header_position(id)];
        if demands.distinct.get(*latest as usize) != Some(&checker.demand) {
            *latest = demands.distinct.len() as u32;
            demands.distinct.push(checker.demand.clone());
        }
        demands.by_shape.push(*latest);
        Ok(())
    })?;
    Ok(demands)
}

/// Checks what is stored once for many shapes. Sharing must not let a small file ask for much work, so a header has no
/// more parts than references, and the headers of all shapes at most twice the references that the rows do.
fn pools(image: &Image, limits: &Limits) -> Result<(), ImageError> {
    let whole = |verdict: Verdict| verdict.map_err(|flaw| flaw.at("shapes".to_owned()));
    whole(require(image.shapes.is_consistent(), "one lies outside its pools"))?;
    each("instruction", image.shapes.instructions(), |it| instruction(it, limits))?;
    each("header", image.shapes.headers(), |it| header(it, limits))?;
    let refs: usize = (0..image.shapes.len() as u32).map(|id| image.shapes.header(ShapeId(id)).refs.len()).sum();
    whole(require(refs <= 2 * (image.rules.refs.len() + image.formulas.refs.len()), "they outweigh their rows"))
}

fn instruction(Instruction { op, operands }: &Instruction, limits: &Limits) -> Verdict {
    let spec = op.spec();
    let is_empty_list = operands.is_empty() && op.is_connective();
    require(spec.operands.admits(operands.len()) && !is_empty_list, "it has the wrong number of operands")?;
    require(spec.ticks != Some(0) || spec.state == StateKept::Nothing, "a window is empty")?;
    Ok(limits.check(Limit::Window, spec.ticks.unwrap_or(0))?)
}

fn header(header: &Header, limits: &Limits) -> Verdict {
    limits.check(Limit::Actions, (header.actions.len() + header.otherwise.len()) as u64)?;
    let has_flow = header.all_actions().any(|(action, _)| matches!(action, Action::Flow(_)));
    let is_alone = header.flow().is_some_and(|flow| flow.ends().next().is_some()) && header.otherwise.is_empty();
    require(!has_flow || is_alone, "a flow has no end, or is not its only action")?;
    let parts = |(action, _): (&Action, _)| match action {
        Action::Emerge { payload, .. } => 1 + payload.len(),
        Action::Spawn { values, .. } => 1 + values.len(),
        _ => 1,
    };
    require(header.all_actions().map(parts).sum::<usize>() <= header.refs.len(), "it has more actions than references")
}

fn durations(shape: Shape) -> Verdict {
    if shape.durations.is_empty() {
        return Ok(());
    }
    let mut own = shape.to_buf();
    let exists = |&(place, _): &(InRow, _)| shape.number_of(place).is_some() || own.count_mut(place).is_some();
    let are_in_order = shape.durations.is_sorted_by(|one, next| one.0 < next.0);
    require(
        are_in_order && shape.durations.iter().all(exists),
        "a duration stands for no count, or for one that has another",
    )
}

struct Checker<'a> {
    image: &'a Image,
    limits: &'a Limits,
    /// That of the shape in hand.
    demand: Demand,
    /// For each register so far, the height of its tree; 0 once it has been read.
    heights: Vec<u32>,
    /// For each comparison of the condition, its ordinal if it has one.
    ordinals: Vec<Option<u32>>,
    /// Each use of a number.
    numbers: Vec<Num>,
    seen: Vec<bool>,
}

impl Checker<'_> {
    fn shape(&mut self, shape: Shape) -> Verdict {
        scope_exists(self.image, shape.scope)?;
        let unused = |&kind| RefDemand { kind, reached: false, written: false, is_meter: false, instances: 0 };
        self.demand.refs.clear();
        self.demand.refs.extend(shape.refs.iter().map(unused));
        (self.demand.scope, self.demand.concerns_populations) = (shape.scope, false);

        self.code(shape)?;
        durations(shape)?;
        shape.all_actions().try_for_each(|(action, _)| self.action(shape.scope, action))?;
        let Attributes { forecast, weighted, weights, .. } = shape.attributes;
        if let Some(track) = forecast {
            self.reference(track, RefKind::Track)?.reached = true;
        }

        require(weighted.is_none_or(|reg| reg <= shape.result), "its weighted register is outside its condition")?;
        require(weights.is_none() || weighted.is_some(), "it has weights, but nothing to weigh")?;
        let weighs = |kind: fn(&Op) -> bool| weighted.is_none_or(|reg| kind(shape.op(reg)));
        let (chain, fusion) = (weighs(|op| matches!(op, Op::Chain)), weighs(|op| matches!(op, Op::Fuse(_))));
        let has_stop = shape.start_and_stop().1.is_some();
        require(!has_stop || shape.attributes.release.is_none(), "it has both `直到` and `解除`")?;
        let ordinals = self.ordinals.iter().flatten().copied();
        require(are_distinct(ordinals.clone(), self.ordinals.len(), &mut self.seen), MISPLACED_ORDINAL)?;
        let (numbered, bare) = (ordinals.count(), Attributes { weighted, weights, ..Attributes::default() });
        self.demand.weights = weights.map(|first| (first, shape.weight_count()));
        self.demand.fits_rule = chain && numbered == self.ordinals.len();
        self.demand.fits_formula =
            fusion && numbered == 0 && shape.attributes == bare && !has_stop && shape.all_actions().next().is_none();
        self.numbers(shape)
    }

    /// The code is a forest: one tree for the condition, and after it one for each amount and payload value. It is read
    /// in one pass, since the processor cannot foresee what each instruction is.
    fn code(&mut self, shape: Shape) -> Verdict {
        require(shape.result.index() < shape.code().len(), "its result is not in its code")?;
        self.heights.clear();
        self.ordinals.clear();
        self.numbers.clear();
        for (at, Instruction { op, operands }) in shape.code() {
            let tallest = operands.iter().try_fold(0, |tallest, &reg| self.read(reg).map(|it| it.max(tallest)))?;
            self.limits.check(Limit::Height, tallest + 1)?;
            self.heights.push(tallest + 1);
            self.op(shape, at, op)?;
            if at == shape.result {
                self.read(shape.result)?;
                self.all_are_read()?;
            }
        }
        for (action, _) in shape.all_actions() {
            action.operands().try_for_each(|reg| self.read(reg).map(drop))?;
        }
        self.all_are_read()
    }

    #[inline]
    fn read(&mut self, reg: Reg) -> Result<u32, Flaw> {
        match self.heights.get_mut(reg.index()).map(std::mem::take) {
            None => Err(Flaw::Invalid("a register is read before it is written")),
            Some(0) => Err(Flaw::Invalid("a register is read twice")),
            Some(height) => Ok(height),
        }
    }

    fn all_are_read(&self) -> Verdict {
        require(self.heights.iter().all(|&height| height == 0), "a register is not read by its own expression")
    }

    #[inline]
    fn op(&mut self, shape: Shape, reg: Reg, op: &Op) -> Verdict {
        if let Some(Reference { at, kind, instance }) = op.spec().reference {
            match kind {
                RefKind::Field => _ = self.place(Place { field: at, instance })?,
                _ => self.reference(at, kind)?.reached |= kind == RefKind::Track,
            }
        }
        self.demand.concerns_populations |= populations::concern(op);
        match *op {
            Op::Number(at) => self.numbers.push(at),
            Op::Until => require(reg == shape.result, "`直到` is not its whole condition")?,
            Op::Forecast(..) => require(shape.attributes.forecast.is_some(), "it reads a forecast outside `若预测`")?,
            Op::Compare(_, softness) => {
                match reg <= shape.result {
                    true => self.ordinals.push(softness.ordinal),
                    false => require(softness.ordinal.is_none(), MISPLACED_ORDINAL)?,
                }
                match softness.basis {
                    Basis::Span(at) if shape.refs.get(at.index()) == Some(&RefKind::Field) => {}
                    Basis::Span(track) | Basis::Slope(track) => _ = self.reference(track, RefKind::Track)?,
                    Basis::Unit | Basis::Counter => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn action(&mut self, scope: Scope, action: &Action) -> Verdict {
        self.demand.concerns_populations |= action.population().is_some();
        if let Timing::Delayed { shortest, longest, .. } = action.timing() {
            require(1 <= shortest && shortest <= longest, "a delay is under 1 Tick, or its ends are swapped")?;
            self.limits.check(Limit::Delay, longest)?;
        }
        match *action {
            Action::Modify(modification) => self.place(modification.target)?.written = true,
            Action::Emerge { event, ref payload, timing } => {
                require(timing != Timing::Feedback, "an event is raised as feedback")?;
                self.reference(event, RefKind::Event)?.written = true;
                for entry in payload {
                    self.reference(entry.key, RefKind::Text)?;
                    self.payload(scope, entry.value)?;
                }
            }
            Action::Mark(text) | Action::Recall(text) => _ = self.reference(text, RefKind::Text)?,
            Action::Record(recording) => {
                self.reference(recording.deviation, RefKind::Deviation)?;
                self.reference(recording.kind, RefKind::Text)?;
            }
            Action::Cancel { rule, .. } => _ = self.reference(rule, RefKind::Rule)?,
            Action::Spawn { state, ref values } => {
                self.reference(state, RefKind::State)?;
                values.iter().try_for_each(|&(field, _)| self.reference(field, RefKind::Field).map(drop))?;
            }
            Action::Remove(state) => _ = self.reference(state, RefKind::State)?,
            Action::Move { state, toward } => {
                self.reference(state, RefKind::State)?;
                toward.map(|(field, _)| self.reference(field, RefKind::Field)).transpose()?;
            }
            Action::Flow(flow) => {
                for (end, _) in flow.ends() {
                    self.place(end)?.written = true;
                }
                if let Some(meter) = flow.meter {
                    self.reference(meter, RefKind::Field)?.is_meter = true;
                }
            }
        }
        Ok(())
    }

    fn payload(&mut self, scope: Scope, payload: Payload) -> Verdict {
        match payload {
            Payload::Value(_) => Ok(()),
            Payload::Text(text) => self.reference(text, RefKind::Text).map(drop),
            Payload::Instance(id) => {
                let state = self.image.states.get(id.index());
                let reached = state.is_some_and(|state| reaches(self.image, scope, state.population.and(Some(id))));
                require(reached, "a payload names the instance of a state that its scope does not reach")
            }
        }
    }

    #[inline]
    fn reference(&mut self, at: Ref, kind: RefKind) -> Result<&mut RefDemand, Flaw> {
        let demand = self.demand.refs.get_mut(at.index()).filter(|demand| demand.kind == kind);
        demand.ok_or(Flaw::Invalid("it uses a reference that it lacks, or one of the wrong kind"))
    }

    #[inline]
    fn place(&mut self, place: Place) -> Result<&mut RefDemand, Flaw> {
        require(place.instance != Some(u32::MAX), "it names an instance that no population has")?;
        let demand = self.reference(place.field, RefKind::Field)?;
        match place.instance {
            Some(instance) => demand.instances = demand.instances.max(instance + 1),
            None => demand.reached = true,
        }
        Ok(demand)
    }

    /// Each number has exactly one use, so that a patch of it changes one thing.
    fn numbers(&mut self, shape: Shape) -> Verdict {
        let claimed = shape.numbers as usize;
        shape.each_attribute(self.ordinals.len() as u32, |at, _| self.numbers.push(at));
        require(self.numbers.len() == claimed, "it has more or fewer numbers than it uses")?;
        let are_sound = are_distinct(self.numbers.iter().map(|at| at.0), claimed, &mut self.seen);
        require(are_sound, "it uses a number twice, or one that it lacks")?;
        let meanings = &mut self.demand.numbers;
        meanings.clear();
        meanings.resize(claimed, Meaning::Free);
        shape.each_amount(|at, meaning| meanings[at.index()] = meaning);
        shape.each_attribute(self.ordinals.len() as u32, |at, meaning| meanings[at.index()] = meaning);
        Ok(())
    }
}

/// Whether these positions are all below `end`, and none comes twice.
fn are_distinct(mut positions: impl Iterator<Item = u32>, end: usize, seen: &mut Vec<bool>) -> bool {
    seen.clear();
    seen.resize(end, false);
    positions.all(|at| seen.get_mut(at as usize).is_some_and(|seen| !std::mem::replace(seen, true)))
}
