//! Proves, in linear time, everything that the VM takes for granted about an image.
//!
//! Each stage trusts the ones before it: declarations, then shapes, then the rows that fill them, then the order of
//! computed fields, and last the slots that may evolve. None trusts the names, which are checked beside them.

mod declarations;
mod evolution;
mod names;
mod order;
mod populations;
mod rows;
mod shapes;

pub(crate) use evolution::evolutions;

use worldscript_stdlib::Threads;

use crate::starts::RowStarts;
use crate::{Image, ImageError, LimitError, Limits, Scope};

/// From this many rules on, an image repays more threads.
const MANY_RULES: usize = 20_000;

/// What is wrong, before it is known where.
enum Flaw {
    Invalid(&'static str),
    Limit(LimitError),
}

type Verdict = Result<(), Flaw>;

impl From<LimitError> for Flaw {
    fn from(excess: LimitError) -> Self {
        Self::Limit(excess)
    }
}

impl Flaw {
    #[cold]
    fn at(self, place: String) -> ImageError {
        match self {
            Self::Invalid(cause) => ImageError::Invalid { place, cause },
            Self::Limit(excess) => ImageError::Limit { place, excess },
        }
    }
}

#[inline]
fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(Flaw::Invalid(otherwise)) }
}

/// Checks each item, and names the first that fails as the disassembler numbers it.
fn each<T>(noun: &str, items: impl IntoIterator<Item = T>, check: impl FnMut(T) -> Verdict) -> Result<(), ImageError> {
    each_from(0, noun, items, check)
}

/// The same for items that are numbered from `first` on.
fn each_from<T>(
    first: usize,
    noun: &str,
    items: impl IntoIterator<Item = T>,
    mut check: impl FnMut(T) -> Verdict,
) -> Result<(), ImageError> {
    (items.into_iter().zip(first..))
        .try_for_each(|(item, at)| check(item).map_err(|flaw| flaw.at(format!("{noun} {at}"))))
}

fn scope_exists(image: &Image, scope: Scope) -> Verdict {
    let exists = scope.is_none_or(|id| image.states.get(id.index()).is_some_and(|state| state.population.is_some()));
    require(exists, "its scope is no population")
}

/// Whether each instance of `scope` has one instance of `other` that it is or belongs to.
#[inline]
fn reaches(image: &Image, scope: Scope, other: Scope) -> bool {
    other.is_none() || image.lineage(scope).any(|ancestor| ancestor == other)
}

/// Gives where the rows of the rules and of the formulas start.
pub(crate) fn image(image: &Image, limits: &Limits) -> Result<[RowStarts; 2], ImageError> {
    declarations::check(image, limits)?;
    let threads = Threads::if_worth(image.rule_names.len() >= MANY_RULES, 0);
    let code = || {
        let demands = shapes::check(image, limits, threads)?;
        let [rules, formulas] = rows::check(image, &demands, threads)?;
        order::check(image, &formulas)?;
        Ok([rules, formulas])
    };
    let (starts, names) = threads.join(code, || names::check(image, limits));
    names.and(starts)
}
