//! A shard's part in eviction: naming candidates, and removing those that are chosen.

use super::usage::Usage;
use super::{Entry, Event, Key, KeyHash, Keyspace, Meter, OpContext, Table};
use crate::config::Ranking;

/// Which keys may be evicted, and in what order.
#[derive(Clone, Copy, PartialEq)]
pub struct Victims {
    pub only_volatile: bool,
    pub ranking: Ranking,
}

/// An entry as it was when it was sampled. The highest score is evicted first.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub score: u64,
    pub hash: KeyHash,
    db: u32,
    usage: Usage,
    address: usize,
}

impl Victims {
    fn count(self, table: &Table) -> usize {
        if self.only_volatile {
            table.totals().volatile
        } else {
            table.totals().keys
        }
    }

    #[inline]
    fn score(self, entry: &Entry, meter: &Meter) -> u64 {
        /// A larger key frees more, but is also dearer to load again.
        const LARGEST_WEIGHT: usize = 2048;
        match self.ranking {
            Ranking::Lru | Ranking::Lrm | Ranking::Lfu => meter.staleness(entry.usage()),
            Ranking::Adaptive => {
                meter.staleness(entry.usage()) * entry.size().min(LARGEST_WEIGHT) as u64
            }
            Ranking::Ttl => !entry.deadline().map_or(u64::MAX, i64::unsigned_abs),
            Ranking::Random => rand::random(),
        }
    }
}

impl Keyspace {
    /// Adds about `wanted` candidates, from each database in proportion to its size. It adds none
    /// only if there are none.
    pub fn sample(
        &mut self,
        victims: Victims,
        wanted: usize,
        meter: &Meter,
        candidates: &mut Vec<Candidate>,
    ) {
        let total: usize = self.tables().iter().map(|table| victims.count(table)).sum();
        for db in 0..self.databases() {
            let Some(table) = self.tables.get_mut(db) else {
                continue;
            };
            let share = (victims.count(table) * wanted.min(total)).div_ceil(total.max(1));
            table.sample(share, victims.only_volatile, |entry| {
                candidates.push(Candidate {
                    score: victims.score(entry, meter),
                    hash: KeyHash::of(entry.key()),
                    db: db as u32,
                    usage: entry.usage(),
                    address: entry.address(),
                });
            });
        }
    }

    /// Evicts a candidate, unless it has been used or has gone since it was sampled. Returns the
    /// bytes that it took.
    pub fn evict(
        &mut self,
        candidate: &Candidate,
        victims: Victims,
        op: &mut OpContext,
    ) -> Option<usize> {
        let Candidate {
            hash,
            usage,
            address,
            ..
        } = *candidate;
        let db = candidate.db as usize;
        let slot = self.table(db)?.find(hash, |entry| {
            entry.address() == address
                && entry.usage() == usage
                && (!victims.only_volatile || entry.deadline().is_some())
        })?;
        let entry = self.remove(db, slot);
        let key = Key::new(db, entry.key());
        if entry.is_expired(op.now) {
            op.counts.expired += 1;
            op.journal.record_drop(key, Event::EXPIRED);
        } else {
            op.counts.evicted += 1;
            op.journal.record_drop(key, Event::EVICTED);
            if op.meter.is_adaptive() {
                self.remember_ghost(hash, op.meter.frequency(usage).unwrap_or(0));
            }
        }
        let size = entry.size();
        op.discard(entry);
        Some(size)
    }

    fn remember_ghost(&mut self, hash: KeyHash, count: u32) {
        let live_keys = self.tables().iter().map(|table| table.totals().keys).sum();
        self.size -= self.ghosts.size();
        self.ghosts.remember(hash, count, live_keys);
        self.size += self.ghosts.size();
    }
}
