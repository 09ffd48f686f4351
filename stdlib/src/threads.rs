//! Shares the work of loading among threads, which end with each call. Results never depend on how many there are.

use std::collections::VecDeque;
use std::iter;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, channel, sync_channel};
use std::thread::{self, Builder};

/// Loading has serial steps in between, so more would gain little.
const MOST: usize = 6;

/// How many items may be on their way through a pipeline, for each further thread.
const BACKLOG: usize = 8;

/// Walks over the tallest expressions recurse, so a thread gets as much stack as a process's first usually has.
fn builder() -> Builder {
    Builder::new().stack_size(8 << 20)
}

/// How many threads to use. Work stays with the caller where the system refuses one.
#[derive(Clone, Copy, Debug)]
pub struct Threads(usize);

impl Threads {
    /// One for a job that is not worth more. With 0 wanted, as many as there are cores.
    pub fn if_worth(is_worth: bool, wanted: usize) -> Self {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        Self(match wanted {
            _ if !is_worth => 1,
            0 => cores().min(MOST),
            _ => wanted.min(MOST),
        })
    }

    pub fn join<A, B: Send>(self, one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
        if self.0 == 1 {
            return (one(), other());
        }
        let other = Mutex::new(Some(other));
        let run_other = || other.lock().ok()?.take().map(|other| other());
        thread::scope(|scope| {
            let (helper, first) = (builder().spawn_scoped(scope, run_other), one());
            let second = helper.ok().and_then(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
            (first, second.or_else(run_other).expect("one of the two threads has run it"))
        })
    }

    /// Cuts a range into a piece for each thread, and gives their results in order.
    pub fn map<T: Send>(self, range: Range<usize>, work: &(impl Fn(Range<usize>) -> T + Sync)) -> Vec<T> {
        if self.0 == 1 {
            return vec![work(range)];
        }
        let (cut, others) = (range.end - range.len() / self.0, Self(self.0 - 1));
        let (last, mut all) = self.join(|| work(cut..range.end), || others.map(range.start..cut, work));
        all.push(last);
        all
    }

    /// Passes each item through one of the threads' workers, and consumes them in order. `fill` is given an item to reuse,
    /// and says whether there was anything to put into it.
    pub fn pipeline<T: Default + Send, W: FnMut(&mut T) + Send>(
        self,
        mut fill: impl FnMut(&mut T) -> bool,
        mut worker: impl FnMut() -> W,
        mut consume: impl FnMut(&mut T),
    ) {
        let (queue, waiting) = channel::<(T, SyncSender<T>)>();
        let waiting = &Mutex::new(waiting);
        let carry_out = |work: &mut W, (mut item, reply): (T, SyncSender<T>)| {
            work(&mut item);
            _ = reply.send(item);
        };
        thread::scope(move |scope| {
            for mut work in iter::repeat_with(&mut worker).take(self.0 - 1) {
                let tasks = iter::from_fn(move || waiting.lock().ok()?.recv().ok());
                _ = builder().spawn_scoped(scope, move || tasks.for_each(|task| carry_out(&mut work, task)));
            }
            let mut submit = |mut item| {
                let (reply, result) = sync_channel(1);
                fill(&mut item).then(|| queue.send((item, reply)).ok())?.and(Some(result))
            };
            let first = iter::repeat_with(T::default).take(1 + BACKLOG * (self.0 - 1));
            let (mut results, mut work) = (VecDeque::from_iter(first.map_while(&mut submit)), worker());
            while let Some(result) = results.pop_front() {
                // The caller works too, while the item whose turn it is has not come back.
                let mut item = loop {
                    let task = || waiting.try_lock().ok()?.try_recv().ok();
                    match result.try_recv().map_err(|_| task()) {
                        Ok(item) => break item,
                        Err(Some(task)) => carry_out(&mut work, task),
                        Err(None) => break result.recv().expect("a worker does not panic"),
                    }
                };
                consume(&mut item);
                results.extend(submit(item));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::Threads;

    #[test]
    fn pieces_and_items_come_in_order_on_any_number_of_threads() {
        for (wanted, count) in (1..=7).flat_map(|wanted| [0, 1, 5, 300].map(|count| (wanted, count))) {
            let threads = Threads::if_worth(true, wanted);
            assert!(threads.map(3..3 + count, &|piece| piece).into_iter().flatten().eq(3..3 + count));
            let (mut numbers, mut doubles) = (0..count, Vec::new());
            let fill = |item: &mut usize| numbers.next().map(|number| *item = number).is_some();
            threads.pipeline(fill, || |item: &mut usize| *item *= 2, |item| doubles.push(*item));
            assert!(doubles.into_iter().eq((0..count).map(|number| 2 * number)));
        }
    }

    #[test]
    fn a_panic_of_any_worker_reaches_the_caller() {
        for spoilt in 0..40 {
            let mut numbers = 0..40;
            let fill = move |item: &mut i32| numbers.next().map(|number| *item = number).is_some();
            let worker = || move |item: &mut i32| assert_ne!(*item, spoilt);
            assert!(std::panic::catch_unwind(|| Threads::if_worth(true, 3).pipeline(fill, worker, |_| ())).is_err());
        }
    }
}
