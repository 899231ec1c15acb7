//! Starting the cache misses of many requests together, before any of them runs.

use super::Db;
use crate::keyspace::{Outline, SHARDS, Sighting, prefetch_for_write};

/// Databases beyond this many take turns with the outlines.
const OUTLINED_DATABASES: usize = 16;
/// Not every prefetch of a burst arrives in time, so each is repeated this many keys ahead.
const REMINDER_LEAD: usize = 5;

/// A worker's outlines of the tables, by database and shard.
#[derive(Default)]
pub struct Outlines([Vec<Outline>; OUTLINED_DATABASES]);

impl Db<'_> {
    /// Looks for these keys of the selected database, and brings them towards the processor.
    ///
    /// No lock is held while memory is waited for, or other workers would wait too. A shard that
    /// is in use is passed over.
    #[inline(never)]
    pub fn prefetch(&mut self, keys: &mut [Sighting]) {
        let (shards, db) = (&self.engine.shards, self.selected);
        keys.iter().for_each(|key| self.prefetch_lock(key));
        let is_tracking = self.config().doctor_tracking;
        let outlines = &mut self.worker.outlines.0[db % OUTLINED_DATABASES];
        outlines.resize_with(SHARDS, Outline::default);
        for key in &mut *keys {
            outlines[key.hash.shard()].sight_bucket(key);
            key.prefetch_probe();
        }
        for at in 0..keys.len() {
            if let Some(later) = keys.get(at + REMINDER_LEAD) {
                later.prefetch_probe();
            }
            let key = &mut keys[at];
            let index = key.hash.shard();
            if let Some(shard) = shards[index].shard.try_lock() {
                shard.keyspace.sight_entry(db, key, &mut outlines[index]);
                if key.is_missing() && is_tracking {
                    shard.trace.prefetch_miss();
                }
            }
        }
        Sighting::prefetch_entries(keys);
    }

    /// A lock that another core has used is a cache miss too.
    #[inline]
    pub fn prefetch_lock(&self, key: &Sighting) {
        prefetch_for_write(std::ptr::from_ref(&self.engine.shards[key.hash.shard()]).addr());
    }

    /// Spares the next request a second search for its key.
    #[inline]
    pub fn expect(&mut self, key: Sighting) {
        self.worker.journal.sighting = key;
    }
}
