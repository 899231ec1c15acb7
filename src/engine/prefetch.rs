//! Starting the cache misses of many requests together, before any of them runs.

use smallvec::SmallVec;

use super::Db;
use crate::keyspace::{PrefetchHint, SHARDS, StringHint, TableLayout, prefetch_for_write};

/// Databases beyond this many take turns with the layouts.
const CACHED_DATABASES: usize = 16;
/// Not every prefetch of a burst arrives in time, so each is repeated this many keys ahead.
const REMINDER_LEAD: usize = 5;

/// A worker's layouts of the tables, by database and shard.
#[derive(Default)]
pub struct TableLayouts([Vec<TableLayout>; CACHED_DATABASES]);

impl Db<'_> {
    /// Looks for these keys of the selected database, and brings them towards the processor.
    ///
    /// No lock is held while memory is waited for, or other workers would wait too. A shard that
    /// is in use is passed over.
    #[inline(never)]
    pub fn prefetch(&mut self, keys: &mut [PrefetchHint]) {
        let (shards, db) = (&self.engine.shards, self.selected);
        keys.iter().for_each(|key| self.prefetch_lock(key));
        let is_tracking = self.config().doctor_tracking;
        let layouts = &mut self.worker.layouts.0[db % CACHED_DATABASES];
        layouts.resize_with(SHARDS, TableLayout::default);
        for key in &mut *keys {
            layouts[key.hash.shard()].locate_bucket(key);
            key.prefetch_probe();
        }
        let mut has_long_strings = false;
        for at in 0..keys.len() {
            if let Some(later) = keys.get(at + REMINDER_LEAD) {
                later.prefetch_probe();
            }
            let key = &mut keys[at];
            let index = key.hash.shard();
            if let Some(shard) = shards[index].shard.try_lock() {
                has_long_strings |= shard.keyspace.locate_entry(db, key, &mut layouts[index]);
                if key.is_missing() && is_tracking {
                    shard.trace.prefetch_miss();
                }
            }
        }
        PrefetchHint::prefetch_entries(keys);
        if has_long_strings {
            self.prefetch_strings(keys);
        }
    }

    /// The entries are on their way by now, so only the first few are waited for under a lock.
    #[inline(never)]
    fn prefetch_strings(&self, keys: &[PrefetchHint]) {
        let locate = |key: &PrefetchHint| {
            let shard = self.engine.shards[key.hash.shard()].shard.try_lock()?;
            shard.keyspace.locate_string(self.selected, key)
        };
        let strings: SmallVec<[_; 32]> = keys.iter().filter_map(locate).collect();
        StringHint::prefetch_all(&strings);
    }

    /// Brings some fields or members of one large collection towards the processor. This waits
    /// for memory under the shard's lock, but for less long than the requests would one by one.
    pub fn prefetch_elements<'e>(&self, name: &[u8], elements: impl Iterator<Item = &'e [u8]>) {
        let key = self.key(name);
        if let Some(shard) = self.engine.shards[key.hash.shard()].shard.try_lock()
            && let Some(slot) = shard.keyspace.find_as_is(key)
            && let Some(value) = shard.keyspace.get(key.db, slot).value()
        {
            value.warm(elements);
        }
    }

    /// A lock that another core has used is a cache miss too.
    #[inline]
    pub fn prefetch_lock(&self, key: &PrefetchHint) {
        prefetch_for_write(std::ptr::from_ref(&self.engine.shards[key.hash.shard()]).addr());
    }

    /// Spares the next request a second search for its key.
    #[inline]
    pub fn expect(&mut self, key: PrefetchHint) {
        self.worker.op.hint = key;
    }
}
