//! One shard's data, in all databases. There is no I/O, lock or clock here.

mod capture;
mod compression;
mod edit;
mod entry;
mod eviction;
mod expiry;
mod ghosts;
mod hiding;
mod journal;
mod key;
mod op;
mod prefetch;
mod recorder;
mod relocation;
mod segment;
mod table;
mod tables;
#[cfg(test)]
mod tests;
mod usage;

pub use capture::Batch;
pub use compression::EntryLocation;
pub use edit::Edit;
pub use entry::{Entry, Strings};
pub use eviction::{Candidate, Victims};
pub use journal::{Change, Effect, Event};
pub use key::{Key, KeyHash, OwnedKey, POSITION_BITS, SHARDS, ShardSet};
pub use op::{KeyCounts, OpContext};
pub use prefetch::{PrefetchHint, StringHint, TableLayout};
pub use recorder::Recording;
pub use segment::{prefetch, prefetch_for_write};
pub use table::{ScanOrder, Slot, Table, Totals};
pub use tables::Placement;
pub use usage::{Meter, Usage};

use crate::clock::{Millis, NEVER};
use crate::values::Value;
use ghosts::Ghosts;
use table::Counted;
use tables::Tables;

/// What a write does to a key's TTL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    Never,
    Keep,
    At(Millis),
}

/// In this order, the first [`Table`] of a shard starts on a cache line.
#[repr(C)]
pub struct Keyspace {
    ghosts: Ghosts,
    views: hiding::Views,
    tables: Tables,
    size: usize,
    /// No entry is due before this.
    due: Millis,
    has_key_count_changed: bool,
}

impl Default for Keyspace {
    fn default() -> Self {
        Self {
            size: 0,
            due: NEVER,
            has_key_count_changed: false,
            tables: Tables::default(),
            ghosts: Ghosts::default(),
            views: None,
        }
    }
}

impl Keyspace {
    /// All the memory that this shard's keys take, tables included.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn table(&self, db: usize) -> Option<&Table> {
        self.tables.get(db)
    }

    /// How many databases may have keys here.
    pub fn databases(&self) -> usize {
        self.tables.databases()
    }

    /// In the order of their [`Placement`].
    pub fn tables(&self) -> &[Table] {
        &self.tables.by_place
    }

    /// Whether any table has gained or lost keys since the last call.
    #[inline(always)]
    pub fn take_key_count_change(&mut self) -> bool {
        self.has_key_count_changed && std::mem::take(&mut self.has_key_count_changed)
    }

    /// A snapshot must not change their entries.
    pub fn tables_to_capture(&mut self) -> impl Iterator<Item = &mut Table> {
        self.tables.by_place.iter_mut()
    }

    /// Begins a snapshot of every table, and counts their keys.
    pub fn begin_capture(&mut self) -> usize {
        for db in 0..self.databases() {
            if let Some(table) = self.tables.get_mut(db) {
                table.begin_capture(db);
            }
        }
        self.tables().iter().map(|it| it.totals().keys).sum()
    }

    /// Finds a live key. Whatever of it has expired is removed on the way.
    #[inline(always)]
    pub fn find(&mut self, key: Key, op: &mut OpContext) -> Option<Slot> {
        let (slot, entry) = self.find_hinted(key, &op.hint)?;
        if entry.due() < op.now {
            return self.expire_on_access(key, slot, op);
        }
        Some(slot)
    }

    /// [`Self::find`] and [`Self::get`] in one, which is quicker while nothing here is due.
    #[inline(always)]
    pub fn read(&mut self, key: Key, op: &mut OpContext) -> Option<&Entry> {
        if self.due < op.now {
            if op.hides(key) {
                return None;
            } else if op.hides_expired() {
                return self.read_hiding(key, op.now);
            }
            let slot = self.find(key, op)?;
            return Some(self.get(key.db, slot));
        }
        Some(self.find_hinted(key, &op.hint)?.1)
    }

    /// Finds a key without a look at its deadline.
    #[inline]
    pub fn find_as_is(&self, key: Key) -> Option<Slot> {
        self.table(key.db)?
            .find(key.hash, |entry| entry.key() == key.name)
    }

    #[inline]
    pub fn get(&self, db: usize, slot: Slot) -> &Entry {
        self.tables[db].get(slot)
    }

    /// Writes a string over whatever the key holds.
    #[inline]
    pub fn set_string(&mut self, key: Key, value: &[u8], expiry: Expiry, op: &mut OpContext) {
        let now = op.now;
        let set_expiry = |entry: &mut Entry| match expiry {
            Expiry::Never => entry.set_deadline(None, now),
            Expiry::At(deadline) => entry.set_deadline(Some(deadline), now),
            Expiry::Keep => {}
        };
        let Some(slot) = self.find(key, op) else {
            let mut entry = Entry::from_string(key.name, value);
            set_expiry(&mut entry);
            self.insert(key, entry, op);
            return op.journal.record(key, Event::NEW);
        };
        let table = &mut self.tables[key.db];
        let mut entry = table.get_mut(slot);
        let before = Counted::of(entry);
        if !entry.overwrite_in_place(value) {
            let new = Entry::from_string(key.name, value).with_history_of(entry);
            let old = std::mem::replace(entry, new);
            if !old.is_string() {
                table.recount_feature(old.feature(), None);
                op.discard(old);
                entry = table.get_mut(slot);
            }
        }
        set_expiry(entry);
        entry.set_usage(op.meter.used(entry.usage()));
        self.recount(key.db, slot, before);
    }

    /// Puts a value in place of whatever the key holds. One that has no usage yet starts as new.
    pub fn store(
        &mut self,
        key: Key,
        value: Value,
        deadline: Option<Millis>,
        usage: Usage,
        op: &mut OpContext,
    ) {
        let mut entry = Entry::from_value(key.name, value);
        entry.set_deadline(deadline, op.now);
        entry.set_usage(usage);
        self.put(key, entry, op);
    }

    pub fn copy(&mut self, key: Key, op: &mut OpContext) -> Option<Entry> {
        let slot = self.find(key, op)?;
        Some(self.get(key.db, slot).copied())
    }

    /// Puts an entry that was removed or copied, from any key, in place of what this one holds.
    pub fn put(&mut self, key: Key, entry: Entry, op: &mut OpContext) {
        let entry = entry.renamed(key.name);
        match self.find(key, op) {
            Some(slot) => {
                let old = self.remove(key.db, slot);
                op.discard(old);
            }
            None => op.journal.record(key, Event::NEW),
        }
        let feature = entry.feature();
        self.insert(key, entry, op);
        self.tables[key.db].recount_feature(None, feature);
    }

    pub fn set_deadline(
        &mut self,
        db: usize,
        slot: Slot,
        deadline: Option<Millis>,
        op: &OpContext,
    ) {
        self.change_entry(db, slot, |entry| {
            entry.set_deadline(deadline, op.now);
            entry.set_usage(op.meter.used(entry.usage()));
        });
    }

    pub fn remove(&mut self, db: usize, slot: Slot) -> Entry {
        self.change_table(db, |table| table.remove(slot))
    }

    /// Takes a database's keys away at once, to be freed at leisure.
    pub fn take_table(&mut self, db: usize) -> Table {
        if self.table(db).is_none() {
            return Table::default();
        }
        let table = self.change_table(db, std::mem::take);
        let is_idle = |table: &Table| table.totals().keys == 0 && table.captured_db().is_none();
        if self.tables().iter().all(is_idle) {
            let old = std::mem::take(self);
            self.tables.placement = old.tables.placement;
            self.has_key_count_changed = old.has_key_count_changed;
        }
        table
    }

    pub fn set_placement(&mut self, placement: Placement) {
        self.tables.placement = placement;
    }

    #[inline(always)]
    fn find_hinted(&self, key: Key, hint: &PrefetchHint) -> Option<(Slot, &Entry)> {
        let (table, slot) = (self.table(key.db)?, hint.slot_of(key.hash));
        match table.try_get(slot) {
            Some(entry) if entry.key() == key.name => Some((slot, entry)),
            _ => self.find_as_is(key).map(|slot| (slot, table.get(slot))),
        }
    }

    /// Adds a key that does not exist. One that has no usage yet starts as new.
    #[inline]
    fn insert(&mut self, key: Key, entry: Entry, op: &mut OpContext) -> Slot {
        let meter = &op.meter;
        if entry.usage() == Default::default() {
            let ghost = meter
                .is_adaptive()
                .then(|| self.ghosts.recall(key.hash))
                .flatten();
            entry.set_usage(ghost.map_or(meter.fresh(), |count| meter.returning(count)));
        }
        op.inserted_bytes += entry.size();
        self.note_due(entry.sweep_time());
        if self.table(key.db).is_none() {
            self.size += self.tables.add(key.db);
        }
        self.change_table(key.db, |table| table.insert(key.hash, entry))
    }

    #[inline]
    fn change_entry(&mut self, db: usize, slot: Slot, change: impl FnOnce(&mut Entry)) {
        let entry = self.tables[db].get_mut(slot);
        let before = Counted::of(entry);
        change(entry);
        self.recount(db, slot, before);
    }

    #[inline]
    fn recount(&mut self, db: usize, slot: Slot, before: Counted) {
        let due = self.change_table(db, |table| table.recount(slot, before));
        self.note_due(due);
    }

    /// Other cores read `due` and `size` on every request, so neither is written needlessly.
    #[inline]
    fn note_due(&mut self, due: Millis) {
        if due < self.due {
            self.due = due;
        }
    }

    #[inline]
    fn change_table<R>(&mut self, db: usize, change: impl FnOnce(&mut Table) -> R) -> R {
        let table = &mut self.tables[db];
        let (size, keys) = (table.size(), table.totals().keys);
        let outcome = change(table);
        if table.size() != size {
            self.size = self.size + table.size() - size;
        }
        if table.totals().keys != keys {
            self.has_key_count_changed = true;
        }
        outcome
    }
}
