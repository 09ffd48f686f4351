//! Threads that share the stages of a Tick with the thread that runs it.
//!
//! A stage can be over in the time that a general pool takes to wake a thread, and such pools allocate. These workers
//! spin for a moment before they sleep, and the caller never waits for one that has not taken a share.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Scratch;
use crate::Vectors;

type Work<'a> = &'a (dyn Fn(usize, &mut Scratch) + Sync);

const SPIN: Duration = Duration::from_micros(300);

pub(crate) struct Crew {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Points at a [`Round`] while any share is unfinished.
    round: AtomicPtr<()>,
    untaken: AtomicUsize,
    unfinished: AtomicUsize,
    /// For each thread, how many have been taken of the shares that are its own.
    taken: Vec<Counter>,
    asleep: AtomicUsize,
    dismissed: AtomicBool,
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

struct Round<'a> {
    shares: usize,
    work: Work<'a>,
}

impl Crew {
    /// Makes do with as many of the workers as the system will start.
    pub fn new(workers: usize, vectors: Vectors) -> Self {
        let shared =
            Arc::new(Shared { taken: (0..=workers).map(|_| Counter::default()).collect(), ..Shared::default() });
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
        self.shared.taken.len()
    }

    /// Calls `work` once for each share, and returns when all are done.
    pub fn run(&mut self, shares: usize, scratch: &mut Scratch, work: Work) {
        let (shared, round) = (&*self.shared, Round { shares, work });
        shared.round.store((&raw const round).cast_mut().cast(), Relaxed);
        shared.unfinished.store(shares, Relaxed);
        shared.taken.iter().for_each(|taken| taken.0.store(0, Relaxed));
        shared.untaken.store(shares, SeqCst);
        if shared.asleep.load(SeqCst) > 0 {
            self.workers.iter().take(shares).for_each(|worker| worker.thread().unpark());
        }
        while shared.take_share(0, scratch) {}
        while !spin_until(|| shared.unfinished.load(Acquire) == 0) {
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
        let is_wanted = || self.untaken.load(SeqCst) > 0 || self.dismissed.load(SeqCst);
        while !self.dismissed.load(SeqCst) {
            while self.take_share(seat, scratch) {}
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

    fn take_share(&self, seat: usize, scratch: &mut Scratch) -> bool {
        if self.untaken.fetch_update(AcqRel, Acquire, |untaken| untaken.checked_sub(1)).is_err() {
            return false;
        }
        // SAFETY: `Crew::run` keeps the round alive until this share is finished, and no panic can unwind past it.
        let round = unsafe { &*self.round.load(Relaxed).cast::<Round>() };
        let work = std::panic::AssertUnwindSafe(|| (round.work)(self.pick(seat, round.shares), scratch));
        std::panic::catch_unwind(work).unwrap_or_else(|_| std::process::abort());
        self.unfinished.fetch_sub(1, Release);
        true
    }

    /// A thread works through its own run of shares, whose memory it had last time, before it helps with another's.
    fn pick(&self, seat: usize, shares: usize) -> usize {
        let threads = self.taken.len();
        let untaken_of = |owner: usize| {
            let mut own = owner * shares / threads..(owner + 1) * shares / threads;
            own.nth(self.taken[owner].0.fetch_add(1, Relaxed))
        };
        (seat..threads).chain(0..seat).find_map(untaken_of).expect("there are as many shares as were counted")
    }
}

/// Gives up after a few microseconds, so that the caller can let other threads have the core.
fn spin_until(done: impl Fn() -> bool) -> bool {
    (0..200).any(|_| {
        std::hint::spin_loop();
        done()
    })
}
