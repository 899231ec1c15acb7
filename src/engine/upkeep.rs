//! Background work, in steps so small that the caller can stop at any time.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use super::{Db, Engine, Exclusive, eviction::Room};
use crate::clock::{LATEST, Millis};
use crate::keyspace::{Entry, SHARDS};

/// How often leases are looked at while DEBUG has turned active expiry off.
const RECHECK: Millis = 20;

/// One pass over everything that may need doing.
pub struct Round {
    next_shard: usize,
}

impl Engine {
    /// Starts a round. When it ends, the alarm is set for whatever is due next.
    pub fn start_round(&self) -> Round {
        self.alarm.clear();
        Round { next_shard: 0 }
    }

    /// Stops or resumes eviction, and expiry in the background.
    pub fn set_following(&self, is_following: bool) {
        self.is_following.store(is_following, SeqCst);
        self.alarm.ring();
    }

    pub fn is_following(&self) -> bool {
        self.is_following.load(SeqCst)
    }

    /// Removed values that the caller should drop where a pause does no harm.
    pub fn take_garbage(&self) -> Vec<Entry> {
        self.garbage.take_entries()
    }
}

impl Round {
    /// Does a few microseconds of work, and returns whether the round goes on.
    pub fn step(&mut self, db: &mut Db) -> bool {
        const EVICTION_STEP: usize = 8 * 1024;
        if db.keeps_keys() && !db.config().replication.is_replica() {
            // Nothing else tells of a pause that runs out.
            db.engine.alarm.ring();
        }
        // Each gets a turn, or a long job of one kind would hold up the others.
        let is_sweeping = self.sweep(db);
        let is_freeing = db.engine.garbage.free_some() | db.tidy_tracking();
        // Expired keys go first, as their memory may be enough.
        let goes_on = is_sweeping || is_freeing | (db.evict(EVICTION_STEP) == Room::Pending);
        db.time_overrun();
        goes_on
    }

    fn sweep(&mut self, db: &mut Db) -> bool {
        while self.next_shard < SHARDS && !db.keeps_keys() {
            let due = db.engine.shards[self.next_shard].due.load(SeqCst);
            if due < db.now() {
                db.lock_shard(self.next_shard);
                let is_thorough = db.sweep(self.next_shard);
                db.release();
                if !is_thorough {
                    db.engine.alarm.ring_by(db.now() + RECHECK);
                    self.next_shard += 1;
                }
                return true;
            }
            db.engine.alarm.ring_by(due);
            self.next_shard += 1;
        }
        false
    }
}

impl Db<'_> {
    fn time_overrun(&self) {
        /// Nothing else tells of the DEL that ends it.
        const LOOK_EVERY: Millis = 100;
        let (engine, now) = (self.engine, self.now());
        let is_over = self.may_be_over_limit() && engine.used_memory() > self.config().maxmemory;
        engine.overruns.note(is_over, now);
        if is_over {
            engine.alarm.ring_by(now + LOOK_EVERY);
        }
    }

    /// Moves the clock, and expires at once all that is then due.
    pub fn advance_clock(&mut self, by: Millis, exclusive: Exclusive) {
        self.lock_all(exclusive);
        self.engine.clock.advance(by.min(LATEST - self.now()));
        self.read_clock();
        for index in 0..SHARDS {
            while self.open(index).0.due() < self.now() && !self.keeps_keys() {
                if !self.sweep(index) {
                    break;
                }
            }
        }
    }

    /// Returns false if expired keys are being left, so that the shard stays due. Leases run out
    /// even then, or their waiters would be stuck.
    fn sweep(&mut self, index: usize) -> bool {
        let expires_actively = self.config().expires_actively;
        if expires_actively {
            let (shard, op) = self.open(index);
            let (before, started) = (op.counts, Instant::now());
            shard.keyspace.sweep(op);
            let (after, counters) = (op.counts, self.counters());
            counters.sweep_time += started.elapsed();
            counters.swept_keys += after.expired - before.expired;
            counters.swept_fields += after.expired_fields - before.expired_fields;
        }
        self.sweep_leases(index);
        self.sweep_retries(index);
        // A value that has just expired gets its grace, or not, by its history.
        self.commit();
        self.sweep_histories(index);
        self.sweep_old_values(index);
        expires_actively
    }
}
