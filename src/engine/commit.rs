//! Everything that follows from a change, whether a command, expiry or eviction made it.

use std::sync::atomic::Ordering::Relaxed;

use super::{Db, shard::Shard};
use crate::keyspace::{Change, Effect, SHARDS};

/// The adaptive clock ticks this often while new keys fill the cache once.
const TICKS_PER_TURNOVER: usize = 64;

impl Db<'_> {
    /// Acts on the changes recorded so far. A transaction or script does so after each command.
    #[inline]
    pub fn commit(&mut self) {
        let op = &self.worker.op;
        if !op.journal.changes.is_empty() || !op.garbage.is_empty() {
            self.commit_journal();
        }
    }

    #[cold]
    fn commit_journal(&mut self) {
        let changes = std::mem::take(&mut self.worker.op.journal.changes);
        if self.engine.tracking.has_prefixes() {
            (self.engine.tracking).gather(&changes, self.writer, &mut self.worker.outbox);
        }
        self.keep_old_values();
        for change in changes {
            self.tell_observers(&change);
            self.end_grace_on_write(&change);
            self.follow_history(&change);
            self.apply_default_ttl(&change);
            if self.config().test_compression {
                self.compress_at_once(change.key.as_key());
            }
            let wanted = self.config().notify_keyspace_events;
            if wanted.intersects(change.event.class) {
                self.send_in_order(move |broker| broker.notify(wanted, &change));
            }
        }
        if !self.worker.op.journal.changes.is_empty() {
            // A default or fenced TTL is a change of its own.
            return self.commit_journal();
        }
        if !self.worker.op.garbage.is_empty() {
            let entries = std::mem::take(&mut self.worker.op.garbage);
            self.engine.garbage.add_entries(entries);
            self.engine.garbage.keep_up_with(self.used_memory());
            self.engine.alarm.ring();
        }
    }

    fn tell_observers(&mut self, change: &Change) {
        let (Change { key, event, .. }, tracking, writer) =
            (change, &self.engine.tracking, self.writer);
        let Some(observers) = &mut self.open(key.hash.shard()).0.observers else {
            return;
        };
        if event.effect.outdates_reads() {
            observers.watchers.trip(key.as_key());
            tracking.tell_readers(&mut observers.readers, change, writer);
        }
        if event.effect.wakes_waiters() && observers.waiters.has(key.as_key()) {
            self.worker.ready.push(key.clone());
        }
        if matches!(event.effect, Effect::Written | Effect::Invalidated) {
            self.void_leases(key.as_key());
        }
    }

    /// Lets the rest of the engine know a shard's memory, its counts of keys and its next deadline.
    #[inline(always)]
    pub(super) fn publish(&mut self, index: usize, shard: &mut Shard) {
        let cell = &self.engine.shards[index];
        let (used, due) = (shard.size(), shard.due());
        let used_before = cell.used.load(Relaxed);
        if used != used_before || self.is_exclusive {
            cell.used.store(used, Relaxed);
            self.worker.evictor.growth += used.saturating_sub(used_before);
            self.reserve(used, shard);
            self.count_turnover();
        }
        if shard.keyspace.take_key_count_change() {
            cell.keys.publish(shard.keyspace.tables());
        }
        if due != cell.due.load(Relaxed) {
            self.engine.alarm.publish(&cell.due, due);
        }
    }

    /// Keeps a shard's reservation a little above its use. The slack spares the shared counter
    /// most writes, and all shards together waste under 0.4% of the limit.
    #[inline(never)]
    fn reserve(&mut self, used: usize, shard: &mut Shard) {
        const SLACK_WITHOUT_LIMIT: usize = 16 * 1024;
        let limit = self.config().maxmemory;
        let slack = if limit == 0 {
            SLACK_WITHOUT_LIMIT
        } else {
            limit / (512 * SHARDS)
        };
        if (used..=used + 2 * slack).contains(&shard.reserved) {
            return;
        }
        let change = (used + slack).wrapping_sub(shard.reserved);
        if self.config().compression && limit != 0 && used > shard.reserved {
            self.engine.compression.note_growth(change, limit);
        }
        shard.reserved = used + slack;
        let total = self
            .engine
            .reserved
            .0
            .fetch_add(change, Relaxed)
            .wrapping_add(change);
        if total
            > self
                .engine
                .peak_memory
                .load(Relaxed)
                .saturating_add(total / 256 + SHARDS * slack)
        {
            self.engine.peak_memory();
        }
        if !self.engine.has_memory_moved.load(Relaxed) {
            self.engine.has_memory_moved.store(true, Relaxed);
            self.engine.memory_mover.notify_waiters();
        }
        if limit != 0 && total > limit {
            // The next write evicts. This is for when none comes, and no sooner than need be, as
            // a timer that is about to end makes every wait for a request dearer.
            self.engine.alarm.ring_by(self.now() + 100);
        }
    }

    #[inline(never)]
    fn count_turnover(&mut self) {
        const SMALLEST_CACHE: usize = 4096;
        if !self.worker.op.meter.is_adaptive() {
            self.worker.op.inserted_bytes = 0;
            return;
        }
        let capacity = match self.config().maxmemory {
            0 => self.engine.reserved.0.load(Relaxed),
            limit => limit,
        };
        let per_tick = capacity.max(SMALLEST_CACHE) / TICKS_PER_TURNOVER;
        let inserted = &mut self.worker.op.inserted_bytes;
        if *inserted >= per_tick {
            self.engine
                .tick
                .fetch_add((*inserted / per_tick) as u32, Relaxed);
            *inserted %= per_tick;
            self.read_meter();
        }
    }
}
