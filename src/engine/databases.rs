//! Whole databases: reading them by a walk over the shards, and replacing them exclusively.

use super::shard::Shard;
use super::{Db, Exclusive};
use crate::keyspace::{
    Effect, Entry, Event, OwnedKey, POSITION_BITS, Placement, SHARDS, ShardSet, Table,
};

impl Db<'_> {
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
            let (db, now) = (self.selected, self.now());
            let (Shard { keyspace, .. }, worker) = self.shard_and_worker(shard);
            let order = &mut worker.scan_orders[shard % worker.scan_orders.len()];
            let table = keyspace.table(db).filter(|it| it.totals().keys > 0);
            // Stopping only where keys are left lets a small database finish in one call.
            if table.is_some() && seen >= count {
                return (shard as u64) << POSITION_BITS | u64::from(position);
            }
            let next = table.and_then(|table| {
                table.scan_with(order, position, count - seen, |entry| {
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
        const GUESSES: usize = 16;
        (0..GUESSES)
            .find_map(|_| self.guess_key())
            .or_else(|| self.draw_key())
    }

    /// A key from a random shard. That is fair enough, as shards are about equally full. Those of
    /// a small database are not, so there the odds of an answer go by the shard's keys.
    fn guess_key(&self) -> Option<Vec<u8>> {
        const FEW: usize = 8;
        self.look_at_shard(rand::random_range(0..SHARDS), |shard| {
            let table = shard.keyspace.table(self.selected);
            let table = table.filter(|it| it.totals().keys > rand::random_range(0..FEW))?;
            let entry = table.random_entry()?;
            (entry.is_live(self.now().max(shard.now))).then(|| entry.key().to_vec())
        })
    }

    /// A key from all the shards, if there is any.
    fn draw_key(&mut self) -> Option<Vec<u8>> {
        const TRIES: usize = 100;
        let keys = self.tables(self.selected).map(|it| it.totals().keys).sum();
        for _ in 0..TRIES.min(keys) {
            let (now, mut index) = (self.now(), rand::random_range(0..keys));
            let entry = self.tables(self.selected).find_map(|table| {
                let entry = (index < table.totals().keys)
                    .then(|| table.random_entry())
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
        self.record_wholesale(is_flushed, false);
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
        self.lock_observed(exclusive);
        // A key changes if it exists on either side.
        self.record_wholesale(|db| db == a || db == b, false);
        let mut placement = self.engine.placement.lock();
        if !placement.reaches(a.max(b)) {
            *placement = placement.extended_to(a.max(b));
            self.share_placement(&placement, exclusive);
        }
        placement.swap(a, b);
        drop(placement);
        self.record_keyless_change();
        // Before a key can expire under its new database's number.
        self.feed_with(&[b"SWAPDB"], &[a.to_string(), b.to_string()]);
        self.record_wholesale(|db| db == a || db == b, true);
        self.invalidate_everything(exclusive);
    }

    fn share_placement(&mut self, placement: &Placement, exclusive: Exclusive) {
        self.lock_all(exclusive);
        for index in 0..SHARDS {
            self.open(index).0.keyspace.set_placement(placement.clone());
        }
    }

    /// Locks at least the shards in which someone depends on a key.
    fn lock_observed(&mut self, exclusive: Exclusive) {
        let observed = &self.engine.observed.0;
        self.lock_exclusively(observed.get(), exclusive);
        for index in observed.get().iter() {
            if self.shard(index).observers.is_none() {
                observed.remove(ShardSet::of(index));
            }
        }
    }

    /// Records a change to every key that someone depends on in some databases. Clients that wait
    /// to pop a value care only if keys may have appeared. Every shard with observers is held.
    fn record_wholesale(&mut self, is_affected: impl Fn(usize) -> bool, may_add_keys: bool) {
        for index in self.held.iter() {
            let (shard, op) = self.open(index);
            let Some(keys) = shard.observers.as_ref().map(|it| it.keys(may_add_keys)) else {
                continue;
            };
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
        // Quicker than marking each as it is reached.
        self.engine.key_census.mark(ShardSet::ALL);
        (0..SHARDS).for_each(|index| _ = self.walk_to(index));
    }

    fn tables(&mut self, db: usize) -> impl Iterator<Item = &Table> {
        self.walk_to_all();
        let this = &*self;
        (0..SHARDS).filter_map(move |index| this.shard(index).keyspace.table(db))
    }
}
