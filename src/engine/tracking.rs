//! Client-side caching: who has read which keys, and who follows which prefixes.
//!
//! A read is remembered in its key's shard, under the same lock, so no change can slip between
//! the two. As in Redis, a name stands for that key in every database, and is forgotten once its
//! readers have been told.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

use super::messages::Outbox;
use super::{Db, Exclusive};
use crate::clients::{ClientId, Tracker};
use crate::heap::block_size;
use crate::keyspace::{Change, Effect, Event, KeyHash, SHARDS};

/// Ordered by address, so that a key with thousands of readers is still quick to search.
type Trackers = SmallVec<[Arc<Tracker>; 1]>;

/// The keys that a request has changed, each with its author if it had only one.
pub type ChangedNames = BTreeMap<Box<[u8]>, Option<ClientId>>;

/// The readers of one shard's keys.
#[derive(Default)]
pub struct Readers(IndexMap<Box<[u8]>, Trackers>);

impl Readers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Default)]
pub struct Tracking {
    trackers: Mutex<BTreeMap<ClientId, Arc<Tracker>>>,
    prefixes: RwLock<BTreeMap<Box<[u8]>, Trackers>>,
    has_prefixes: AtomicBool,
    /// The names in all shards' tables, and the pairs of a name and a reader.
    keys: AtomicUsize,
    items: AtomicUsize,
    /// What those names take.
    name_bytes: AtomicUsize,
    /// About how many of those pairs are for trackers that have ended.
    abandoned: AtomicUsize,
    /// How many shards the search for those has still to visit.
    shards_to_purge: AtomicUsize,
    /// Tables that a flush has emptied, for the background to free.
    flushed: Mutex<Vec<Readers>>,
}

impl Tracking {
    pub fn tracker(&self, client: ClientId) -> Option<Arc<Tracker>> {
        self.trackers.lock().get(&client).cloned()
    }

    pub fn client_count(&self) -> usize {
        self.trackers.lock().len()
    }

    pub fn key_count(&self) -> usize {
        self.keys.load(Relaxed)
    }

    pub fn item_count(&self) -> usize {
        self.items.load(Relaxed)
    }

    /// About how much memory the table of reads takes.
    pub fn size(&self) -> usize {
        /// A name's slot, hash and index entry, in a map that is two thirds full.
        const PER_KEY: usize = (size_of::<(Box<[u8]>, Trackers)>() + 17) * 3 / 2;
        // A name's first reader is stored in its slot.
        let further_readers = self.item_count().saturating_sub(self.key_count());
        self.name_bytes.load(Relaxed)
            + self.key_count() * PER_KEY
            + further_readers * size_of::<Arc<Tracker>>()
    }

    pub fn prefix_count(&self) -> usize {
        self.prefixes.read().len()
    }

    #[inline]
    pub(super) fn has_prefixes(&self) -> bool {
        self.has_prefixes.load(Relaxed)
    }

    /// Tells the readers of a key that it has changed, and forgets them.
    pub(super) fn tell_readers(
        &self,
        readers: &mut Readers,
        change: &Change,
        writer: Option<ClientId>,
    ) {
        if let Some(trackers) = readers.0.swap_remove(&change.key.name) {
            self.dismiss(&change.key.name, trackers, author(change, writer));
        }
    }

    fn forget_name(&self, name: &[u8]) {
        self.keys.fetch_sub(1, Relaxed);
        self.name_bytes.fetch_sub(block_size(name.len()), Relaxed);
    }

    fn dismiss(&self, name: &[u8], trackers: Trackers, author: Option<ClientId>) {
        self.forget_name(name);
        self.items.fetch_sub(trackers.len(), Relaxed);
        for tracker in trackers {
            tracker.keys.fetch_sub(1, Relaxed);
            if !tracker.ignores(author) {
                tracker.invalidate(&[name]);
            }
        }
    }

    /// Notes the changes that someone follows by prefix.
    pub(super) fn gather(&self, changes: &[Change], writer: Option<ClientId>, outbox: &mut Outbox) {
        let prefixes = self.prefixes.read();
        for change in changes {
            let (name, author) = (&change.key.name, author(change, writer));
            if change.event.effect.outdates_reads()
                && prefixes.keys().any(|it| name.starts_with(it))
            {
                let known = outbox.changed_names().entry(name.clone()).or_insert(author);
                known.take_if(|known| Some(*known) != author);
            }
        }
    }

    /// Sends the followers of each prefix one message for all these changes.
    pub(super) fn broadcast(&self, changed: ChangedNames) {
        if changed.is_empty() {
            return;
        }
        for (prefix, trackers) in self.prefixes.read().iter() {
            let matching = changed
                .range::<[u8], _>((Included(&**prefix), Unbounded))
                .take_while(|(name, _)| name.starts_with(prefix));
            if matching.clone().next().is_none() {
                continue;
            }
            for tracker in trackers {
                let news = matching.clone().filter(|(_, by)| !tracker.ignores(**by));
                let mut names: Vec<_> = news.map(|(name, _)| &**name).collect();
                tracker.keep_permitted(&mut names);
                if !names.is_empty() {
                    tracker.invalidate(&names);
                }
            }
        }
    }
}

/// Who made a change. Expiry is news even to the client whose command came upon it.
fn author(Change { event, .. }: &Change, writer: Option<ClientId>) -> Option<ClientId> {
    writer.filter(|_| event.effect != Effect::Dropped && event.name != Event::FIELDS_EXPIRED.name)
}

impl Db<'_> {
    pub fn start_tracking(&mut self, tracker: &Arc<Tracker>) {
        self.engine
            .tracking
            .trackers
            .lock()
            .insert(tracker.client.id, tracker.clone());
    }

    /// No other worker may be halfway through an unrecorded write.
    pub fn follow_prefix(&mut self, tracker: &Arc<Tracker>, prefix: &[u8], _: Exclusive) {
        let tracking = &self.engine.tracking;
        let mut prefixes = tracking.prefixes.write();
        add(prefixes.entry(prefix.into()).or_default(), tracker);
        tracking.has_prefixes.store(true, Relaxed);
        self.decide_following();
    }

    /// What it has read is left for the background to find.
    pub fn stop_tracking(&mut self, tracker: &Arc<Tracker>) {
        let tracking = &self.engine.tracking;
        {
            let _no_message_on_its_way = tracker.route.lock();
            tracker.has_ended.store(true, Relaxed);
        }
        tracking.trackers.lock().remove(&tracker.client.id);
        if tracker.is_broadcast {
            let mut prefixes = tracking.prefixes.write();
            prefixes.retain(|_, trackers| {
                trackers.retain(|it| !Arc::ptr_eq(it, tracker));
                !trackers.is_empty()
            });
            tracking.has_prefixes.store(!prefixes.is_empty(), Relaxed);
        }
        tracking
            .abandoned
            .fetch_add(tracker.keys.load(Relaxed), Relaxed);
        self.engine.alarm.ring();
    }

    /// Remembers a read of a key whose shard is locked.
    pub fn track(&mut self, tracker: &Arc<Tracker>, name: &[u8]) {
        let tracking = &self.engine.tracking;
        let Readers(table) = &mut self.observers_mut(KeyHash::of(name)).readers;
        let index = table.get_index_of(name).unwrap_or_else(|| {
            tracking.keys.fetch_add(1, Relaxed);
            tracking
                .name_bytes
                .fetch_add(block_size(name.len()), Relaxed);
            table.insert_full(name.into(), Trackers::new()).0
        });
        if add(&mut table[index], tracker) {
            tracking.items.fetch_add(1, Relaxed);
            tracker.keys.fetch_add(1, Relaxed);
        }
    }

    /// Tells every tracker to drop all that it has. Every shard with observers is held.
    pub(super) fn invalidate_everything(&mut self, _: Exclusive) {
        let tracking = &self.engine.tracking;
        for tracker in tracking.trackers.lock().values() {
            tracker.keys.store(0, Relaxed);
            tracker.invalidate_all();
        }
        for index in self.held.iter() {
            if let Some(observers) = &mut self.open(index).0.observers
                && !observers.readers.is_empty()
            {
                tracking
                    .flushed
                    .lock()
                    .push(std::mem::take(&mut observers.readers));
            }
        }
        for count in [
            &tracking.keys,
            &tracking.items,
            &tracking.name_bytes,
            &tracking.abandoned,
        ] {
            count.store(0, Relaxed);
        }
        self.engine.alarm.ring();
    }

    /// Invalidates up to `most` random keys while there are more than `tracking-table-max-keys`.
    /// Returns whether there still are. No shard may be held.
    pub fn trim_tracking(&mut self, mut most: usize) -> bool {
        let (tracking, limit) = (&self.engine.tracking, self.config().tracking_table_max_keys);
        while limit != 0 && tracking.key_count() > limit {
            if most == 0 {
                return true;
            }
            self.with_readers(rand::random_range(0..SHARDS), |table| {
                let index = rand::random_range(0..table.len());
                if let Some((name, trackers)) = table.swap_remove_index(index) {
                    tracking.dismiss(&name, trackers, None);
                    most -= 1;
                }
            });
        }
        false
    }

    /// One step of background work. Returns whether there may be more.
    pub(super) fn tidy_tracking(&mut self) -> bool {
        const KEYS_PER_STEP: usize = 16;
        let flushed = self.engine.tracking.flushed.lock().pop();
        flushed.is_some() || self.purge_tracking() || self.trim_tracking(KEYS_PER_STEP)
    }

    /// Rids one shard of the trackers that have ended. A search starts once a quarter of all pairs
    /// are theirs, which keeps its cost in proportion to the reads that made them.
    fn purge_tracking(&mut self) -> bool {
        let tracking = &self.engine.tracking;
        let Some(index) = tracking.shards_to_purge.load(Relaxed).checked_sub(1) else {
            let is_due = 4 * tracking.abandoned.load(Relaxed) >= tracking.item_count().max(1);
            if is_due {
                tracking.abandoned.store(0, Relaxed);
                tracking.shards_to_purge.store(SHARDS, Relaxed);
            }
            return is_due;
        };
        tracking.shards_to_purge.store(index, Relaxed);
        self.with_readers(index, |table| {
            let mut removed = 0;
            table.retain(|name, trackers| {
                removed += trackers.len();
                trackers.retain(|it| !it.has_ended.load(Relaxed));
                removed -= trackers.len();
                if trackers.is_empty() {
                    tracking.forget_name(name);
                }
                !trackers.is_empty()
            });
            table.shrink_to_fit();
            tracking.items.fetch_sub(removed, Relaxed);
        });
        true
    }

    /// Runs `act` under a shard's lock, unless its table is empty.
    fn with_readers(&mut self, index: usize, act: impl FnOnce(&mut IndexMap<Box<[u8]>, Trackers>)) {
        self.lock_shard(index);
        if let Some(observers) = &mut self.open(index).0.observers
            && !observers.readers.is_empty()
        {
            act(&mut observers.readers.0);
        }
        self.release();
    }
}

/// Returns whether the tracker is new to the list.
fn add(trackers: &mut Trackers, tracker: &Arc<Tracker>) -> bool {
    let place = trackers.binary_search_by_key(&Arc::as_ptr(tracker), Arc::as_ptr);
    place
        .map_err(|place| trackers.insert(place, tracker.clone()))
        .is_err()
}
