//! All workers' counts together. Whoever calls these runs alone.

use std::sync::atomic::Ordering::Relaxed;

use super::Db;
use crate::insight::Counters;
use crate::keyspace::KeyCounts;

impl Db<'_> {
    pub fn counters(&mut self) -> Counters {
        let (now, mut sum) = (self.now(), Counters::default());
        for worker in self.workers_mut() {
            worker.counters.keep_pace(now);
            sum.add(&worker.counters);
        }
        sum
    }

    pub fn key_counts(&mut self) -> KeyCounts {
        let mut sum = KeyCounts::default();
        for counts in self.workers_mut().map(|worker| worker.journal.counts) {
            sum.hits += counts.hits;
            sum.misses += counts.misses;
            sum.expired += counts.expired;
            sum.expired_fields += counts.expired_fields;
            sum.evicted += counts.evicted;
        }
        sum
    }

    pub fn reset_statistics(&mut self) {
        let now = self.now();
        for worker in self.workers_mut() {
            worker.counters = Counters::default();
            worker.counters.keep_pace(now);
            worker.journal.counts = KeyCounts::default();
        }
        self.reset_traces();
        self.engine.clients.reset_statistics();
        self.engine.peak_memory.store(0, Relaxed);
    }
}
