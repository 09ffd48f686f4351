//! The first lines of links and Tracks.

use worldscript_stdlib::{Combination, LinkAttribute};

use super::{Spelling, numeral};
use crate::{Aggregation, Image, LinkId, LinkKind, PatchTable, Slot, TrackId};

impl Image {
    /// `Link 单车.车速 聚合→ 路段.均速 (方式=平均, 系数=1)`, with the coefficient that it has now.
    pub fn link_words(&self, id: LinkId, patches: &PatchTable, spelling: Spelling) -> String {
        let link = &self.links[id.index()];
        let (source, target) = (self.field_name(link.source), self.field_name(link.target));
        let arrow = if link.inverted { "↓" } else { "" };
        let value = numeral(patches.get(Slot::Link(id)).unwrap_or(link.coefficient), self.precision);
        let coefficient = format!("{}={value}", spelling.of(LinkAttribute::Coefficient));
        let LinkKind::Aggregate { mode, .. } = link.kind else {
            return format!("Link {source} {} {target}{arrow} ({coefficient})", spelling.pick("约束→", "constrain→"));
        };
        let mode = match mode {
            Aggregation::Mean => spelling.of(Combination::Mean).to_owned(),
            Aggregation::Sum => spelling.of(Combination::Sum).to_owned(),
            Aggregation::Greatest => spelling.of(Combination::Greatest).to_owned(),
            Aggregation::Least => spelling.of(Combination::Least).to_owned(),
            Aggregation::Weighted(by) => format!("{}({})", spelling.of(Combination::Weighted), self.field_name(by)),
        };
        let (verb, attribute) = (spelling.pick("聚合→", "aggregate→"), spelling.of(LinkAttribute::Mode));
        format!("Link {source}{arrow} {verb} {target} ({attribute}={mode}, {coefficient})")
    }

    /// `Track 环境.温度 持续6个Tick`.
    pub fn track_words(&self, id: TrackId, spelling: Spelling) -> String {
        let track = &self.tracks[id.index()];
        let (before, after) = (spelling.pick("持续", "for "), spelling.pick("个Tick", " ticks"));
        format!("Track {} {before}{}{after}", self.field_name(track.field), track.window)
    }
}
