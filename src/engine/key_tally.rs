//! Counting a database's keys without taking 64 locks.
//!
//! A command publishes a shard's new counts before it lets the shard go. A reader adds them up,
//! waiting for each shard that is in use, and then adds them up again. If nothing was published
//! between the two, no command was half done, and the sum is exact.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use super::Db;
use super::shard::ShardCell;
use crate::keyspace::Table;

/// So many fit the cache line that a write changes anyway. Later tables take a census.
const TALLIED_TABLES: usize = 2;
const KEY_BITS: u32 = 40;

/// For each of a shard's first tables, its keys, and above them a count of the publications.
#[derive(Default)]
pub struct KeyTally([AtomicU64; TALLIED_TABLES]);

impl KeyTally {
    /// The shard must be locked.
    #[inline(never)]
    pub fn publish(&self, tables: &[Table]) {
        for (place, word) in self.0.iter().enumerate() {
            let old = word.load(Ordering::Relaxed);
            let keys = tables.get(place).map_or(0, |it| it.totals().keys as u64);
            if keys != old % (1 << KEY_BITS) {
                word.store(
                    ((old >> KEY_BITS) + 1) << KEY_BITS | keys,
                    Ordering::Release,
                );
            }
        }
    }
}

impl Db<'_> {
    /// Counts expired keys that have not been reclaimed too. Either no shard or all may be held,
    /// unless access is exclusive.
    pub fn key_count(&self, db: usize) -> usize {
        let place = self.engine.placement.lock().of(db);
        (self.tally(place)).unwrap_or_else(|| self.census_of(place).totals.keys)
    }

    fn tally(&self, place: usize) -> Option<usize> {
        // This command's own changes are not published yet.
        if place >= TALLIED_TABLES || !self.held.is_empty() {
            return None;
        }
        let word = |cell: &ShardCell| cell.keys.0[place].load(Ordering::Acquire);
        let settled_word = |cell: &ShardCell| {
            let word = word(cell);
            if cell.shard.is_locked() {
                drop(cell.shard.lock());
            }
            word
        };
        let cells = &self.engine.shards;
        let sum = cells.iter().map(settled_word).fold(0, u64::wrapping_add);
        // Whoever had let a shard go by then has published.
        fence(Ordering::Acquire);
        let again = cells.iter().map(word).fold(0, u64::wrapping_add);
        (sum == again).then_some((sum % (1 << KEY_BITS)) as usize)
    }
}
