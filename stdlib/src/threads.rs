//! Shares the work of loading among threads, which end with each call. Results never depend on how many there are.

use std::iter;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::thread::{self, Builder};

/// Loading has serial steps in between, so more would gain little.
const MOST: usize = 6;

/// How many items may be on their way through each thread of a pipeline.
const BACKLOG: usize = 8;

/// How many threads to use. Work stays with the caller where the system refuses one.
#[derive(Clone, Copy, Debug)]
pub struct Threads(usize);

impl Threads {
    pub const ONE: Self = Self(1);

    /// With 0, as many as there are cores.
    pub fn new(wanted: usize) -> Self {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        Self(if wanted == 0 { cores() } else { wanted }.min(MOST))
    }

    pub fn join<A, B: Send>(self, one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
        if self.0 == 1 {
            return (one(), other());
        }
        let other = Mutex::new(Some(other));
        let run_other = || other.lock().ok()?.take().map(|other| other());
        thread::scope(|scope| {
            let (helper, first) = (Builder::new().spawn_scoped(scope, run_other), one());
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

    /// Passes items through workers, one on each thread, and consumes them in order. `fill` is given an item to reuse,
    /// and says whether there was anything to put into it.
    pub fn pipeline<T: Default + Send, W: FnMut(&mut T) + Send>(
        self,
        mut fill: impl FnMut(&mut T) -> bool,
        mut worker: impl FnMut() -> W,
        mut consume: impl FnMut(&mut T),
    ) {
        thread::scope(|scope| {
            let start = |_| {
                let ((to_worker, inbox), (outbox, from_worker), mut work) = (channel::<T>(), channel(), worker());
                let serve = move || {
                    inbox.into_iter().try_for_each(|mut item| {
                        work(&mut item);
                        outbox.send(item).ok()
                    })
                };
                Builder::new().spawn_scoped(scope, serve).ok().map(|_| (to_worker, from_worker))
            };
            let links = Vec::from_iter((0..self.0).filter(|_| self.0 > 1).map_while(start));
            if links.is_empty() {
                let (mut item, mut work) = (T::default(), worker());
                while fill(&mut item) {
                    work(&mut item);
                    consume(&mut item);
                }
                return;
            }
            // A worker stops early only if it panics, which the scope passes on.
            let mut inboxes = links.iter().map(|link| &link.0).cycle();
            let mut send = |mut item| fill(&mut item) && inboxes.next().is_some_and(|inbox| inbox.send(item).is_ok());
            let mut under_way = iter::repeat_n((), BACKLOG * links.len()).take_while(|()| send(T::default())).count();
            for (_, outbox) in links.iter().cycle() {
                let Some(mut item) = (under_way > 0).then(|| outbox.recv().ok()).flatten() else { break };
                consume(&mut item);
                under_way -= usize::from(!send(item));
            }
        });
    }
}
