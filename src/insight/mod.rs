//! What the server counts about its own work, and the problems that the doctor finds in it.

mod bursts;
mod claims;
mod compressibility;
mod counters;
mod doctor;
mod excerpt;
mod flow;
mod hot;
mod key_costs;
mod key_filter;
mod latency;
mod names;
mod prefixes;
pub mod process;
mod ranking;
mod recent;
mod rewrites;
mod rule_use;
mod sampler;
mod slow_log;
mod spells;
mod statistics;
mod survey;
mod tail;
pub mod text;

pub use bursts::{Bursts, Stampede, Write};
pub use claims::{Claim, Claims};
pub use compressibility::Compressibility;
pub use counters::{CommandCounts, Counters, RuleCounts, Traffic};
pub use doctor::{Evidence, Report, Severity};
pub use excerpt::{Excerpt, Word};
pub use flow::Flow;
pub use hot::{HotKey, HotKeys};
pub use key_costs::{Cost, Heaviest, KeyCosts, Measurement};
pub use key_filter::KeyFilter;
pub use latency::{LatencyMonitor, Spike, cumulative_steps};
pub use prefixes::{ByPrefix, Tally};
pub use rewrites::Rewrites;
pub use rule_use::RuleUse;
pub use sampler::{Sampler, Stride};
pub use slow_log::{SlowCommand, SlowLog};
pub use spells::Spells;
pub use statistics::{Distribution, Field, Fields, Figure, Metric, Section};
pub use survey::{EXPIRY_BUCKETS, Survey, elements};
pub use tail::{Follower, Outcome, Tail, TailedCommand};

use crate::clock::Millis;
use crate::keyspace::Key;

/// How long the doctor still reports an incident after it has ended.
const RETENTION: Millis = 3_600_000;

/// What one shard remembers of its traffic. Each part is bounded, and allocates when first used.
#[derive(Default)]
#[repr(C)]
pub struct Trace {
    /// First, because every write looks at it: there it shares a cache line with the shard's lock.
    pub bursts: Option<Box<Bursts>>,
    /// The slot in `bursts` for the next new miss.
    cursor: usize,
    pub claims: Claims,
    pub hot_keys: HotKeys,
}

impl Trace {
    #[inline(always)]
    pub fn miss(&mut self, key: Key, client: u64, now: Millis) {
        self.bursts
            .get_or_insert_default()
            .miss(&mut self.cursor, key, client, now);
    }

    #[inline]
    pub fn prefetch_miss(&self) {
        if let Some(bursts) = &self.bursts {
            bursts.prefetch(self.cursor);
        }
    }
}
