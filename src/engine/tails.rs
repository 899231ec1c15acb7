//! The dashboard's open tails. Each worker fills its own part of each, so commands share no lock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Db, Exclusive};
use crate::insight::{Follower, Tail};
use crate::keyspace::KeyCounts;

const MAX_TAILS: usize = 8;
/// A tail closes when it has not been polled for this long.
const LIFETIME: Duration = Duration::from_secs(5);

pub struct TooManyTails;

impl Db<'_> {
    /// Drops this worker's parts of the tails that have lapsed, and returns whether any are left.
    #[inline]
    pub fn review_tails(&mut self) -> bool {
        #[cold]
        fn any_left(tails: &mut Vec<Tail>) -> bool {
            let now = Instant::now();
            tails.retain(|it| now < it.lapses);
            !tails.is_empty()
        }
        !self.worker.tails.is_empty() && any_left(&mut self.worker.tails)
    }

    pub fn own_tails(&mut self) -> &mut [Tail] {
        &mut self.worker.tails
    }

    pub fn own_key_counts(&self) -> KeyCounts {
        self.worker.op.counts
    }

    /// Takes what a tail has gathered, and keeps it open. `None` if it has only now been opened.
    pub fn poll_tail(
        &mut self,
        follower: Follower,
        exclusive: Exclusive,
    ) -> Result<Option<Tail>, TooManyTails> {
        let (follower, now) = (Arc::new(follower), Instant::now());
        let is_same_page =
            |it: &mut Tail| it.follower.page == follower.page && it.follower.user == follower.user;
        let mut parts = Vec::new();
        for worker in self.workers_mut(exclusive) {
            worker.tails.retain(|it| now < it.lapses);
            parts.extend(worker.tails.extract_if(.., is_same_page));
            // All workers have the same tails, so this ends the loop at the first or not at all.
            if worker.tails.len() == MAX_TAILS {
                return Err(TooManyTails);
            }
            (worker.tails).push(Tail::new(follower.clone(), now + LIFETIME));
        }
        parts.retain(|it| it.follower == follower);
        Ok(parts.into_iter().reduce(Tail::merge))
    }

    pub fn close_tails(&mut self, must_close: impl Fn(&Follower) -> bool, exclusive: Exclusive) {
        for worker in self.workers_mut(exclusive) {
            worker.tails.retain(|it| !must_close(&it.follower));
        }
    }
}
