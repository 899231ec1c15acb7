//! Streams and their consumer groups.

mod claims;
mod deleting;
mod entries;
mod groups;
mod idempotence;
mod ids;
mod info;
mod pending;
mod reader;
mod reading;
mod releasing;
mod trimming;
mod visit;

use crate::commands::prelude::*;
use crate::keyspace::Effect;
use crate::values::stream::{Entry, Group, Stream, StreamId};
use visit::{Visit, VisitedGroup};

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

fn reply_id(reply: &mut Reply, id: StreamId) {
    let mut text = smallvec::SmallVec::<[u8; 48]>::new();
    text.extend_from_slice(itoa::Buffer::new().format(id.ms).as_bytes());
    text.push(b'-');
    text.extend_from_slice(itoa::Buffer::new().format(id.seq).as_bytes());
    reply.bulk(text);
}

fn reply_entry(reply: &mut Reply, entry: Entry) {
    reply.array(2);
    reply_id_and_fields(reply, entry);
}

fn reply_id_and_fields(reply: &mut Reply, entry: Entry) {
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
