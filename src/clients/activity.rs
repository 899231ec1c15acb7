//! What a connection has done since it was opened, for CLIENT LIST.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Activity {
    pub bytes_in: Tally,
    pub bytes_out: Tally,
    pub commands: Tally,
    pub reads: Tally,
    /// How often its requests were parsed together.
    pub pipelines: Tally,
}

/// A count that anyone may read. It has one writer at a time, so adding needs no locked instruction.
#[derive(Default)]
pub struct Tally(AtomicU64);

impl Tally {
    #[inline]
    pub fn add(&self, amount: usize) {
        self.0.store(self.get() + amount as u64, Relaxed);
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}
