//! Whole databases: reading them by a walk over the shards, and replacing them exclusively.

use super::{Db, Exclusive};
use crate::keyspace::{Effect, Entry, Event, OwnedKey, POSITION_BITS, SHARDS, Table, Totals};
use crate::values::Feature;

impl Db<'_> {
    /// What a database holds, counting expired keys that have not been reclaimed yet.
    pub fn totals(&mut self, db: usize) -> Totals {
        self.tables(db)
            .map(Table::totals)
            .fold(Totals::default(), Totals::plus)
    }

    /// How many hashes of a database have a field with a deadline.
    pub fn with_field_deadlines(&mut self, db: usize) -> usize {
        let count = |table: &Table| table.users_of(Feature::FieldDeadlines);
        self.tables(db).map(count).sum()
    }

    /// The totals of each database, up to the highest that is in use.
    pub fn all_totals(&mut self) -> Vec<Totals> {
        let mut all = Vec::new();
        for index in 0..SHARDS {
            let keyspace = &self.walk_to(index).keyspace;
            all.resize(all.len().max(keyspace.databases()), Totals::default());
            for (db, sum) in all.iter_mut().enumerate() {
                *sum = keyspace.table(db).map_or(*sum, |it| sum.plus(it.totals()));
            }
        }
        all
    }

    /// Every live key of the selected database.
    pub fn all_entries(&mut self) -> impl Iterator<Item = &Entry> {
        // Waiting for a shard moves the time on.
        self.walk_to_all();
        let now = self.now();
        self.tables(self.selected)
            .flat_map(Table::iter)
            .filter(move |entry| entry.is_live(now))
    }

    /// Visits the live ones among about `count` keys from `cursor` on, and returns the next
    /// cursor, which is 0 at the end. A cursor is a shard and a position in it.
    pub fn scan(&mut self, cursor: u64, count: usize, mut visit: impl FnMut(&Entry)) -> u64 {
        let mut shard = (cursor >> POSITION_BITS) as usize;
        let mut position = cursor as u32 % (1 << POSITION_BITS);
        let mut seen = 0;
        while shard < SHARDS {
            self.walk_to(shard);
            let (keyspace, now) = (&self.shard(shard).keyspace, self.now());
            let table = keyspace
                .table(self.selected)
                .filter(|it| it.totals().keys > 0);
            // Stopping only where keys are left lets a small database finish in one call.
            if table.is_some() && seen >= count {
                return (shard as u64) << POSITION_BITS | u64::from(position);
            }
            let next = table.and_then(|table| {
                table.scan(position, count - seen, |entry| {
                    seen += 1;
                    if entry.is_live(now) {
                        visit(entry);
                    }
                })
            });
            (shard, position) = next.map_or((shard + 1, 0), |next| (shard, next));
        }
        0
    }

    pub fn random_key(&mut self) -> Option<Vec<u8>> {
        const TRIES: usize = 100;
        let keys = self.totals(self.selected).keys;
        for _ in 0..TRIES.min(keys) {
            let (now, mut index) = (self.now(), rand::random_range(0..keys));
            let entry = self.tables(self.selected).find_map(|table| {
                let entry = (index < table.totals().keys)
                    .then(|| table.nth(index))
                    .flatten();
                index = index.saturating_sub(table.totals().keys);
                entry
            });
            if let Some(entry) = entry.filter(|entry| entry.is_live(now)) {
                return Some(entry.key().to_vec());
            }
        }
        // Nearly everything has expired.
        self.all_entries().next().map(|entry| entry.key().to_vec())
    }

    /// Empties one database, or all. The memory is freed in the background.
    pub fn flush(&mut self, only: Option<usize>, exclusive: Exclusive) {
        self.lock_all(exclusive);
        let is_flushed = |db: usize| only.is_none_or(|only| only == db);
        self.flush_histories(is_flushed);
        self.record_wholesale(is_flushed);
        self.invalidate_everything(exclusive);
        for index in 0..SHARDS {
            let engine = self.engine;
            let (shard, op) = self.open(index);
            for db in (0..shard.keyspace.databases()).filter(|db| is_flushed(*db)) {
                let table = shard.keyspace.take_table(db);
                op.journal.count_changes(table.totals().keys);
                match table.captured_db() {
                    Some(_) => shard.flushed.push(table),
                    None => engine.garbage.add_table(table),
                }
            }
        }
        if only.is_none() {
            self.engine.compression.note_flush_of_all();
        }
        self.engine.garbage.keep_up_with(self.used_memory());
        self.engine.alarm.ring();
    }

    pub fn swap(&mut self, a: usize, b: usize, exclusive: Exclusive) {
        if a == b {
            return;
        }
        self.lock_all(exclusive);
        // A key changes if it exists on either side.
        self.record_wholesale(|db| db == a || db == b);
        (0..SHARDS).for_each(|index| self.open(index).0.keyspace.swap_tables(a, b));
        self.record_keyless_change();
        // Before a key can expire under its new database's number.
        self.feed_with(&[b"SWAPDB"], &[a.to_string(), b.to_string()]);
        self.record_wholesale(|db| db == a || db == b);
        self.invalidate_everything(exclusive);
    }

    /// Records a change to every key that someone depends on in some databases.
    fn record_wholesale(&mut self, is_affected: impl Fn(usize) -> bool) {
        for index in 0..SHARDS {
            let (shard, op) = self.open(index);
            let keys = shard
                .observers
                .as_ref()
                .map(|it| it.keys())
                .unwrap_or_default();
            for key in keys
                .iter()
                .map(OwnedKey::as_key)
                .filter(|key| is_affected(key.db))
            {
                let exists = shard.keyspace.find(key, op).is_some();
                op.journal.announce(
                    key,
                    Event::silent(if exists {
                        Effect::Written
                    } else {
                        Effect::Invalidated
                    }),
                );
            }
            for key in keys.iter().filter(|key| is_affected(key.db)) {
                self.end_grace(key.as_key());
            }
        }
        self.worker.op.removed.retain(|(db, _)| !is_affected(*db));
    }

    fn walk_to_all(&mut self) {
        (0..SHARDS).for_each(|index| _ = self.walk_to(index));
    }

    fn tables(&mut self, db: usize) -> impl Iterator<Item = &Table> {
        self.walk_to_all();
        let this = &*self;
        (0..SHARDS).filter_map(move |index| this.shard(index).keyspace.table(db))
    }
}
