//! Workers, their locks, and exclusive access without a lock that all of them share.
//!
//! Each worker takes its own lock once for a batch of requests. Exclusive work takes them all.
//! The lock also guards the worker's private state.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::eviction::Evictor;
use super::messages::Outbox;
use super::prefetch::TableLayouts;
use super::statistics::DetachedCounts;
use super::waking::ReadyKeys;
use super::{Db, Engine};
use crate::config::Config;
use crate::insight::{Counters, RuleCounts, Sampler, Tail};
use crate::keyspace::{OpContext, ScanOrder};

thread_local! {
    static OWN_WORKER: Cell<usize> = const { Cell::new(0) };
}

#[repr(align(128))]
pub struct Worker {
    /// No two workers share one, not even its reference count.
    pub(super) config: Arc<Config>,
    pub(super) evictor: Evictor,
    pub(super) layouts: TableLayouts,
    /// By shard, so that a few scans at once seldom displace each other's.
    pub(super) scan_orders: [ScanOrder; 4],
    pub(super) ready: ReadyKeys,
    pub(super) outbox: Outbox,
    pub(super) op: OpContext,
    pub(super) counters: Counters,
    /// One for each rule of `config`, in their order.
    pub(super) rule_counts: Vec<Cell<RuleCounts>>,
    pub(super) sampler: Sampler,
    pub(super) tails: Vec<Tail>,
}

impl Worker {
    fn with_lock(config: Arc<Config>) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            rule_counts: vec![Cell::default(); config.cache_rules.all().len()],
            config,
            evictor: Evictor::default(),
            layouts: TableLayouts::default(),
            scan_orders: Default::default(),
            ready: ReadyKeys::default(),
            outbox: Outbox::default(),
            op: OpContext::default(),
            counters: Counters::default(),
            sampler: Sampler::default(),
            tails: Vec::new(),
        }))
    }
}

/// Proof that every other worker is stopped, for as long as it lives.
#[derive(Clone, Copy)]
pub struct Exclusive<'a>(pub(super) PhantomData<&'a WorkerGuard>);

impl Engine {
    /// Waits until every worker has stopped, runs `act`, and commits what it has changed.
    pub async fn exclusively<R>(&self, act: impl FnOnce(&mut Db, Exclusive) -> R) -> R {
        let mut guard = self.workers.lock_all().await;
        let mut db = Db::new(self, &mut guard);
        let outcome = act(&mut db, Exclusive(PhantomData));
        db.release();
        outcome
    }
}

pub struct WorkerLocks {
    workers: Box<[Arc<Mutex<Worker>>]>,
    /// Exclusive work queues here, so that other work waits for one piece of it, not for all.
    turnstile: Arc<Mutex<()>>,
    pub(super) detached_counts: parking_lot::Mutex<DetachedCounts>,
}

/// The right to work on the data. It is never held across an await.
pub struct WorkerGuard {
    pub(super) workers: SmallVec<[OwnedMutexGuard<Worker>; 1]>,
    _turn: Option<OwnedMutexGuard<()>>,
    pub is_detached: bool,
}

impl WorkerGuard {
    /// Holds no worker's lock: for answering clients, without the data, while a script that has run
    /// too long holds them all, and for loading data that no client may use yet.
    pub fn detached(config: Arc<Config>) -> Self {
        let worker = Worker::with_lock(config).try_lock_owned();
        Self {
            workers: smallvec![worker.expect("nobody else has this worker")],
            _turn: None,
            is_detached: true,
        }
    }
}

impl WorkerLocks {
    pub(super) fn new(workers: usize, config: &Config) -> Self {
        let worker = |_| Worker::with_lock(Arc::new(config.clone()));
        Self {
            workers: (0..workers).map(worker).collect(),
            turnstile: Arc::default(),
            detached_counts: Default::default(),
        }
    }

    /// Tells this thread which worker it is. Any worker's lock is correct; its own is uncontended.
    pub fn assign_to_this_thread(worker: usize) {
        OWN_WORKER.set(worker);
    }

    pub fn len(&self) -> usize {
        self.workers.len()
    }

    /// Keeps the counts of a detached guard, which end with it.
    #[cold]
    pub fn keep_counts(&self, detached: &WorkerGuard) {
        (self.detached_counts.lock()).add(&detached.workers[0].counters);
    }

    pub async fn lock_own(&self) -> WorkerGuard {
        let own = OWN_WORKER.get();
        let worker = &self.workers[own % self.workers.len()];
        // A thread that took over from one with a long script looks for a worker that is free.
        if own >= self.workers.len() && worker.try_lock().is_err() {
            OWN_WORKER.set(own + 1);
        }
        WorkerGuard {
            workers: smallvec![worker.clone().lock_owned().await],
            _turn: None,
            is_detached: false,
        }
    }

    #[inline]
    pub fn try_lock_own(&self) -> Option<WorkerGuard> {
        let worker = self.workers[OWN_WORKER.get() % self.workers.len()].clone();
        Some(WorkerGuard {
            workers: SmallVec::from_buf([worker.try_lock_owned().ok()?]),
            _turn: None,
            is_detached: false,
        })
    }

    pub async fn lock_all(&self) -> WorkerGuard {
        let turn = self.turnstile.clone().lock_owned().await;
        let mut workers = SmallVec::new();
        for worker in &self.workers {
            workers.push(worker.clone().lock_owned().await);
        }
        WorkerGuard {
            workers,
            _turn: Some(turn),
            is_detached: false,
        }
    }
}
