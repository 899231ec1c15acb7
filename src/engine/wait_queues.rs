//! The clients that are blocked on one shard's keys, in their order of arrival.
//!
//! A key has a queue for each thing that is awaited of it, so that a whole queue can be passed
//! over. Nothing here takes longer with more waiters than a B-tree does.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::wait::{Awaited, Waiter};
use crate::keyspace::Key;

/// A database, and what is awaited there.
pub type QueueId = (usize, Awaited);

#[derive(Default)]
pub struct WaitQueues(HashMap<Box<[u8]>, OfName>);

/// The waiters on one name, in all databases.
#[derive(Default)]
struct OfName {
    /// Each is by ticket, and never empty.
    queues: BTreeMap<QueueId, BTreeMap<u64, Arc<Waiter>>>,
    exclusive_waiters: usize,
}

impl WaitQueues {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.0
            .iter()
            .flat_map(|(name, it)| it.queues.keys().map(|(db, _)| Key::new(*db, name)))
    }

    pub fn has(&self, key: Key) -> bool {
        self.queues(key).next().is_some()
    }

    pub fn has_exclusive_waiter(&self, name: &[u8]) -> bool {
        self.0.get(name).is_some_and(|it| it.exclusive_waiters > 0)
    }

    pub fn queues(&self, key: Key) -> impl Iterator<Item = &QueueId> {
        let ids = (key.db, Awaited::Change)..(key.db + 1, Awaited::Change);
        let queues = self.0.get(key.name).map(|it| it.queues.range(ids));
        queues.into_iter().flatten().map(|(id, _)| id)
    }

    /// The first waiter in a queue whose ticket is `ticket` or later.
    pub fn first_from(&self, name: &[u8], queue: &QueueId, ticket: u64) -> Option<&Arc<Waiter>> {
        let queue = self.0.get(name)?.queues.get(queue)?;
        Some(queue.range(ticket..).next()?.1)
    }

    pub fn add(&mut self, name: &[u8], waiter: &Arc<Waiter>) {
        let of_name = self.0.entry(name.into()).or_default();
        of_name.exclusive_waiters += usize::from(waiter.needs_exclusive);
        let queue = of_name.queues.entry(queue_of(waiter)).or_default();
        queue.insert(waiter.ticket, waiter.clone());
    }

    pub fn remove(&mut self, name: &[u8], waiter: &Waiter) {
        let (Some(of_name), id) = (self.0.get_mut(name), queue_of(waiter)) else {
            return;
        };
        let Some(queue) = of_name.queues.get_mut(&id) else {
            return;
        };
        if queue.remove(&waiter.ticket).is_some() {
            of_name.exclusive_waiters -= usize::from(waiter.needs_exclusive);
        }
        if queue.is_empty() {
            of_name.queues.remove(&id);
        }
        if of_name.queues.is_empty() {
            self.0.remove(name);
        }
    }
}

fn queue_of(waiter: &Waiter) -> QueueId {
    (waiter.db, waiter.awaited.clone())
}
