//! How long a state has lasted, without a look at the clock when it begins.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::clock::Millis;

const STOPPED: Millis = Millis::MAX;
const JUST_STARTED: Millis = Millis::MAX - 1;

/// The time counts from the first reading after the start.
pub struct Stopwatch(AtomicI64);

impl Default for Stopwatch {
    fn default() -> Self {
        Self(STOPPED.into())
    }
}

impl Stopwatch {
    /// Returns false, and changes nothing, if it is running already.
    pub fn start(&self) -> bool {
        let swap = self
            .0
            .compare_exchange(STOPPED, JUST_STARTED, Relaxed, Relaxed);
        swap.is_ok()
    }

    #[inline]
    pub fn restart(&self) {
        self.0.store(JUST_STARTED, Relaxed);
    }

    #[inline]
    pub fn stop(&self) {
        self.0.store(STOPPED, Relaxed);
    }

    /// The milliseconds that it has run, if it is running.
    pub fn read(&self, now: Millis) -> Option<u64> {
        match self.0.compare_exchange(JUST_STARTED, now, Relaxed, Relaxed) {
            Ok(_) => Some(0),
            Err(STOPPED) => None,
            Err(started) => Some((now - started).max(0) as u64),
        }
    }
}
