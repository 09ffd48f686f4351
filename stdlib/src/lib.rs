//! The built-in names of WorldScript, each with its Chinese and English spelling and its meaning in one place,
//! and what every stage of the toolchain shares: [`Limits`], [`Precision`] and [`Threads`].
//!
//! Images store these enums by position, so a new variant goes at the end.

#[macro_use]
mod vocabulary;

mod attribute;
mod calendar;
mod colour;
mod deviation;
mod duration;
mod fold;
mod function;
mod gauge;
mod interval;
mod level;
mod limits;
mod math;
mod numbers;
mod precision;
mod setting;
mod statistic;
mod term;
mod threads;
mod trend;
mod unit;

pub use attribute::{
    Combination, DelayAttribute, DeviationAttribute, FieldAttribute, LinkAttribute, RuleAttribute, Sampling,
    StateAttribute,
};
pub use calendar::{DAY, SECOND, Stamp, Zone};
pub use colour::Colour;
pub use deviation::{Automatic, Status};
pub use duration::Duration;
pub use fold::{FULL_WIDTH_LEAD, fold, fold_char, narrow};
pub use function::{Function, SpecialForm};
pub use gauge::{BuiltinState, Gauge};
pub use interval::{Interval, Sign};
pub use level::Level;
pub use limits::{Limit, LimitError, Limits};
pub use math::{Bilingual, Definition, MOST_OPERANDS, Math, Precedence, Syntax, UnitRule};
pub use numbers::{LARGEST, TOLERANCE};
pub use precision::{FloatVec, Floats, Precision};
pub use setting::Setting;
pub use statistic::Statistic;
pub use term::{Axis, Term};
pub use threads::Threads;
pub use trend::Projection;
pub use unit::{TimeUnit, Unit, normalise_unit};
pub use vocabulary::Vocabulary;
