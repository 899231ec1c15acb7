//! Access to the data under the locks of the shards involved.
//!
//! A command's life is [`Db::lock`], any reads and writes, [`Db::commit`], [`Db::release`].

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;
use parking_lot::MutexGuard;
use smallvec::SmallVec;
use tokio::sync::OwnedMutexGuard;

use super::shard::{Observers, Shard};
use super::{Engine, Pass, Worker};
use crate::clients::ClientId;
use crate::clock::Millis;
use crate::config::{Config, EventClasses};
use crate::keyspace::{
    Journal, Key, KeyHash, Meter, OwnedKey, Prefetch, SHARDS, prefetch_for_write,
};

pub struct Db<'a> {
    pub engine: &'a Engine,
    pub worker: &'a mut Worker,
    /// The other workers, when the pass is for running alone.
    others: &'a mut [OwnedMutexGuard<Worker>],
    /// In index order, which is also the order of locking.
    held: SmallVec<[(usize, MutexGuard<'a, Shard>); 2]>,
    /// Whether shards are locked as they are reached, which is safe only when running alone.
    pub(super) is_unbounded: bool,
    /// Whether every change matters to someone, whichever key it is to.
    is_always_followed: bool,
    pub(super) selected: usize,
    /// Whose requests these are, or 0 for the server's own work.
    pub client: ClientId,
    /// Whose command is making changes, if that client may have asked not to hear of them.
    pub writer: Option<ClientId>,
    /// Keys that changed while clients were waiting on them.
    pub(super) ready: VecDeque<OwnedKey>,
}

impl<'a> Db<'a> {
    pub fn new(engine: &'a Engine, pass: &'a mut Pass) -> Self {
        let (worker, others) = pass.workers.split_first_mut().expect("a pass holds a gate");
        // A handler that panicked may have left changes whose shards are no longer locked.
        worker.journal.changes.clear();
        let mut db = Self {
            engine,
            worker,
            others,
            held: SmallVec::new(),
            is_unbounded: false,
            is_always_followed: false,
            selected: 0,
            client: 0,
            writer: None,
            ready: VecDeque::new(),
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
    #[inline]
    pub fn lock<'k>(&mut self, names: impl Iterator<Item = &'k [u8]>) {
        const { assert!(SHARDS <= u64::BITS as usize) };
        debug_assert!(self.held.is_empty());
        let mut wanted = names.fold(0u64, |bits, name| bits | 1 << KeyHash::of(name).shard());
        while wanted != 0 {
            self.lock_shard(wanted.trailing_zeros() as usize);
            wanted &= wanted - 1;
        }
    }

    /// Allows any key until the next release, if nobody else is running.
    #[must_use]
    pub fn go_alone(&mut self) -> bool {
        self.is_unbounded = self.others.len() + 1 == self.engine.gates.len();
        self.is_unbounded
    }

    /// Commits, serves the clients that this has unblocked, and lets the shards go.
    #[inline]
    pub fn release(&mut self) {
        self.commit();
        if !self.ready.is_empty() {
            self.serve_waiters();
        }
        while let Some((index, mut shard)) = self.held.pop() {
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

    /// Brings these keys of the selected database towards the processor, all at once, so that
    /// their cache misses overlap. A shard that is in use is passed over.
    pub fn prefetch(&self, hashes: &[KeyHash]) {
        // Enough for the first bucket to arrive while the rest are asked for, and few enough that
        // other workers seldom find a shard taken.
        const AT_ONCE: usize = 8;
        for hashes in hashes.chunks(AT_ONCE) {
            hashes.iter().for_each(|hash| self.prefetch_lock(*hash));
            let mut locked = ArrayVec::<_, AT_ONCE>::new();
            let mut places = [u8::MAX; SHARDS];
            for index in hashes.iter().map(|hash| hash.shard()) {
                if let Some(shard) = self.engine.shards[index].shard.try_lock() {
                    places[index] = locked.len() as u8;
                    locked.push(shard);
                }
            }
            let mut started = ArrayVec::<_, AT_ONCE>::new();
            for &hash in hashes {
                if let Some(shard) = locked.get(usize::from(places[hash.shard()]))
                    && let Some(prefetch) = shard.keyspace.start_prefetch(self.selected, hash)
                {
                    started.push(prefetch);
                }
            }
            started.iter().for_each(Prefetch::finish);
        }
    }

    /// A lock that another core has used is a cache miss too.
    #[inline]
    pub fn prefetch_lock(&self, hash: KeyHash) {
        prefetch_for_write(std::ptr::from_ref(&self.engine.shards[hash.shard()]).addr());
    }

    #[inline]
    pub(super) fn key<'k>(&self, name: &'k [u8]) -> Key<'k> {
        Key::new(self.selected, name)
    }

    /// Locks one shard, later in the order than any that is held.
    #[inline]
    pub(super) fn lock_shard(&mut self, index: usize) {
        let shard = self.engine.shards[index].shard.lock();
        let journal = &mut self.worker.journal;
        journal.now = journal.now.max(shard.now);
        journal.is_followed |= shard.observers.is_some();
        self.held.push((index, shard));
    }

    pub(super) fn lock_all(&mut self) {
        (0..SHARDS).for_each(|index| _ = self.open(index));
    }

    /// A locked shard, with the journal for changes to it.
    #[inline]
    pub(super) fn open(&mut self, index: usize) -> (&mut Shard, &mut Journal) {
        let place = self
            .place_of(index)
            .unwrap_or_else(|place| self.lock_late(index, place));
        (&mut self.held[place].1, &mut self.worker.journal)
    }

    /// A shard that is known to be locked.
    #[inline]
    pub(super) fn shard(&self, index: usize) -> &Shard {
        &self.held[self.place_of(index).expect("the shard is locked")].1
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

    #[inline]
    fn place_of(&self, index: usize) -> Result<usize, usize> {
        match self.held.first() {
            Some((first, _)) if *first == index => Ok(0),
            _ => self.held.binary_search_by_key(&index, |(held, _)| *held),
        }
    }

    #[cold]
    fn lock_late(&mut self, index: usize, place: usize) -> usize {
        assert!(
            self.is_unbounded,
            "a command used a key that its row does not declare"
        );
        let shard = self.engine.shards[index].shard.lock();
        self.worker.journal.is_followed |= shard.observers.is_some();
        self.held.insert(place, (index, shard));
        place
    }

    pub(super) fn decide_following(&mut self) {
        let channels = EventClasses::KEYSPACE | EventClasses::KEYEVENT;
        self.is_always_followed = self.config().notify_keyspace_events.intersects(channels)
            || self.config().cache_rules.has_default_ttl()
            || self.engine.tracking.has_prefixes();
        self.worker.journal.is_followed = self.is_always_followed || !self.held.is_empty();
    }
}
