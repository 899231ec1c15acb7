//! When background work is next needed, so that an idle server can sleep.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed, Ordering::SeqCst};

use tokio::sync::Notify;

use crate::clock::{Millis, NEVER};

#[derive(Default)]
pub struct Alarm {
    due: AtomicI64,
    moved: Notify,
}

impl Alarm {
    /// Asks for background work now.
    pub fn ring(&self) {
        self.ring_by(0);
    }

    /// Asks for background work once `due` has passed.
    #[inline]
    pub fn ring_by(&self, due: Millis) {
        if due < self.due.load(SeqCst) {
            self.due.fetch_min(due, SeqCst);
            self.moved.notify_one();
        }
    }

    pub fn due(&self) -> Millis {
        self.due.load(Relaxed)
    }

    /// Waits until the alarm is set earlier.
    pub async fn moved(&self) {
        self.moved.notified().await;
    }

    /// Sets a shard's deadline. Either this sees the alarm cleared, or the round that cleared it
    /// sees the deadline.
    pub(super) fn publish(&self, shard_due: &AtomicI64, due: Millis) {
        shard_due.store(due, SeqCst);
        self.ring_by(due);
    }

    pub(super) fn clear(&self) {
        self.due.store(NEVER, SeqCst);
    }
}
