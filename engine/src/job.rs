//! What a run is to do, apart from the world that does it.

use crate::{Input, InputOptions, Result, Run, Schedule, Scorer, Source};

/// The same job can be given to many worlds of one program.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// As [`Run::ticks`].
    pub ticks: Option<u64>,
    /// Its labels are taken from `scores`.
    pub input: InputOptions,
    pub patches: Schedule,
    /// Events, each with the column of labels to score it against.
    pub scores: Vec<(String, String)>,
}

impl Job {
    /// Gives a new run its Ticks, input, patches and scorers.
    pub fn assign(&self, run: &mut Run, source: Option<Source>) -> Result<()> {
        run.ticks = self.ticks;
        run.patches = self.patches.clone();
        run.patches.skip_to(run.world.tick());
        let scorers = self.scores.iter().map(|(event, column)| Scorer::new(&run.world, event, column));
        run.scorers = scorers.collect::<Result<_>>().map_err(|error| error.at("--score"))?;
        let labels = self.scores.iter().map(|(_, column)| column.clone()).collect();
        let options = InputOptions { labels, ..self.input.clone() };
        run.input = source.map(|source| Input::open(source, &run.world, options)).transpose()?;
        Ok(())
    }
}
