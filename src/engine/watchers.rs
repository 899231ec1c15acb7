//! WATCH: who wants to know that a key has changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::Db;
use crate::clients::registration_size;
use crate::keyspace::{Key, SHARDS};

/// The keys that one connection watches.
#[derive(Default)]
pub struct Watch {
    keys: IndexSet<(usize, Box<[u8]>)>,
    size: usize,
    /// Set and read under the locks of the keys' shards.
    is_tripped: Arc<AtomicBool>,
}

impl Watch {
    /// Their memory, here and in the shards.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.keys.iter().map(|(_, name)| &**name)
    }
}

struct Watcher {
    db: usize,
    is_tripped: Arc<AtomicBool>,
}

/// The watchers of one shard's keys.
#[derive(Default)]
pub struct Watchers(HashMap<Box<[u8]>, SmallVec<[Watcher; 1]>>);

impl Watchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.0
            .iter()
            .flat_map(|(name, all)| all.iter().map(|it| Key::new(it.db, name)))
    }

    pub fn has(&self, key: Key) -> bool {
        let mut watchers = self.0.get(key.name).into_iter().flatten();
        watchers.any(|it| it.db == key.db)
    }

    pub fn trip(&self, key: Key) {
        let watchers = self.0.get(key.name).into_iter().flatten();
        watchers
            .filter(|it| it.db == key.db)
            .for_each(|it| it.is_tripped.store(true, Relaxed));
    }
}

impl Db<'_> {
    pub fn watched_key_count(&mut self) -> usize {
        let in_shard = |index| {
            let observers = self.walk_to(index).observers.iter();
            let keys = observers.flat_map(|it| it.watchers.keys());
            keys.map(|key| (key.db, key.name))
                .collect::<HashSet<_>>()
                .len()
        };
        (0..SHARDS).map(in_shard).sum()
    }

    pub fn watch(&mut self, watch: &mut Watch, name: &[u8]) {
        // A key that has already expired must not trip the watch when it is reclaimed.
        self.peek(name);
        self.commit();
        let key = self.key(name);
        if watch.keys.insert((key.db, name.into())) {
            watch.size += registration_size(name);
            let watcher = Watcher {
                db: key.db,
                is_tripped: watch.is_tripped.clone(),
            };
            self.observers_mut(key.hash)
                .watchers
                .0
                .entry(name.into())
                .or_default()
                .push(watcher);
        }
    }

    /// Stops watching, and returns whether any of the keys changed. Their shards are locked.
    pub fn unwatch(&mut self, watch: &mut Watch) -> bool {
        for (db, name) in &watch.keys {
            // Expiry counts as a change, whether or not the key has been reclaimed.
            self.within(*db, |db| db.contains(name));
        }
        self.commit();
        watch.size = 0;
        for (db, name) in std::mem::take(&mut watch.keys) {
            let Watchers(watchers) = &mut self.observers_mut(Key::new(db, &name).hash).watchers;
            if let Some(of_key) = watchers.get_mut(&name) {
                of_key.retain(|it| !Arc::ptr_eq(&it.is_tripped, &watch.is_tripped));
                if of_key.is_empty() {
                    watchers.remove(&name);
                }
                if watchers.len() < watchers.capacity() / 8 {
                    watchers.shrink_to_fit();
                }
            }
        }
        watch.is_tripped.swap(false, Relaxed)
    }
}
