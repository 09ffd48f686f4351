//! The report: one page with nothing to fetch, whose size has a bound however long the run.

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_text as escaped;
use sha2::{Digest, Sha256};
use worldscript_grammar::{Language, Message, message};

use super::heat_map::HeatMap;
use super::sections::short;
use super::{History, Raster, Series, Summary};
use crate::number::grouped;
use crate::{Grid, uplot};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

impl Summary {
    pub fn to_html(&self, title: &str, language: Language) -> String {
        self.to_html_after(title, &Grid::default(), language)
    }

    /// With a table before all else.
    pub(crate) fn to_html_after(&self, title: &str, preface: &Grid, language: Language) -> String {
        let section = |heading: Message, body: String| match body.as_str() {
            "" => body,
            _ => format!("<section>\n<h2>{}</h2>\n{body}</section>\n", heading.get(language)),
        };
        let warnings = self.warnings().into_iter().map(|warning| paragraph("warning", warning.get(language)));
        let mut body: String = warnings.chain([table(preface)]).collect();
        body += &section(message!("Scores", "评分"), table(&self.score_grid(language)));
        let mut scripts = String::new();
        if let Some(history) = self.history.as_ref().filter(|_| self.ticks > 0) {
            let plots = |all: &[Series]| all.iter().map(|series| series_row(series, language)).collect::<String>();
            body += &section(message!("Grids", "网格"), heat_maps(&history.heat_maps, language));
            let key = message!(
                "For a population the line is the mean, the darker band one standard deviation, and the lighter all instances.",
                "群体的曲线是平均值，深色带是一个标准差，浅色带包含全部实例。"
            );
            let has_spread = history.fields.iter().any(|series| !series.spread[0].is_empty());
            let key = if has_spread { paragraph("note", key.get(language)) } else { String::new() };
            let is_matched = history.fields.iter().any(|series| !series.measured.is_empty());
            let matched = message!("The orange line is what was measured.", "橙色曲线是测量值。");
            let key = if is_matched { key + &paragraph("note", matched.get(language)) } else { key };
            body += &section(message!("Fields", "字段"), plots(&history.fields) + &key);
            body += &section(message!("Events and deviations", "事件与偏差"), timelines(history, self.ticks, language));
            body += &section(message!("Parameters", "参数"), plots(&history.parameters));
            let notes = history.verdicts.describe().into_iter().chain(history.omissions());
            body.extend(notes.map(|note| paragraph("note", note.get(language))));
            let data = history.plot_data(self.ticks, language);
            scripts = format!(
                "<script type=\"application/json\" id=\"data\">{data}</script>\n<script>{}</script>\n<script type=\"module\">{SCRIPT}</script>\n",
                uplot::SCRIPT
            );
        }
        let inputs = self.inputs.iter().map(|input| paragraph("input", &input.describe(language).join("\n    ")));
        body += &section(message!("Input", "输入"), inputs.collect());

        let (title, headline) = (escaped(title), paragraph("note", &self.headline(language)));
        let tag = if language == Language::Chinese { "zh-Hans" } else { "en" };
        let [library, own] = [uplot::SCRIPT, SCRIPT].map(|script| BASE64_STANDARD.encode(Sha256::digest(script)));
        let library_style = uplot::STYLE;
        format!(
            r#"<!doctype html>
<html lang="{tag}">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{library}' 'sha256-{own}'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{library_style}
{STYLE}</style>
<h1>{title}</h1>
{headline}{body}{scripts}</html>
"#
        )
    }
}

fn paragraph(class: &str, text: &str) -> String {
    format!("<p class=\"{class}\">{}</p>\n", escaped(text))
}

fn table(grid: &Grid) -> String {
    let row = |(at, cells): (usize, &Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        format!("<tr>{}\n", cells.iter().map(|cell| format!("<{tag}>{}", escaped(cell))).collect::<String>())
    };
    let rows: String = grid.rows.iter().enumerate().map(row).collect();
    if grid.has_rows() { format!("<table>\n{rows}</table>\n") } else { String::new() }
}

/// The script draws into it.
fn row(kind: &str, name: &str, detail: &str) -> String {
    let (name, detail) = (escaped(name), escaped(detail));
    format!(
        "<div class=\"row\"><div><b>{name}</b><small>{detail}</small></div><div class=\"plot {kind}\"></div></div>\n"
    )
}

fn series_row(series: &Series, language: Language) -> String {
    let [first, last, min, max] =
        [series.first, series.last, series.min, series.max].map(|it| short(it, series.digits));
    let mean = short(series.mean, series.digits.min(6));
    let detail = message!(
        "{first} → {last}, mean {mean}, from {min} to {max}",
        "{first} → {last}，平均 {mean}，最小 {min}，最大 {max}"
    );
    row("series", &series.label(language), detail.get(language))
}

/// Each picture holds its frames one under another, and a style steps through them and through their Ticks.
fn heat_maps(maps: &[HeatMap], language: Language) -> String {
    let Some(frames) = maps.first().map(|map| &map.frames) else { return String::new() };
    let legend = Raster::colours(8).join(",");
    let figure = |map: &HeatMap| {
        let (name, [rows, columns], [low, high]) =
            (escaped(&map.name), map.raster.size, map.range().map(|end| short(end, 4)));
        format!(
            r#"<figure><div class="frame" style="aspect-ratio:{columns}/{rows}"><img class="film" alt="" src="{}"></div>
<figcaption><b>{name}</b> {low} <i style="background:linear-gradient(90deg,{legend})"></i> {high}</figcaption></figure>
"#,
            map.picture()
        )
    };
    let ticks: String = frames.iter().map(|&(tick, _)| format!("Tick {}<br>", grouped(tick))).collect();
    format!(
        r#"<div class="player" style="--frames:{}">
<div class="controls"><label><input type="checkbox"> {}</label><div class="frame"><div class="film">{ticks}</div></div></div>
{}</div>
"#,
        frames.len(),
        message!("Pause", "暂停").get(language),
        maps.iter().map(figure).collect::<String>()
    )
}

fn timelines(history: &History, ticks: u64, language: Language) -> String {
    let rows = history.timelines.iter().map(|timeline| {
        let (Message { english, chinese }, runs) = (timeline.kind.name(), grouped(timeline.runs));
        let share = timeline.share_of(ticks);
        let detail = message!("{english}, began {runs}×, {share} of Ticks", "{chinese}，开始 {runs} 次，占 {share}");
        row("timeline", &timeline.label(language), detail.get(language))
    });
    rows.collect()
}
