//! Access to the data under the locks of the shards involved.
//!
//! A command's life is [`Db::lock`], any reads and writes, [`Db::commit`], [`Db::release`].

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;
use tokio::sync::OwnedMutexGuard;

use super::shard::{Observers, Shard, ShardCell};
use super::{Engine, Exclusive, Offset, Worker, WorkerGuard};
use crate::clients::ClientId;
use crate::clock::Millis;
use crate::config::{Config, EventClasses};
use crate::insight::Counters;
use crate::keyspace::{Key, KeyHash, Meter, OpContext, SHARDS, ShardSet};
use crate::pubsub::Broker;

pub struct Db<'a> {
    pub engine: &'a Engine,
    pub(super) worker: &'a mut Worker,
    /// The other workers, when access is exclusive.
    others: &'a mut [OwnedMutexGuard<Worker>],
    pub(super) held: ShardSet,
    /// By shard. Dropping the few that are held is quicker than looking at them all.
    guards: ManuallyDrop<[Option<MutexGuard<'a, Shard>>; SHARDS]>,
    /// Whether shards are locked as they are reached, which is safe only with exclusive access.
    pub(super) is_exclusive: bool,
    /// Whether every change matters to someone, whichever key it is to.
    is_always_followed: bool,
    pub(super) selected: usize,
    /// Whose requests these are, or 0 for the server's own work.
    pub(super) client: ClientId,
    /// Whose command is making changes, if that client may have asked not to hear of them.
    pub(super) writer: Option<ClientId>,
    pub(super) fed_to: Offset,
    /// Last in the order of locks, and held like a shard from its first use to the release.
    pub(super) broker: Option<MutexGuard<'a, Broker>>,
}

impl<'a> Db<'a> {
    pub fn new(engine: &'a Engine, guard: &'a mut WorkerGuard) -> Self {
        let (worker, others) = guard
            .workers
            .split_first_mut()
            .expect("a guard holds a worker");
        // A handler that panicked may have left changes whose shards are no longer locked.
        worker.op.journal.changes.clear();
        worker.op.removed.clear();
        while worker.ready.pop().is_some() {}
        worker.op.is_replaying = false;
        let mut db = Self {
            engine,
            worker,
            others,
            held: ShardSet::default(),
            guards: ManuallyDrop::new([const { None }; SHARDS]),
            is_exclusive: false,
            is_always_followed: false,
            selected: 0,
            client: 0,
            writer: None,
            fed_to: 0,
            broker: None,
        };
        db.read_clock();
        db.worker.sampler.notice_time(db.worker.op.now);
        db.decide_following();
        db.review_feed();
        db.review_standstill();
        db
    }

    #[inline]
    pub fn now(&self) -> Millis {
        self.worker.op.now
    }

    /// Whether to delete at once what is given this deadline.
    #[inline]
    pub fn has_passed(&self, deadline: Millis) -> bool {
        deadline <= self.now() && !self.is_replaying()
    }

    /// From now on, expired keys are seen and kept, and no rule applies.
    pub fn begin_replay(&mut self) {
        self.worker.op.is_replaying = true;
    }

    pub fn end_replay(&mut self) {
        self.worker.op.is_replaying = false;
    }

    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.worker.op.is_replaying
    }

    /// The same time in microseconds, for TIME and MONITOR.
    pub fn now_micros(&self) -> i128 {
        let (clock, now) = (&self.engine.clock, self.now());
        let spare = clock.spare_micros();
        // A command's millisecond is fixed. Once it is over, the spare ones belong to another.
        i128::from(now) * 1000 + i128::from(if clock.now() > now { 999 } else { spare })
    }

    /// Moves time on, between commands.
    pub fn read_clock(&mut self) {
        self.worker.op.now = self.now().max(self.engine.clock.now());
        self.read_meter();
    }

    pub fn meter(&self) -> Meter {
        self.worker.op.meter
    }

    #[inline]
    pub fn config(&self) -> &Arc<Config> {
        &self.worker.config
    }

    /// This worker's counters.
    #[inline]
    pub fn counters(&mut self) -> &mut Counters {
        &mut self.worker.counters
    }

    /// Whose request is running, or 0 for the server's own work.
    pub fn client(&self) -> ClientId {
        self.client
    }

    #[inline]
    pub fn set_client(&mut self, client: ClientId) {
        self.client = client;
    }

    /// Returns the writer that it replaces.
    pub fn set_writer(&mut self, writer: Option<ClientId>) -> Option<ClientId> {
        std::mem::replace(&mut self.writer, writer)
    }

    pub(super) fn workers_mut(&mut self, _: Exclusive) -> impl Iterator<Item = &mut Worker> {
        std::iter::once(&mut *self.worker).chain(self.others.iter_mut().map(|it| &mut **it))
    }

    #[inline]
    pub fn selected(&self) -> usize {
        self.selected
    }

    #[inline]
    pub fn select(&mut self, db: usize) {
        self.selected = db;
    }

    /// Runs `act` with another database selected.
    pub fn within<R>(&mut self, db: usize, act: impl FnOnce(&mut Self) -> R) -> R {
        let selected = std::mem::replace(&mut self.selected, db);
        let outcome = act(self);
        self.selected = selected;
        outcome
    }

    /// Locks the shards of these keys. No other may be held.
    pub fn lock<'k>(&mut self, names: impl Iterator<Item = &'k [u8]>) {
        let mut shards = ShardSet::default();
        names.for_each(|name| shards.add(KeyHash::of(name).shard()));
        self.lock_shards(shards);
    }

    #[inline(always)]
    pub fn lock_shards(&mut self, mut shards: ShardSet) {
        debug_assert!(self.held.is_empty());
        while let Some(index) = shards.pop() {
            self.lock_shard(index);
        }
    }

    /// If no other worker can run, allows any key until the next release and returns the proof.
    pub fn exclusive(&mut self) -> Option<Exclusive<'a>> {
        self.is_exclusive = self.others.len() + 1 == self.engine.workers.len();
        self.is_exclusive.then_some(Exclusive(PhantomData))
    }

    /// Commits, serves the clients that this has unblocked, and lets the shards go.
    #[inline(always)]
    pub fn release(&mut self) {
        self.commit();
        self.append_to_feed();
        if !self.worker.ready.is_empty() {
            // The waiters' commands run only now, after one that may have been slow.
            self.read_clock();
            self.serve_waiters();
        }
        if !self.worker.outbox.is_empty() {
            self.send_outbox();
        }
        self.broker = None;
        while let Some(index) = self.held.pop() {
            let mut shard = self.guards[index].take().expect("the shard is locked");
            if shard
                .observers
                .as_ref()
                .is_some_and(|observers| observers.is_empty())
            {
                shard.observers = None;
            }
            shard.now = self.now();
            self.publish(index, &mut shard);
        }
        self.is_exclusive = false;
        self.worker.op.journal.is_followed = self.is_always_followed;
    }

    /// The memory in use, with what has changed under the locks now held.
    pub(super) fn used_memory(&self) -> usize {
        let used = |(cell, guard): (&ShardCell, &Option<MutexGuard<Shard>>)| match guard {
            Some(shard) => shard.size(),
            None => cell.used.load(Relaxed),
        };
        self.engine.shards.iter().zip(&*self.guards).map(used).sum()
    }

    #[inline]
    pub(super) fn key<'k>(&self, name: &'k [u8]) -> Key<'k> {
        Key::new(self.selected, name)
    }

    /// Locks one shard, later in the order than any that is held.
    #[inline(always)]
    pub(super) fn lock_shard(&mut self, index: usize) {
        let shard = match self.engine.shards[index].shard.try_lock() {
            Some(shard) => shard,
            None => self.wait_for_shard(index),
        };
        let op = &mut self.worker.op;
        op.now = op.now.max(shard.now);
        self.hold(index, shard);
    }

    /// A TTL counted from before the wait could have run out before its key was written.
    #[cold]
    fn wait_for_shard(&mut self, index: usize) -> MutexGuard<'a, Shard> {
        let shard = self.engine.shards[index].shard.lock();
        self.read_clock();
        shard
    }

    pub(super) fn lock_all(&mut self, exclusive: Exclusive) {
        self.lock_exclusively(ShardSet::ALL, exclusive);
    }

    /// Any shards may be held already.
    pub(super) fn lock_exclusively(&mut self, shards: ShardSet, _: Exclusive) {
        self.is_exclusive = true;
        self.engine.key_census.mark(shards);
        shards.iter().for_each(|index| _ = self.open(index));
    }

    /// Locks a shard unless it is held, for a command that walks the shards in their order. It
    /// keeps them all until the release, and so sees no half of another command.
    #[inline]
    pub(super) fn walk_to(&mut self, index: usize) -> &Shard {
        if self.guards[index].is_none() && !self.is_exclusive {
            assert!(self.held.are_before(index), "shards are locked in order");
            self.lock_shard(index);
        }
        self.open(index).0
    }

    /// Looks at a shard without keeping its lock. Either none or all may be held, unless access is
    /// exclusive.
    pub(super) fn look_at_shard<R>(&self, index: usize, look: impl FnOnce(&Shard) -> R) -> R {
        match &self.guards[index] {
            Some(shard) => look(shard),
            None => look(&self.engine.shards[index].shard.lock()),
        }
    }

    /// A shard that is known to be locked, with the worker.
    pub(super) fn shard_and_worker(&mut self, index: usize) -> (&Shard, &mut Worker) {
        let shard = self.guards[index].as_ref().expect("the shard is locked");
        (shard, self.worker)
    }

    /// A locked shard, with what an operation on it needs.
    #[inline(always)]
    pub(super) fn open(&mut self, index: usize) -> (&mut Shard, &mut OpContext) {
        if self.guards[index].is_none() {
            self.lock_late(index);
        }
        let shard = self.guards[index].as_mut().expect("the shard is locked");
        (shard, &mut self.worker.op)
    }

    /// A shard that is known to be locked.
    #[inline]
    pub(super) fn shard(&self, index: usize) -> &Shard {
        self.guards[index].as_ref().expect("the shard is locked")
    }

    /// The observers of a key's shard, for adding one.
    pub(super) fn observers_mut(&mut self, hash: KeyHash) -> &mut Observers {
        self.engine.observed.0.add(ShardSet::of(hash.shard()));
        let (shard, op) = self.open(hash.shard());
        op.journal.is_followed = true;
        shard.observers.get_or_insert_default()
    }

    pub(super) fn read_meter(&mut self) {
        let tick = self.engine.tick.load(Relaxed);
        self.worker.op.meter = Meter::new(self.config(), self.now(), tick);
    }

    #[inline(always)]
    fn hold(&mut self, index: usize, shard: MutexGuard<'a, Shard>) {
        self.engine.key_census.mark(ShardSet::of(index));
        self.worker.op.journal.is_followed |= shard.observers.is_some();
        self.guards[index] = Some(shard);
        self.held.add(index);
    }

    #[cold]
    fn lock_late(&mut self, index: usize) {
        assert!(
            self.is_exclusive,
            "a command used a key that its row does not declare"
        );
        self.hold(index, self.engine.shards[index].shard.lock());
    }

    pub(super) fn decide_following(&mut self) {
        let notified = self.config().notify_keyspace_events;
        self.worker.op.journal.notified = notified;
        self.is_always_followed = notified.intersects(EventClasses::CHANNELS)
            || self.config().cache_rules.follow_changes()
            || self.config().test_compression
            || self.engine.tracking.has_prefixes();
        self.worker.op.journal.is_followed = self.is_always_followed || !self.held.is_empty();
    }
}

impl Drop for Db<'_> {
    fn drop(&mut self) {
        while let Some(index) = self.held.pop() {
            self.guards[index] = None;
        }
    }
}
