//! Running alone, without a lock that all workers share.
//!
//! Each worker takes its own gate once for a batch of requests. Work that must run alone takes
//! every gate. A gate also guards its worker's private state.

use std::cell::Cell;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::eviction::Evictor;
use crate::config::Config;
use crate::insight::Counters;
use crate::keyspace::Journal;

thread_local! {
    static OWN_GATE: Cell<usize> = const { Cell::new(0) };
}

#[repr(align(128))]
pub struct Worker {
    /// A private copy, so that not even its reference count is shared.
    pub(super) config: Arc<Config>,
    pub(super) evictor: Evictor,
    pub journal: Journal,
    pub counters: Counters,
}

pub struct Gates(Box<[Arc<Mutex<Worker>>]>);

/// The right to work on the data. It is never held across an await.
pub struct Pass {
    pub(super) workers: SmallVec<[OwnedMutexGuard<Worker>; 1]>,
}

impl Gates {
    pub(super) fn new(workers: usize, config: &Config) -> Self {
        let worker = |_| Worker {
            config: Arc::new(config.clone()),
            evictor: Evictor::default(),
            journal: Journal::default(),
            counters: Counters::default(),
        };
        Self(
            (0..workers)
                .map(worker)
                .map(Mutex::new)
                .map(Arc::new)
                .collect(),
        )
    }

    /// Tells this thread which gate to use. Any gate is correct; its own is uncontended.
    pub fn assign_to_this_thread(gate: usize) {
        OWN_GATE.set(gate);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub async fn enter(&self) -> Pass {
        let gate = &self.0[OWN_GATE.get() % self.0.len()];
        Pass {
            workers: smallvec![gate.clone().lock_owned().await],
        }
    }

    pub async fn enter_alone(&self) -> Pass {
        let mut workers = SmallVec::new();
        for gate in &self.0 {
            workers.push(gate.clone().lock_owned().await);
        }
        Pass { workers }
    }
}
