//! Counts over a sliding window of two periods, which needs no timer.

use crate::clock::Millis;

/// A tally for the current period and one for the period before.
#[derive(Default)]
pub struct Recent<T, const PERIOD: Millis> {
    period: i64,
    current: T,
    previous: T,
}

impl<T: Default, const PERIOD: Millis> Recent<T, PERIOD> {
    pub fn current(&mut self, now: Millis) -> &mut T {
        if now / PERIOD > self.period {
            self.previous = std::mem::take(&mut self.current);
            if now / PERIOD > self.period + 1 {
                self.previous = T::default();
            }
            self.period = now / PERIOD;
        }
        &mut self.current
    }

    /// The tallies that still count.
    pub fn iter(&self, now: Millis) -> impl Iterator<Item = &T> {
        let age = (now / PERIOD - self.period).clamp(0, 2) as usize;
        [&self.current, &self.previous].into_iter().take(2 - age)
    }

    /// The moment from which they count.
    pub fn start(now: Millis) -> Millis {
        (now / PERIOD - 1) * PERIOD
    }
}
