//! What happened in a run: as data, for a terminal, and as a page.

mod episodes;
mod heat_map;
mod history;
mod page;
mod plot_data;
mod raster;
mod recorder;
mod sections;
mod terminal;
mod verdicts;

use serde::Serialize;
use worldscript_grammar::Message;

pub use self::history::{History, Series, Timeline, TimelineKind};
pub use self::raster::Raster;
pub use self::recorder::Recorder;
pub(crate) use self::sections::short;
pub use self::verdicts::Verdicts;
use crate::{InputReport, Score};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The Ticks that were asked for have run, or the input has ended.
    Done,
    Interrupted,
    /// The protective stop.
    Collapsed,
}

/// What happened in a run.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub ticks: u64,
    pub ending: Ending,
    pub inputs: Vec<InputReport>,
    #[serde(flatten)]
    pub history: Option<History>,
    pub scores: Vec<Score>,
    #[serde(skip)]
    pub(crate) remarks: Vec<Message>,
}

impl Summary {
    /// Everything that the user should know before trusting the results.
    pub fn warnings(&self) -> Vec<Message> {
        self.inputs.iter().flat_map(InputReport::warnings).chain(self.remarks.iter().cloned()).collect()
    }
}
