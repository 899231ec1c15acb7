//! What one shard remembers of some keys for a while, outside the keyspace.

use std::collections::BTreeMap;

use hashbrown::HashTable;

use crate::clock::{Millis, NEVER};
use crate::heap::block_size;
use crate::keyspace::{Key, KeyHash, OwnedKey};

/// A time, and a serial number that tells equal times apart.
type Timer = (Millis, u64);

struct Item<T> {
    key: OwnedKey,
    timer: Timer,
    size: usize,
    value: T,
}

pub struct Timed<T> {
    items: HashTable<Item<T>>,
    timers: BTreeMap<Timer, KeyHash>,
    serial: u64,
    size: usize,
}

impl<T> Default for Timed<T> {
    fn default() -> Self {
        Self {
            items: HashTable::new(),
            timers: BTreeMap::new(),
            serial: 0,
            size: 0,
        }
    }
}

impl<T> Timed<T> {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// An item's time has come once this has passed.
    pub fn due(&self) -> Millis {
        let first = self.timers.first_key_value();
        first.map_or(NEVER, |((time, _), _)| time - 1)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.items.iter().map(|item| item.key.as_key())
    }

    /// A key's item and its time, which may have come.
    pub fn get(&self, key: Key) -> Option<(&T, Millis)> {
        let item = self.items.find(key.hash.0, |item| item.key.is(key))?;
        Some((&item.value, item.timer.0))
    }

    /// Adds or replaces a key's item. `heap_size` is the memory that the value owns.
    pub fn put(&mut self, key: Key, value: T, time: Millis, heap_size: usize) {
        // Its places in the table and the timers, with their usual slack.
        let bookkeeping = 2 * size_of::<Item<T>>() + 48;
        self.remove(key);
        self.serial += 1;
        let item = Item {
            key: key.into(),
            timer: (time, self.serial),
            size: bookkeeping + block_size(key.name.len()) + heap_size,
            value,
        };
        self.size += item.size;
        self.timers.insert(item.timer, key.hash);
        (self.items).insert_unique(key.hash.0, item, |item| item.key.hash.0);
    }

    pub fn remove(&mut self, key: Key) {
        self.take(key.hash, |item| item.key.is(key));
    }

    /// Takes out the item whose time is first, unless that is after `time`.
    pub fn pop_until(&mut self, time: Millis) -> Option<(OwnedKey, T)> {
        let (&timer, &hash) = self.timers.first_key_value().filter(|it| it.0.0 <= time)?;
        let item = self.take(hash, |item| item.timer == timer)?;
        Some((item.key, item.value))
    }

    fn take(&mut self, hash: KeyHash, is_it: impl Fn(&Item<T>) -> bool) -> Option<Item<T>> {
        let item = self.items.find_entry(hash.0, is_it).ok()?.remove().0;
        self.timers.remove(&item.timer);
        self.size -= item.size;
        if self.items.len() < self.items.capacity() / 8 {
            self.items.shrink_to_fit(|item| item.key.hash.0);
        }
        Some(item)
    }
}
