//! Listing and acknowledging the entries that a group has delivered.

use either::Either::{Left, Right};

use super::{GROUP_CHANGED, ids, no_key_or_group, read_group, reply_each, reply_id};
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::values::stream::{Group, Stream, StreamId};

command!("xack", arity -4, STREAM, WRITE | FAST, keys [at(1) UPDATE], xack,
    "key group id...", "Marks a group's pending entries as handled.");

fn xack(cx: &mut Context, args: Args) -> Result {
    if read_group(&mut cx.db, args[1], args[2])?.is_none() {
        cx.reply.integer(0);
        return Ok(());
    }
    let ids = ids::all_exact(&args[3..])?;
    let mut stream = cx.db.edit_or_create::<Stream>(args[1])?;
    let acknowledge =
        |group: &mut Group, _: &_| ids.into_iter().filter(|id| group.acknowledge(*id)).count();
    let acknowledged = stream.edit_group(args[2], acknowledge).unwrap_or(0);
    if acknowledged > 0 {
        stream.record(GROUP_CHANGED);
    }
    cx.reply.integer(acknowledged);
    Ok(())
}

command!("xpending", arity -3, STREAM, READONLY | RANDOM, keys [at(1) READ], xpending,
    "key group [[IDLE milliseconds] start end count [consumer]]",
    "Sums up or lists the entries that a group has delivered and not had acknowledged.");

fn xpending(cx: &mut Context, args: Args) -> Result {
    let listing = (args.len() > 3)
        .then(|| Listing::parse(&args[3..]))
        .transpose()?;
    let now = cx.db.now();
    let group = read_group(&mut cx.db, args[1], args[2])?
        .ok_or_else(|| no_key_or_group(args[1], args[2]))?;
    match listing {
        Some(listing) => listing.reply(cx.reply, group, now),
        None => reply_summary(cx.reply, group),
    }
    Ok(())
}

fn reply_summary(reply: &mut Reply, group: &Group) {
    let pending = group.pending();
    reply.array(4);
    reply.integer(pending.len());
    for end in [pending.first_key_value(), pending.last_key_value()] {
        reply.optional_bulk(end.map(|(id, _)| id.to_string()));
    }
    if pending.is_empty() {
        return reply.null_array();
    }
    reply_each(
        reply,
        group.consumers().filter(|it| it.pending_len() > 0),
        |reply, consumer| {
            reply.array(2);
            reply.bulk(consumer.name());
            reply.bulk_integer(consumer.pending_len());
        },
    );
}

struct Listing<'a> {
    min_idle: Millis,
    count: usize,
    start: StreamId,
    end: StreamId,
    consumer: Option<&'a [u8]>,
}

impl<'a> Listing<'a> {
    fn parse(args: Args<'a>) -> Result<Self> {
        let (min_idle, args) = match args {
            _ if !(3..=6).contains(&args.len()) => return Err(Error::Syntax),
            [option, idle, rest @ ..] if option.is("idle") => (idle.integer()?, rest),
            _ => (0, args),
        };
        let [start, end, count, rest @ ..] = args else {
            return Err(Error::Syntax);
        };
        Ok(Self {
            min_idle,
            count: count.integer()?.try_into().unwrap_or(0),
            start: ids::range_start(start)?,
            end: ids::range_end(end)?,
            consumer: rest.first().copied(),
        })
    }

    fn reply(&self, reply: &mut Reply, group: &Group, now: Millis) {
        let from_start = match self.consumer.map(|name| group.consumer(name)) {
            None => Left(
                group
                    .pending()
                    .range(self.start..)
                    .map(|(id, pending)| (*id, pending)),
            ),
            Some(None) => return reply.array(0),
            Some(Some(consumer)) => Right(
                consumer
                    .pending_from(self.start)
                    .map(|id| (id, &group.pending()[&id])),
            ),
        };
        let listed = from_start
            .take_while(|(id, _)| *id <= self.end)
            .filter(|(_, pending)| pending.is_claimable(now, self.min_idle));
        reply_each(reply, listed.take(self.count), |reply, (id, pending)| {
            reply.array(4);
            reply_id(reply, id);
            reply.bulk(pending.consumer_name());
            reply.integer(pending.consumer.as_ref().map_or(-1, |_| pending.idle(now)));
            reply.integer(pending.deliveries);
        });
    }
}
