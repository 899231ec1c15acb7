//! Blocking clients on keys, and serving them: blocking pops, stream reads and leases.
//!
//! Whoever changes the key serves its waiters, oldest first, before letting go of the lock. So no
//! later command can take what a waiter should get, and nobody polls.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::wait_queues::{QueueId, WaitQueues};
use super::{Awaited, Db, Wait, Waiter};
use crate::clients::Client;
use crate::clock::Millis;
use crate::keyspace::{KeyHash, OwnedKey};
use crate::resp::Reply;

/// The keys that have changed while clients wait on them, each once.
#[derive(Default)]
pub struct ReadyKeys {
    order: VecDeque<OwnedKey>,
    members: HashSet<OwnedKey>,
}

impl ReadyKeys {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn push(&mut self, key: OwnedKey) {
        if self.members.insert(key.clone()) {
            self.order.push_back(key);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<OwnedKey> {
        self.order
            .pop_front()
            .inspect(|key| _ = self.members.remove(key))
    }
}

impl Db<'_> {
    /// Queues a client on keys whose shards are locked.
    pub fn wait(&mut self, client: &Arc<Client>, wait: Wait) -> Arc<Waiter> {
        // What this command has itself recorded is no news to the waiter.
        self.commit();
        let waiter = self.engine.blocked.add(client, self.selected, wait);
        for name in &waiter.names {
            let observers = self.observers_mut(KeyHash::of(name));
            observers.waiters.add(name, &waiter);
        }
        waiter
    }

    /// Ends a wait if it has not ended, and takes it out of its queues. No shard may be held.
    pub fn stop_waiting(&mut self, waiter: &Waiter) {
        self.engine.blocked.end(waiter, None);
        if let Some(error) = waiter.interruption.lock().take() {
            self.count_failure(waiter, &error);
        }
        self.lock(waiter.names.iter().map(|name| &**name));
        for name in &waiter.names {
            if let Some(observers) = &mut self.open(KeyHash::of(name).shard()).0.observers {
                observers.waiters.remove(name, waiter);
            }
        }
        self.release();
    }

    /// Has a key's waiters tried again at this time or sooner. One that still cannot be served asks
    /// again.
    pub fn retry_waiters_by(&mut self, name: &[u8], time: Millis) {
        // The timer outlasts a waiter that leaves, so it must not be far off.
        const LONGEST: Millis = 60_000;
        let (key, time) = (self.key(name), time.min(self.now() + LONGEST));
        let retries = &mut self.observers_mut(key.hash).retries;
        if retries.get(key).is_none_or(|(_, earlier)| time < earlier) {
            retries.put(key, (), time, 0);
        }
    }

    pub(super) fn sweep_retries(&mut self, index: usize) {
        let now = self.now();
        while let Some(observers) = &mut self.open(index).0.observers
            && let Some((key, ())) = observers.retries.pop_until(now)
        {
            self.worker.ready.push(key);
        }
    }

    /// Whether the key has changed under the locks now held, and its waiters are yet to be served.
    pub fn is_ready(&self, name: &[u8]) -> bool {
        let key = OwnedKey::from(self.key(name));
        self.worker.ready.members.contains(&key)
    }

    /// False if it is sure that nobody waits on a key of the locked shards.
    #[inline]
    pub fn may_have_waiters(&self) -> bool {
        self.worker.op.journal.is_followed
    }

    /// Whether a write to one of these locked keys could wake a waiter that must be served exclusively.
    #[inline]
    pub fn may_wake_exclusive_waiter<'k>(&self, mut names: impl Iterator<Item = &'k [u8]>) -> bool {
        self.may_have_waiters()
            && names.any(|name| {
                self.wait_queues(KeyHash::of(name))
                    .is_some_and(|it| it.has_exclusive_waiter(name))
            })
    }

    /// Serving one waiter can make another key ready, as when BLMOVE pushes.
    #[cold]
    pub(super) fn serve_waiters(&mut self) {
        // A client that is woken must not go on with a copy of what its waker has changed.
        self.broadcast_changes();
        while let Some(key) = self.worker.ready.pop() {
            let queues = self.wait_queues(key.hash).into_iter();
            let queues: Vec<_> = queues
                .flat_map(|it| it.queues(key.as_key()))
                .cloned()
                .collect();
            for queue in &queues {
                self.within(key.db, |db| db.serve_queue(&key, queue));
            }
            self.commit();
        }
        self.append_to_feed();
    }

    fn serve_queue(&mut self, key: &OwnedKey, queue: &QueueId) {
        let ((_, awaited), mut ticket) = (queue, 0);
        while *awaited != Awaited::Value || self.contains(&key.name) {
            let queues = self.wait_queues(key.hash);
            let Some(waiter) = queues.and_then(|it| it.first_from(&key.name, queue, ticket)) else {
                return;
            };
            let waiter = waiter.clone();
            ticket = waiter.ticket + 1;
            if waiter.needs_exclusive && !self.is_exclusive {
                continue;
            }
            if self.try_serve(&waiter, &key.name) {
                let observers = self.observers_mut(key.hash);
                observers.waiters.remove(&key.name, &waiter);
            } else if let Awaited::GroupEntry(_) = awaited {
                return;
            }
        }
    }

    /// Returns whether the wait is over, by this or any other means.
    fn try_serve(&mut self, waiter: &Waiter, name: &[u8]) -> bool {
        debug_assert_eq!(self.selected, waiter.db);
        let mut state = waiter.serve.lock();
        let Some(serve) = state.as_mut() else {
            return true;
        };
        let mut reply = Reply::new(waiter.protocol);
        let is_gone = waiter.client.is_gone();
        if is_gone && waiter.is_parked() {
            // It may have only stopped sending, and the requests behind a parked read all run.
            drop(state);
            self.engine.blocked.end(waiter, None);
            return true;
        }
        if is_gone {
            // What it sent after the blocking command must not run either.
            waiter.client.mailbox.close();
        }
        let is_over = is_gone || serve(self, name, &mut reply);
        if is_over {
            // The reply may have to wait until the log has what it tells of.
            self.append_to_feed();
            waiter.fed_to.store(self.fed_to(), Relaxed);
            if let Some(error) = reply.bytes.strip_prefix(b"-") {
                self.count_failure(waiter, &String::from_utf8_lossy(error));
            }
            self.engine.blocked.finish(waiter, &mut state, |mail| {
                mail.bytes.append(&mut reply.bytes)
            });
        }
        drop(state);
        self.commit();
        is_over
    }

    fn count_failure(&mut self, waiter: &Waiter, error: &str) {
        self.counters().count_error(error);
        if let Some(command) = waiter.command {
            self.counters().command(command).failed += 1;
        }
    }

    fn wait_queues(&self, hash: KeyHash) -> Option<&WaitQueues> {
        Some(&self.shard(hash.shard()).observers.as_ref()?.waiters)
    }
}
