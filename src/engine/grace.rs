//! The old values that a `grace` rule keeps, outside the keyspace, after their keys have gone.

use std::sync::atomic::Ordering::Relaxed;

use super::{Db, Engine};
use crate::clock::NEVER;
use crate::keyspace::{Change, Effect, Entry, Key, SHARDS};
use crate::stampede::Timed;

impl Engine {
    /// The part of the used memory that old values take.
    pub fn grace_memory(&self) -> usize {
        self.grace_memory.0.load(Relaxed)
    }
}

impl Db<'_> {
    /// The value that a missing key of the selected database had, while its grace lasts.
    pub fn old_value(&mut self, name: &[u8]) -> Option<&[u8]> {
        let (key, now) = (self.key(name), self.now());
        let (shard, op) = self.open(key.hash.shard());
        let (entry, _) = shard
            .observers
            .as_ref()?
            .old_values
            .get(key)
            .filter(|it| now < it.1)?;
        op.string(entry)
    }

    /// The commit's first step: keeps the strings just deleted or expired whose rule asks for it.
    pub(super) fn keep_old_values(&mut self) {
        if !self.has_rules() {
            return self.worker.op.removed.clear();
        }
        while let Some((db, entry)) = self.worker.op.removed.pop() {
            let Some(grace) = self.protection(entry.key()).grace else {
                continue;
            };
            let (name, now) = (entry.key().to_vec(), self.now());
            let ends = entry.deadline().unwrap_or(NEVER).min(now) + grace;
            if now < ends && !self.within(db, |db| db.is_in_doubt(&name)) {
                let (key, size) = (Key::new(db, &name), entry.size());
                self.observers_mut(key.hash);
                self.change_old_values(key.hash.shard(), |it| it.put(key, entry, ends, size));
            }
        }
    }

    /// The commit's step for each change: a new value ends the grace of the old one.
    pub(super) fn end_grace_on_write(&mut self, Change { key, event, .. }: &Change) {
        let shard = self.open(key.hash.shard()).0;
        if event.effect == Effect::Written
            && (shard.observers.as_ref()).is_some_and(|it| !it.old_values.is_empty())
            && shard.keyspace.find_as_is(key.as_key()).is_some()
        {
            self.end_grace(key.as_key());
        }
    }

    pub(super) fn end_grace(&mut self, key: Key) {
        self.change_old_values(key.hash.shard(), |it| it.remove(key));
    }

    pub(super) fn sweep_old_values(&mut self, index: usize) {
        const AT_ONCE: usize = 32;
        let now = self.now();
        self.change_old_values(index, |values| {
            std::iter::from_fn(|| values.pop_until(now))
                .take(AT_ONCE)
                .for_each(drop);
        });
    }

    /// Drops old values while memory is over the limit. Returns whether it stopped only because
    /// `budget` bytes were freed. No shard may be held.
    pub(super) fn evict_old_values(&mut self, budget: usize) -> bool {
        let (mut freed, mut index, mut empty_shards) = (0, None, 0);
        while empty_shards < SHARDS && self.engine.grace_memory() > 0 && self.may_be_over_limit() {
            if freed >= budget {
                return true;
            }
            let index = index.get_or_insert_with(|| rand::random_range(0..SHARDS));
            self.lock_shard(*index);
            let dropped = self.change_old_values(*index, |values| values.pop_until(NEVER));
            self.release();
            match dropped.flatten() {
                Some((_, entry)) => freed += entry.size(),
                None => (*index, empty_shards) = ((*index + 1) % SHARDS, empty_shards + 1),
            }
        }
        false
    }

    /// Runs a change, and keeps the total of their memory.
    fn change_old_values<R>(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut Timed<Entry>) -> R,
    ) -> Option<R> {
        let total = &self.engine.grace_memory.0;
        let values = &mut self.open(index).0.observers.as_mut()?.old_values;
        let before = values.size();
        let outcome = change(values);
        if values.size() != before {
            total.fetch_add(values.size().wrapping_sub(before), Relaxed);
        }
        Some(outcome)
    }
}
