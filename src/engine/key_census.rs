//! What each database holds, summed over the shards.
//!
//! Locking every shard costs more than most commands. So a shard is marked when a [`Db`] locks it,
//! and a census counts only the marked ones again. The mark comes before any change, so a census
//! that holds every marked shard sees no half of a command.

use parking_lot::{Mutex, MutexGuard};

use super::shard::{AtomicShardSet, Shard};
use super::{Db, OwnLine};
use crate::keyspace::{SHARDS, ShardSet, Table, Totals};
use crate::values::Feature;

/// What a database holds, counting expired keys that have not been reclaimed yet.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub totals: Totals,
    /// Hashes that have a field with a deadline.
    pub with_field_deadlines: usize,
}

impl Contents {
    fn of(table: &Table) -> Self {
        Self {
            totals: table.totals(),
            with_field_deadlines: table.users_of(Feature::FieldDeadlines),
        }
    }

    fn replace_part(&mut self, old: Self, new: Self) {
        self.totals = self.totals.plus(new.totals).minus(old.totals);
        self.with_field_deadlines += new.with_field_deadlines;
        self.with_field_deadlines -= old.with_field_deadlines;
    }
}

#[derive(Default)]
pub(super) struct KeyCensus {
    /// A bit is cleared only under its shard's lock, and never while a command is using the shard.
    marked: OwnLine<AtomicShardSet>,
    /// Locked after the shards.
    ledger: OwnLine<Mutex<Ledger>>,
}

impl KeyCensus {
    #[inline(always)]
    pub(super) fn mark(&self, shards: ShardSet) {
        self.marked.0.add(shards);
    }
}

/// The shards as they were last counted.
struct Ledger {
    /// By the place of the database's tables, which a swap does not change.
    sums: Vec<Contents>,
    /// By shard and place.
    parts: Box<[Vec<Contents>]>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            sums: Vec::new(),
            parts: vec![Vec::new(); SHARDS].into(),
        }
    }
}

impl Ledger {
    fn contents(&self, place: usize) -> Contents {
        self.sums.get(place).copied().unwrap_or_default()
    }

    fn recount(&mut self, index: usize, shard: &Shard) {
        let (part, tables) = (&mut self.parts[index], shard.keyspace.tables());
        if part.len() < tables.len() {
            part.resize(tables.len(), Contents::default());
            (self.sums).resize(self.sums.len().max(part.len()), Contents::default());
        }
        for (place, (old, sum)) in part.iter_mut().zip(&mut self.sums).enumerate() {
            let new = tables.get(place).map(Contents::of).unwrap_or_default();
            sum.replace_part(std::mem::replace(old, new), new);
        }
    }
}

/// For each of these, either no shard or all may be held, unless access is exclusive.
impl<'a> Db<'a> {
    pub(super) fn census_of(&self, place: usize) -> Contents {
        self.take_census().contents(place)
    }

    /// The databases that have keys, with their numbers.
    pub fn databases(&self) -> Vec<(usize, Contents)> {
        let (ledger, placement) = (self.take_census(), self.engine.placement.lock());
        let numbers = (0..).take_while(|db| *db < ledger.sums.len() || placement.reaches(*db));
        let all = numbers.map(|db| (db, ledger.contents(placement.of(db))));
        all.filter(|(_, it)| it.totals.keys > 0).collect()
    }

    fn take_census(&self) -> MutexGuard<'a, Ledger> {
        let (census, cells) = (&self.engine.key_census, &self.engine.shards);
        let mut wanted = census.marked.0.get();
        loop {
            // Those that this command holds stay marked, as it may go on to change them.
            let missing = wanted.without(self.held);
            let locked = Vec::from_iter(missing.iter().map(|at| (at, cells[at].shard.lock())));
            let mut ledger = census.ledger.0.lock();
            if wanted.covers(census.marked.0.get()) {
                (locked.iter()).for_each(|(index, shard)| ledger.recount(*index, shard));
                (self.held.iter()).for_each(|index| ledger.recount(index, self.shard(index)));
                census.marked.0.remove(missing);
                return ledger;
            }
            // Other commands have come between.
            wanted = ShardSet::ALL;
        }
    }
}
