//! Streams and their consumer groups.

mod claims;
mod entries;
mod groups;
mod ids;
mod info;
mod pending;
mod reading;
mod trimming;

use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::keyspace::{Edit, Effect};
use crate::values::stream::{Entry, Group, Log, Stream, StreamId};

/// A change to a group that sends no notification. Like all changes to groups, it trips no WATCH.
const GROUP_CHANGED: Event = Event::silent(Effect::Annotated);
const CONSUMER_CREATED: Event = annotation("xgroup-createconsumer");

const fn annotation(name: &'static str) -> Event {
    Event::stream(name).with_effect(Effect::Annotated)
}

fn no_key_or_group(key: &[u8], group: &[u8]) -> Error {
    let (key, group) = (key.shown(), group.shown());
    Error::coded(format!(
        "NOGROUP No such key '{key}' or consumer group '{group}'"
    ))
}

fn no_group(key: &[u8], group: &[u8]) -> Error {
    let (key, group) = (key.shown(), group.shown());
    Error::coded(format!(
        "NOGROUP No such consumer group '{group}' for key name '{key}'"
    ))
}

fn read_group<'a>(db: &'a mut Db, key: &[u8], group: &[u8]) -> Result<Option<&'a Group>> {
    Ok(db
        .read::<Stream>(key)?
        .and_then(|stream| stream.group(group)))
}

/// A consumer of a group, at the moment when it reads or claims.
#[derive(Clone, Copy)]
struct Visit<'a> {
    group: &'a [u8],
    consumer: &'a [u8],
    now: Millis,
}

impl Visit<'_> {
    /// Notes that the consumer was seen, creating it if need be, and lets it act on its group.
    fn run<T>(self, db: &mut Db, key: &[u8], act: impl FnOnce(&mut Group, &Log) -> T) -> Result<T> {
        let missing = || no_key_or_group(key, self.group);
        let mut stream: Edit<Stream> = db.edit(key)?.ok_or_else(missing)?;
        let outcome = stream.edit_group(self.group, |group, log| {
            let is_new = group.add_consumer(self.consumer, self.now, None);
            if let Some(consumer) = group.consumer_mut(self.consumer) {
                consumer.seen_at = self.now;
            }
            (is_new, act(group, log))
        });
        let (is_new, result) = outcome.ok_or_else(missing)?;
        stream.record(if is_new {
            CONSUMER_CREATED
        } else {
            GROUP_CHANGED
        });
        Ok(result)
    }

    /// Makes an entry pending for the consumer, which counts as its activity.
    fn take(self, group: &mut Group, id: StreamId, delivered_at: Millis, deliveries: u64) {
        group.assign(id, self.consumer, delivered_at, deliveries);
        if let Some(consumer) = group.consumer_mut(self.consumer) {
            consumer.active_at = Some(self.now);
        }
    }
}

fn reply_id(reply: &mut Reply, id: StreamId) {
    let mut text = smallvec::SmallVec::<[u8; 48]>::new();
    text.extend_from_slice(itoa::Buffer::new().format(id.ms).as_bytes());
    text.push(b'-');
    text.extend_from_slice(itoa::Buffer::new().format(id.seq).as_bytes());
    reply.bulk(text);
}

fn reply_entry(reply: &mut Reply, entry: Entry) {
    reply.array(2);
    reply_id(reply, entry.id);
    let fields = entry.fields();
    reply.array(2 * fields.len());
    for (name, value) in fields {
        reply.bulk(name);
        reply.bulk(value);
    }
}

/// Replies with an array whose length is known only at its end.
fn reply_each<T>(
    reply: &mut Reply,
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut Reply, T),
) {
    let array = reply.open_array();
    let len = items.map(|item| write(reply, item)).count();
    reply.close_array(array, len);
}
