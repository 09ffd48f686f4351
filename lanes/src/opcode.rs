//! The instructions, and the one table of their signatures.
//!
//! Emitting, the scheduler, the assembler, the audit and skipping know an instruction only by its [`Signature`].

use worldscript_stdlib::{LARGEST, Math};

/// The most terms of one [`Opcode::Ramps`].
pub const MOST_RAMPS: usize = 8;

/// The most `(strength, amount)` pairs of one instruction.
pub const MOST_PAIRS: usize = 16;

/// The most instances of a population that is [unrolled](crate::Planner::unroll).
pub const MOST_UNROLLED: u32 = 64;

/// An immediate has no sign.
pub const SHIFT_BIAS: i32 = 1 << 29;

/// Each lists its operands, outputs first. `#` marks an immediate, and `+` what is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// `out, a`
    Copy,
    /// `out`, and the operation's operands.
    Math(Math),
    /// The same operands: 1 where the operation has no answer, else 0.
    Undefined(Math),
    /// `out, a, b`: 1 where `a > b`, else 0.
    Above,
    /// `out, a, b`: 1 where `a == b`, else 0.
    Same,
    /// `out, a, b, closeness`: `a − b`, or 0 where that is no more than this share of the larger.
    Difference,
    /// `out, a, b, closeness, width`: `width ÷ (width + |difference|)`, and 1 where there is no difference.
    Peak,
    /// `out, test, yes, no`: `yes` where `test > 0`.
    Select,
    /// `out, high, low, wanted`: the share of what is wanted that fits between the two, and 1 if all of it does.
    Share,
    /// `out, rest`, and pairs of `#lane, value` in order of lane: `rest`, but for those values in those lanes of the population.
    /// Each value must be the same for all lanes.
    Place,
    /// `flag, test`: raised where `test > 0`.
    Raise,
    /// `flag, x, limit`: raised where `|x| > limit`.
    RaiseBeyond,
    /// `out, #joins, (x, foot, slope, top)+`: each `clamp((foot − x) · slope, 0, top)`, [joined](Join) from the left.
    Ramps,
    /// `out, flag, threshold, #joins, (x, foot, slope, top)+`: the same where it reaches the threshold, else 0.
    Gate,
    /// `out, value, goal, reach`: the goal, or as near to it as the value can reach.
    Step,
    /// `(strength, amount)×3, least, (strength, amount)+`: the total strength and mean amount of the pairs whose amount
    /// is at least `least`, of those at most `−least`, and of the rest.
    Pool,
    /// `net, total, opposed flag, least, (strength, amount)+`: the mean amount, halved where the sides are about even.
    /// A `least` of 0 is quicker, and says that no amount with any strength is 0.
    Net,
    /// `goal out, absorbed flag, turbulent flag, value, goal, low, high, turbulence, least, net, total`: the value plus
    /// the net change, within bounds, or with no total strength the old goal.
    Aim,
    /// The first nine operands of `Aim`, and those of `Net` from its flag on: the two in one pass.
    Merge,
    /// `out, x+`
    Greatest,
    /// `out, x+`, saturating.
    Total,
    /// `out, x+`: what a reduction makes of a population whose members have these values.
    Reduce(Fold),
    /// `score, a, b, (score, a, b)+`: the first of those with the highest score.
    Best,
    /// `intensity, status, active flag, opened flag, changed flag, strength, intensity, status`: one Tick of
    /// [a deviation's life](crate::fade).
    Fade,
    /// `out, full flag, began flag, ended flag, streak, strength, level, least, length`: the Ticks in a row, up to a
    /// length, with a strength above 0 and a level of at least `least`.
    Streak,
    /// `out, holder, claimant, intensity, base`: the base plus the intensity, where that is above 0 and the first two
    /// are the same.
    Rank,
    /// `out, rank, sensitivity`: `1 − intensity · sensitivity`, for a rank whose base is even.
    Damping,
    /// `out, change, rising, falling`: the change times the factor for its direction.
    Damp,
    /// `heading, turned, heading, slope, least`: the last sign of a slope of at least that size, and 1 where it flips.
    Turn,
    /// `out, known, level, rate, ticks, low, high, otherwise`: where `known > 0`, a line so many Ticks on, within bounds.
    Extrapolate,
    /// `out, ring, #length, x, fresh`: what was pushed a length ago, on the next Tick. `fresh` fills the ring first.
    Lag,
    /// `out, ring, #length, x, live`: the mean of the live values in the window.
    Mean,
    /// `out, ring, #length, x, live`: a summary of the live values in the window.
    Rolling(Summary),
    /// `level, slope, curvature, r², full, ring, #length, y, live`: least squares over the window. The
    /// squares of `y` must not overflow.
    Fit,
    /// `out, ring, #length, value, delay, keep, empty`: scales what waits by `keep`, queues the value, and gives what is
    /// due. Nothing may be waiting for the first `empty` Ticks, counting this one.
    Queue,
    /// `out, salt, salt, row, #shortest, #choices, #by lane`: a whole number drawn from the seed, the Tick, and the row
    /// plus the lane times `#by lane`.
    Draw,
    /// `out, needed, salt×4`: a number from 0 up to 1, drawn from the seed and the Tick. Unless `needed > 0`, it may be 0.
    Uniform,
    /// `out, column`: a fold of the column over each instance's neighbours.
    Neighbours(NeighbourFold),
    /// `out, column, #rows, #columns`: the cell of a grid at that offset, or beyond an edge the instance's own. Each
    /// immediate has [`SHIFT_BIAS`] added.
    Shift,

    // The assembler adds the rest, to bring operands into registers and take results out.
    /// `out, cells`
    Gather,
    /// `out, #first cell, #lineage`: each instance reads its ancestor's cell.
    Inherit,
    /// `value, cells`
    Scatter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Summary {
    Sum,
    Max,
    /// The squares of the values must not overflow.
    StandardDeviation,
}

/// How the values of an instance's neighbours become one. With none, the three in the middle give its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NeighbourFold {
    /// Weighted, as is the mean.
    Sum,
    Mean,
    Max,
    Min,
    Count,
}

impl NeighbourFold {
    /// A value that changes no fold that it joins.
    #[inline(always)]
    pub const fn identity(self) -> f64 {
        match self {
            Self::Sum | Self::Mean | Self::Count => Fold::Sum.identity(),
            Self::Max => Fold::Max.identity(),
            Self::Min => Fold::Min.identity(),
        }
    }
}

/// What an instruction does with one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Output,
    Input,
    /// An input that the kernel can gather itself, so that its arithmetic hides in the wait for memory.
    Gatherable,
    /// An input that may be one magnitude and a sign for each lane.
    Slope,
    /// A column of the population, of which a lane may read any cell.
    Column,
    Flag,
    /// Rows that the instruction both reads and writes. The next operand is the length of its window.
    Ring,
    Immediate,
    /// An immediate in a job. A batch whose lanes differ in it has [a column](Join::as_number) instead.
    Joins,
    /// A list of cells to read.
    Sources,
    /// A list of cells to write.
    Destinations,
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    /// Outputs come first.
    head: &'static [Kind],
    /// What follows the head once or more, and at most how often.
    repeated: (&'static [Kind], usize),
    /// The rows that its ring needs beside the window itself.
    pub extra_rows: u32,
    /// Whether it gives the same result from the same operands, on any Tick and in any lane.
    pub is_pure: bool,
    /// Its rough cost for one lane, in operands moved, where that is not just their number.
    cost: Option<usize>,
}

/// For one [`Opcode::Place`], whose operands must be few enough for 16 bits to count.
pub const MOST_PLACES: usize = 32_000;

/// The cost of fetching or storing one scattered cell.
pub(crate) const TRANSFER_COST: usize = 12;

impl Opcode {
    #[inline]
    pub(crate) const fn signature(self) -> Signature {
        use Kind::{Flag, Gatherable, Immediate, Input as In, Joins, Output as Out, Ring, Slope};
        const RAMPS: (&[Kind], usize) = (&[Gatherable, In, Slope, In], MOST_RAMPS);
        const PAIRS: (&[Kind], usize) = (&[Gatherable, In], MOST_PAIRS);
        const fn of(head: &'static [Kind]) -> Signature {
            Signature { head, repeated: (&[], 0), extra_rows: 0, is_pure: true, cost: None }
        }
        const fn stateful(head: &'static [Kind], extra_rows: u32, cost: usize) -> Signature {
            Signature { extra_rows, is_pure: false, cost: Some(cost), ..of(head) }
        }
        match self {
            // The sides of comparisons are mostly differences and products of scattered fields.
            Self::Math(Math::Subtract | Math::Multiply) => of(&[Out, Gatherable, Gatherable]),
            Self::Math(Math::Power) => Signature { cost: Some(150), ..of(&[Out, In, In]) },
            Self::Math(Math::Exponential | Math::Logarithm | Math::CommonLogarithm)
            | Self::Math(Math::Sine | Math::Cosine | Math::Tangent) => Signature { cost: Some(20), ..of(&[Out, In]) },
            Self::Math(Math::Arctangent) => Signature { cost: Some(30), ..of(&[Out, In, In]) },
            Self::Math(math) | Self::Undefined(math) => {
                of([Out, In, In, In].split_at(1 + math.definition().operands).0)
            }
            Self::Difference => of(&[Out, Gatherable, Gatherable, In]),
            Self::Peak => of(&[Out, Gatherable, Gatherable, In, In]),
            Self::Copy => of(&[Out, In]),
            Self::Above | Self::Same | Self::Damping => of(&[Out, In, In]),
            Self::Select | Self::Share | Self::Step | Self::Damp => of(&[Out, In, In, In]),
            Self::Place => Signature { repeated: (&[Immediate, In], MOST_PLACES), ..stateful(&[Out, In], 0, 2) },
            Self::Raise => of(&[Flag, In]),
            Self::RaiseBeyond => of(&[Flag, In, In]),
            Self::Ramps => Signature { repeated: RAMPS, ..of(&[Out, Joins]) },
            Self::Gate => Signature { repeated: RAMPS, ..of(&[Out, Flag, In, Joins]) },
            Self::Pool => Signature { repeated: PAIRS, ..of(&[Out, Out, Out, Out, Out, Out, In]) },
            Self::Net => Signature { repeated: PAIRS, ..of(&[Out, Out, Flag, In]) },
            Self::Aim => of(&[Out, Flag, Flag, In, In, In, In, In, In, In, In]),
            Self::Merge => Signature { repeated: PAIRS, ..of(&[Out, Flag, Flag, In, In, In, In, In, In, Flag, In]) },
            Self::Greatest | Self::Total => Signature { repeated: (&[Gatherable], MOST_PAIRS + 1), ..of(&[Out]) },
            Self::Reduce(_) => Signature { repeated: (&[Gatherable], MOST_UNROLLED as usize), ..of(&[Out]) },
            Self::Best => Signature { repeated: (&[Gatherable, In, In], MOST_PAIRS + 1), ..of(&[Out, Out, Out]) },
            Self::Fade => of(&[Out, Out, Flag, Flag, Flag, In, In, In]),
            Self::Streak => of(&[Out, Flag, Flag, Flag, In, In, In, In, In]),
            Self::Rank => of(&[Out, In, In, In, In]),
            Self::Turn => of(&[Out, Out, In, In, In]),
            Self::Extrapolate => of(&[Out, In, In, In, In, In, In, In]),
            Self::Lag => stateful(&[Out, Ring, Immediate, In, In], 0, 4),
            Self::Mean => stateful(&[Out, Ring, Immediate, In, In], crate::rings::MEAN_ROWS, 12),
            Self::Rolling(_) => stateful(&[Out, Ring, Immediate, In, In], crate::rings::ROLLING_ROWS, 24),
            Self::Fit => stateful(&[Out, Out, Out, Out, Out, Ring, Immediate, In, In], crate::rings::FIT_ROWS, 120),
            Self::Queue => stateful(&[Out, Ring, Immediate, In, In, In, In], 0, 12),
            Self::Draw => stateful(&[Out, In, In, In, Immediate, Immediate, Immediate], 0, 12),
            Self::Uniform => stateful(&[Out, In, In, In, In, In], 0, 12),
            Self::Neighbours(_) => stateful(&[Out, Kind::Column], 0, 2 * TRANSFER_COST),
            Self::Shift => stateful(&[Out, Kind::Column, Immediate, Immediate], 0, 3),
            Self::Gather => of(&[Out, Kind::Sources]),
            Self::Inherit => stateful(&[Out, Immediate, Immediate], 0, TRANSFER_COST),
            Self::Scatter => of(&[In, Kind::Destinations]),
        }
    }

    pub(crate) const fn has_ramps(self) -> bool {
        matches!(self, Self::Ramps | Self::Gate)
    }

    /// Whether it takes the number of a lane for that of an instance.
    pub(crate) const fn counts_lanes(self) -> bool {
        matches!(self, Self::Place | Self::Neighbours(_) | Self::Shift)
    }

    /// The rows of its ring, for a window of this length.
    pub const fn ring_rows(self, length: u32) -> u32 {
        let windows = if let Self::Rolling(Summary::StandardDeviation) = self { 2 } else { 1 };
        length.saturating_mul(windows).saturating_add(self.signature().extra_rows)
    }
}

impl Signature {
    #[inline]
    pub fn outputs(&self) -> usize {
        self.head.iter().take_while(|&&kind| kind == Kind::Output).count()
    }

    /// Those of its operands, in order and without end if some are repeated.
    #[inline]
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        self.head.iter().chain(self.repeated.0.iter().cycle()).copied()
    }

    /// The operands that follow its head.
    pub fn repeats<'a, T>(&self, operands: &'a [T]) -> &'a [T] {
        &operands[self.head.len()..]
    }

    pub fn admits(&self, operands: usize) -> bool {
        match (operands.checked_sub(self.head.len()), self.repeated) {
            (rest, ([], _)) => rest == Some(0),
            (Some(rest @ 1..), (group, most)) => rest.is_multiple_of(group.len()) && rest / group.len() <= most,
            _ => false,
        }
    }

    pub fn work(&self, operands: usize) -> usize {
        self.cost.unwrap_or(operands)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub opcode: Opcode,
    /// How many operands it takes from the list that goes with the code.
    pub operands: u16,
}

/// How a ramp joins the result of those before it. The first must be a `Sum`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Sum,
    Max,
    Min,
}

impl Join {
    /// Its part of `#joins`, for the ramp at this position.
    pub const fn at(self, position: usize) -> u32 {
        (self as u32) << (2 * position)
    }

    /// `#joins` in base 4, with the second ramp's digit just before the point. Kernels can take that apart as floats.
    pub(crate) fn as_number(joins: u32) -> f64 {
        (1..MOST_RAMPS).rfold(0.0, |later, position| f64::from(Self::of(joins, position) as u32) + later / 4.0)
    }

    #[inline(always)]
    pub(crate) const fn of(joins: u32, position: usize) -> Self {
        match joins >> (2 * position) & 3 {
            0 => Self::Sum,
            1 => Self::Max,
            _ => Self::Min,
        }
    }
}

/// How the values of a population's members become one value for their parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    Max,
    Min,
    /// The number of members, whatever their values.
    Count,
}

impl Fold {
    /// What it gives with no members.
    pub const fn identity(self) -> f64 {
        match self {
            Self::Sum | Self::Count => 0.0,
            Self::Product => 1.0,
            Self::Max => -LARGEST,
            Self::Min => LARGEST,
        }
    }
}

/// Pairs each instruction with its operands.
#[inline(always)]
pub(crate) fn decode<'a, T>(code: &'a [Instruction], mut operands: &'a [T]) -> impl Iterator<Item = (Opcode, &'a [T])> {
    code.iter().map(move |instruction| {
        let (own, rest) = operands.split_at(instruction.operands.into());
        operands = rest;
        (instruction.opcode, own)
    })
}
