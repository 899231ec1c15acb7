//! The one source of time, which tests can move.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// Later than any deadline that can pass.
pub const NEVER: Millis = Millis::MAX;

/// The end of the year 9999, which leaves room for any TTL that is added to it.
pub const LATEST: Millis = 253_402_300_799_999;

/// The system's clock, unless it has been moved or frozen. It never goes back.
#[derive(Default)]
pub struct Clock {
    /// Keeps the lock off the path of a server whose clock was never touched.
    is_adjusted: AtomicBool,
    adjustment: Mutex<Adjustment>,
    latest: AtomicI64,
}

#[derive(Default)]
struct Adjustment {
    offset: Millis,
    frozen_at: Option<Millis>,
}

impl Clock {
    pub fn now(&self) -> Millis {
        let reading = self.reading();
        // Written once a millisecond at most, so workers can share it.
        let latest = self.latest.load(Relaxed);
        if reading > latest {
            self.latest.fetch_max(reading, Relaxed);
        }
        reading.max(latest)
    }

    /// The microseconds within the current millisecond; zero while the clock is frozen.
    pub fn spare_micros(&self) -> u32 {
        match self.adjustment.lock().frozen_at {
            Some(_) => 0,
            None => system_time().subsec_micros() % 1000,
        }
    }

    pub fn advance(&self, by: Millis) {
        self.adjust(|clock| match &mut clock.frozen_at {
            Some(frozen_at) => *frozen_at = frozen_at.saturating_add(by),
            None => clock.offset = clock.offset.saturating_add(by),
        });
    }

    pub fn freeze(&self) {
        let now = self.now();
        self.adjust(|clock| clock.frozen_at = Some(now));
    }

    pub fn is_frozen(&self) -> bool {
        self.adjustment.lock().frozen_at.is_some()
    }

    /// Lets the clock run again from where it stands.
    pub fn resume(&self) {
        self.adjust(|clock| {
            if let Some(frozen_at) = clock.frozen_at.take() {
                clock.offset = frozen_at - system_millis();
            }
        });
    }

    fn adjust(&self, change: impl FnOnce(&mut Adjustment)) {
        change(&mut self.adjustment.lock());
        self.is_adjusted.store(true, Relaxed);
    }

    fn reading(&self) -> Millis {
        if !self.is_adjusted.load(Relaxed) {
            return system_millis();
        }
        let clock = self.adjustment.lock();
        clock
            .frozen_at
            .unwrap_or_else(|| system_millis().saturating_add(clock.offset))
    }
}

fn system_time() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}

fn system_millis() -> Millis {
    system_time().as_millis() as Millis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frozen_clock_moves_only_when_advanced_and_resumes_from_there() {
        let clock = Clock::default();
        clock.freeze();
        let start = clock.now();
        clock.advance(60_000);
        assert_eq!(clock.now(), start + 60_000);
        clock.resume();
        assert!(clock.reading() >= start + 60_000);
    }

    #[test]
    fn time_never_goes_back() {
        let clock = Clock::default();
        let start = clock.now();
        clock.advance(-60_000);
        assert_eq!(clock.now(), start);
    }
}
