//! Running alone, without a lock that all workers share.
//!
//! Each worker takes its own gate once for a batch of requests. Work that must run alone takes
//! every gate. A gate also guards its worker's private state.

use std::cell::Cell;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::eviction::Evictor;
use super::prefetch::Outlines;
use super::waking::ReadyKeys;
use crate::config::Config;
use crate::insight::{Counters, Sampler};
use crate::keyspace::Journal;

thread_local! {
    static OWN_GATE: Cell<usize> = const { Cell::new(0) };
}

#[repr(align(128))]
pub struct Worker {
    /// A private copy, so that not even its reference count is shared.
    pub(super) config: Arc<Config>,
    pub(super) evictor: Evictor,
    pub(super) outlines: Outlines,
    pub(super) ready: ReadyKeys,
    pub journal: Journal,
    pub counters: Counters,
    pub(super) sampler: Sampler,
}

impl Worker {
    fn behind_gate(config: Arc<Config>) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            config,
            evictor: Evictor::default(),
            outlines: Outlines::default(),
            ready: ReadyKeys::default(),
            journal: Journal::default(),
            counters: Counters::default(),
            sampler: Sampler::default(),
        }))
    }
}

pub struct Gates(Box<[Arc<Mutex<Worker>>]>);

/// The right to work on the data. It is never held across an await.
pub struct Pass {
    pub(super) workers: SmallVec<[OwnedMutexGuard<Worker>; 1]>,
    pub is_outside: bool,
}

impl Pass {
    /// Opens no gate and gives no right to the data: for answering clients while a script that
    /// has run too long holds every gate.
    pub fn outside(config: Arc<Config>) -> Self {
        let worker = Worker::behind_gate(config).try_lock_owned();
        Self {
            workers: smallvec![worker.expect("nobody else has this gate")],
            is_outside: true,
        }
    }
}

impl Gates {
    pub(super) fn new(workers: usize, config: &Config) -> Self {
        let gate = |_| Worker::behind_gate(Arc::new(config.clone()));
        Self((0..workers).map(gate).collect())
    }

    /// Tells this thread which gate to use. Any gate is correct; its own is uncontended.
    pub fn assign_to_this_thread(gate: usize) {
        OWN_GATE.set(gate);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub async fn enter(&self) -> Pass {
        let own = OWN_GATE.get();
        let gate = &self.0[own % self.0.len()];
        // A thread that took over from one with a long script looks for the gate that it left.
        if own >= self.0.len() && gate.try_lock().is_err() {
            OWN_GATE.set(own + 1);
        }
        Pass {
            workers: smallvec![gate.clone().lock_owned().await],
            is_outside: false,
        }
    }

    pub async fn enter_alone(&self) -> Pass {
        let mut workers = SmallVec::new();
        for gate in &self.0 {
            workers.push(gate.clone().lock_owned().await);
        }
        Pass {
            workers,
            is_outside: false,
        }
    }
}
