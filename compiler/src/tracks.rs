//! Track blocks. Their `若预测` rules are compiled with all the others.

use worldscript_bytecode::{FieldId, Limit, Track, TrackId};
use worldscript_grammar::Span;
use worldscript_grammar::ast::{self, Count, TrackItem};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, tracked_twice, two_horizons, untracked};
use crate::outline::predictions;
use crate::rules::{Origin, Site};

/// A parabola needs three points.
const SHORTEST_WINDOW: u32 = 3;
const DEFAULT_HORIZON: u32 = 3;

impl<'a> Compiler<'a> {
    /// Returns their rules.
    pub fn declare_tracks(&mut self, tracks: &[&'a ast::Track<'a>]) -> Vec<Site<'a>> {
        let mut resolved = Vec::new();
        for &track in tracks {
            let field = self.resolve_field(track.field, None);
            resolved.extend(self.report.take(field).map(|field| (field, track)));
        }
        resolved.sort_by_key(|&(field, track)| (field, track.window.value));

        let mut sites = Vec::new();
        for (id, (field, written)) in (0..).map(TrackId).zip(resolved) {
            let mut track = Track { field, window: written.window.value, horizon: DEFAULT_HORIZON, labels: Vec::new() };
            let filled = self.fill_track(&mut track, written);
            self.report.take(filled);
            self.image.tracks.push(track);
            self.tracks.entry(field).or_default().push(id);
            sites.extend(predictions(written).map(|rule| Site { rule, origin: Origin::Track(id) }));
        }
        sites
    }

    fn fill_track(&mut self, track: &mut Track, written: &ast::Track) -> Checked<()> {
        self.ticks(written.window, SHORTEST_WINDOW)?;
        let mut horizon = None;
        for item in written.items {
            match *item {
                TrackItem::Label(_, label) => track.labels.push(self.text(label.text(self.source))),
                TrackItem::Horizon(ticks) => self.set_horizon(&mut horizon, ticks)?,
                TrackItem::Prediction(_) => {}
            }
        }
        track.horizon = horizon.map_or(DEFAULT_HORIZON, |ticks| ticks.value);
        Ok(())
    }

    /// A Track, like each of its rules, looks only one distance ahead.
    pub fn set_horizon(&self, horizon: &mut Option<Count>, ticks: Count) -> Checked<()> {
        self.ticks(ticks, 1)?;
        match horizon.replace(ticks) {
            Some(first) if first.value != ticks.value => Err(two_horizons(ticks.span, first.value)),
            _ => Ok(()),
        }
    }

    fn ticks(&self, count: Count, least: u32) -> Checked<u32> {
        self.keep_to(Limit::Window, count.value.into(), count.span)?;
        self.whole(count.span, Some(count.value.into()), least..=self.options.limits.window)
    }

    /// The Track whose projections `field.趋势` reads.
    pub fn track_of(&self, field: FieldId, span: Span) -> Checked<TrackId> {
        match self.tracks.get(&field).map(Vec::as_slice) {
            Some(&[track]) => Ok(track),
            Some(_) => Err(tracked_twice(span, self.field_name(field))),
            None => Err(untracked(span, self.field_name(field))),
        }
    }
}
