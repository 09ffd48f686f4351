//! The instructions. Each lists its operands, outputs first.

/// Where arithmetic saturates.
pub const HUGE: f32 = 1e30;
/// The most terms of one [`Opcode::Ramps`].
pub const MOST_RAMPS: usize = 8;
/// The most `(strength, amount)` pairs of one instruction.
pub const MOST_PAIRS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// `out, a`
    Copy,
    /// `out, a`
    Abs,
    /// `out, a`
    Sqrt,
    /// `out, a, b`, saturating like the next four.
    Add,
    Sub,
    Mul,
    /// 0 ÷ 0 is 0.
    Div,
    /// An undefined power is 0.
    Pow,
    /// `out, a, b`: 1 where `a ^ b` is undefined or divides by zero, else 0.
    BadPow,
    /// `out, a, b`
    Min,
    Max,
    /// `out, a, b`: 1 where `a > b`, else 0.
    Above,
    /// `out, a, b`: 1 where `a == b`, else 0.
    Same,
    /// `out, x, low, high`
    Clamp,
    /// `out, test, yes, no`: `yes` where `test > 0`.
    Select,
    /// `out, #lane`: 1 in that lane of the population, else 0.
    Only,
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
    Net,
    /// `goal out, absorbed flag, turbulent flag, value, goal, net, total, low, high, least, turbulence`: the value plus
    /// the net change, within bounds, or with no total strength the old goal.
    Aim,

    /// `out, x+`
    Greatest,
    /// `out, x+`, saturating.
    Total,
    /// `score, a, b, (score, a, b)+`: the first of those with the highest score.
    Best,

    /// `intensity, status, active flag, opened flag, changed flag, strength, intensity, status, weak, least`: the strength,
    /// with status 1, or without one half the intensity. That has status 2, or 3 under `weak`. Under `least` it is 0,
    /// with status 4 for one Tick and then 0.
    Fade,
    /// `out, full flag, began flag, ended flag, streak, strength, level, least, length`: the Ticks in a row, up to a
    /// length, with a strength above 0 and a level of at least `least`.
    Streak,
    /// `out, holder, claimant, intensity, base`: the base plus the intensity, where that is above 0 and the first two
    /// are the same.
    Grip,
    /// `out, grip, sensitivity`: `1 − intensity · sensitivity`, for a grip whose base is even.
    Leeway,
    /// `out, change, rising, falling`: the change times the factor for its direction.
    Damp,
    /// `heading, turned, heading, slope, least`: the last sign of a slope of at least that size, and 1 where it flips.
    Turn,
    /// `out, known, level, rate, ticks, low, high, otherwise`: where `known > 0`, a line so many Ticks on, within bounds.
    Extend,

    /// `out, ring, x, fresh`: what was pushed a ring's length ago, on the next Tick. `fresh` fills the ring first.
    Lag,
    /// `out, ring, x, live`: the mean of the live values in the window.
    Mean,
    /// `level, slope, curvature, r², full, ring, y, live`: least squares over the window, for `y` in \[0,1\].
    Fit,
    /// `out, ring, value, delay, keep`: scales what waits by `keep`, queues the value, and gives what is due.
    Queue,
    /// `out, salt, salt, #shortest, #choices, #by lane`: a whole number drawn from the seed and the Tick.
    Draw,

    // The assembler adds the rest, to bring operands into registers and take results out.
    /// `out, cells`
    Gather,
    /// `out, #first cell, #lineage`: each instance reads its ancestor's cell.
    Inherit,
    /// `out, #cell`
    Splat,
    /// `value, cells`
    Scatter,
}

impl Opcode {
    /// How many of the operands, from the first, are registers or cells that it writes.
    pub(crate) const fn outputs(self) -> usize {
        match self {
            Self::Raise | Self::RaiseBeyond | Self::Scatter => 0,
            Self::Net | Self::Fade | Self::Turn => 2,
            Self::Best => 3,
            Self::Fit => 5,
            Self::Pool => 6,
            _ => 1,
        }
    }

    /// Where its list of ramps, pairs or the like starts among its operands, and how many operands each takes.
    const fn list(self) -> Option<(usize, usize)> {
        match self {
            Self::Ramps => Some((2, 4)),
            Self::Gate => Some((4, 4)),
            Self::Net => Some((4, 2)),
            Self::Pool => Some((7, 2)),
            Self::Greatest | Self::Total => Some((1, 1)),
            Self::Best => Some((3, 3)),
            _ => None,
        }
    }

    /// Whether the operand at this position may be [`Space::Gathered`](crate::plan::Space::Gathered).
    pub(crate) fn gathers(self, position: usize) -> bool {
        matches!(self, Self::Sub | Self::Mul) && position > 0
            || self.list().is_some_and(|(start, size)| position >= start && (position - start).is_multiple_of(size))
    }

    /// Whether the operand at this position may be [`Space::Signed`](crate::plan::Space::Signed).
    pub(crate) fn takes_signs(self, position: usize) -> bool {
        self.list().is_some_and(|(start, size)| size == 4 && position >= start && (position - start) % size == 2)
    }

    /// The rows that its ring needs beside the window itself.
    pub const fn extra_rows(self) -> u32 {
        match self {
            Self::Mean => 3,
            Self::Fit => 19,
            _ => 0,
        }
    }

    /// Whether it can give a new result from unchanged operands.
    pub(crate) const fn reads_clock(self) -> bool {
        matches!(self, Self::Lag | Self::Mean | Self::Fit | Self::Queue | Self::Draw)
    }

    /// Its rough cost for one lane, in operands moved.
    pub(crate) const fn work(self, operands: usize) -> usize {
        match self {
            Self::Fit => 120,
            Self::Pow => 150,
            Self::Gather | Self::Inherit | Self::Scatter | Self::Mean | Self::Queue | Self::Draw => 12,
            _ => operands,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instr {
    pub opcode: Opcode,
    /// How many operands it takes from the list that goes with the code.
    pub operands: u8,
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
    /// With no members, `−HUGE`.
    Max,
    /// With no members, `HUGE`.
    Min,
    /// The number of members, whatever their values.
    Count,
}

/// Pairs each instruction with its operands.
pub(crate) fn decode<'a, T>(code: &'a [Instr], mut operands: &'a [T]) -> impl Iterator<Item = (Opcode, &'a [T])> {
    code.iter().map(move |instr| {
        let (own, rest) = operands.split_at(instr.operands.into());
        operands = rest;
        (instr.opcode, own)
    })
}
