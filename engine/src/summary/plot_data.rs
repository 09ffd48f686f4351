//! What the report's script draws, as JSON.

use serde_json::{Value, json};
use worldscript_grammar::Language;

use super::history::Point;
use super::{History, Series, Timeline};
use crate::number::significant;

impl History {
    /// Safe inside a `script` element, since it has no `<`.
    pub(super) fn plot_data(&self, ticks: u64, language: Language) -> String {
        let stamps: Option<Vec<_>> = self.times.iter().map(|(_, stamp)| *stamp).collect();
        let stamps = stamps.filter(|stamps| stamps.is_sorted_by(|one, next| one.micros < next.micros));
        let data = json!({
            "first_tick": self.first_tick,
            "ticks": ticks,
            "stride": self.stride,
            "times": Vec::from_iter(self.times.iter().map(|(time, _)| time)),
            // The axis keeps to the first offset, so that it never runs backward.
            "clock": stamps.map(|stamps| {
                let offset = stamps.first().and_then(|first| first.offset).unwrap_or(0);
                Vec::from_iter(stamps.iter().map(|stamp| stamp.micros as f64 / 1e3 + f64::from(offset) * 1e3))
            }),
            "series": Vec::from_iter(self.fields.iter().chain(&self.parameters).map(Series::plot_data)),
            "timelines": Vec::from_iter(self.timelines.iter().map(|it| self.timeline_data(it, ticks, language))),
        });
        data.to_string().replace('<', "\\u003c")
    }

    fn timeline_data(&self, timeline: &Timeline, ticks: u64, language: Language) -> Value {
        let shares =
            (0..timeline.points.len()).map(|point| significant(self.share(timeline, point..point + 1, ticks), 2));
        json!({
            "name": timeline.label(language),
            "kind": timeline.kind,
            "shares": Vec::from_iter(shares),
            "episodes": timeline.episodes.all,
            "is_cut": timeline.episodes.is_cut,
        })
    }
}

impl Series {
    /// A band goes from each point's least value to its greatest, so that no spike is lost.
    fn plot_data(&self) -> Value {
        let column = |points: &[Point], part: fn(Point) -> f64, digits| {
            Vec::from_iter(points.iter().map(|&it| (!it.mean().is_nan()).then(|| significant(part(it), digits))))
        };
        let line = |points: &[Point]| {
            // A mean has more digits than are worth reading, unless it is of one reading.
            let is_band = points.iter().any(|point| point.min < point.max);
            column(points, Point::mean, if is_band { self.digits.min(6) } else { self.digits })
        };
        let band = |points: &[Point]| {
            let edges = || [column(points, |it| it.min, self.digits), column(points, |it| it.max, self.digits)];
            points.iter().any(|point| point.min < point.max).then(edges)
        };
        let [all, usual] = &self.spread;
        json!({
            "line": line(&self.points),
            "band": band(&self.points),
            "all": band(all),
            "usual": band(usual),
            "measured": (!self.measured.is_empty()).then(|| line(&self.measured)),
        })
    }
}
