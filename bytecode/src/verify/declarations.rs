//! Everything that is not code or a name: texts, scales, states, fields, links and Tracks.

use worldscript_stdlib::Interval;

use super::{Flaw, Verdict, each, reaches, require, scope_exists};
use crate::patch::Bounds;
use crate::{
    Aggregation, Field, FieldId, Image, ImageError, InBlock, Initial, Limit, Limits, Link, LinkKind, Parameter, Role,
    Scale, Schedule, Slew, State, StateId, TextId, Topology, Track,
};

pub(super) fn check(image: &Image, limits: &Limits) -> Result<(), ImageError> {
    each("setting", &image.settings, |&(setting, value)| {
        require(Bounds::of(setting).admits(value, image.precision), "it is out of bounds")
    })?;
    each("setting", image.settings.windows(2), |pair| require(pair[0].0 < pair[1].0, "the next is not a later one"))?;
    let mut start = 0;
    each("text", &image.texts.ends, |&end| {
        let range = std::mem::replace(&mut start, end as usize)..end as usize;
        require(image.texts.joined.get(range).is_some(), "its ends are out of order or inside a character")
    })?;
    each("scale", &image.scales, |it| scale(image, it))?;
    populations(image, limits)?;
    each("field", &image.fields, |it| field(image, it))?;
    each("field", image.fields.windows(2), |pair| {
        require(pair[0].state <= pair[1].state, "the next is of an earlier state")
    })?;
    each("state", (0..).zip(&image.states), |(id, state)| {
        require(!state.scalar || image.fields_of(StateId(id)).len() == 1, "it is scalar, but has not exactly one field")
    })?;
    each("intake", &image.intakes, |intake| {
        field_exists(image, intake.field)?;
        require(intake.missing.iter().all(|number| number.is_finite()), "a missing value is not a number")
    })?;
    each("intake", image.intakes.windows(2), |pair| require(pair[0].field < pair[1].field, "the next is no later"))?;
    each("parameter", &image.parameters, |it| parameter(image, it))?;
    each("event", &image.events, |event| scope_exists(image, event.scope))?;
    each("deviation", &image.deviations, |deviation| scope_exists(image, deviation.scope))?;
    each("link", &image.links, |it| link(image, it))?;
    each("link", image.links.windows(2), |pair| {
        require(pair[0].target <= pair[1].target, "the next has an earlier target")
    })?;
    each("Track", &image.tracks, |it| track(image, limits, it))?;
    each("duration", &image.durations, |&(place, _)| {
        let exists = match place {
            InBlock::Window(track) | InBlock::Horizon(track) => track.index() < image.tracks.len(),
            InBlock::Period(nth) => {
                image.evolutions.get(nth as usize).is_some_and(|it| matches!(it.schedule, Schedule::Every(_)))
            }
            InBlock::Past(nth, line) => {
                image.evolutions.get(nth as usize).is_some_and(|it| (line as usize) < it.searches.len())
            }
        };
        require(exists, "it stands for a count that does not exist")
    })?;
    each("time zone", image.timezone, |name| {
        text_exists(image, name)?;
        require(image.zone().is_some(), "this release does not know it")
    })?;
    each("unit clash", &image.unit_clashes, |&words| text_exists(image, words))
}

pub(super) fn text_exists(image: &Image, text: TextId) -> Verdict {
    require(text.index() < image.texts.ends.len(), "it names a text that does not exist")
}

fn field_exists(image: &Image, field: FieldId) -> Verdict {
    require(field.index() < image.fields.len(), "it names a field that does not exist")
}

fn scale(image: &Image, scale: &Scale) -> Verdict {
    let is_end = |end: f64, open: f64| end == open || Bounds::ANY.admits(end, image.precision);
    require(
        is_end(scale.low, f64::NEG_INFINITY) && is_end(scale.high, f64::INFINITY),
        "an end is neither open nor a number within ±1e30",
    )?;
    let Interval { low, high } = scale.rounded(image.precision).interval();
    require(Bounds::SPAN.admits(high - low, image.precision), "it is empty, or narrower than 1e-20")?;
    scale.unit.map_or(Ok(()), |unit| text_exists(image, unit))
}

fn populations(image: &Image, limits: &Limits) -> Result<(), ImageError> {
    let mut instances = 0;
    each("state", &image.states, |State { population, .. }| {
        let Some(population) = population else { return Ok(()) };
        require(population.capacity() >= population.count.max(1), "it has no room for its instances")?;
        if let Topology::Grid { columns, .. } = population.topology {
            let is_whole = population.count.checked_rem(columns) == Some(0) && population.ceiling.is_none();
            require(is_whole, "it is a grid, but its instances do not fill whole rows for good")?;
        }
        instances += u64::from(population.capacity());
        limits.check(Limit::Instances, instances)?;
        scope_exists(image, population.parent)
    })?;
    each("state", (0..).zip(&image.states), |(id, state)| {
        let populations = image.lineage(state.population.and(Some(StateId(id)))).flatten();
        populations.zip(1u32..).try_for_each(|(ancestor, depth)| {
            let circles = depth > 1 && ancestor.0 == id || depth as usize > image.states.len();
            require(!circles, "it or an ancestor belongs to itself")?;
            Ok(limits.check(Limit::PopulationDepth, depth)?)
        })
    })
}

fn field(image: &Image, field: &Field) -> Verdict {
    let state = image.states.get(field.state.index()).ok_or(Flaw::Invalid("its state does not exist"))?;
    let scale = image.scales.get(field.scale.index()).ok_or(Flaw::Invalid("its scale does not exist"))?;
    if let Initial::Between([least, most]) = field.initial {
        let Interval { low, high } = scale.interval();
        let is_on_scale = |value| Bounds::new(low, high).admits(value, image.precision);
        require(is_on_scale(least) && is_on_scale(most) && least <= most, "its initial values are not on its scale")?;
    }
    require(scale.span().is_some() || field.slew == Slew::Instant, "it has a Δmax, but no span")?;
    require(
        field.delta_max().is_none_or(|share| Bounds::DELTA_MAX.admits(share, image.precision)),
        "its Δmax is out of bounds",
    )?;
    require(field.role != Role::Outside || state.population.is_none(), "it is an outside input in a population")
}

fn parameter(image: &Image, parameter: &Parameter) -> Verdict {
    let [low, high] = parameter.bounds.unwrap_or([Bounds::ANY.low, Bounds::ANY.high]);
    require(
        Bounds::ANY.admits(low, image.precision) && Bounds::ANY.admits(high, image.precision),
        "a bound is not a number within ±1e30",
    )?;
    require(Bounds::new(low, high).admits(parameter.value, image.precision), "its value is out of its bounds")?;
    require(Bounds::SPAN.admits(parameter.span, image.precision), "its span is that of no scale")
}

fn link(image: &Image, link: &Link) -> Verdict {
    field_exists(image, link.source)?;
    field_exists(image, link.target)?;
    require(Bounds::UNSIGNED.admits(link.coefficient, image.precision), "its coefficient is out of bounds")?;
    let (source, target, role) = (image.scope(link.source), image.scope(link.target), image.field(link.target).role);
    match link.kind {
        LinkKind::Aggregate { mode, .. } => {
            if let Aggregation::Weighted(weight) = mode {
                field_exists(image, weight)?;
                require(reaches(image, source, image.scope(weight)), "its source does not reach its weight")?;
            }
            require(role == Role::Aggregated, "it aggregates into a field that is not aggregated")?;
            require(reaches(image, source, target), "its source does not belong to its target")
        }
        LinkKind::Constrain => {
            require(role == Role::Plain, "it constrains a field that is not plain")?;
            require(reaches(image, target, source), "its target does not belong to its source")
        }
    }
}

fn track(image: &Image, limits: &Limits, track: &Track) -> Verdict {
    field_exists(image, track.field)?;
    require(track.window >= Track::SHORTEST_WINDOW, "its window is under 3 Ticks")?;
    limits.check(Limit::Window, track.window.max(track.horizon))?;
    track.labels.iter().try_for_each(|&label| text_exists(image, label))
}
