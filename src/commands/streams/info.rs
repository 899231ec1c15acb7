//! XINFO: the state of a stream, its groups and their consumers.

use super::{no_group, reply_each, reply_entry, reply_id};
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::values::stream::{Consumer, Group, Log, Stream, StreamId};

fn read<'a>(db: &'a mut Db, key: &[u8]) -> Result<&'a Stream> {
    db.read(key)?.ok_or(Error::NoSuchKey)
}

command!("xinfo|stream", arity -3, STREAM, READONLY, keys [at(2) READ], stream,
    "key [FULL [COUNT count]]", "Describes a stream; in full, with its entries and groups.");

fn stream(cx: &mut Context, args: Args) -> Result {
    const DEFAULT_COUNT: usize = 10;
    let now = cx.db.now();
    let stream = read(&mut cx.db, args[2])?;
    let open = |reply: &mut Reply, more_fields| {
        reply.map(LOG_FIELDS + PRODUCER_FIELDS + more_fields);
        log_fields(reply, stream.log());
        producer_fields(reply, stream, now);
    };
    match args[3..] {
        [] => reply_summary(cx.reply, stream, open),
        [full] if full.is("full") => reply_full(cx.reply, stream, DEFAULT_COUNT, open),
        [full, option, count] if full.is("full") && option.is("count") => {
            let count = match count.integer()? {
                ..0 => DEFAULT_COUNT,
                0 => usize::MAX,
                count => count as usize,
            };
            reply_full(cx.reply, stream, count, open);
        }
        _ => return Err(Error::subcommand_syntax(args)),
    }
    Ok(())
}

/// `open` starts the map, with the fields that both forms have and room for so many more.
fn reply_summary(reply: &mut Reply, stream: &Stream, open: impl Fn(&mut Reply, usize)) {
    let log = stream.log();
    open(reply, 3);
    reply.field("groups").integer(stream.groups().len());
    for (name, entry) in [("first-entry", log.first()), ("last-entry", log.last())] {
        match entry {
            Some(entry) => reply_entry(reply.field(name), entry),
            None => reply.field(name).null(),
        }
    }
}

/// `count` limits each list of entries.
fn reply_full(reply: &mut Reply, stream: &Stream, count: usize, open: impl Fn(&mut Reply, usize)) {
    let log = stream.log();
    open(reply, 2);
    reply_each(reply.field("entries"), log.iter().take(count), reply_entry);
    reply_each(
        reply.field("groups"),
        stream.groups(),
        |reply, (name, group)| {
            reply.map(PROGRESS_FIELDS + 5);
            reply.field("name").bulk(name);
            progress_fields(reply, group, log);
            reply.field("pel-count").integer(group.pending().len());
            reply
                .field("nacked-count")
                .integer(group.released().count());
            reply_each(
                reply.field("pending"),
                group.pending().iter().take(count),
                |reply, (id, pending)| {
                    reply.array(4);
                    reply_id(reply, *id);
                    reply.bulk(pending.consumer_name());
                    reply.integer(pending.delivered_at);
                    reply.integer(pending.deliveries);
                },
            );
            reply_each(
                reply.field("consumers"),
                group.consumers(),
                |reply, consumer| {
                    reply_full_consumer(reply, group, consumer, count);
                },
            );
        },
    );
}

fn reply_full_consumer(reply: &mut Reply, group: &Group, consumer: &Consumer, count: usize) {
    reply.map(5);
    reply.field("name").bulk(consumer.name());
    reply.field("seen-time").integer(consumer.seen_at);
    reply
        .field("active-time")
        .integer(consumer.active_at.unwrap_or(-1));
    reply.field("pel-count").integer(consumer.pending_len());
    reply_each(
        reply.field("pending"),
        consumer.pending_from(StreamId::MIN).take(count),
        |reply, id| {
            let pending = &group.pending()[&id];
            reply.array(3);
            reply_id(reply, id);
            reply.integer(pending.delivered_at);
            reply.integer(pending.deliveries);
        },
    );
}

const LOG_FIELDS: usize = 7;

fn log_fields(reply: &mut Reply, log: &Log) {
    reply.field("length").integer(log.len());
    // Clients require these two. Our tree is one list, with the blocks as its leaves.
    reply.field("radix-tree-keys").integer(log.block_count());
    reply
        .field("radix-tree-nodes")
        .integer(log.block_count() + 1);
    reply_id(reply.field("last-generated-id"), log.history.last_id);
    reply_id(
        reply.field("max-deleted-entry-id"),
        log.history.max_deleted_id,
    );
    reply
        .field("entries-added")
        .integer(log.history.entries_added);
    reply_id(reply.field("recorded-first-entry-id"), log.first_id());
}

const PRODUCER_FIELDS: usize = 6;

fn producer_fields(reply: &mut Reply, stream: &Stream, now: Millis) {
    let producers = stream.producers();
    let retention = stream.retention();
    let counts = Vec::from_iter(producers.into_iter().flat_map(|it| it.live_counts(now)));
    reply.field("idmp-duration").integer(retention.seconds);
    reply.field("idmp-maxsize").integer(retention.ids);
    reply.field("pids-tracked").integer(counts.len());
    reply
        .field("iids-tracked")
        .integer(counts.iter().sum::<usize>());
    reply
        .field("iids-added")
        .integer(producers.map_or(0, |it| it.added));
    reply
        .field("iids-duplicates")
        .integer(producers.map_or(0, |it| it.duplicates));
}

const PROGRESS_FIELDS: usize = 3;

fn progress_fields(reply: &mut Reply, group: &Group, log: &Log) {
    reply_id(reply.field("last-delivered-id"), group.last_delivered);
    for (name, count) in [
        ("entries-read", group.entries_read.map(u64::cast_signed)),
        ("lag", group.lag(log)),
    ] {
        match count {
            Some(count) => reply.field(name).integer(count),
            None => reply.field(name).null(),
        }
    }
}

command!("xinfo|groups", arity 3, STREAM, READONLY, keys [at(2) READ], groups,
    "key", "Lists a stream's groups, and how far each has read.");

fn groups(cx: &mut Context, args: Args) -> Result {
    let stream = read(&mut cx.db, args[2])?;
    reply_each(cx.reply, stream.groups(), |reply, (name, group)| {
        reply.map(3 + PROGRESS_FIELDS);
        reply.field("name").bulk(name);
        reply.field("consumers").integer(group.consumers().len());
        reply.field("pending").integer(group.pending().len());
        progress_fields(reply, group, stream.log());
    });
    Ok(())
}

command!("xinfo|consumers", arity 4, STREAM, READONLY | RANDOM, keys [at(2) READ], consumers,
    "key group", "Lists a group's consumers, and how long each has been idle.");

fn consumers(cx: &mut Context, args: Args) -> Result {
    let now = cx.db.now();
    let since = |time: Millis| now.saturating_sub(time).max(0);
    let group = read(&mut cx.db, args[2])?
        .group(args[3])
        .ok_or_else(|| no_group(args[2], args[3]))?;
    reply_each(cx.reply, group.consumers(), |reply, consumer| {
        reply.map(4);
        reply.field("name").bulk(consumer.name());
        reply.field("pending").integer(consumer.pending_len());
        reply.field("idle").integer(since(consumer.seen_at));
        reply
            .field("inactive")
            .integer(consumer.active_at.map_or(-1, since));
    });
    Ok(())
}
