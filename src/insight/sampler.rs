//! Samples a worker's requests, to estimate the traffic of each key prefix.

use super::Rewrites;
use super::prefixes::{ByPrefix, Tally};
use super::recent::Recent;
use crate::clock::Millis;

/// Every request is sampled until a second has had this many. From there the stride grows.
const EXACT_PER_SECOND: u32 = 128;
const LONGEST_MEAN_STRIDE: u32 = 1024;
/// At a steady pace, samples are at most 2/128 of a second apart. After this long, it has slackened.
const LONGEST_GAP: Millis = 20;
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

impl Traffic {
    fn requests(&self) -> u64 {
        self.hits + self.misses + self.created + self.retired + self.changed
    }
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
    /// Each has its own, so that a flood of writes does not thin out the samples of a few reads.
    pub reads: Stride,
    pub writes: Stride,
    pub traffic: Recent<ByPrefix<Traffic, 128>, TRAFFIC_PERIOD>,
    pub rewrites: Rewrites,
}

/// Chooses the requests to sample.
#[derive(Default)]
pub struct Stride {
    /// The requests to pass over before the next sample, and how many that was at first.
    countdown: u32,
    skipped: u32,
    last_sample: Millis,
    requests_this_second: u32,
}

impl Sampler {
    /// Comes before each batch. What follows a burst is sampled as if there had been none, or one
    /// of its requests would stand for hundreds of the burst's.
    #[inline]
    pub fn notice_time(&mut self, now: Millis) {
        for stride in [&mut self.reads, &mut self.writes] {
            if stride.skipped > 0 && now - stride.last_sample > LONGEST_GAP {
                *stride = Stride::default();
            }
        }
    }

    /// Where to count a sample. The least used prefixes make way for a new one.
    pub fn traffic_of(&mut self, key: &[u8], now: Millis) -> &mut Traffic {
        let prefixes = self.traffic.current(now);
        if !prefixes.has_room_for(key) {
            prefixes.give_up_lighter_half(Traffic::requests);
        }
        prefixes.of_key(key)
    }
}

impl Stride {
    /// Counts a request. If this returns true, the caller must [`Self::rearm`].
    #[inline]
    pub fn is_due(&mut self) -> bool {
        let is_due;
        (self.countdown, is_due) = self.countdown.overflowing_sub(1);
        is_due
    }

    /// Chooses the next sample, and returns the number of requests that this one stands for.
    pub fn rearm(&mut self, now: Millis) -> u64 {
        if std::mem::replace(&mut self.last_sample, now) / 1000 != now / 1000 {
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
        let mut stride = Stride::default();
        let mut weights = Vec::new();
        for _ in 0..1_000_000 {
            if stride.is_due() {
                weights.push(stride.rearm(0));
            }
        }
        assert_eq!(weights[..128], [1; 128]);
        assert!(weights.len() < 2500);
        assert!(1_000_000 - weights.iter().sum::<u64>() <= 2048);
    }

    #[test]
    fn a_steady_load_stays_thinly_sampled() {
        for per_milli in [5, 50, 500] {
            let (mut sampler, mut weights) = (Sampler::default(), Vec::new());
            for now in (0..2000 * per_milli).map(|request| request / per_milli) {
                sampler.notice_time(now);
                if sampler.reads.is_due() {
                    weights.push(sampler.reads.rearm(now));
                }
            }
            assert!(weights.len() < 3500, "{}", weights.len());
            assert!(2000 * per_milli as u64 - weights.iter().sum::<u64>() <= 2048);
        }
    }
}
