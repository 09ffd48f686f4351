//! Lends a value to another thread for one job at a time, so that tables are read and written while the world runs.

use std::mem::MaybeUninit;
use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

/// So many cells take far longer to read or write than a thread takes to start.
pub(crate) const CELLS_PER_JOB: usize = 32 << 10;

/// Just one of the two is there.
pub(crate) struct Offload<T> {
    idle: Option<Box<T>>,
    busy: Option<JoinHandle<Box<T>>>,
}

impl<T: Send + 'static> Offload<T> {
    pub fn new(value: T) -> Self {
        Self { idle: Some(value.into()), busy: None }
    }

    /// Gives the value once its job is done.
    pub fn wait(&mut self) -> &mut T {
        if let Some(busy) = self.busy.take() {
            self.idle = Some(busy.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        self.idle.as_mut().expect("no thread has it")
    }

    pub fn start(&mut self, job: impl FnOnce(&mut T) + Send + 'static) {
        self.wait();
        self.busy = self.idle.take().map(|mut value| {
            thread::spawn(move || {
                job(&mut value);
                value
            })
        });
    }
}

impl<T> Drop for Offload<T> {
    fn drop(&mut self) {
        // A file is not left open behind its owner's back.
        let _ = self.busy.take().map(JoinHandle::join);
    }
}

/// Empties a list that another core has read, and takes its cache lines back in one sweep. Taken one by one as the list
/// fills, each would hold up all the stores behind it.
pub(crate) fn reclaim<T>(list: &mut Vec<T>) {
    let used = list.len();
    list.clear();
    list.spare_capacity_mut()[..used].fill_with(MaybeUninit::zeroed);
}
