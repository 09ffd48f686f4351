//! Threads that share the stages of a Tick with the thread that runs it.
//!
//! A stage can be over in the time that a general pool takes to wake a thread, and such pools allocate. These workers
//! spin for a moment before they sleep, and the caller never waits for one that has not taken a share.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable, cast};

use super::Scratch;
use crate::Vectors;

type Work<'a> = &'a (dyn Fn(Share, &mut Scratch) + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub index: usize,
    /// Whether the thread that has it means to take the next one too.
    pub is_followed: bool,
}

const SPIN: Duration = Duration::from_micros(300);

pub(crate) struct Crew {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Points at the [`Work`] while any share is unfinished.
    round: AtomicPtr<()>,
    /// How many rounds have begun.
    rounds: AtomicUsize,
    unfinished: Counter,
    /// For each thread, a [`Pile`] of the shares that are its own.
    piles: Vec<Counter>,
    asleep: AtomicUsize,
    dismissed: AtomicBool,
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

/// A run of shares. Its owner had their memory last time, and takes them from the front.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pile {
    next: u16,
    end: u16,
    /// How many the others must leave. Moving a share's memory to another core and back can cost more than waiting.
    reserved: u16,
    /// What `reserved` becomes once the owner is at work.
    allowance: u16,
}

impl Pile {
    fn new(shares: Range<usize>) -> Self {
        let [next, end] = [shares.start, shares.end].map(|share| u16::try_from(share).expect("shares are few"));
        Self { next, end, reserved: 0, allowance: (end - next) / 8 }
    }

    /// A share, and what is left without it.
    fn take(self, is_owner: bool) -> Option<(u16, Self)> {
        match (is_owner, self.end - self.next) {
            (true, 1..) => Some((self.next, Self { next: self.next + 1, reserved: self.allowance, ..self })),
            (false, left) if left > self.reserved => Some((self.end - 1, Self { end: self.end - 1, ..self })),
            _ => None,
        }
    }
}

impl Crew {
    /// Makes do with as many of the workers as the system will start.
    pub fn new(workers: usize, vectors: Vectors) -> Self {
        let shared =
            Arc::new(Shared { piles: (0..=workers).map(|_| Counter::default()).collect(), ..Shared::default() });
        let spawn = |seat| {
            let shared = shared.clone();
            thread::Builder::new()
                .name("lanes".into())
                .spawn(move || shared.serve(seat, &mut Scratch::new(vectors)))
                .ok()
        };
        Self { workers: (1..=workers).map_while(spawn).collect(), shared }
    }

    pub fn threads(&self) -> usize {
        self.shared.piles.len()
    }

    /// Calls `work` once for each share, and returns when all are done.
    pub fn run(&mut self, shares: usize, scratch: &mut Scratch, work: Work) {
        let (shared, threads) = (&*self.shared, self.threads());
        shared.round.store((&raw const work).cast_mut().cast(), Relaxed);
        shared.unfinished.0.store(shares as u64, Relaxed);
        for (seat, pile) in shared.piles.iter().enumerate() {
            pile.0.store(cast(Pile::new(seat * shares / threads..(seat + 1) * shares / threads)), Release);
        }
        shared.rounds.fetch_add(1, SeqCst);
        if shared.asleep.load(SeqCst) > 0 {
            self.workers.iter().for_each(|worker| worker.thread().unpark());
        }
        shared.take_shares(0, scratch);
        while !spin_until(|| shared.unfinished.0.load(Acquire) == 0) {
            thread::yield_now();
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.shared.dismissed.store(true, SeqCst);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            worker.join().expect("a worker that panics aborts");
        }
    }
}

impl Shared {
    fn serve(&self, seat: usize, scratch: &mut Scratch) {
        while !self.dismissed.load(SeqCst) {
            let rounds = self.rounds.load(SeqCst);
            let is_wanted = || self.rounds.load(SeqCst) != rounds || self.dismissed.load(SeqCst);
            self.take_shares(seat, scratch);
            let idle_since = Instant::now();
            while !spin_until(is_wanted) {
                thread::yield_now();
                // A yield that lasts this long means that the core is shared, perhaps with the caller. Waking from
                // sleep is when the system looks for a free one. Sleeping through a round costs only its help.
                if idle_since.elapsed() > SPIN {
                    self.asleep.fetch_add(1, SeqCst);
                    thread::park();
                    self.asleep.fetch_sub(1, SeqCst);
                    break;
                }
            }
        }
    }

    /// Works through a thread's own shares, and then helps the others.
    fn take_shares(&self, seat: usize, scratch: &mut Scratch) {
        let mut finished = 0;
        for owner in (seat..self.piles.len()).chain(0..seat) {
            let take = |pile: u64| cast::<_, Pile>(pile).take(owner == seat);
            while let Ok(pile) = self.piles[owner].0.fetch_update(AcqRel, Acquire, |pile| Some(cast(take(pile)?.1))) {
                let (index, left) = take(pile).expect("it was just taken");
                let share = Share { index: index.into(), is_followed: owner == seat && left.next < left.end };
                // SAFETY: `Crew::run` keeps the work alive until this share counts as finished, and no panic can unwind
                // past that.
                let work = unsafe { *self.round.load(Relaxed).cast::<Work>() };
                let work = std::panic::AssertUnwindSafe(|| work(share, scratch));
                std::panic::catch_unwind(work).unwrap_or_else(|_| std::process::abort());
                finished += 1;
            }
        }
        if finished > 0 {
            self.unfinished.0.fetch_sub(finished, Release);
        }
    }
}

/// Gives up after a few microseconds, so that the caller can let other threads have the core.
fn spin_until(done: impl Fn() -> bool) -> bool {
    (0..200).any(|_| {
        std::hint::spin_loop();
        done()
    })
}
