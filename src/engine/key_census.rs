//! What each database holds, summed over the shards.
//!
//! Locking every shard costs more than most commands. So a shard is marked when a [`Db`] locks it,
//! and a census counts only the marked ones again. The mark comes before any change, so a census
//! that holds every marked shard sees no half of a command.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

use super::shard::Shard;
use super::{Db, Exclusive, OwnLine};
use crate::keyspace::{SHARDS, ShardSet, Table, Totals};
use crate::values::Feature;

/// What a database holds, counting expired keys that have not been reclaimed yet.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Contents {
    pub totals: Totals,
    /// Hashes that have a field with a deadline.
    pub with_field_deadlines: usize,
    /// The shards that have any of the keys.
    shards: ShardSet,
}

impl Contents {
    fn of(table: &Table, shard: usize) -> Self {
        let mut shards = ShardSet::default();
        shards.set(shard, table.totals().keys > 0);
        Self {
            totals: table.totals(),
            with_field_deadlines: table.users_of(Feature::FieldDeadlines),
            shards,
        }
    }

    fn replace_part(&mut self, old: Self, new: Self) {
        self.totals = self.totals.plus(new.totals).minus(old.totals);
        self.with_field_deadlines += new.with_field_deadlines;
        self.with_field_deadlines -= old.with_field_deadlines;
        self.shards = self.shards.without(old.shards).with(new.shards);
    }
}

#[derive(Default)]
pub(super) struct KeyCensus {
    /// A bit is cleared only under its shard's lock, and never while a command is using the shard.
    marked: OwnLine<AtomicU64>,
    /// Locked after the shards.
    ledger: OwnLine<Mutex<Ledger>>,
}

impl KeyCensus {
    #[inline(always)]
    pub(super) fn mark(&self, shards: ShardSet) {
        if !self.marked().covers(shards) {
            self.marked.0.fetch_or(shards.0, Relaxed);
        }
    }

    fn unmark(&self, shards: ShardSet) {
        if !shards.is_empty() {
            self.marked.0.fetch_and(!shards.0, Relaxed);
        }
    }

    #[inline(always)]
    fn marked(&self) -> ShardSet {
        ShardSet(self.marked.0.load(Relaxed))
    }
}

/// The shards as they were last counted.
struct Ledger {
    /// By database.
    sums: Vec<Contents>,
    /// By shard and database.
    parts: Box<[Vec<Contents>]>,
    /// The shards in which someone depends on a key.
    observed: ShardSet,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            sums: Vec::new(),
            parts: vec![Vec::new(); SHARDS].into(),
            observed: ShardSet::default(),
        }
    }
}

impl Ledger {
    fn contents(&self, db: usize) -> Contents {
        self.sums.get(db).copied().unwrap_or_default()
    }

    /// The shards that have keys of these databases, or any observer.
    fn concerned_with(&self, databases: [usize; 2]) -> ShardSet {
        let [a, b] = databases.map(|db| self.contents(db).shards);
        self.observed.with(a).with(b)
    }

    fn recount(&mut self, index: usize, shard: &Shard) {
        let (part, keyspace) = (&mut self.parts[index], &shard.keyspace);
        if part.len() < keyspace.databases() {
            part.resize(keyspace.databases(), Contents::default());
            (self.sums).resize(self.sums.len().max(part.len()), Contents::default());
        }
        for (db, (old, sum)) in part.iter_mut().zip(&mut self.sums).enumerate() {
            let table = keyspace.table(db);
            let new = table.map_or_else(Contents::default, |table| Contents::of(table, index));
            if new != *old {
                sum.replace_part(std::mem::replace(old, new), new);
            }
        }
        self.observed.set(index, shard.observers.is_some());
    }
}

/// For each of these, either no shard or all may be held, unless access is exclusive.
impl<'a> Db<'a> {
    pub fn totals(&self, db: usize) -> Totals {
        self.take_census().contents(db).totals
    }

    /// The databases that have keys, with their numbers.
    pub fn databases(&self) -> Vec<(usize, Contents)> {
        let ledger = self.take_census();
        let all = ledger.sums.iter().copied().enumerate();
        all.filter(|(_, it)| it.totals.keys > 0).collect()
    }

    /// Locks at least the shards that have keys of these databases, or any observer.
    pub(super) fn lock_databases(&mut self, databases: [usize; 2], exclusive: Exclusive) {
        let census = &self.engine.key_census;
        let mut wanted = census.ledger.0.lock().concerned_with(databases);
        // The ledger can be wrong only about marked shards.
        if !wanted.covers(census.marked()) {
            wanted = self.take_census().concerned_with(databases);
        }
        self.lock_exclusively(wanted, exclusive);
    }

    fn take_census(&self) -> MutexGuard<'a, Ledger> {
        let (census, cells) = (&self.engine.key_census, &self.engine.shards);
        let mut wanted = census.marked();
        loop {
            // Those that this command holds stay marked, as it may go on to change them.
            let missing = wanted.without(self.held);
            let locked = Vec::from_iter(missing.iter().map(|at| (at, cells[at].shard.lock())));
            let mut ledger = census.ledger.0.lock();
            if wanted.covers(census.marked()) {
                (locked.iter()).for_each(|(index, shard)| ledger.recount(*index, shard));
                (self.held.iter()).for_each(|index| ledger.recount(index, self.shard(index)));
                census.unmark(missing);
                return ledger;
            }
            // Other commands have come between.
            wanted = ShardSet::ALL;
        }
    }
}
