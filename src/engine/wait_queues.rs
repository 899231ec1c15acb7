//! The clients that are blocked on one shard's keys, in their order of arrival.
//!
//! A key has a queue for each thing that is awaited of it, so that a whole queue can be passed
//! over. A waiter is found by binary search.

use std::collections::{HashMap, VecDeque};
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
    /// Ordered by id. Each is ordered by ticket, and never empty.
    queues: Vec<(QueueId, VecDeque<Arc<Waiter>>)>,
    exclusive_waiters: usize,
}

impl OfName {
    fn find(&self, id: &QueueId) -> Result<usize, usize> {
        self.queues.binary_search_by(|(other, _)| other.cmp(id))
    }
}

impl WaitQueues {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The keys that are waited on, with or without those where all that is awaited is a value.
    pub fn keys(&self, with_pops: bool) -> impl Iterator<Item = Key<'_>> {
        self.0.iter().flat_map(move |(name, it)| {
            let ids = it.queues.iter().map(|(id, _)| id);
            ids.filter(move |(_, awaited)| with_pops || *awaited != Awaited::Value)
                .map(|(db, _)| Key::new(*db, name))
        })
    }

    pub fn has(&self, key: Key) -> bool {
        self.queues(key).next().is_some()
    }

    pub fn has_exclusive_waiter(&self, name: &[u8]) -> bool {
        self.0.get(name).is_some_and(|it| it.exclusive_waiters > 0)
    }

    pub fn queues(&self, key: Key) -> impl Iterator<Item = &QueueId> {
        let queues = self.0.get(key.name).into_iter().flat_map(|it| &it.queues);
        queues.map(|(id, _)| id).filter(move |id| id.0 == key.db)
    }

    /// The first waiter in a queue whose ticket is `ticket` or later.
    pub fn first_from(&self, name: &[u8], id: &QueueId, ticket: u64) -> Option<&Arc<Waiter>> {
        let of_name = self.0.get(name)?;
        let (_, queue) = &of_name.queues[of_name.find(id).ok()?];
        queue.get(queue.partition_point(|it| it.ticket < ticket))
    }

    /// Tickets are drawn under the shard's lock, so a newcomer's is the latest.
    pub fn add(&mut self, name: &[u8], waiter: &Arc<Waiter>) {
        let (of_name, id) = (self.0.entry(name.into()).or_default(), queue_of(waiter));
        of_name.exclusive_waiters += usize::from(waiter.needs_exclusive);
        match of_name.find(&id) {
            Ok(index) => of_name.queues[index].1.push_back(waiter.clone()),
            Err(index) => {
                of_name.queues.reserve_exact(1);
                of_name.queues.insert(index, (id, [waiter.clone()].into()));
            }
        }
    }

    pub fn remove(&mut self, name: &[u8], waiter: &Waiter) {
        let Some(of_name) = self.0.get_mut(name) else {
            return;
        };
        let Ok(index) = of_name.find(&queue_of(waiter)) else {
            return;
        };
        let (_, queue) = &mut of_name.queues[index];
        if let Ok(place) = queue.binary_search_by_key(&waiter.ticket, |it| it.ticket) {
            queue.remove(place);
            of_name.exclusive_waiters -= usize::from(waiter.needs_exclusive);
        }
        if queue.is_empty() {
            of_name.queues.remove(index);
        }
        if of_name.queues.is_empty() {
            self.0.remove(name);
        }
    }
}

fn queue_of(waiter: &Waiter) -> QueueId {
    (waiter.db, waiter.awaited.clone())
}
