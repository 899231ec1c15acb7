//! What XREAD and XREADGROUP take from a stream, at once or after a wait.

use super::{
    Visit, VisitedGroup, ids, no_key_or_group, reply_each, reply_entry, reply_id,
    reply_id_and_fields,
};
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::engine::{Awaited, Wait};
use crate::values::stream::{Entry, Group, Log, Pending, Stream, StreamId};

/// Where to read one stream from.
#[derive(Clone, Copy)]
pub enum Position {
    /// In a group, this reads the consumer's pending entries.
    After(StreamId),
    /// `+`
    LastEntry,
    /// `>`
    Undelivered,
}

/// Who reads, and how much. It borrows its names until it has to wait.
pub struct Reader<Name> {
    /// A group and one of its consumers.
    pub member: Option<(Name, Name)>,
    pub count: usize,
    pub needs_ack: bool,
    /// CLAIM: pending entries that have been idle for this long come before the new ones.
    pub min_idle: Option<Millis>,
}

impl<Name: AsRef<[u8]>> Reader<Name> {
    pub fn position(&self, db: &mut Db, key: &[u8], id: &[u8]) -> Result<Position> {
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

    /// Replies with what the streams have, and returns whether that is anything.
    pub fn serve_all<'k>(
        &self,
        db: &mut Db,
        positions: impl Iterator<Item = (&'k [u8], Position)>,
        reply: &mut Reply,
    ) -> Result<bool> {
        let (streams, mut served) = (reply.open_array(), 0);
        for (key, position) in positions {
            served += usize::from(self.serve(db, key, position, reply)?);
        }
        if served > 0 {
            reply.close_nested_map(streams, served);
        }
        Ok(served > 0)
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
            let has_any = self.has_undelivered(group, log, visit.now);
            if has_any {
                begin(reply);
                self.deliver(visit, group, log, reply);
            }
            has_any
        })
    }

    /// The entries that CLAIM would take, in order. Those that were deleted stay pending.
    fn claimable<'g, 'l>(
        &self,
        group: &'g Group,
        log: &'l Log,
        now: Millis,
    ) -> impl Iterator<Item = (Entry<'l>, &'g Pending)> {
        let min_idle = self.min_idle;
        (group.longest_idle())
            .take_while(move |(_, it)| min_idle.is_some_and(|least| it.is_claimable(now, least)))
            .filter_map(|(id, pending)| Some((log.get(id)?, pending)))
    }

    fn has_undelivered(&self, group: &Group, log: &Log, now: Millis) -> bool {
        log.first_after(group.last_delivered).is_some()
            || self.claimable(group, log, now).next().is_some()
    }

    fn deliver(&self, visit: Visit, group: &mut VisitedGroup, log: &Log, reply: &mut Reply) {
        let claimed = self.claimable(group, log, visit.now);
        let claimed = claimed.map(|(entry, it)| (entry, Some((it.idle(visit.now), it.deliveries))));
        let claimed = Vec::from_iter(claimed.take(self.count));
        let start = Position::Undelivered.next_id(log, Some(group));
        let new = start
            .into_iter()
            .flat_map(|id| log.range(id, StreamId::MAX));
        let all = claimed.into_iter().chain(new.map(|entry| (entry, None)));
        reply_each(reply, all.take(self.count), |reply, (entry, past)| {
            let (idle, deliveries) = past.unwrap_or((0, 0));
            if past.is_none() {
                group.advance(log, entry.id);
            }
            if past.is_some() || self.needs_ack {
                visit.take(group, entry.id, visit.now, deliveries + 1);
            }
            if self.min_idle.is_none() {
                return reply_entry(reply, entry);
            }
            reply.array(4);
            reply_id_and_fields(reply, entry);
            reply.integer(idle);
            reply.integer(deliveries);
        });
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

    /// Whether a stream has something for a reader that waits. It changes nothing.
    fn has_news(&self, db: &mut Db, key: &[u8], position: Position) -> Result<bool> {
        let now = db.now();
        let stream = match db.peek_as::<Stream>(key) {
            // A stream may yet take the key's place, but a group is lost for good.
            Err(_) if self.member.is_none() => None,
            // Only a wake-up that ends in an error counts as a miss.
            Ok(None) => db.read(key)?,
            stream => stream?,
        };
        let group = self.group(key, stream)?;
        Ok(stream.is_some_and(|stream| match group {
            Some(group) => self.has_undelivered(group, stream.log(), now),
            None => position.next_id(stream.log(), None).is_some(),
        }))
    }

    /// Serves a waiting reader from all the streams that have changed, as a transaction may have
    /// added to several. Returns whether they had anything.
    fn wake(
        &self,
        db: &mut Db,
        woken: &[u8],
        positions: &[(Box<[u8]>, Position)],
        reply: &mut Reply,
    ) -> Result<bool> {
        let mut with_news = Vec::new();
        for (key, position) in positions {
            if **key != *woken && !db.is_ready(key) {
                continue;
            }
            if self.has_news(db, key, *position)? {
                with_news.push((&**key, *position));
            } else {
                self.await_idle_entry(db, key);
            }
        }
        self.serve_all(db, with_news.into_iter(), reply)
    }

    /// With CLAIM, has the waiters tried again when the next pending entry is idle enough.
    fn await_idle_entry(&self, db: &mut Db, key: &[u8]) -> Option<()> {
        let (min_idle, now) = (self.min_idle?, db.now());
        let group = self.group(key, db.peek_as(key).ok()?).ok()??;
        let (_, next) = (group.longest_idle()).find(|(_, it)| !it.is_claimable(now, min_idle))?;
        let time = next.delivered_at.saturating_add(min_idle);
        db.retry_waiters_by(key, time);
        Some(())
    }
}

impl Reader<&[u8]> {
    pub fn wait(self, db: &mut Db, positions: &[(&[u8], Position)]) -> Wait {
        positions
            .iter()
            .for_each(|(key, _)| _ = self.await_idle_entry(db, key));
        let awaited = match (self.member, self.min_idle) {
            (None, _) => Awaited::Value,
            (Some((group, _)), None) => Awaited::GroupEntry(group.into()),
            // What one of these cannot claim, another may.
            (Some(_), Some(_)) => Awaited::Change,
        };
        let reader = Reader {
            member: (self.member).map(|(group, consumer)| (group.to_vec(), consumer.to_vec())),
            count: self.count,
            needs_ack: self.needs_ack,
            min_idle: self.min_idle,
        };
        let positions = Vec::from_iter(
            positions
                .iter()
                .map(|&(key, it)| (Box::<[u8]>::from(key), it)),
        );
        let names = positions.iter().map(|(key, _)| key.clone()).collect();
        let serve = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
            let outcome = reader.wake(db, key, &positions, reply);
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
