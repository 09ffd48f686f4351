//! A sweep's results: one row for each run.

use foldhash::HashSet;

use super::Sweep;
use crate::number::significant;
use crate::{Column, Ending, Frame, Score, Summary, Watch, World};

type Measure = (&'static str, fn(&Score) -> Option<f64>);

const MEASURES: [Measure; 10] = [
    ("hits", |score| Some(score.hits as f64)),
    ("misses", |score| Some(score.misses as f64)),
    ("false_alarms", |score| Some(score.false_alarms as f64)),
    ("correct_rejections", |score| Some(score.correct_rejections as f64)),
    ("accuracy", |score| score.accuracy),
    ("precision", |score| score.precision),
    ("recall", |score| score.recall),
    ("episodes", |score| Some(score.episodes as f64)),
    ("episodes_caught", |score| Some(score.episodes_caught as f64)),
    ("mean_lead", |score| score.mean_lead),
];

pub(super) struct Row {
    pub run: usize,
    ticks: u64,
    collapsed: bool,
    /// The scores, then the final values.
    results: Vec<f64>,
}

impl Row {
    pub fn new(run: usize, summary: &Summary, world: &World, watch: &Watch) -> Self {
        let scores = summary.scores.iter().flat_map(|score| MEASURES.map(|(_, measure)| measure(score)));
        let scores = scores.map(|number| number.map_or(f64::NAN, |number| significant(number, 6)));
        let finals = watch.columns.iter().map(|column| column.probe.round(column.mean(world)));
        let collapsed = summary.ending == Ending::Collapsed;
        Self { run, ticks: summary.ticks, collapsed, results: scores.chain(finals).collect() }
    }
}

impl Sweep {
    pub(super) fn table(&self, rows: &[Row]) -> Frame {
        let (plan, scores) = (&self.design.plan, &self.design.job.scores);
        let integers = |cell: &dyn Fn(&Row) -> u64| rows.iter().map(|row| cell(row) as i64).collect();
        let mut columns = vec![
            ("run".to_owned(), Column::Integers(integers(&|row| row.run as u64))),
            ("seed".to_owned(), Column::Integers(integers(&|row| plan.seed_of(row.run)))),
        ];
        let mut varied = vec![Vec::new(); plan.vary.len()];
        for row in rows {
            varied.iter_mut().zip(plan.patch_of(row.run)).for_each(|(cells, (_, value))| cells.push(value));
        }
        columns.extend(plan.vary.iter().zip(varied).map(|((key, _), cells)| (key.clone(), Column::Numbers(cells))));
        let words = ["done", "collapsed"].map(str::to_owned).into();
        columns.push(("ticks".to_owned(), Column::Integers(integers(&|row| row.ticks))));
        columns.push(("ending".to_owned(), Column::Texts { words, codes: integers(&|row| row.collapsed.into()) }));

        let scores = scores.iter().flat_map(|(event, _)| MEASURES.map(|(measure, _)| format!("{event}.{measure}")));
        let finals = self.watch.columns.iter().map(|column| match column.each {
            Some(_) => format!("mean({})", column.probe.name),
            None => column.probe.name.clone(),
        });
        let results = |at: usize| Column::Numbers(rows.iter().map(|row| row.results[at]).collect());
        columns.extend(scores.chain(finals).enumerate().map(|(at, name)| (name, results(at))));

        // A parameter can be both varied and watched, and an event scored twice.
        let mut taken = HashSet::default();
        for (name, _) in &mut columns {
            while !taken.insert(name.clone()) {
                name.push('\'');
            }
        }
        Frame { columns }
    }
}
