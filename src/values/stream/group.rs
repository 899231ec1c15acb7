//! A consumer group: how far it has read, and who has yet to acknowledge what.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Log, StreamId, tree_size};
use crate::clock::Millis;
use crate::heap::block_size;

/// An entry that was delivered and not yet acknowledged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    /// `None` once XNACK has released it.
    pub consumer: Option<Arc<[u8]>>,
    /// 0 for a released entry.
    pub delivered_at: Millis,
    pub deliveries: u64,
    /// Orders the deliveries of one millisecond, and the releases.
    turn: u64,
}

/// A place in the order in which entries may be claimed: released ones, then the longest idle.
type Age = (Millis, u64);
const RELEASED: Millis = -1;

impl Pending {
    /// Empty for a released entry.
    pub fn consumer_name(&self) -> &[u8] {
        self.consumer.as_deref().unwrap_or_default()
    }

    pub fn idle(&self, now: Millis) -> Millis {
        now.saturating_sub(self.delivered_at).max(0)
    }

    pub fn is_claimable(&self, now: Millis, min_idle: Millis) -> bool {
        self.consumer.is_none() || self.idle(now) >= min_idle
    }

    fn age(&self) -> Age {
        match self.consumer {
            Some(_) => (self.delivered_at, self.turn),
            None => (RELEASED, self.turn),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Consumer {
    /// When it last tried to read or claim.
    pub seen_at: Millis,
    /// When it last got an entry.
    pub active_at: Option<Millis>,
    /// Shared with its pending entries.
    name: Arc<[u8]>,
    pending: BTreeSet<StreamId>,
}

impl Consumer {
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn pending_len(&self) -> usize {
        self.pending.len()
    }

    /// The IDs of its pending entries, from `start` on.
    pub fn pending_from(&self, start: StreamId) -> impl Iterator<Item = StreamId> {
        self.pending.range(start..).copied()
    }

    fn heap_size(&self) -> usize {
        let reference_counts = 2 * size_of::<usize>();
        block_size(reference_counts + self.name.len()) + tree_size::<StreamId>(self.pending.len())
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub last_delivered: StreamId,
    /// How many entries the stream had been given up to `last_delivered`, if that is known.
    pub entries_read: Option<u64>,
    pending: BTreeMap<StreamId, Pending>,
    by_age: BTreeMap<Age, StreamId>,
    turns: u64,
    consumers: BTreeMap<Arc<[u8]>, Consumer>,
    /// The sum of the consumers' heap sizes.
    consumer_bytes: usize,
}

impl Group {
    pub fn new(last_delivered: StreamId, entries_read: Option<u64>) -> Self {
        Self {
            last_delivered,
            entries_read,
            pending: BTreeMap::new(),
            by_age: BTreeMap::new(),
            turns: 0,
            consumers: BTreeMap::new(),
            consumer_bytes: 0,
        }
    }

    pub(super) fn heap_size(&self) -> usize {
        tree_size::<(StreamId, Pending)>(self.pending.len())
            + tree_size::<(Age, StreamId)>(self.by_age.len())
            + tree_size::<(Arc<[u8]>, Consumer)>(self.consumers.len())
            + self.consumer_bytes
    }

    pub fn pending(&self) -> &BTreeMap<StreamId, Pending> {
        &self.pending
    }

    /// The pending entries in the order in which they may be claimed.
    pub fn longest_idle(&self) -> impl Iterator<Item = (StreamId, &Pending)> {
        self.by_age.values().map(|id| (*id, &self.pending[id]))
    }

    /// The entries that have no consumer, in the order of their release.
    pub fn released(&self) -> impl Iterator<Item = StreamId> {
        self.by_age.range(..(RELEASED + 1, 0)).map(|(_, id)| *id)
    }

    pub fn has_released(&self) -> bool {
        (self.by_age.first_key_value()).is_some_and(|((time, _), _)| *time <= RELEASED)
    }

    /// Whether it has yet to read or to acknowledge the entry.
    pub fn needs(&self, id: StreamId) -> bool {
        id > self.last_delivered || self.pending.contains_key(&id)
    }

    /// In order of name.
    pub fn consumers(&self) -> impl ExactSizeIterator<Item = &Consumer> + Clone {
        self.consumers.values()
    }

    pub fn consumer(&self, name: &[u8]) -> Option<&Consumer> {
        self.consumers.get(name)
    }

    pub fn consumer_mut(&mut self, name: &[u8]) -> Option<&mut Consumer> {
        self.consumers.get_mut(name)
    }

    /// Returns false, and changes nothing, if the name is taken.
    pub fn add_consumer(
        &mut self,
        name: &[u8],
        seen_at: Millis,
        active_at: Option<Millis>,
    ) -> bool {
        if self.consumers.contains_key(name) {
            return false;
        }
        let consumer = Consumer {
            seen_at,
            active_at,
            name: name.into(),
            pending: BTreeSet::new(),
        };
        self.consumer_bytes += consumer.heap_size();
        self.consumers.insert(consumer.name.clone(), consumer);
        true
    }

    /// Removes a consumer with its pending entries, and returns how many it had.
    pub fn remove_consumer(&mut self, name: &[u8]) -> Option<usize> {
        let consumer = self.consumers.remove(name)?;
        self.consumer_bytes -= consumer.heap_size();
        for id in &consumer.pending {
            self.take_pending(*id);
        }
        Some(consumer.pending.len())
    }

    /// Makes `id` pending for a consumer, taking it from any other. Returns false, and changes
    /// nothing, if there is no such consumer.
    pub fn assign(
        &mut self,
        id: StreamId,
        name: &[u8],
        delivered_at: Millis,
        deliveries: u64,
    ) -> bool {
        if !self.consumers.contains_key(name) {
            return false;
        }
        self.acknowledge(id);
        let consumer = self.edit_ids(name, |ids| ids.insert(id)).cloned();
        self.add_pending(id, consumer, delivered_at, deliveries);
        true
    }

    /// Makes `id` pending for no consumer, so that any may claim it at once.
    pub fn release(&mut self, id: StreamId, deliveries: u64) {
        self.acknowledge(id);
        self.add_pending(id, None, 0, deliveries);
    }

    /// Returns whether `id` was pending.
    pub fn acknowledge(&mut self, id: StreamId) -> bool {
        let Some(pending) = self.take_pending(id) else {
            return false;
        };
        if let Some(name) = &pending.consumer {
            self.edit_ids(name, |ids| ids.remove(&id));
        }
        true
    }

    /// Moves past `id`, the next entry of `log` that the group had not read.
    pub fn advance(&mut self, log: &Log, id: StreamId) {
        let missed_none =
            self.last_delivered >= log.first_id() && !log.has_gap_from(self.last_delivered);
        self.entries_read = match self.entries_read {
            Some(read) if missed_none => Some(read.saturating_add(1)),
            _ => log.added_up_to(id),
        };
        self.last_delivered = id;
    }

    /// How many entries of `log` are yet to be delivered, unless deletions make that unknown.
    pub fn lag(&self, log: &Log) -> Option<i64> {
        let first_id = log.first_id();
        if log.len() == 0 || self.last_delivered.max(log.history.max_deleted_id) < first_id {
            return Some(log.len() as i64);
        }
        let read = self
            .entries_read
            .filter(|_| !log.has_gap_from(self.last_delivered))
            .or_else(|| log.added_up_to(self.last_delivered))?;
        Some(log.history.entries_added.wrapping_sub(read) as i64)
    }

    fn add_pending(
        &mut self,
        id: StreamId,
        consumer: Option<Arc<[u8]>>,
        delivered_at: Millis,
        deliveries: u64,
    ) {
        self.turns += 1;
        let pending = Pending {
            consumer,
            delivered_at,
            deliveries: deliveries.min(i64::MAX as u64),
            turn: self.turns,
        };
        self.by_age.insert(pending.age(), id);
        self.pending.insert(id, pending);
    }

    fn take_pending(&mut self, id: StreamId) -> Option<Pending> {
        (self.pending.remove(&id)).inspect(|it| _ = self.by_age.remove(&it.age()))
    }

    /// Changes a consumer's pending IDs, and returns its shared name.
    fn edit_ids(
        &mut self,
        name: &[u8],
        edit: impl FnOnce(&mut BTreeSet<StreamId>) -> bool,
    ) -> Option<&Arc<[u8]>> {
        let consumer = self.consumers.get_mut(name)?;
        self.consumer_bytes -= consumer.heap_size();
        edit(&mut consumer.pending);
        self.consumer_bytes += consumer.heap_size();
        Some(&consumer.name)
    }
}
