//! Changing keys of the selected database. Each change is recorded with its event.

use super::{Db, WrongType, trace::Touch};
use crate::clock::Millis;
use crate::keyspace::{Edit, Effect, Entry, Event, Expiry, Journal, Key, Keyspace, Slot};
use crate::values::{Value, ValueType};

impl Db<'_> {
    /// Writes a string over whatever the key holds. A new deadline adds an `expire` event, and
    /// one that has passed deletes the key instead.
    #[inline]
    pub fn set_string(&mut self, name: &[u8], value: &[u8], expiry: Expiry, event: Event) {
        if matches!(expiry, Expiry::At(deadline) if deadline <= self.now()) {
            self.remove(name);
            return;
        }
        let key = self.key(name);
        self.trace_string(key, expiry, event);
        let (shard, journal) = self.open(key.hash.shard());
        shard.keyspace.set_string(key, value, expiry, journal);
        journal.record(key, event);
        if let Expiry::At(_) = expiry {
            journal.announce(key, Event::EXPIRE);
        }
    }

    /// Replaces the key with a value that has no TTL, as the STORE commands do. An empty
    /// collection deletes it.
    pub fn store(&mut self, name: &[u8], value: impl Into<Value>, event: Event) {
        match value.into() {
            value if value.is_spent() => _ = self.remove(name),
            value => {
                let key = self.key(name);
                let (shard, journal) = self.open(key.hash.shard());
                shard
                    .keyspace
                    .put(key, Entry::from_value(name, value), journal);
                journal.record(key, event);
            }
        }
    }

    /// Adds an entry, deadline and all, as a new key. Any key of that name is dropped first.
    pub fn put(&mut self, entry: Entry, event: Event) {
        let name = entry.key().to_vec();
        if let Some(old) = self.take(&name, Event::silent(Effect::None)) {
            self.worker.journal.discard(old);
        }
        let key = self.key(&name);
        let (shard, journal) = self.open(key.hash.shard());
        shard.keyspace.put(key, entry, journal);
        journal.record(key, event);
    }

    /// Opens an existing value for change. For a string, `T` is `Vec<u8>`.
    #[inline]
    pub fn edit<'e, T: ValueType>(
        &'e mut self,
        name: &'e [u8],
    ) -> Result<Option<Edit<'e, T>>, WrongType> {
        let key = self.key(name);
        let (shard, journal) = self.open(key.hash.shard());
        let slot = find_for_edit::<T>(&mut shard.keyspace, key, journal)?;
        Ok(slot.map(|slot| Edit::open(&mut shard.keyspace, journal, key, slot)))
    }

    #[inline]
    pub fn edit_or_create<'e, T: ValueType>(
        &'e mut self,
        name: &'e [u8],
    ) -> Result<Edit<'e, T>, WrongType> {
        let key = self.key(name);
        self.trace(key, Touch::Write);
        let (shard, journal) = self.open(key.hash.shard());
        Ok(
            match find_for_edit::<T>(&mut shard.keyspace, key, journal)? {
                Some(slot) => Edit::open(&mut shard.keyspace, journal, key, slot),
                None => Edit::create(&mut shard.keyspace, journal, key),
            },
        )
    }

    /// Deletes the key, and returns whether it existed.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let Some(entry) = self.take(name, Event::DEL) else {
            self.record(name, Event::silent(Effect::Invalidated));
            return false;
        };
        self.worker.journal.discard(entry);
        true
    }

    /// Takes the key's entry out, to be put elsewhere.
    pub fn take(&mut self, name: &[u8], event: Event) -> Option<Entry> {
        let key = self.key(name);
        self.trace(key, Touch::Retire);
        let (shard, journal) = self.open(key.hash.shard());
        let slot = shard.keyspace.find(key, journal)?;
        journal.record(key, event);
        let entry = shard.keyspace.remove(key.db, slot);
        shard.trace.claims.delete(key, &entry);
        Some(entry)
    }

    /// Sets or clears the deadline of a key, if it exists. One that has passed deletes it.
    pub fn set_deadline(&mut self, name: &[u8], deadline: Option<Millis>) {
        if deadline.is_some_and(|deadline| deadline <= self.now()) {
            self.remove(name);
            return;
        }
        let key = self.key(name);
        if deadline.is_some() {
            self.trace(key, Touch::Retire);
        }
        let (shard, journal) = self.open(key.hash.shard());
        if let Some(slot) = shard.keyspace.find(key, journal) {
            shard.keyspace.set_deadline(key.db, slot, deadline, journal);
            if deadline.is_some() {
                shard.trace.claims.give_ttl(key);
            }
            journal.record(
                key,
                if deadline.is_some() {
                    Event::EXPIRE
                } else {
                    Event::PERSIST
                },
            );
        }
    }

    /// Records an event apart from the change that it describes, where their order matters.
    pub fn record(&mut self, name: &[u8], event: Event) {
        let key = self.key(name);
        self.open(key.hash.shard()).1.record(key, event);
    }
}

#[inline]
fn find_for_edit<T: ValueType>(
    keyspace: &mut Keyspace,
    key: Key,
    journal: &mut Journal,
) -> Result<Option<Slot>, WrongType> {
    let Some(slot) = keyspace.find(key, journal) else {
        return Ok(None);
    };
    let entry = keyspace.get(key.db, slot);
    entry.set_usage(journal.meter.used(entry.usage()));
    let is_right_type = entry
        .value()
        .map_or(T::IS_STRING, |value| T::of(value).is_some());
    if is_right_type {
        Ok(Some(slot))
    } else {
        Err(WrongType)
    }
}
