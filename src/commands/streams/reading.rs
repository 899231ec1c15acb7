//! XREAD and XREADGROUP, which follow several streams and can wait for new entries.

use std::collections::HashMap;
use std::time::Duration;

use super::{Visit, VisitedGroup, ids, no_key_or_group, reply_each, reply_entry, reply_id};
use crate::commands::prelude::*;
use crate::engine::{Awaited, Wait};
use crate::values::stream::{Group, Log, Stream, StreamId};

command!("xread", arity -4, STREAM, READONLY | BLOCKING, keys [streams(1) READ],
    |cx, args| read(cx, args, false),
    "[COUNT count] [BLOCK milliseconds] STREAMS key... id...",
    "Returns the entries after the given IDs, and can wait for some.");
command!("xreadgroup", arity -7, STREAM, WRITE | BLOCKING, keys [streams(4) READ],
    |cx, args| read(cx, args, true),
    "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key... id...",
    "Delivers a group's new entries to a consumer, or its pending ones again.");

/// Where to read one stream from.
#[derive(Clone, Copy)]
enum Position {
    /// In a group, this reads the consumer's pending entries.
    After(StreamId),
    /// `+`
    LastEntry,
    /// `>`
    Undelivered,
}

struct Request<'a> {
    reader: Reader<&'a [u8]>,
    /// Whether to wait, and if so for at most how long.
    block: Option<Option<Duration>>,
    keys: Args<'a>,
    ids: Args<'a>,
}

/// Who reads, and how much. It borrows its names until it has to wait.
struct Reader<Name> {
    /// A group and one of its consumers.
    member: Option<(Name, Name)>,
    count: usize,
    needs_ack: bool,
}

fn read(cx: &mut Context, args: Args, in_group: bool) -> Result {
    let Request {
        reader,
        block,
        keys,
        ids,
    } = Request::parse(args, in_group)?;
    let positions = keys
        .iter()
        .zip(ids)
        .map(|(key, id)| Ok((*key, reader.position(&mut cx.db, key, id)?)));
    let positions = positions.collect::<Result<Vec<_>>>()?;

    let (streams, mut served) = (cx.reply.open_array(), 0);
    for &(key, position) in &positions {
        served += usize::from(reader.serve(&mut cx.db, key, position, cx.reply)?);
    }
    match block {
        _ if served > 0 => cx.reply.close_nested_map(streams, served),
        Some(timeout) => cx.wait(reader.wait(&positions), timeout),
        None => cx.reply.null_array(),
    }
    Ok(())
}

impl<'a> Request<'a> {
    fn parse(args: Args<'a>, in_group: bool) -> Result<Self> {
        let only_in_group = |option| {
            Error::other(format!(
                "The {option} option is only supported by XREADGROUP. You called XREAD instead."
            ))
        };
        let mut reader = Reader {
            member: None,
            count: usize::MAX,
            needs_ack: true,
        };
        let (mut block, mut options) = (None, Options(&args[1..]));
        loop {
            match &*options.value()?.keyword() {
                b"STREAMS" if !options.0.is_empty() => break,
                b"BLOCK" => block = Some(options.value()?.timeout_in_millis()?),
                b"COUNT" => match options.value()?.integer()? {
                    count @ 1.. => reader.count = count as usize,
                    _ => reader.count = usize::MAX,
                },
                b"GROUP" if in_group => reader.member = Some((options.value()?, options.value()?)),
                b"GROUP" if options.0.len() >= 2 => return Err(only_in_group("GROUP")),
                b"NOACK" if in_group => reader.needs_ack = false,
                b"NOACK" => return Err(only_in_group("NOACK")),
                _ => return Err(Error::Syntax),
            }
        }
        let (keys, ids) = options.0.split_at(options.0.len() / 2);
        if keys.len() != ids.len() {
            let (name, id) = if in_group {
                ("xreadgroup", "an ID or '>'")
            } else {
                ("xread", "an ID, '+', or '$'")
            };
            return Err(Error::other(format!(
                "Unbalanced '{name}' list of streams: for each stream key {id} must be specified."
            )));
        }
        if in_group && reader.member.is_none() {
            return Err(Error::other("Missing GROUP option for XREADGROUP"));
        }
        Ok(Self {
            reader,
            block,
            keys,
            ids,
        })
    }
}

impl<Name: AsRef<[u8]>> Reader<Name> {
    fn position(&self, db: &mut Db, key: &[u8], id: &[u8]) -> Result<Position> {
        let stream = db.read::<Stream>(key)?;
        match (id, self.group(key, stream)?) {
            (b">", Some(_)) => Ok(Position::Undelivered),
            (b">", None) => Err(Error::other(
                "The > ID can be specified only when calling XREADGROUP using the GROUP <group> \
                 <consumer> option.",
            )),
            (b"$" | b"+", Some(_)) => Err(Error::other(format!(
                "The {0} ID is meaningless in the context of XREADGROUP: you want to read the \
                 history of this consumer by specifying a proper ID, or use the > ID to get new \
                 messages. The {0} ID would just return an empty result set.",
                id.shown()
            ))),
            (b"$", None) => Ok(Position::After(
                stream.map_or(StreamId::MIN, |it| it.log().history.last_id),
            )),
            (b"+", None) => Ok(Position::LastEntry),
            _ => ids::exact(id).map(Position::After),
        }
    }

    /// The reader's group in a stream. A reader that has one cannot do without it.
    fn group<'s>(&self, key: &[u8], stream: Option<&'s Stream>) -> Result<Option<&'s Group>> {
        let Some(name) = self.member.as_ref().map(|(group, _)| group.as_ref()) else {
            return Ok(None);
        };
        let missing = || {
            Error::coded(format!(
                "{} in XREADGROUP with GROUP option",
                no_key_or_group(key, name)
            ))
        };
        stream
            .and_then(|stream| stream.group(name))
            .ok_or_else(missing)
            .map(Some)
    }

    /// Writes one stream's part of the reply, and returns whether it has one.
    fn serve(
        &self,
        db: &mut Db,
        key: &[u8],
        position: Position,
        reply: &mut Reply,
    ) -> Result<bool> {
        let begin = |reply: &mut Reply| {
            reply.nested_map_entry();
            reply.bulk(key);
        };
        let Some((group, consumer)) = &self.member else {
            let Some(log) = db.read(key)?.map(Stream::log) else {
                return Ok(false);
            };
            let Some(start) = position.next_id(log, None) else {
                return Ok(false);
            };
            begin(reply);
            reply_each(
                reply,
                log.range(start, StreamId::MAX).take(self.count),
                reply_entry,
            );
            return Ok(true);
        };
        let visit = Visit {
            group: group.as_ref(),
            consumer: consumer.as_ref(),
            now: db.now(),
        };
        visit.run(db, key, |group, log| {
            if let Position::After(id) = position {
                begin(reply);
                self.deliver_again(visit, group, log, id, reply);
                return true;
            }
            let Some(start) = position.next_id(log, Some(group)) else {
                return false;
            };
            begin(reply);
            self.deliver(visit, group, log, start, reply);
            true
        })
    }

    fn deliver(
        &self,
        visit: Visit,
        group: &mut VisitedGroup,
        log: &Log,
        start: StreamId,
        reply: &mut Reply,
    ) {
        reply_each(
            reply,
            log.range(start, StreamId::MAX).take(self.count),
            |reply, entry| {
                group.advance(log, entry.id);
                if self.needs_ack {
                    visit.take(group, entry.id, visit.now, 1);
                }
                reply_entry(reply, entry);
            },
        );
    }

    fn deliver_again(
        &self,
        visit: Visit,
        group: &mut VisitedGroup,
        log: &Log,
        after: StreamId,
        reply: &mut Reply,
    ) {
        let pending = group
            .consumer(visit.consumer)
            .into_iter()
            .flat_map(|it| it.pending_from(after));
        let ids = Vec::from_iter(pending.filter(|id| *id > after).take(self.count));
        reply.array(ids.len());
        for id in ids {
            if let Some(entry) = log.get(id) {
                let deliveries = group.pending()[&id].deliveries.saturating_add(1);
                group.assign(id, visit.consumer, visit.now, deliveries);
                reply_entry(reply, entry);
            } else {
                reply.array(2);
                reply_id(reply, id);
                reply.null_array();
            }
        }
    }

    /// Serves a waiting reader if the stream has something for it, and else changes nothing.
    fn wake(&self, db: &mut Db, key: &[u8], position: Position, reply: &mut Reply) -> Result<bool> {
        let stream = match db.peek_as::<Stream>(key) {
            // A stream may yet take the key's place, but a group is lost for good.
            Err(_) if self.member.is_none() => None,
            // Only a wake-up that ends in an error counts as a miss.
            Ok(None) => db.read(key)?,
            stream => stream?,
        };
        let group = self.group(key, stream)?;
        if stream
            .and_then(|stream| position.next_id(stream.log(), group))
            .is_none()
        {
            return Ok(false);
        }
        reply.nested_map(1);
        self.serve(db, key, position, reply)
    }
}

impl Reader<&[u8]> {
    fn wait(self, positions: &[(&[u8], Position)]) -> Wait {
        let Self {
            member,
            count,
            needs_ack,
        } = self;
        let reader = Reader {
            member: member.map(|(group, consumer)| (group.to_vec(), consumer.to_vec())),
            count,
            needs_ack,
        };
        // Of two mentions of a key, the first counts.
        let positions: HashMap<Box<[u8]>, Position> = positions
            .iter()
            .rev()
            .map(|&(key, position)| (key.into(), position))
            .collect();
        let names = positions.keys().cloned().collect();
        let awaited = member.map_or(Awaited::Value, |(group, _)| {
            Awaited::GroupEntry(group.into())
        });
        let serve = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
            let outcome = reader.wake(db, key, positions[key], reply);
            outcome.unwrap_or_else(|error| {
                reply.error(error.to_string());
                true
            })
        };
        Wait::new(names, awaited, serve, Reply::null_array)
    }
}

impl Position {
    /// The ID of the first entry to send, if there is one.
    fn next_id(self, log: &Log, group: Option<&Group>) -> Option<StreamId> {
        let entry = match self {
            Self::After(id) => log.first_after(id),
            Self::LastEntry => log.last(),
            Self::Undelivered => log.first_after(group?.last_delivered),
        };
        Some(entry?.id)
    }
}
