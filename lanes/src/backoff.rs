//! Exponential backoff, for shortcuts that pay only while a world is calm.

/// Counts runs, of which it waits at most `LONGEST` between two tries.
#[derive(Clone, Copy, Default)]
pub(crate) struct Backoff<const LONGEST: u32> {
    left: u32,
    last_wait: u32,
}

impl<const LONGEST: u32> Backoff<LONGEST> {
    /// Counts a run, and says whether that one may try.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.left = self.left.saturating_sub(1);
        self.left == 0
    }

    pub fn fail(&mut self) {
        self.last_wait = (2 * self.last_wait).clamp(2, LONGEST);
        self.left = self.last_wait;
    }

    /// A try costs several runs, so it takes several that pay to make up for it.
    #[inline]
    pub fn succeed(&mut self) {
        self.last_wait -= self.last_wait.div_ceil(8);
    }
}
