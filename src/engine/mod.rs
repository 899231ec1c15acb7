//! The shards, their locks, and the one path that every change takes.
//!
//! Work starts by taking a [`WorkerGuard`], and reaches the data through a [`Db`].

mod alarm;
mod checkup;
mod commit;
mod compaction;
mod compression;
mod databases;
mod db;
mod eviction;
mod feed;
mod garbage;
mod grace;
mod histories;
mod key_census;
mod key_tally;
mod leases;
mod messages;
mod prefetch;
mod purge;
mod reads;
mod rules;
mod settings;
mod shard;
mod slices;
mod snapshot;
mod standstill;
mod statistics;
mod tails;
#[cfg(test)]
mod tests;
mod trace;
mod tracking;
mod upkeep;
mod wait;
mod wait_queues;
mod wait_tally;
mod waking;
mod watchers;
mod workers;
mod writes;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;

pub use checkup::{Checkup, Walk};
pub use compaction::Compaction;
pub use compression::{Compression, Compressor};
pub use db::Db;
pub use feed::{Cursor, Feed, Offset};
pub use leases::lease_memory_cap;
pub use purge::Purge;
pub use reads::WrongType;
pub use slices::work_in_slices;
pub use tails::TooManyTails;
pub use wait::{Awaited, Blocked, Wait, Waiter};
pub use watchers::Watch;
use workers::Worker;
pub use workers::{Exclusive, WorkerGuard, WorkerLocks};

use crate::clients::Registry;
use crate::clock::Clock;
use crate::config::Config;
use crate::insight::Spells;
use crate::keyspace::{Placement, SHARDS};
use crate::pubsub::Broker;
use alarm::Alarm;
use garbage::Garbage;
use key_census::KeyCensus;
use shard::{AtomicShardSet, ShardCell};
use tracking::Tracking;

/// Keeps a value that threads write from sharing a cache line with anything else.
#[derive(Default)]
#[repr(align(128))]
struct OwnLine<T>(T);

pub struct Engine {
    pub clock: Clock,
    pub workers: WorkerLocks,
    pub clients: Arc<Registry>,
    pub blocked: Blocked,
    pub tracking: Tracking,
    pub alarm: Alarm,
    pub compression: Compression,
    pub feed: Arc<Feed>,
    /// Whether a log or a primary decides when keys go, in place of expiry and eviction.
    is_following: AtomicBool,
    standstill: standstill::Standstill,
    broker: Mutex<Broker>,
    config: RwLock<Arc<Config>>,
    shards: Box<[ShardCell; SHARDS]>,
    /// The one that the shards share.
    placement: Mutex<Placement>,
    /// The shards that have observers, and some that have had them.
    observed: OwnLine<AtomicShardSet>,
    key_census: KeyCensus,
    /// An upper bound on the memory in use: shards reserve a little ahead of what they need.
    reserved: OwnLine<AtomicUsize>,
    peak_memory: AtomicUsize,
    /// When that was reached.
    pub peak_time: AtomicI64,
    /// Set when the reserved memory changes, until someone has waited for that.
    has_memory_moved: AtomicBool,
    memory_mover: Notify,
    lease_memory: OwnLine<AtomicUsize>,
    grace_memory: OwnLine<AtomicUsize>,
    /// The adaptive policy's clock.
    tick: AtomicU32,
    pub garbage: Garbage,
    pub snapshot: snapshot::Progress,
    /// When memory was over the limit, and when it was being compacted.
    pub overruns: Spells,
    pub compactions: Spells,
}

impl Engine {
    const FIXED_MEMORY: usize = size_of::<Self>() + size_of::<[ShardCell; SHARDS]>();

    pub fn new(config: Config, workers: usize) -> Self {
        let shards: Box<[ShardCell]> = (0..SHARDS).map(|_| ShardCell::default()).collect();
        Self {
            clock: Clock::default(),
            workers: WorkerLocks::new(workers, &config),
            clients: Registry::new(&config),
            broker: Mutex::default(),
            blocked: Blocked::default(),
            tracking: Tracking::default(),
            alarm: Alarm::default(),
            compression: Compression::default(),
            feed: Arc::default(),
            is_following: AtomicBool::default(),
            standstill: Default::default(),
            config: RwLock::new(Arc::new(config)),
            shards: shards.try_into().ok().expect("there are SHARDS of them"),
            placement: Mutex::default(),
            observed: OwnLine::default(),
            key_census: KeyCensus::default(),
            reserved: OwnLine(Self::FIXED_MEMORY.into()),
            peak_memory: AtomicUsize::default(),
            peak_time: AtomicI64::default(),
            has_memory_moved: AtomicBool::default(),
            memory_mover: Notify::new(),
            lease_memory: OwnLine::default(),
            grace_memory: OwnLine::default(),
            tick: AtomicU32::default(),
            garbage: Garbage::default(),
            snapshot: Default::default(),
            overruns: Spells::default(),
            compactions: Spells::default(),
        }
    }

    /// The settings, for code that holds no worker's lock. A [`Db`] has its own copy.
    pub fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    /// The exact memory that counts against `maxmemory`.
    pub fn used_memory(&self) -> usize {
        let shards: usize = self.shards.iter().map(|cell| cell.used.load(Relaxed)).sum();
        Self::FIXED_MEMORY + shards + self.compression.memory()
    }

    /// Waits until the memory in use has changed by more than a little.
    pub async fn memory_moved(&self) {
        let moved = self.memory_mover.notified();
        self.has_memory_moved.store(false, Relaxed);
        moved.await;
    }

    /// The most memory that has been in use, to within a small slack.
    pub fn peak_memory(&self) -> usize {
        let used = self.used_memory();
        let earlier = self.peak_memory.fetch_max(used, Relaxed);
        if used > earlier {
            self.peak_time.store(self.clock.now(), Relaxed);
        }
        earlier.max(used)
    }
}
