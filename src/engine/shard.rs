//! What one lock guards.

use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};

use indexmap::IndexSet;
use parking_lot::Mutex;

use super::{key_tally::KeyTally, tracking::Readers, wait_queues::WaitQueues, watchers::Watchers};
use crate::clock::{Millis, NEVER};
use crate::insight::Trace;
use crate::keyspace::{Entry, Keyspace, OwnedKey, ShardSet, Table};
use crate::stampede::{History, Leases, Timed};

/// A shard, with the figures that may be read without its lock.
#[repr(C, align(64))]
pub struct ShardCell {
    pub used: AtomicUsize,
    pub due: AtomicI64,
    /// Entries change only while a `Db` holds this, or a census would miss it.
    pub shard: Mutex<Shard>,
    /// Last, to share a cache line with the keyspace's size, which a new key changes too.
    pub keys: KeyTally,
}

impl Default for ShardCell {
    fn default() -> Self {
        Self {
            used: 0.into(),
            due: NEVER.into(),
            shard: Mutex::default(),
            keys: KeyTally::default(),
        }
    }
}

/// A set that all workers read and few write.
#[derive(Default)]
pub struct AtomicShardSet(AtomicU64);

impl AtomicShardSet {
    #[inline(always)]
    pub fn get(&self) -> ShardSet {
        ShardSet(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub fn add(&self, shards: ShardSet) {
        if !self.get().covers(shards) {
            self.0.fetch_or(shards.0, Relaxed);
        }
    }

    pub fn remove(&self, shards: ShardSet) {
        if !shards.is_empty() {
            self.0.fetch_and(!shards.0, Relaxed);
        }
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Shard {
    /// The latest time that a command has seen here. Going back would revive expired keys.
    pub now: Millis,
    /// This shard's part of the engine's reserved memory.
    pub reserved: usize,
    /// Absent while nobody depends on a key here, so that they all cost one branch.
    pub observers: Option<Box<Observers>>,
    pub trace: Trace,
    /// Flushed tables that a snapshot is still reading.
    pub flushed: Vec<Table>,
    pub keyspace: Keyspace,
}

impl Shard {
    #[inline]
    pub fn size(&self) -> usize {
        self.keyspace.size() + self.observers.as_ref().map_or(0, |it| it.size())
    }

    /// Background work is needed once this has passed.
    #[inline]
    pub fn due(&self) -> Millis {
        let observers = self.observers.as_ref().map_or(NEVER, |it| it.due());
        self.keyspace.due().min(observers)
    }
}

/// Everyone who depends on particular keys of a shard.
#[derive(Default)]
pub struct Observers {
    pub watchers: Watchers,
    pub waiters: WaitQueues,
    /// The keys whose waiters are to be tried again at a time, though nothing changes.
    pub retries: Timed<()>,
    pub leases: Leases,
    pub histories: Timed<History>,
    /// The values that `grace` keeps, each until its grace ends.
    pub old_values: Timed<Entry>,
    pub readers: Readers,
}

impl Observers {
    pub fn is_empty(&self) -> bool {
        self.watchers.is_empty()
            && self.waiters.is_empty()
            && self.retries.is_empty()
            && self.leases.is_empty()
            && self.histories.is_empty()
            && self.old_values.is_empty()
            && self.readers.is_empty()
    }

    #[inline(never)]
    fn size(&self) -> usize {
        self.leases.size() + self.histories.size() + self.old_values.size()
    }

    #[inline(never)]
    fn due(&self) -> Millis {
        (self.leases.due().min(self.histories.due()))
            .min(self.old_values.due().min(self.retries.due()))
    }

    /// The keys that anyone watches, waits on, leases or may be loading, and those in their grace.
    pub fn keys(&self, with_pops: bool) -> IndexSet<OwnedKey> {
        self.watchers
            .keys()
            .chain(self.waiters.keys(with_pops))
            .chain(self.leases.keys())
            .chain(self.histories.keys())
            .chain(self.old_values.keys())
            .map(OwnedKey::from)
            .collect()
    }
}
