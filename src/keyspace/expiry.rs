//! Removing what has expired, on access and in the background.

use super::table::Counted;
use super::{Event, Key, Keyspace, OpContext, Slot, Table};
use crate::clock::{Millis, NEVER};
use crate::values::{Value, Variant, hash::Hash, stream::Stream};

/// How many hash fields or idempotent IDs one step of the sweep may remove one by one.
const FIELDS_PER_STEP: usize = 256;

impl Keyspace {
    /// Nothing here expires before this.
    #[inline]
    pub fn due(&self) -> Millis {
        self.due
    }

    /// Removes some of what has expired in one segment. Call it until [`Self::due`] is in the future.
    pub fn sweep(&mut self, op: &mut OpContext) {
        self.views = None;
        let (now, mut budget) = (op.now, FIELDS_PER_STEP);
        for db in 0..self.databases() {
            let sweep = |table: &mut Table| {
                table.sweep(now, |table, slot| {
                    budget -= expire(table, db, slot, budget, op)
                })
            };
            if self.table(db).is_some() && self.change_table(db, sweep) {
                break;
            }
        }
        self.due = self.tables().iter().map(Table::due).min().unwrap_or(NEVER);
    }

    /// Returns the slot if the key lives on.
    #[cold]
    pub(super) fn expire_on_access(
        &mut self,
        key: Key,
        slot: Slot,
        op: &mut OpContext,
    ) -> Option<Slot> {
        if op.is_replaying {
            self.views = None;
            return Some(slot);
        }
        // The segment still notes the deadline, so the next sweep will see if it should shrink.
        self.change_table(key.db, |table| expire(table, key.db, slot, usize::MAX, op));
        self.find_as_is(key)
    }
}

/// Removes an entry that is due, or else up to `limit` of its members, which it counts.
fn expire(table: &mut Table, db: usize, slot: Slot, limit: usize, op: &mut OpContext) -> usize {
    let (entry, now) = (table.get(slot), op.now);
    let last_event = if entry.is_expired(now) {
        op.counts.expired += 1;
        Event::EXPIRED
    } else if limit == 0 {
        return 0;
    } else if entry.value().and_then(Stream::of).is_some() {
        // No reader sees them any longer, so this is no change to tell of.
        return shrink(table, slot, |value| {
            Stream::of_mut(value).map_or(0, |it| it.producers_mut().forget_old(now, limit))
        });
    } else {
        op.journal
            .record_own(Key::new(db, entry.key()), Event::FIELDS_EXPIRED);
        let len = entry.value().and_then(|it| it.len_if_all_expired(now));
        let hash = entry.value().and_then(Hash::of).into_iter();
        let expired = hash.flat_map(|hash| hash.expired_fields(now));
        op.journal.name_fields(expired.take(len.unwrap_or(limit)));
        let Some(len) = len else {
            if op.journal.recorder.is_on
                && let Some(hash) = entry.value().and_then(Hash::of)
            {
                let fields = Vec::from_iter(hash.expired_fields(now).take(limit));
                (op.journal.recorder).dropped_fields(db, entry.key(), &fields);
            }
            let removed = shrink(table, slot, |value| value.remove_some_expired(now, limit));
            op.counts.expired_fields += removed as u64;
            return removed;
        };
        op.counts.expired_fields += len as u64;
        Event::DEL
    };
    let entry = table.remove_in_place(slot);
    op.journal
        .record_drop(Key::new(db, entry.key()), last_event);
    op.retire(db, entry);
    0
}

/// Lets `remove` take something from a value, and returns its count.
fn shrink(table: &mut Table, slot: Slot, remove: impl FnOnce(&mut Value) -> usize) -> usize {
    let entry = table.get_mut(slot);
    let (before, feature_before) = (Counted::of(entry), entry.feature());
    let removed = remove(entry.value_mut());
    let feature = entry.feature();
    table.recount(slot, before);
    table.recount_feature(feature_before, feature);
    removed
}
