//! What an entry remembers of its use, and how each policy ranks that.

use crate::clock::Millis;
use crate::config::{Config, Policy, Ranking};

/// Two bits say which scheme of record this is, so that none is misread after a change of policy.
///
/// ```text
/// recency:     | 1 | time of last use, in units of 16 ms  |
/// frequency:   | 2 | minute of last use     | log count:8 |
/// adaptive:    | 3 | tick of last use       | count:4     |
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage(u32);

#[derive(Clone, Copy, Default, PartialEq)]
enum Scheme {
    #[default]
    Recency = 1,
    Frequency = 2,
    Adaptive = 3,
}

const PAYLOAD_BITS: u32 = 30;
const RECENCY_UNIT: Millis = 16;
const MINUTE: Millis = 60_000;
/// New keys start above zero under LFU, or they would be evicted before their second use.
const FIRST_FREQUENCY: u32 = 5;
/// Uses this close together count as one: a burst says nothing about the long run.
const BURST_TICKS: u32 = 2;
pub const MAX_ADAPTIVE_COUNT: u32 = 15;

/// Stamps and reads usage records, at one moment and under one policy.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    scheme: Scheme,
    count_bits: u32,
    /// The present, in this scheme's unit.
    time: u32,
    log_factor: u32,
    decay_minutes: u32,
    /// Whether only a write counts as a use.
    pub ignores_reads: bool,
}

impl Meter {
    /// `tick` is the adaptive policy's clock, which counts turnover rather than time.
    pub fn new(config: &Config, now: Millis, tick: u32) -> Self {
        let (scheme, count_bits, time) = match config.maxmemory_policy {
            Policy::AllKeys(Ranking::Lfu) | Policy::Volatile(Ranking::Lfu) => {
                (Scheme::Frequency, 8, (now / MINUTE) as u32)
            }
            Policy::AllKeys(Ranking::Adaptive) | Policy::Volatile(Ranking::Adaptive) => {
                (Scheme::Adaptive, 4, tick)
            }
            _ => (Scheme::Recency, 0, (now / RECENCY_UNIT) as u32),
        };
        let (log_factor, decay_minutes) = (config.lfu_log_factor, config.lfu_decay_time);
        Self {
            scheme,
            count_bits,
            time,
            log_factor,
            decay_minutes,
            ignores_reads: matches!(
                config.maxmemory_policy,
                Policy::AllKeys(Ranking::Lrm) | Policy::Volatile(Ranking::Lrm)
            ),
        }
    }

    #[inline]
    pub fn is_adaptive(&self) -> bool {
        self.scheme == Scheme::Adaptive
    }

    /// The record of a new key.
    #[inline]
    pub fn fresh(&self) -> Usage {
        self.stamp(
            0,
            if self.scheme == Scheme::Frequency {
                FIRST_FREQUENCY
            } else {
                0
            },
        )
    }

    /// The record of a key that is back after it was evicted with `count`.
    pub fn returning(&self, count: u32) -> Usage {
        self.stamp(0, MAX_ADAPTIVE_COUNT.min(count + 1))
    }

    /// The record after one more use.
    #[inline(always)]
    pub fn used(&self, usage: Usage) -> Usage {
        let count = match self.scheme {
            Scheme::Recency => 0,
            Scheme::Frequency => self.maybe_raise(self.decayed_count(usage)),
            Scheme::Adaptive => {
                let (age, count) = self.read(usage);
                MAX_ADAPTIVE_COUNT.min(count + u32::from(age >= BURST_TICKS))
            }
        };
        self.stamp(0, count)
    }

    /// How good a victim the key is: the highest goes first.
    #[inline]
    pub fn staleness(&self, usage: Usage) -> u64 {
        let (age, count) = self.read(usage);
        match self.scheme {
            Scheme::Recency => age.into(),
            Scheme::Frequency => u64::from(255 - self.decayed_count(usage)) << 32 | u64::from(age),
            Scheme::Adaptive if age < BURST_TICKS => age.into(),
            // Age over count, where a key that was never used again counts as an eighth.
            Scheme::Adaptive => {
                let weight = 256u32.checked_div(count).unwrap_or(8 * 256);
                (2 * u64::from(age) + 1) * u64::from(weight)
            }
        }
    }

    /// How long ago the key was used, if the policy keeps that.
    pub fn idle_time(&self, usage: Usage) -> Option<Millis> {
        let age = if self.is_mine(usage) {
            self.read(usage).0
        } else {
            0
        };
        (self.scheme == Scheme::Recency).then_some(Millis::from(age) * RECENCY_UNIT)
    }

    /// How often the key is used, if the policy keeps that.
    pub fn frequency(&self, usage: Usage) -> Option<u32> {
        match self.scheme {
            Scheme::Recency => None,
            Scheme::Frequency => Some(self.decayed_count(usage)),
            Scheme::Adaptive => Some(self.read(usage).1),
        }
    }

    /// The record of a key that arrives with a history. What the policy does not keep is ignored.
    pub fn restored(&self, idle_time: Option<Millis>, frequency: Option<u8>) -> Usage {
        match (self.scheme, idle_time, frequency) {
            (Scheme::Recency, Some(idle), _) => {
                self.stamp((idle / RECENCY_UNIT).min(self.oldest().into()) as u32, 0)
            }
            (Scheme::Frequency, _, Some(count)) => self.stamp(0, count.into()),
            _ => self.fresh(),
        }
    }

    #[inline]
    fn stamp(&self, age: u32, count: u32) -> Usage {
        let time = self.time.wrapping_sub(age) & self.time_mask();
        Usage((self.scheme as u32) << PAYLOAD_BITS | time << self.count_bits | count)
    }

    /// The age and the count. Another policy's record reads as old and unused.
    #[inline]
    fn read(&self, usage: Usage) -> (u32, u32) {
        if !self.is_mine(usage) {
            return (self.oldest(), 0);
        }
        let age = self.time.wrapping_sub(usage.0 >> self.count_bits) & self.time_mask();
        // Another worker may have stamped it a moment ahead of this one's clock.
        (
            if age > self.oldest() { 0 } else { age },
            usage.0 & ((1 << self.count_bits) - 1),
        )
    }

    #[inline]
    fn is_mine(&self, usage: Usage) -> bool {
        usage.0 >> PAYLOAD_BITS == self.scheme as u32
    }

    #[inline]
    fn time_mask(&self) -> u32 {
        (1 << (PAYLOAD_BITS - self.count_bits)) - 1
    }

    #[inline]
    fn oldest(&self) -> u32 {
        self.time_mask() - self.time_mask() / 1024
    }

    fn decayed_count(&self, usage: Usage) -> u32 {
        let (minutes, count) = self.read(usage);
        count.saturating_sub(minutes.checked_div(self.decay_minutes).unwrap_or(0))
    }

    /// Each step is less likely than the one before, so eight bits span millions of uses.
    #[inline(never)]
    fn maybe_raise(&self, count: u32) -> u32 {
        let odds = count
            .saturating_sub(FIRST_FREQUENCY)
            .saturating_mul(self.log_factor);
        count + u32::from(count < 255 && rand::random_ratio(1, odds.saturating_add(1)))
    }
}
