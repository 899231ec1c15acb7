//! Samples a worker's requests, to estimate the traffic of each key prefix.

use super::Rewrites;
use super::prefixes::{ByPrefix, Tally};
use super::recent::Recent;
use crate::clock::Millis;

/// Every request is sampled until a second has had this many. From there the stride grows.
const EXACT_PER_SECOND: u32 = 128;
const LONGEST_MEAN_STRIDE: u32 = 1024;
pub const TRAFFIC_PERIOD: Millis = 5 * 60_000;

/// Estimates of what clients did with the keys of a prefix.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub hits: u64,
    pub misses: u64,
    /// Keys made without a TTL, and such keys that were deleted or given one.
    pub created: u64,
    pub retired: u64,
    /// Edits of collections, and writes such as INCR that give an expiring key no new TTL.
    pub changed: u64,
}

impl Tally for Traffic {
    fn add(&mut self, other: &Self) {
        self.hits += other.hits;
        self.misses += other.misses;
        self.created += other.created;
        self.retired += other.retired;
        self.changed += other.changed;
    }
}

#[derive(Default)]
pub struct Sampler {
    /// The requests to pass over before the next sample, and how many that was at first.
    countdown: u32,
    skipped: u32,
    second: i64,
    requests_this_second: u32,
    pub traffic: Recent<ByPrefix<Traffic, 128>, TRAFFIC_PERIOD>,
    pub rewrites: Rewrites,
}

impl Sampler {
    /// Counts a request. If this returns true, the caller must [`Self::rearm`].
    #[inline]
    pub fn is_due(&mut self) -> bool {
        let is_due;
        (self.countdown, is_due) = self.countdown.overflowing_sub(1);
        is_due
    }

    /// Chooses the next sample, and returns the number of requests that this one stands for.
    pub fn rearm(&mut self, now: Millis) -> u64 {
        if std::mem::replace(&mut self.second, now / 1000) != now / 1000 {
            self.requests_this_second = 0;
        }
        let weight = self.skipped + 1;
        self.requests_this_second = self.requests_this_second.saturating_add(weight);
        let mean = (self.requests_this_second / EXACT_PER_SECOND).min(LONGEST_MEAN_STRIDE);
        // A fixed stride would fall into step with a client's loop.
        self.skipped = rand::random_range(0..=2 * mean);
        self.countdown = self.skipped;
        weight.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heavy_traffic_is_sampled_thinly_and_the_weights_add_up() {
        let mut sampler = Sampler::default();
        let mut weights = Vec::new();
        for _ in 0..1_000_000 {
            if sampler.is_due() {
                weights.push(sampler.rearm(0));
            }
        }
        assert_eq!(weights[..128], [1; 128]);
        assert!(weights.len() < 2500);
        assert!(1_000_000 - weights.iter().sum::<u64>() <= 2048);
    }
}
