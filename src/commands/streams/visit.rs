//! A consumer's dealings with its group, and how the feed repeats them.

use std::ops::{Deref, DerefMut};

use super::{CONSUMER_CREATED, GROUP_CHANGED, no_key_or_group};
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::keyspace::Edit;
use crate::values::stream::{Group, Log, Stream, StreamId};

/// A consumer of a group, at the moment when it reads or claims.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub group: &'a [u8],
    pub consumer: &'a [u8],
    pub now: Millis,
}

/// A group that notes which pending entries change, while the feed is on.
pub struct VisitedGroup<'a> {
    group: &'a mut Group,
    changed: Option<Vec<StreamId>>,
}

/// A command's words after those that name the key and the group.
type Words = Vec<Vec<u8>>;

impl Visit<'_> {
    /// Notes that the consumer was seen, creating it if need be, and lets it act on its group.
    pub fn run<T>(
        self,
        db: &mut Db,
        key: &[u8],
        act: impl FnOnce(&mut VisitedGroup, &Log) -> T,
    ) -> Result<T> {
        let missing = || no_key_or_group(key, self.group);
        let changed = db.is_feeding().then(Vec::new);
        let mut stream: Edit<Stream> = db.edit(key)?.ok_or_else(missing)?;
        let outcome = stream.edit_group(self.group, |group, log| {
            let is_new = group.add_consumer(self.consumer, self.now, None);
            if let Some(consumer) = group.consumer_mut(self.consumer) {
                consumer.seen_at = self.now;
            }
            let read_before = group.last_delivered;
            let mut group = VisitedGroup { group, changed };
            let result = act(&mut group, log);
            let effects = (group.changed.as_ref())
                .map(|changed| self.effects(key, &group, changed, read_before));
            (is_new, result, effects)
        });
        let (is_new, result, effects) = outcome.ok_or_else(missing)?;
        stream.record(if is_new {
            CONSUMER_CREATED
        } else {
            GROUP_CHANGED
        });
        drop(stream);
        if is_new {
            db.feed_as(&[b"XGROUP", b"CREATECONSUMER", key, self.group, self.consumer]);
        }
        (effects.iter().flatten()).for_each(|words| db.feed_with(&[], words));
        db.feed_nothing();
        Ok(result)
    }

    /// Makes an entry pending for the consumer, which counts as its activity.
    pub fn take(self, group: &mut VisitedGroup, id: StreamId, at: Millis, deliveries: u64) {
        group.assign(id, self.consumer, at, deliveries);
        if let Some(consumer) = group.consumer_mut(self.consumer) {
            consumer.active_at = Some(self.now);
        }
    }

    /// The commands that give a group these pending entries and its position, whatever the time.
    fn effects(
        self,
        key: &[u8],
        group: &Group,
        changed: &[StreamId],
        read_before: StreamId,
    ) -> Vec<Words> {
        let words = |head: &[&[u8]], tail: Vec<String>| -> Words {
            let tail = tail.into_iter().map(String::into_bytes);
            head.iter().map(|it| it.to_vec()).chain(tail).collect()
        };
        let terms =
            |id: &StreamId| (group.pending().get(id)).map(|it| (it.delivered_at, it.deliveries));
        let mut effects = Vec::new();
        for run in changed.chunk_by(|a, b| terms(a) == terms(b)) {
            let mut tail = Vec::from_iter(run.iter().map(StreamId::to_string));
            effects.push(match terms(&run[0]) {
                None => words(&[b"XACK", key, self.group], tail),
                Some((time, count)) => {
                    let (time, count) = (time.to_string(), count.to_string());
                    let options = ["TIME", &time, "RETRYCOUNT", &count, "FORCE", "JUSTID"];
                    tail.extend(options.map(String::from));
                    words(&[b"XCLAIM", key, self.group, self.consumer, b"0"], tail)
                }
            });
        }
        if group.last_delivered != read_before {
            let read = group.entries_read.map_or("-1".into(), |it| it.to_string());
            let tail = vec![group.last_delivered.to_string(), "ENTRIESREAD".into(), read];
            effects.push(words(&[b"XGROUP", b"SETID", key, self.group], tail));
        }
        effects
    }
}

impl VisitedGroup<'_> {
    pub fn assign(&mut self, id: StreamId, consumer: &[u8], at: Millis, deliveries: u64) {
        self.group.assign(id, consumer, at, deliveries);
        self.note(id);
    }

    pub fn acknowledge(&mut self, id: StreamId) {
        if self.group.acknowledge(id) {
            self.note(id);
        }
    }

    fn note(&mut self, id: StreamId) {
        if let Some(changed) = &mut self.changed {
            changed.push(id);
        }
    }
}

impl Deref for VisitedGroup<'_> {
    type Target = Group;

    fn deref(&self) -> &Group {
        self.group
    }
}

impl DerefMut for VisitedGroup<'_> {
    fn deref_mut(&mut self) -> &mut Group {
        self.group
    }
}
