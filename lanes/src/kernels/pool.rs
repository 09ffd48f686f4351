//! Threads that share the stages of a Tick with the thread that runs it.
//!
//! A stage can be over in the time that a general pool takes to wake a thread, and such pools allocate. These workers
//! spin for a moment before they sleep, and the caller never waits for one that has not taken a task.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable, cast};

use super::Scratch;
use crate::Vectors;

type Work<'a> = &'a (dyn Fn(Task, &mut Scratch) + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub index: usize,
    /// Whether the thread that has it means to take the next one too.
    pub is_followed: bool,
}

const SPIN: Duration = Duration::from_micros(300);

pub(crate) struct ThreadPool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Points at the [`Work`] while any task is unfinished.
    round: AtomicPtr<()>,
    /// How many rounds have begun.
    rounds: AtomicUsize,
    unfinished: Counter,
    /// For each thread, a [`Queue`] of the tasks that are its own.
    queues: Vec<Counter>,
    asleep: AtomicUsize,
    stopping: AtomicBool,
    /// The first panic of a task in this round.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

/// A run of tasks. Its owner had their memory last time, and takes them from the front.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Queue {
    next: u16,
    end: u16,
    /// How many the others must leave. Moving a task's memory to another core and back can cost more than waiting.
    reserved: u16,
    /// What `reserved` becomes once the owner is at work.
    allowance: u16,
}

impl Queue {
    fn new(tasks: Range<usize>) -> Self {
        let [next, end] = [tasks.start, tasks.end].map(|task| u16::try_from(task).expect("tasks are few"));
        Self { next, end, reserved: 0, allowance: (end - next) / 8 }
    }

    /// A task, and what is left without it.
    fn take(self, is_owner: bool) -> Option<(u16, Self)> {
        match (is_owner, self.end - self.next) {
            (true, 1..) => Some((self.next, Self { next: self.next + 1, reserved: self.allowance, ..self })),
            (false, left) if left > self.reserved => Some((self.end - 1, Self { end: self.end - 1, ..self })),
            _ => None,
        }
    }
}

impl ThreadPool {
    /// Makes do with as many of the workers as the system will start.
    pub fn new(workers: usize, vectors: Vectors) -> Self {
        let shared =
            Arc::new(Shared { queues: (0..=workers).map(|_| Counter::default()).collect(), ..Shared::default() });
        let spawn = |thread| {
            let shared = shared.clone();
            thread::Builder::new()
                .name("lanes".into())
                .spawn(move || shared.work(thread, &mut Scratch::new(vectors)))
                .ok()
        };
        Self { workers: (1..=workers).map_while(spawn).collect(), shared }
    }

    pub fn threads(&self) -> usize {
        self.shared.queues.len()
    }

    /// Calls `work` once for each task, and returns when all are done. A panic in any of them goes on from here.
    pub fn run(&mut self, tasks: usize, scratch: &mut Scratch, work: Work) {
        let (shared, threads) = (&*self.shared, self.threads());
        shared.round.store((&raw const work).cast_mut().cast(), Relaxed);
        shared.unfinished.0.store(tasks as u64, Relaxed);
        for (thread, queue) in shared.queues.iter().enumerate() {
            queue.0.store(cast(Queue::new(thread * tasks / threads..(thread + 1) * tasks / threads)), Release);
        }
        shared.rounds.fetch_add(1, SeqCst);
        if shared.asleep.load(SeqCst) > 0 {
            self.workers.iter().for_each(|worker| worker.thread().unpark());
        }
        shared.take_tasks(0, scratch);
        while !spin_until(|| shared.unfinished.0.load(Acquire) == 0) {
            thread::yield_now();
        }
        let panic = shared.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.shared.stopping.store(true, SeqCst);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            worker.join().expect("tasks catch their panics");
        }
    }
}

impl Shared {
    fn work(&self, thread: usize, scratch: &mut Scratch) {
        while !self.stopping.load(SeqCst) {
            let rounds = self.rounds.load(SeqCst);
            let is_wanted = || self.rounds.load(SeqCst) != rounds || self.stopping.load(SeqCst);
            self.take_tasks(thread, scratch);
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

    /// Works through a thread's own tasks, and then helps the others.
    fn take_tasks(&self, thread: usize, scratch: &mut Scratch) {
        let mut finished = 0;
        for owner in (thread..self.queues.len()).chain(0..thread) {
            let take = |queue: u64| cast::<_, Queue>(queue).take(owner == thread);
            while let Ok(queue) = self.queues[owner].0.fetch_update(AcqRel, Acquire, |queue| Some(cast(take(queue)?.1)))
            {
                let (index, left) = take(queue).expect("it was just taken");
                let task = Task { index: index.into(), is_followed: owner == thread && left.next < left.end };
                // SAFETY: `ThreadPool::run` keeps the work alive until this task counts as finished, and no panic can unwind
                // past that.
                let work = unsafe { *self.round.load(Relaxed).cast::<Work>() };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(task, scratch))) {
                    self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
                }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_reaches_the_caller_and_leaves_the_pool_working() {
        let (mut pool, mut scratch) = (ThreadPool::new(3, Vectors::default()), Scratch::new(Vectors::default()));
        for faulty in [0, 17, 63] {
            let done = AtomicUsize::new(0);
            let work = |task: Task, _: &mut Scratch| {
                assert_ne!(task.index, faulty, "this task fails");
                done.fetch_add(1, Relaxed);
            };
            let panic = catch_unwind(AssertUnwindSafe(|| pool.run(64, &mut scratch, &work))).unwrap_err();
            assert!(panic.downcast_ref::<String>().unwrap().contains("this task fails"));
            assert_eq!(done.into_inner(), 63);
        }
    }
}
