//! Removing what has expired, on access and in the background.

use super::table::Counted;
use super::{Event, Journal, Key, Keyspace, Slot, Table};
use crate::clock::{Millis, NEVER};

impl Keyspace {
    /// Nothing here expires before this.
    #[inline]
    pub fn due(&self) -> Millis {
        self.due
    }

    /// Clears one segment of what has expired. Call it until [`Self::due`] is in the future.
    pub fn sweep(&mut self, journal: &mut Journal) {
        let now = journal.now;
        for db in 0..self.tables.len() {
            let sweep = |table: &mut Table| table.sweep(now, |it, at| expire(it, db, at, journal));
            if self.change_table(db, sweep) {
                break;
            }
        }
        self.due = self.tables.iter().map(Table::due).min().unwrap_or(NEVER);
    }

    /// Returns the slot if the key lives on.
    #[cold]
    pub(super) fn expire_on_access(
        &mut self,
        key: Key,
        slot: Slot,
        journal: &mut Journal,
    ) -> Option<Slot> {
        // The segment still notes the deadline, so the next sweep will see if it should shrink.
        self.change_table(key.db, |table| expire(table, key.db, slot, journal));
        self.find_as_is(key)
    }
}

/// Removes an entry that is due, or just those of its members that are.
fn expire(table: &mut Table, db: usize, slot: Slot, journal: &mut Journal) {
    let mut last_event = Event::EXPIRED;
    if table.get(slot).is_expired(journal.now) {
        journal.counts.expired += 1;
    } else {
        let entry = table.get_mut(slot);
        let before = Counted::of(entry);
        journal.counts.expired_fields += entry.value_mut().remove_expired(journal.now) as u64;
        let is_spent = entry.value_mut().is_spent();
        journal.record(Key::new(db, entry.key()), Event::FIELDS_EXPIRED);
        table.recount(slot, before);
        if !is_spent {
            return;
        }
        last_event = Event::DEL;
    }
    let entry = table.remove_in_place(slot);
    journal.record(Key::new(db, entry.key()), last_event);
    journal.discard(entry);
}
