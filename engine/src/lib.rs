//! WorldScript for Rust programs: compile or load a program, then feed, step, patch and read its world by name.
//!
//! | To | Use |
//! |---|---|
//! | get a [`Program`] | [`load`], [`Script`], [`ProgramFile`] |
//! | drive a world yourself | [`World`], [`Probe`], [`Event`] |
//! | run tables through it | [`Run`], with [`Input`], [`Schedule`], [`TableWriter`] and [`EventLog`] |
//! | learn what happened | [`Summary`], from a [`Recorder`] and [`Scorer`]s |
//! | run columns in memory through it | [`Frame`], [`FrameWriter`] |
//! | add, move and retire instances | [`Roster`] |
//! | read the JSON that devices send | [`RecordReader`] |
//! | try many patch values and seeds | [`sweep`] |
//! | find the values that suit a table best | [`fit`] |
//! | save a world, resume it, or change its program | [`Capture`], [`Snapshot`], [`Reload`] |
//! | learn why a rule fires or a field moves | [`World::explain`] |
//! | keep the records that meet an untrusted condition | [`filter`] |
//! | make programs of any size to measure | [`workload`] |
//! | run `//!` expectations | [`Script::test`] |

mod difference;
mod directory;
mod duration;
mod edges;
mod error;
mod event;
mod evolution;
mod expectation;
mod experience;
mod explain;
mod files;
pub mod filter;
pub mod fit;
mod grid;
mod input;
mod job;
mod limits;
mod names;
mod number;
mod offload;
mod output;
mod patch;
mod population;
mod quoting;
mod readings;
mod roster;
mod run;
mod score;
mod script;
mod settings;
mod snapshot;
mod summary;
pub mod sweep;
mod table;
mod testing;
mod text;
#[doc(hidden)]
pub mod uplot;
pub mod workload;
mod world;

pub use worldscript_bytecode::{self as bytecode, Limit, Limits, Program};
pub use worldscript_compiler::Compilation;
pub use worldscript_grammar::{Diagnostic, Language, Message, message, shorten};
pub use worldscript_stdlib as stdlib;
pub use worldscript_vm::{self as vm, Departure, Options as WorldOptions};

pub use self::difference::{Change, Difference};
pub use self::directory::Directory;
pub use self::duration::parse_duration;
pub use self::edges::{Edge, Edges, EventEnd, Standing};
pub use self::error::{Error, ErrorKind, Result};
pub use self::event::{Alarm, Deviation, Event, Happening, Instance, Value};
pub use self::evolution::{Evidence, Evolution, EvolvedNumber};
pub use self::experience::{ExperienceLibrary, import as import_experience};
pub use self::explain::Explanation;
pub use self::files::{check_outputs, read_text, write_atomically};
pub use self::grid::Grid;
pub use self::input::{
    ColumnReport, Faults, Input, InputOptions, InputReport, LONGEST_GAP, ORIGIN_ID, Origin, Payload, Record,
    RecordOptions, RecordReader, read_edges, read_instances, read_roster, time_zone,
};
pub use self::job::Job;
pub use self::limits::{footprint, parse_limit};
pub use self::names::{Destination, Member, population_named, sensors, split_names};
pub use self::output::{EventLog, FrameWriter, Sink, TableFormat, TableWriter, Watch};
pub use self::patch::{
    Parameter, Patch, Schedule, is_compiled_in, key_contains, parameters, parse_value, precision_in, tick_in,
};
pub use self::quoting::label;
pub use self::readings::{Label, Readings, Roll};
pub use self::roster::{Enrolment, Review, Roster};
pub use self::run::Run;
pub use self::score::{Score, Scorer};
pub use self::script::{CompileOptions, Finding, Loaded, ProgramFile, Script, load, read_import};
pub use self::settings::{parse_limits, parse_settings, parse_sinks};
pub use self::snapshot::{Capture, Reload, Snapshot};
pub use self::summary::{Ending, History, Raster, Recorder, Series, Summary, Timeline, TimelineKind, Verdicts};
pub use self::table::{Column, Decimal, Format, Frame, KeptSource, MOST_UNPACKED, Reason, Skipped, Source};
pub use self::testing::{Failure, TestReport};
pub use self::text::LONGEST_ROW;
pub use self::world::{Probe, World};
