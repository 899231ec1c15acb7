//! Keeping all shards and databases together under one memory limit.
//!
//! A hand goes round the shards and collects a window of candidates; the stalest few of the
//! window are evicted as room is needed. It runs before a command's locks, one shard at a time.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use super::Db;
use crate::config::{Policy, Ranking};
use crate::keyspace::{Candidate, SHARDS, Victims};

const WINDOW: usize = 512;
const CANDIDATES_PER_VISIT: usize = 64;
/// Bounds the pause that one command can cause. The background goes on from there.
const MAX_VICTIMS_AT_ONCE: usize = 16 * 1024;

#[derive(Default)]
pub struct Evictor {
    next_shard: usize,
    /// Chosen under `chosen_by`, best last.
    doomed: Vec<Candidate>,
    chosen_by: Option<Victims>,
    /// The bytes that this worker has added since it last made room.
    pub(super) growth: usize,
}

#[derive(PartialEq)]
pub(super) enum Room {
    Enough,
    /// Still over the limit, with more to evict.
    Pending,
    NoVictim,
}

impl Db<'_> {
    /// Evicts if memory is over the limit, and returns whether a command may add to it.
    /// No shard may be held.
    #[inline(always)]
    pub fn make_room(&mut self) -> bool {
        let growth = std::mem::take(&mut self.worker.evictor.growth);
        !self.may_be_over_limit() || self.evict_for_write(growth)
    }

    fn evict_for_write(&mut self, growth: usize) -> bool {
        // Each write frees more than the last one took, so a lowered limit is reached under load.
        const EXTRA: usize = 16 * 1024;
        let room = self.evict(2 * growth + EXTRA);
        // Evicting takes time, and may have waited for shards.
        self.read_clock();
        let fits = room != Room::NoVictim || self.engine.used_memory() <= self.config().maxmemory;
        if !fits && self.config().compression {
            self.engine.compression.note_no_room();
        }
        // A replica or a paused primary may not evict, so the limit is no cause to refuse there.
        fits || self.keeps_keys()
    }

    #[inline]
    pub(super) fn may_be_over_limit(&self) -> bool {
        let limit = self.config().maxmemory;
        limit != 0 && self.engine.reserved.0.load(Relaxed) > limit
    }

    /// Evicts until memory is within the limit or `budget` bytes are freed.
    pub(super) fn evict(&mut self, budget: usize) -> Room {
        if self.evict_old_values(budget) {
            return Room::Pending;
        }
        let victims = match self.config().maxmemory_policy {
            _ if self.keeps_keys() => return Room::NoVictim,
            Policy::NoEviction => return Room::NoVictim,
            Policy::AllKeys(ranking) => Victims {
                only_volatile: false,
                ranking,
            },
            Policy::Volatile(ranking) => Victims {
                only_volatile: true,
                ranking,
            },
        };
        if self.worker.evictor.chosen_by.replace(victims) != Some(victims) {
            self.worker.evictor.doomed.clear();
        }
        let (mut freed, mut tried) = (0, 0);
        while self.may_be_over_limit() {
            if freed >= budget || tried >= MAX_VICTIMS_AT_ONCE {
                return Room::Pending;
            }
            if self.worker.evictor.doomed.is_empty() {
                self.choose(victims);
            }
            let Some(victim) = self.worker.evictor.doomed.pop() else {
                return Room::NoVictim;
            };
            self.lock_shard(victim.hash.shard());
            let (shard, op) = self.open(victim.hash.shard());
            let bytes = shard.keyspace.evict(&victim, victims, op).unwrap_or(0);
            if self.config().compression {
                self.engine.compression.note_eviction(bytes);
            }
            freed += bytes;
            tried += 1;
            self.release();
        }
        Room::Enough
    }

    /// Chooses none only after every shard's counts have shown that there is none.
    fn choose(&mut self, victims: Victims) {
        let (evictor, meter) = (&mut self.worker.evictor, &self.worker.op.meter);
        let candidates = &mut evictor.doomed;
        for _ in 0..SHARDS {
            let keyspace = &mut self.engine.shards[evictor.next_shard].shard.lock().keyspace;
            keyspace.sample(victims, CANDIDATES_PER_VISIT, meter, candidates);
            evictor.next_shard = (evictor.next_shard + 1) % SHARDS;
            if candidates.len() >= WINDOW {
                break;
            }
        }
        let candidates_per_victim = match victims.ranking {
            Ranking::Random => 2,
            Ranking::Lru | Ranking::Lrm => 10,
            Ranking::Lfu | Ranking::Ttl | Ranking::Adaptive => 16,
        };
        let chosen = candidates.len().div_ceil(candidates_per_victim);
        if chosen < candidates.len() {
            candidates.select_nth_unstable_by_key(chosen, |it| Reverse(it.score));
            candidates.truncate(chosen);
        }
        candidates.sort_unstable_by_key(|it| it.score);
    }
}
