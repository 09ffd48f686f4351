//! Groups of options that several commands take.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use worldscript::{
    CompileOptions, Decimal, Format, Input, InputOptions, InputReport, Patch, Program, Result, Source, World,
    WorldOptions, parse_duration, parse_settings, parse_value, read_instances,
};

use crate::console::Console;
use crate::interrupt::StandardInput;
use crate::limits::Limiting;
use crate::resume::Start;

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// Treat every warning as an error
    #[arg(long)]
    strict: bool,
    /// Allow evolution to switch rules on and off (新增规则, 淘汰)
    #[arg(long)]
    allow_rule_evolution: bool,
    #[command(flatten)]
    pub limiting: Limiting,
}

impl Compiling {
    pub fn options(&self, console: &Console) -> Result<CompileOptions> {
        let limits = self.limiting.limits()?;
        let Self { strict, allow_rule_evolution, .. } = *self;
        Ok(CompileOptions { strict, allow_rule_evolution, verbose: false, colored: console.colored, limits })
    }

    /// Loads a source or an image, and shows its warnings.
    pub fn load(&self, path: &Path, console: &Console) -> Result<Arc<Program>> {
        let loaded = worldscript::load(path, &self.options(console)?)?;
        console.aside(loaded.warnings.get(console.language));
        Ok(loaded.program)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Patch a number before Tick 1, after --config; `ws params` lists the keys
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl Settings {
    /// In the order in which they apply, each with where it comes from.
    pub fn patches(&self, compiling: &Compiling) -> Result<Vec<(String, Patch)>> {
        let mut patches = Vec::from_iter(compiling.limiting.read_config(parse_settings)?);
        let set = self.set.iter().map(|(key, value)| Ok((key.clone(), parse_value(key, value)?)));
        patches.push(("--set".to_owned(), set.collect::<Result<_>>()?));
        Ok(patches)
    }
}

/// One world, new or resumed, and what it is fed.
#[derive(Args)]
pub struct Setup {
    #[command(flatten)]
    pub start: Start,
    #[command(flatten)]
    pub makings: Makings,
}

impl Setup {
    /// The world before Tick 1, and the account of its instance tables.
    pub fn world(&self, console: &Console) -> Result<(World, Vec<InputReport>)> {
        let (program, options, reports) = self.makings.load(console)?;
        Ok((self.build(program, options, console)?, reports))
    }

    /// The same world, from what [`Makings::load`] gave.
    pub fn build(&self, program: Arc<Program>, options: WorldOptions, console: &Console) -> Result<World> {
        let mut world = self.start.world((&self.makings.program, program), options, console)?;
        for (origin, patch) in self.makings.patches()? {
            world.patch(&patch).map_err(|error| error.at(origin))?;
        }
        Ok(world)
    }
}

/// Everything but the seed that decides what a world is and what it is fed.
#[derive(Args)]
pub struct Makings {
    /// A .ws source or a .wsb image
    pub program: PathBuf,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub tables: Tables,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    pub compiling: Compiling,
}

impl Makings {
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        let instances = self.tables.instances.iter().map(|(_, file)| Path::new(file));
        [Some(&self.program), self.tables.input.as_ref(), self.compiling.limiting.config.as_ref()]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
            .chain(instances)
    }

    /// What a world is made from, and the account of its instance tables.
    pub fn load(&self, console: &Console) -> Result<(Arc<Program>, WorldOptions, Vec<InputReport>)> {
        let program = self.compiling.load(&self.program, console)?;
        let tables = self.tables.instances.iter().map(|(state, file)| Ok((state.clone(), source(Path::new(file))?)));
        let CompileOptions { allow_rule_evolution, limits, .. } = self.compiling.options(console)?;
        let (census, reports) =
            read_instances(&program, tables.collect::<Result<_>>()?, &self.tables.format(), &limits)?;

        let threads = self.threads.unwrap_or(0).into();
        let options = WorldOptions { threads, census, allow_rule_evolution, limits, ..WorldOptions::default() };
        Ok((program, options, reports))
    }

    /// As [`Settings::patches`], after the length of a Tick.
    pub fn patches(&self) -> Result<Vec<(String, Patch)>> {
        let mut patches = self.settings.patches(&self.compiling)?;
        patches.insert(0, ("--tick".to_owned(), self.tables.input_options().tick_length()));
        Ok(patches)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct Tables {
    /// Readings as CSV, TSV or JSON Lines, a row for each Tick; - is standard input
    #[arg(short, long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Feed a column to a field of another name
    #[arg(long, value_name = "COLUMN=FIELD", value_parser = ending_in_assignment, requires = "input")]
    map: Vec<(String, String)>,
    /// A population's instances: a row each, with an optional id, parent and initial values
    #[arg(long, value_name = "STATE=FILE", value_parser = assignment)]
    instances: Vec<(String, String)>,
    /// A number or text that means "no reading", such as -200
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// The number that a text label stands for, such as 'not fire=0'
    #[arg(long = "value", value_name = "LABEL=NUMBER", value_parser = label, allow_hyphen_values = true)]
    values: Vec<(String, f64)>,
    /// The column of timestamps, or several such as year,month,day,hour
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', requires = "input")]
    time: Vec<String>,
    /// How times are written: a pattern such as '%d/%m/%Y %H:%M', seconds, milliseconds or excel
    #[arg(long, value_name = "FORMAT", requires = "time")]
    time_format: Option<String>,
    /// Place rows in Ticks of this length, such as 1h, by their --time
    #[arg(long, value_name = "LENGTH", value_parser = parse_duration, requires = "time")]
    tick: Option<Duration>,
    /// The decimal mark, where the table leaves it in doubt
    #[arg(long, value_name = "MARK", value_parser = PossibleValuesParser::new(["point", "comma"]).map(decimal))]
    decimal: Option<Decimal>,
    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The encoding of tables, such as gbk or windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl Tables {
    fn format(&self) -> Format {
        let (missing, values, encoding) = (self.missing.clone(), self.values.clone(), self.encoding.clone());
        Format { missing, values, encoding, decimal: self.decimal, delimiter: self.delimiter }
    }

    pub fn input_options(&self) -> InputOptions {
        let (map, time, time_format) = (self.map.clone(), self.time.clone(), self.time_format.clone());
        InputOptions { format: self.format(), map, time, time_format, tick: self.tick, labels: Vec::new() }
    }

    pub fn source(&self) -> Result<Option<Source>> {
        self.input.as_deref().map(source).transpose()
    }

    pub fn open_input(&self, world: &World) -> Result<Option<Input>> {
        self.source()?.map(|source| Input::open(source, world, self.input_options())).transpose()
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn source(path: &Path) -> Result<Source> {
    if is_standard_stream(path) {
        Ok(Source::stream("standard input", StandardInput::new()))
    } else {
        Source::file(path)
    }
}

const EQUALS: [char; 2] = ['=', '＝'];

fn sides(split: Option<(&str, &str)>) -> Result<(String, String), String> {
    let sides = split.map(|(left, right)| (left.trim().to_owned(), right.trim().to_owned()));
    sides
        .filter(|(left, right)| !left.is_empty() && !right.is_empty())
        .ok_or("it needs two parts with = between them".to_owned())
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    sides(text.split_once(EQUALS))
}

/// The left side is a table's own text, which may hold `=`.
fn ending_in_assignment(text: &str) -> Result<(String, String), String> {
    sides(text.rsplit_once(EQUALS))
}

fn label(text: &str) -> Result<(String, f64), String> {
    let (label, number) = ending_in_assignment(text)?;
    parse_value(&label, &number).map(|number| (label, number)).map_err(|error| error.to_string())
}

fn decimal(name: String) -> Decimal {
    if name == "comma" { Decimal::Comma } else { Decimal::Point }
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("it must be one ASCII character, or `tab`".to_owned()),
    }
}
