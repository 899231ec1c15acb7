//! Access to the data under the locks of the shards involved.
//!
//! A command's life is [`Db::lock`], any reads and writes, [`Db::commit`], [`Db::release`].

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;
use tokio::sync::OwnedMutexGuard;

use super::shard::{Observers, Shard, ShardCell};
use super::{Engine, Pass, Worker};
use crate::clients::ClientId;
use crate::clock::Millis;
use crate::config::{Config, EventClasses};
use crate::keyspace::{Journal, Key, KeyHash, Meter, SHARDS, ShardSet};
use crate::pubsub::Broker;

pub struct Db<'a> {
    pub engine: &'a Engine,
    pub worker: &'a mut Worker,
    /// The other workers, when the pass is for running alone.
    others: &'a mut [OwnedMutexGuard<Worker>],
    held: ShardSet,
    /// By shard. Dropping the few that are held is quicker than looking at them all.
    guards: ManuallyDrop<[Option<MutexGuard<'a, Shard>>; SHARDS]>,
    /// Whether shards are locked as they are reached, which is safe only when running alone.
    pub(super) is_unbounded: bool,
    /// Whether every change matters to someone, whichever key it is to.
    is_always_followed: bool,
    pub(super) selected: usize,
    /// Whose requests these are, or 0 for the server's own work.
    pub client: ClientId,
    /// Whose command is making changes, if that client may have asked not to hear of them.
    pub writer: Option<ClientId>,
    /// Last in the order of locks, and held like a shard from its first use to the release.
    broker: Option<MutexGuard<'a, Broker>>,
}

impl<'a> Db<'a> {
    pub fn new(engine: &'a Engine, pass: &'a mut Pass) -> Self {
        let (worker, others) = pass.workers.split_first_mut().expect("a pass holds a gate");
        // A handler that panicked may have left changes whose shards are no longer locked.
        worker.journal.changes.clear();
        while worker.ready.pop().is_some() {}
        let mut db = Self {
            engine,
            worker,
            others,
            held: ShardSet::default(),
            guards: ManuallyDrop::new([const { None }; SHARDS]),
            is_unbounded: false,
            is_always_followed: false,
            selected: 0,
            client: 0,
            writer: None,
            broker: None,
        };
        db.read_clock();
        db.decide_following();
        db
    }

    #[inline]
    pub fn now(&self) -> Millis {
        self.worker.journal.now
    }

    /// Moves time on, between commands.
    pub fn read_clock(&mut self) {
        self.worker.journal.now = self.now().max(self.engine.clock.now());
        self.read_meter();
    }

    pub fn meter(&self) -> Meter {
        self.worker.journal.meter
    }

    #[inline]
    pub fn config(&self) -> &Arc<Config> {
        &self.worker.config
    }

    /// Replaces the settings, for all workers at once. The caller runs alone.
    pub fn set_config(&mut self, config: Config) {
        self.workers_mut()
            .for_each(|worker| worker.config = Arc::new(config.clone()));
        *self.engine.config.write() = Arc::new(config);
        self.engine.clients.follow(self.config());
        self.read_meter();
        self.decide_following();
        // Releasing the shards fits their reservations to the new limit.
        self.lock_all();
        self.engine.alarm.ring();
    }

    /// Every worker's private state. The caller runs alone.
    pub fn workers_mut(&mut self) -> impl Iterator<Item = &mut Worker> {
        assert!(
            self.is_unbounded,
            "only a command that runs alone sees every worker"
        );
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

    /// Allows any key until the next release, if nobody else is running.
    #[must_use]
    pub fn go_alone(&mut self) -> bool {
        self.is_unbounded = self.others.len() + 1 == self.engine.gates.len();
        self.is_unbounded
    }

    /// Commits, serves the clients that this has unblocked, and lets the shards go.
    #[inline(always)]
    pub fn release(&mut self) {
        self.commit();
        if !self.worker.ready.is_empty() {
            // The waiters' commands run only now, after one that may have been slow.
            self.read_clock();
            self.serve_waiters();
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
        self.is_unbounded = false;
        self.worker.journal.is_followed = self.is_always_followed;
    }

    /// Uses the channels. Nobody else does until the release, so that all the messages of a command
    /// or transaction arrive together.
    pub fn with_broker<R>(&mut self, act: impl FnOnce(&mut Broker) -> R) -> R {
        let engine = self.engine;
        if self.is_unbounded {
            // A script must not hold it: a subscriber may RESET while the script is overdue.
            return act(&mut engine.broker.lock());
        }
        act(self.broker.get_or_insert_with(|| engine.broker.lock()))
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
        let journal = &mut self.worker.journal;
        journal.now = journal.now.max(shard.now);
        self.hold(index, shard);
    }

    /// A TTL counted from before the wait could have run out before its key was written.
    #[cold]
    fn wait_for_shard(&mut self, index: usize) -> MutexGuard<'a, Shard> {
        let shard = self.engine.shards[index].shard.lock();
        self.read_clock();
        shard
    }

    pub(super) fn lock_all(&mut self) {
        (0..SHARDS).for_each(|index| _ = self.open(index));
    }

    /// A locked shard, with the journal for changes to it.
    #[inline(always)]
    pub(super) fn open(&mut self, index: usize) -> (&mut Shard, &mut Journal) {
        if self.guards[index].is_none() {
            self.lock_late(index);
        }
        let shard = self.guards[index].as_mut().expect("the shard is locked");
        (shard, &mut self.worker.journal)
    }

    /// A shard that is known to be locked.
    #[inline]
    pub(super) fn shard(&self, index: usize) -> &Shard {
        self.guards[index].as_ref().expect("the shard is locked")
    }

    /// The observers of a key's shard, for adding one.
    pub(super) fn observers_mut(&mut self, hash: KeyHash) -> &mut Observers {
        let (shard, journal) = self.open(hash.shard());
        journal.is_followed = true;
        shard.observers.get_or_insert_default()
    }

    pub(super) fn read_meter(&mut self) {
        let tick = self.engine.tick.load(Relaxed);
        self.worker.journal.meter = Meter::new(self.config(), self.now(), tick);
    }

    #[inline(always)]
    fn hold(&mut self, index: usize, shard: MutexGuard<'a, Shard>) {
        self.worker.journal.is_followed |= shard.observers.is_some();
        self.guards[index] = Some(shard);
        self.held.add(index);
    }

    #[cold]
    fn lock_late(&mut self, index: usize) {
        assert!(
            self.is_unbounded,
            "a command used a key that its row does not declare"
        );
        self.hold(index, self.engine.shards[index].shard.lock());
    }

    pub(super) fn decide_following(&mut self) {
        let channels = EventClasses::KEYSPACE | EventClasses::KEYEVENT;
        self.is_always_followed = self.config().notify_keyspace_events.intersects(channels)
            || self.config().cache_rules.has_default_ttl()
            || self.engine.tracking.has_prefixes();
        self.worker.journal.is_followed = self.is_always_followed || !self.held.is_empty();
    }
}

impl Drop for Db<'_> {
    fn drop(&mut self) {
        while let Some(index) = self.held.pop() {
            self.guards[index] = None;
        }
    }
}
