//! All workers' counts together.

use std::sync::atomic::Ordering::Relaxed;

use hdrhistogram::Histogram;

use super::{Db, Exclusive};
use crate::insight::{CommandCounts, Counters};
use crate::keyspace::KeyCounts;

/// What clients were answered while a script that had run too long held every worker.
#[derive(Default)]
pub(super) struct DetachedCounts {
    totals: Counters,
    commands: Vec<CommandCounts>,
}

impl DetachedCounts {
    pub(super) fn add(&mut self, counters: &Counters) {
        self.totals.add(counters);
        add_commands(&mut self.commands, counters);
    }
}

fn add_commands(sums: &mut Vec<CommandCounts>, counters: &Counters) {
    let counts = &counters.commands;
    sums.resize(sums.len().max(counts.len()), CommandCounts::default());
    for (sum, counts) in sums.iter_mut().zip(counts) {
        sum.add(counts);
    }
}

impl Db<'_> {
    pub fn total_counters(&mut self, exclusive: Exclusive) -> Counters {
        let (now, mut sum) = (self.now(), Counters::default());
        for worker in self.workers_mut(exclusive) {
            worker.counters.keep_pace(now);
            sum.add(&worker.counters);
        }
        sum.add(&self.engine.workers.detached_counts.lock().totals);
        sum
    }

    /// By the command's place in the table.
    pub fn command_counts(&mut self, exclusive: Exclusive) -> Vec<CommandCounts> {
        let mut sums = self.engine.workers.detached_counts.lock().commands.clone();
        for worker in self.workers_mut(exclusive) {
            add_commands(&mut sums, &worker.counters);
        }
        sums
    }

    /// A command's times in nanoseconds, if it has any.
    pub fn latencies(&mut self, id: usize, exclusive: Exclusive) -> Option<Histogram<u64>> {
        let workers = self.workers_mut(exclusive);
        let mut histograms = workers.filter_map(|it| it.counters.latencies.get(id));
        let first = histograms.next()?.clone();
        Some(histograms.fold(first, |sum, it| sum + it))
    }

    pub fn key_counts(&mut self, exclusive: Exclusive) -> KeyCounts {
        let mut sum = KeyCounts::default();
        for counts in self.workers_mut(exclusive).map(|worker| worker.op.counts) {
            sum.hits += counts.hits;
            sum.misses += counts.misses;
            sum.expired += counts.expired;
            sum.expired_fields += counts.expired_fields;
            sum.evicted += counts.evicted;
        }
        sum
    }

    pub fn reset_statistics(&mut self, exclusive: Exclusive) {
        let now = self.now();
        for worker in self.workers_mut(exclusive) {
            worker.counters = Counters::default();
            worker.counters.keep_pace(now);
            worker.rule_counts.fill(Default::default());
            worker.op.counts = KeyCounts::default();
        }
        *self.engine.workers.detached_counts.lock() = DetachedCounts::default();
        self.reset_traces(exclusive);
        self.engine.clients.reset_statistics();
        self.engine.garbage.reset_statistics();
        self.engine.overruns.reset(now);
        self.engine.compactions.reset(now);
        self.engine.peak_memory.store(0, Relaxed);
    }
}
