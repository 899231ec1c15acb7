//! When keys must stay although they have expired or memory is short: on a replica, whose primary
//! decides, and during CLIENT PAUSE, so that replicas can catch up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;

use super::{Db, Engine, Exclusive};

#[derive(Default)]
pub struct Standstill {
    may_be_on: AtomicBool,
    until: Mutex<Option<Instant>>,
}

impl Engine {
    #[inline]
    pub fn is_paused(&self) -> bool {
        let Standstill { may_be_on, until } = &self.standstill;
        may_be_on.load(Relaxed) && {
            let until = until.lock();
            let is_on = until.is_some_and(|it| Instant::now() < it);
            may_be_on.store(is_on, Relaxed);
            is_on
        }
    }
}

impl Db<'_> {
    /// Stops expiry and eviction until a time, or with `None` lets them go on.
    pub fn pause_removals(&mut self, until: Option<Instant>, _: Exclusive) {
        let standstill = &self.engine.standstill;
        *standstill.until.lock() = until;
        standstill.may_be_on.store(true, Relaxed);
        self.review_standstill();
        self.engine.alarm.ring();
    }

    #[inline]
    pub(super) fn review_standstill(&mut self) {
        self.worker.op.keeps_keys =
            self.config().replication.is_replica() || self.engine.is_paused();
    }

    #[inline]
    pub(super) fn keeps_keys(&self) -> bool {
        self.worker.op.keeps_keys || self.engine.is_following()
    }
}
