//! What a stream remembers of its producers' messages, so that one that is sent again adds no entry.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::StreamId;
use crate::clock::{Millis, NEVER};
use crate::heap::block_size;
use crate::packing::Retention;

type Name = Arc<[u8]>;

impl Retention {
    /// The last moment at which a message is remembered. As in Redis, its entry's ID tells its age.
    fn deadline(self, id: StreamId) -> Millis {
        let end = id.ms.saturating_add(u64::from(self.seconds) * 1000);
        Millis::try_from(end - 1).unwrap_or(NEVER)
    }

    fn has_outlived(self, id: StreamId, now: Millis) -> bool {
        self.deadline(id) < now
    }
}

#[derive(Clone, Default)]
pub struct Producer {
    entries: BTreeMap<Name, StreamId>,
    /// Its messages, oldest first.
    order: VecDeque<Name>,
}

impl Producer {
    /// Each message with the ID of its entry, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], StreamId)> {
        self.order.iter().map(|it| (&**it, self.entries[it]))
    }

    fn oldest(&self) -> Option<StreamId> {
        self.iter().next().map(|(_, id)| id)
    }
}

#[derive(Clone)]
pub struct Producers {
    /// How many messages were ever remembered, and how many came again.
    pub added: u64,
    pub duplicates: u64,
    retention: Retention,
    /// None is empty.
    by_name: BTreeMap<Name, Producer>,
    /// Each producer under the ID of its oldest message.
    by_age: BTreeSet<(StreamId, Name)>,
    bytes: usize,
}

impl Producers {
    pub fn new(retention: Retention) -> Self {
        Self {
            added: 0,
            duplicates: 0,
            retention,
            by_name: BTreeMap::new(),
            by_age: BTreeSet::new(),
            bytes: 0,
        }
    }

    /// Whether a snapshot may leave it out.
    pub fn is_blank(&self) -> bool {
        self.retention == Retention::USUAL && self.added == 0 && self.by_name.is_empty()
    }

    pub fn retention(&self) -> Retention {
        self.retention
    }

    /// Forgets every message, as Redis does.
    pub fn set_retention(&mut self, retention: Retention) {
        *self = Self {
            added: self.added,
            duplicates: self.duplicates,
            ..Self::new(retention)
        };
    }

    pub(super) fn heap_size(&self) -> usize {
        block_size(size_of::<Self>()) + self.bytes
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], &Producer)> {
        self.by_name.iter().map(|(name, it)| (&**name, it))
    }

    /// How many messages are still remembered of each producer that has any.
    pub fn live_counts(&self, now: Millis) -> impl Iterator<Item = usize> {
        let is_live = move |id: &&StreamId| !self.retention.has_outlived(**id, now);
        let count = move |it: &Producer| it.entries.values().filter(is_live).count();
        self.by_name.values().map(count).filter(|count| *count > 0)
    }

    /// The entry that a message has added.
    pub fn find(&self, producer: &[u8], message: &[u8], now: Millis) -> Option<StreamId> {
        let id = *self.by_name.get(producer)?.entries.get(message)?;
        (!self.retention.has_outlived(id, now)).then_some(id)
    }

    pub fn remember(&mut self, producer: &[u8], message: &[u8], id: StreamId) {
        let most = self.retention.ids as usize;
        self.edit(producer, |it, bytes| {
            let message = Name::from(message);
            match it.entries.insert(message.clone(), id) {
                Some(_) => it.order.retain(|other| *other != message),
                None => *bytes += message_size(&message),
            }
            it.order.push_back(message);
            if it.order.len() > most {
                forget_oldest(it, bytes);
            }
        });
    }

    /// The first deadline of any message.
    pub fn next_deadline(&self) -> Millis {
        (self.by_age.first()).map_or(NEVER, |(id, _)| self.retention.deadline(*id))
    }

    /// Frees up to `limit` messages that are past their time, and counts them.
    pub fn forget_old(&mut self, now: Millis, limit: usize) -> usize {
        for forgotten in 0..limit {
            match self.by_age.first() {
                Some((id, name)) if self.retention.has_outlived(*id, now) => {
                    self.edit(&name.clone(), forget_oldest);
                }
                _ => return forgotten,
            }
        }
        limit
    }

    /// Changes a producer and the count of bytes, and files the producer again if it has messages.
    fn edit(&mut self, name: &[u8], edit: impl FnOnce(&mut Producer, &mut usize)) {
        // The first nodes of its tree and its queue, and its places in our two trees.
        const BOOKKEEPING: usize = 700;
        let (name, mut producer) =
            (self.by_name.remove_entry(name)).unwrap_or_else(|| (name.into(), Producer::default()));
        if let Some(oldest) = producer.oldest() {
            self.by_age.remove(&(oldest, name.clone()));
            self.bytes -= BOOKKEEPING + name.len();
        }
        edit(&mut producer, &mut self.bytes);
        if let Some(oldest) = producer.oldest() {
            self.bytes += BOOKKEEPING + name.len();
            self.by_age.insert((oldest, name.clone()));
            self.by_name.insert(name, producer);
        }
    }
}

fn forget_oldest(producer: &mut Producer, bytes: &mut usize) {
    if let Some(message) = producer.order.pop_front() {
        producer.entries.remove(&message);
        *bytes -= message_size(&message);
    }
}

/// With its places in the tree and the queue, and their usual slack.
fn message_size(message: &[u8]) -> usize {
    block_size(2 * size_of::<usize>() + message.len())
        + 2 * size_of::<(Name, StreamId)>()
        + size_of::<Name>()
}
