//! Track blocks. Their `若预测` rules are compiled with all the others.

use worldscript_bytecode::{FieldId, Limit, Track, TrackId};
use worldscript_grammar::Span;
use worldscript_grammar::ast::{self, Count, TrackItem};

use crate::context::Context;
use crate::diagnostics::{Checked, tracked_twice, two_horizons, untracked};
use crate::module::Module;
use crate::names::Lookup;
use crate::outline::predictions;
use crate::rules::{Origin, Site};

/// A parabola needs three points.
const SHORTEST_WINDOW: u32 = 3;
const DEFAULT_HORIZON: u32 = 3;

/// Returns their rules.
pub fn declare<'a>(cx: &'a Context<'a>, module: &mut Module<'a>, tracks: &[&'a ast::Track<'a>]) -> Vec<Site<'a>> {
    let mut resolved = Vec::new();
    for &track in tracks {
        let field = module.lookup(cx).resolve_field(track.field, None);
        resolved.extend(cx.report().take(field).map(|field| (field, track)));
    }
    resolved.sort_by_key(|&(field, track)| (field, track.window.value));

    let mut sites = Vec::new();
    for (id, (field, written)) in (0..).map(TrackId).zip(resolved) {
        let mut track = Track { field, window: written.window.value, horizon: DEFAULT_HORIZON, labels: Vec::new() };
        let filled = fill(cx, module, &mut track, written);
        cx.report().take(filled);
        module.image.tracks.push(track);
        module.symbols.add_track(field, id);
        sites.extend(predictions(written).map(|rule| Site { rule, origin: Origin::Track(id) }));
    }
    sites
}

fn fill<'a>(cx: &Context<'a>, module: &mut Module<'a>, track: &mut Track, written: &ast::Track) -> Checked<()> {
    check_ticks(cx, written.window, SHORTEST_WINDOW)?;
    let mut horizon = None;
    for item in written.items {
        match *item {
            TrackItem::Label(_, label) => track.labels.push(module.text(cx.text(label))),
            TrackItem::Horizon(ticks) => set_horizon(cx, &mut horizon, ticks)?,
            TrackItem::Prediction(_) => {}
        }
    }
    track.horizon = horizon.map_or(DEFAULT_HORIZON, |ticks| ticks.value);
    Ok(())
}

/// A Track, like each of its rules, looks only one distance ahead.
pub fn set_horizon(cx: &Context, horizon: &mut Option<Count>, ticks: Count) -> Checked<()> {
    check_ticks(cx, ticks, 1)?;
    match horizon.replace(ticks) {
        Some(first) if first.value != ticks.value => Err(two_horizons(ticks.span, first.value)),
        _ => Ok(()),
    }
}

fn check_ticks(cx: &Context, count: Count, least: u32) -> Checked<u32> {
    cx.keep_to(Limit::Window, count.value.into(), count.span)?;
    cx.whole(count.span, Some(count.value.into()), least..=cx.options().limits.window)
}

/// The Track whose projections `field.趋势` reads.
pub fn track_of(names: Lookup, field: FieldId, span: Span) -> Checked<TrackId> {
    match *names.symbols.tracks(field) {
        [track] => Ok(track),
        [] => Err(untracked(span, names.field_name(field))),
        _ => Err(tracked_twice(span, names.field_name(field))),
    }
}
