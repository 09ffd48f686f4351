//! The code that touches lanes, and the only `unsafe` in the project.
//!
//! It rests on two invariants:
//!
//! - **In range.** Every port and index of a [`Plan`] lies within the memory of its machine, for all the lanes of its
//!   batch, padding included. The verifier proves an image's references in range, the layout gives each variable that
//!   they name its cells, and [`audit`] checks the finished plan again before it first runs.
//! - **Independent.** Within a stage no lane touches a cell that another lane writes, since the planner puts a job
//!   after every job whose variables it conflicts with. Threads take whole strips, and a strip's flags are one byte.
#![allow(unsafe_code)]

/// Makes a kernel a function of its own, with the processor's features, so that it has all the registers to itself.
macro_rules! apart {
    ($simd:expr, $kernel:expr) => {
        crate::kernels::call_apart(
            $simd,
            #[inline(always)]
            || $kernel,
        )
    };
}

/// Runs the body for each run of `$strips` strips, and then for each strip that is left over.
macro_rules! each_run {
    ($frame:expr, $strips:tt, |$at:ident| $body:block) => {{
        let (runs, rest) = $frame.runs::<$strips>();
        for $at in runs $body
        for $at in rest $body
    }};
}

mod arithmetic;
mod audit;
mod crew;
mod frame;
mod merge;
mod operand;
mod pack;
mod picked;
mod prefetch;
mod ramps;
mod records;
mod reduce;
mod release;
mod transfer;
mod windows;

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

pub(crate) use audit::audit;
pub(crate) use crew::Crew;
use frame::Frame;
pub(crate) use picked::{MOST_PICKED, Picker};
pub(crate) use prefetch::prefetch;
pub use release::release_freed_memory;

use crate::isa::{Opcode, decode};
use crate::plan::{Batch, Plan, Port, Stage, Strip};
use crate::tuning::Tuning;
use crate::{Kinship, TILE, Vectors};

/// What instructions know of time and chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub tick: u64,
    pub seed: u64,
}

/// One thread's registers.
pub(crate) struct Scratch {
    vectors: Vectors,
    strips: Vec<Strip>,
}

impl Scratch {
    pub fn new(vectors: Vectors) -> Self {
        Self { vectors, strips: Vec::new() }
    }

    pub fn vectors(&self) -> Vectors {
        self.vectors
    }

    /// All the registers, of which there are then at least so many strips.
    #[inline]
    fn registers(&mut self, strips: usize) -> &mut [f32] {
        if self.strips.len() < strips {
            self.strips.resize(strips, Strip::default());
        }
        bytemuck::cast_slice_mut(&mut self.strips)
    }
}

/// A machine's memory, lent to the kernels for one run.
pub(crate) struct Board<'a> {
    plan: &'a Plan,
    tuning: &'a Tuning,
    /// These four are the machine's own, except while [picked lanes](Self::run_picked) run.
    batches: &'a [Batch],
    ports: &'a [Port],
    indexes: &'a [u32],
    flags: *mut u8,
    kinship: &'a Kinship,
    cells: *mut f32,
    cell_count: usize,
    clock: Clock,
    start: bool,
    /// From this lane on a batch is another thread's, whose cells must not be asked for ahead of time.
    horizon: usize,
    memory: PhantomData<&'a mut [Strip]>,
}

// SAFETY: only `run_shares` hands a board to other threads, and they run the independent lanes of one stage.
unsafe impl Sync for Board<'_> {}

impl<'a> Board<'a> {
    pub fn new(
        plan: &'a Plan,
        tuning: &'a Tuning,
        kinship: &'a Kinship,
        cells: &'a mut [Strip],
        flags: &'a mut [u64],
        clock: Clock,
        start: bool,
    ) -> Self {
        let (cell_count, cells, flags) =
            (cells.len() * crate::STRIP, cells.as_mut_ptr().cast(), flags.as_mut_ptr().cast());
        let (batches, ports, indexes) = (&plan.batches, &tuning.ports, plan.indexes.words());
        Self {
            plan,
            tuning,
            batches,
            ports,
            indexes,
            kinship,
            cells,
            cell_count,
            flags,
            clock,
            start,
            horizon: usize::MAX,
            memory: PhantomData,
        }
    }

    #[inline]
    pub fn cells(&mut self) -> &mut [f32] {
        // SAFETY: the board holds the only borrow of these cells, and nothing runs while it is borrowed in turn.
        unsafe { std::slice::from_raw_parts_mut(self.cells, self.cell_count) }
    }

    pub fn run_batches(&mut self, batches: Range<usize>, scratch: &mut Scratch) {
        self.run(batches, 0..usize::MAX, scratch);
    }

    pub fn run_lanes(&mut self, batch: usize, lanes: Range<usize>, scratch: &mut Scratch) {
        self.run(batch..batch + 1, lanes, scratch);
    }

    pub fn run_shares(&mut self, stage: &Stage, crew: &mut Crew, scratch: &mut Scratch) {
        let board = &*self;
        crew.run(stage.shares.len(), scratch, &|share, scratch| {
            for piece in &stage.shares[share.index] {
                let board = Board { horizon: if share.is_followed { usize::MAX } else { piece.lanes.end }, ..*board };
                board.run(piece.batch..piece.batch + 1, piece.lanes.clone(), scratch);
            }
        });
    }

    /// Runs those of `lanes` that each batch has. They start at a whole strip.
    fn run(&self, batches: Range<usize>, lanes: Range<usize>, scratch: &mut Scratch) {
        assert!(lanes.start.is_multiple_of(crate::STRIP));
        let registers = scratch.registers(self.plan.scratch).as_mut_ptr();
        // Of the four x86 levels only two are built, which halves the time to compile: strips are too narrow to gain
        // from AVX-512, and few processors stop at SSE4.2.
        #[cfg(target_arch = "x86_64")]
        match (scratch.vectors.0.as_avx2(), scratch.vectors.0.as_sse2()) {
            (Some(simd), _) => apart!(simd, self.run_with(simd, batches, lanes, registers)),
            (_, Some(simd)) => apart!(simd, self.run_with(simd, batches, lanes, registers)),
            _ => unreachable!("every x86-64 processor has SSE2"),
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!(scratch.vectors.0, simd => self.run_with(simd, batches, lanes, registers));
    }

    /// Small programs run one strip at a time, and get an interpreter with no loops in its kernels.
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, batches: Range<usize>, lanes: Range<usize>, registers: *mut f32) {
        for batch in self.batches[batches].iter().filter(|batch| self.start || !batch.only_at_start) {
            let (first, end) = (lanes.start, lanes.end.min(batch.lanes));
            if let Some(reduction) = batch.reduction {
                apart!(simd, reduce::reduce(self, reduction, first..end));
            } else if end > first + crate::STRIP {
                apart!(
                    simd,
                    for first in (first..end).step_by(TILE) {
                        self.run_tile::<S, false>(simd, batch, first..end.min(first + TILE), registers);
                    }
                );
            } else if end > first {
                self.run_tile::<S, true>(simd, batch, first..end, registers);
            }
        }
    }

    #[inline(always)]
    fn run_tile<S: Simd, const NARROW: bool>(&self, simd: S, batch: &Batch, lanes: Range<usize>, registers: *mut f32) {
        let frame = Frame::new::<NARROW>(simd, self, batch, lanes, registers);
        for (opcode, ports) in decode(&self.plan.code[batch.code.clone()], &self.ports[batch.ports.clone()]) {
            if !NARROW {
                ports[..opcode.outputs()].iter().for_each(|&output| frame.set_all_zeros(output, false));
            }
            execute::<S, NARROW>(&frame, opcode, ports);
        }
    }
}

#[inline(never)]
fn call_apart<S: Simd>(simd: S, kernel: impl FnOnce()) {
    simd.vectorize(kernel);
}

#[inline(always)]
fn execute<S: Simd, const NARROW: bool>(frame: &Frame<S>, opcode: Opcode, ports: &[Port]) {
    macro_rules! long {
        ($kernel:path) => {
            if NARROW { $kernel(frame, ports) } else { apart!(frame.simd, $kernel(frame, ports)) }
        };
    }
    use Opcode::*;
    match opcode {
        Copy | Abs | Sqrt | Add | Sub | Mul | Div | Pow | BadPow | Min | Max | Above | Same | Clamp | Select | Grip
        | Leeway | Damp | Extend => arithmetic::execute(frame, opcode, ports),
        Only => arithmetic::only(frame, ports),
        RaiseBeyond => arithmetic::raise_beyond(frame, ports),
        Raise => arithmetic::raise(frame, ports),
        Ramps | Gate => ramps::ramps::<S, NARROW>(frame, ports, opcode == Gate),
        Step => merge::step::<S, NARROW>(frame, ports),
        Pool => long!(merge::pool),
        Net => merge::net::<S, NARROW>(frame, ports),
        Aim => merge::aim::<S, NARROW>(frame, ports),
        Greatest => long!(records::join::<S, true>),
        Total => long!(records::join::<S, false>),
        Best => long!(records::best),
        Fade => long!(records::fade),
        Streak => long!(records::streak),
        Turn => long!(records::turn),
        Lag => long!(windows::lag),
        Mean => long!(windows::mean),
        Fit => long!(windows::fit),
        Queue => long!(windows::queue),
        Draw => long!(windows::draw),
        Gather => transfer::gather(frame, ports),
        Inherit => transfer::inherit(frame, ports),
        Splat => transfer::splat(frame, ports),
        Scatter => transfer::scatter(frame, ports),
    }
}
