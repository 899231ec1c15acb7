//! Changing keys of the selected database. Each change is recorded with its event.

use super::{Db, WrongType, trace::Touch};
use crate::clock::Millis;
use crate::keyspace::{Edit, Effect, Entry, Event, Expiry, Key, Keyspace, OpContext, Slot, Usage};
use crate::values::{Value, ValueType};

impl Db<'_> {
    /// Writes a string over whatever the key holds. A new deadline adds an `expire` event, and
    /// one that has passed deletes the key instead.
    #[inline]
    pub fn set_string(&mut self, name: &[u8], value: &[u8], expiry: Expiry, event: Event) {
        if matches!(expiry, Expiry::At(deadline) if self.has_passed(deadline)) {
            self.remove(name);
            return;
        }
        let key = self.key(name);
        self.trace_string(key, expiry, event);
        if self.tells_of_overwrites() && event.name == Event::SET.name {
            self.announce_overwrite(name, <Vec<u8>>::NAME);
        }
        let (shard, op) = self.open(key.hash.shard());
        shard.keyspace.set_string(key, value, expiry, op);
        op.journal.record(key, event);
        if let Expiry::At(_) = expiry {
            op.journal.announce(key, Event::EXPIRE);
        }
    }

    /// Replaces the key with a value that has no TTL, as the STORE commands do. An empty
    /// collection deletes it.
    pub fn store(&mut self, name: &[u8], value: impl Into<Value>, event: Event) {
        match value.into() {
            value if value.must_be_deleted() => _ = self.remove(name),
            value => {
                self.announce_overwrite(name, value.type_name());
                let key = self.key(name);
                let (shard, op) = self.open(key.hash.shard());
                shard.keyspace.store(key, value, None, Usage::default(), op);
                op.journal.record(key, event);
            }
        }
    }

    /// Adds a value that comes with a history, as a new key. Any key of that name is dropped first.
    pub fn restore(
        &mut self,
        name: &[u8],
        value: Value,
        deadline: Option<Millis>,
        usage: Usage,
        event: Event,
    ) {
        let overwrite = self.overwrite_events(name, value.type_name());
        let key = self.drop_quietly(name);
        let (shard, op) = self.open(key.hash.shard());
        shard.keyspace.store(key, value, deadline, usage, op);
        op.journal.record(key, event);
        overwrite.iter().for_each(|it| self.record(name, *it));
    }

    /// The same for an entry that was taken or copied from any key.
    pub fn put(&mut self, name: &[u8], entry: Entry, event: Event) {
        let key = self.drop_quietly(name);
        let (shard, op) = self.open(key.hash.shard());
        shard.keyspace.put(key, entry, op);
        op.journal.record(key, event);
    }

    /// The events that follow if a value of this type takes the key's place.
    pub fn overwrite_events(&mut self, name: &[u8], new_type: &str) -> &'static [Event] {
        if !self.tells_of_overwrites() {
            return &[];
        }
        match self.peek(name).map(Entry::type_name) {
            None => &[],
            Some(old_type) if old_type == new_type => &[Event::OVERWRITTEN],
            Some(_) => &[Event::OVERWRITTEN, Event::TYPE_CHANGED],
        }
    }

    #[inline]
    fn tells_of_overwrites(&self) -> bool {
        let classes = Event::OVERWRITTEN.class | Event::TYPE_CHANGED.class;
        self.worker.op.journal.notified.intersects(classes)
    }

    #[inline(never)]
    fn announce_overwrite(&mut self, name: &[u8], new_type: &str) {
        let events = self.overwrite_events(name, new_type);
        events.iter().for_each(|it| self.record(name, *it));
    }

    /// Puts the `expire` event of [`Self::set_string`] before its other one, as MSETEX has them.
    pub fn announce_expiry_first(&mut self) {
        if let [.., write, expiry] = &mut self.worker.op.journal.changes[..]
            && expiry.event.effect == Effect::Retimed
        {
            std::mem::swap(write, expiry);
        }
    }

    fn drop_quietly<'k>(&mut self, name: &'k [u8]) -> Key<'k> {
        if let Some(old) = self.take(name, Event::silent(Effect::None)) {
            self.worker.op.discard(old);
        }
        self.key(name)
    }

    /// A copy of a key's entry, to be put elsewhere.
    pub fn copy(&mut self, name: &[u8]) -> Option<Entry> {
        let key = self.key(name);
        let (shard, op) = self.open(key.hash.shard());
        shard.keyspace.copy(key, op)
    }

    /// Records a change that a snapshot must save, but that is to no one key.
    pub fn record_keyless_change(&mut self) {
        self.worker.op.journal.count_changes(1);
    }

    /// Opens an existing value for change. For a string, `T` is `Vec<u8>`.
    #[inline]
    pub fn edit<'e, T: ValueType>(
        &'e mut self,
        name: &'e [u8],
    ) -> Result<Option<Edit<'e, T>>, WrongType> {
        let key = self.key(name);
        let (shard, op) = self.open(key.hash.shard());
        let slot = find_for_edit::<T>(&mut shard.keyspace, key, op)?;
        Ok(slot.map(|slot| Edit::open(&mut shard.keyspace, op, key, slot)))
    }

    #[inline]
    pub fn edit_or_create<'e, T: ValueType>(
        &'e mut self,
        name: &'e [u8],
    ) -> Result<Edit<'e, T>, WrongType> {
        let key = self.key(name);
        self.trace(key, Touch::Write);
        let (shard, op) = self.open(key.hash.shard());
        Ok(match find_for_edit::<T>(&mut shard.keyspace, key, op)? {
            Some(slot) => Edit::open(&mut shard.keyspace, op, key, slot),
            None => Edit::create(&mut shard.keyspace, op, key),
        })
    }

    /// Deletes the key, and returns whether it existed.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let Some(entry) = self.take(name, Event::DEL) else {
            self.record(name, Event::silent(Effect::Invalidated));
            return false;
        };
        self.worker.op.retire(self.selected, entry);
        true
    }

    /// Takes the key's entry out, to be put elsewhere.
    pub fn take(&mut self, name: &[u8], event: Event) -> Option<Entry> {
        let key = self.key(name);
        self.trace(key, Touch::Retire);
        let (shard, op) = self.open(key.hash.shard());
        let slot = shard.keyspace.find(key, op)?;
        op.journal.record(key, event);
        let entry = shard.keyspace.remove(key.db, slot);
        shard.trace.claims.delete(key, &entry);
        Some(entry)
    }

    /// Sets or clears the deadline of a key, if it exists. One that has passed deletes it.
    pub fn set_deadline(&mut self, name: &[u8], deadline: Option<Millis>) {
        if deadline.is_some_and(|deadline| self.has_passed(deadline)) {
            self.remove(name);
            return;
        }
        let key = self.key(name);
        if deadline.is_some() {
            self.trace(key, Touch::Retire);
        }
        let (shard, op) = self.open(key.hash.shard());
        if let Some(slot) = shard.keyspace.find(key, op) {
            shard.keyspace.set_deadline(key.db, slot, deadline, op);
            if deadline.is_some() {
                shard.trace.claims.give_ttl(key);
            }
            op.journal.record(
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
        self.open(key.hash.shard()).1.journal.record(key, event);
    }
}

#[inline]
fn find_for_edit<T: ValueType>(
    keyspace: &mut Keyspace,
    key: Key,
    op: &mut OpContext,
) -> Result<Option<Slot>, WrongType> {
    let Some(slot) = keyspace.find(key, op) else {
        return Ok(None);
    };
    let entry = keyspace.get(key.db, slot);
    entry.set_usage(op.meter.used(entry.usage()));
    let is_right_type = entry
        .value()
        .map_or(T::IS_STRING, |value| T::of(value).is_some());
    if is_right_type {
        Ok(Some(slot))
    } else {
        Err(WrongType)
    }
}
