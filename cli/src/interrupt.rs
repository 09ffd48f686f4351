//! Ctrl-C ends a run after the current Tick, with its output complete. A second one ends it at once.

use std::sync::atomic::{AtomicBool, Ordering};

/// What a shell reports for a process that Ctrl-C killed.
const KILLED: i32 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);

pub fn listen() {
    // Without a handler Ctrl-C still stops the run, only less tidily.
    let _ = ctrlc::set_handler(|| {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(KILLED);
        }
    });
}

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
