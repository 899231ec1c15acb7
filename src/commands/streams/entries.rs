//! Adding and listing entries.

use super::idempotence::{Sender, edit_or_create};
use super::ids::{self, NewId};
use super::trimming::Trim;
use super::{annotation, reply_each, reply_entry, reply_id};
use crate::commands::prelude::*;
use crate::values::stream::{Stream, StreamId};

command!("xadd", arity -5, STREAM, WRITE | DENYOOM | FAST | RANDOM, keys [at(1) UPDATE], xadd,
    "key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO producer | IDMP producer idempotent-id] \
     [(MAXLEN | MINID) [= | ~] threshold [LIMIT count]] (* | id) (field value)...",
    "Appends an entry to a stream, and returns its ID.");

fn xadd(cx: &mut Context, args: Args) -> Result {
    let (mut trim, mut may_create, mut options) = (Trim::default(), true, Options(&args[2..]));
    let mut sender = Sender::default();
    let id = loop {
        if !trim.read_option(&mut options)? && !sender.read_option(&mut options)? {
            match options.value() {
                Ok(word) if word.is("nomkstream") => may_create = false,
                Ok(id) => break NewId::parse(id)?,
                Err(_) => break NewId::FromClock,
            }
        }
    };
    let (is_replaying, limit) = (cx.db.is_replaying(), cx.db.config().packing.stream);
    if sender.is_given() && id != NewId::FromClock && !is_replaying {
        return Err(Error::other(
            "syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs",
        ));
    }
    trim.check(&cx.db, false)?;
    let (fields @ [_, ..], []) = options.0.as_chunks() else {
        return Err(Error::Arity("xadd"));
    };
    if id == NewId::Exact(StreamId::MIN) {
        return Err(Error::other(
            "The ID specified in XADD must be greater than 0-0",
        ));
    }
    if !may_create && !cx.db.contains(args[1]) {
        cx.reply.null();
        return Ok(());
    }

    let (now, message) = (cx.db.now(), sender.message(&cx.db, fields));
    let mut stream = edit_or_create(&mut cx.db, args[1])?;
    // The feed gives a new entry its ID, so there `*` marks a duplicate, however long ago it was.
    if let (Some(message), NewId::FromClock) = (&message, id)
        && let Some(earlier) = message
            .entry_in(&stream)
            .or(is_replaying.then_some(StreamId::MIN))
    {
        message.count_duplicate(&mut stream);
        reply_id(cx.reply, earlier);
        return Ok(());
    }
    let log = stream.log_mut();
    let id = id.after(log.history.last_id, now)?;
    log.append(id, fields.iter().map(|&[name, value]| (name, value)), limit);
    message.iter().for_each(|it| it.remember(&mut stream, id));
    stream.record(Event::stream("xadd"));
    let trimmed_to = (trim.apply(&mut stream, limit) > 0).then(|| stream.len());
    drop(stream);
    if cx.db.is_feeding() {
        let (id, trimming) = (id.to_string(), trimmed_to.map(|len| trim.exactly(len)));
        let mut head: Vec<&[u8]> = vec![b"XADD", args[1]];
        head.extend(
            message
                .iter()
                .flat_map(|it| [&b"IDMP"[..], it.producer, &it.id]),
        );
        head.extend(trimming.iter().flatten().chain([&id]).map(String::as_bytes));
        cx.db.feed_with(&head, options.0);
    }
    reply_id(cx.reply, id);
    Ok(())
}

command!("xlen", arity 2, STREAM, READONLY | FAST, keys [at(1) INSPECT], xlen,
    "key", "Returns the number of entries in a stream.");

fn xlen(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(cx.db.read(args[1])?.map_or(0, Stream::len));
    Ok(())
}

command!("xrange", arity -4, STREAM, READONLY, keys [at(1) READ], |cx, args| range(cx, args, false),
    "key start end [COUNT count]", "Returns the entries within a range of IDs.");
command!("xrevrange", arity -4, STREAM, READONLY, keys [at(1) READ],
    |cx, args| range(cx, args, true),
    "key end start [COUNT count]", "Returns the entries within a range of IDs, newest first.");

fn range(cx: &mut Context, args: Args, newest_first: bool) -> Result {
    let (start, end) = if newest_first {
        (args[3], args[2])
    } else {
        (args[2], args[3])
    };
    let (start, end) = (ids::range_start(start)?, ids::range_end(end)?);
    let (mut count, mut options) = (usize::MAX, Options(&args[4..]));
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"COUNT" => count = options.value()?.integer()?.try_into().unwrap_or(0),
            _ => return Err(Error::Syntax),
        }
    }
    match cx.db.read(args[1])?.map(Stream::log) {
        None => cx.reply.array(0),
        Some(_) if count == 0 => cx.reply.null_array(),
        Some(log) if newest_first => {
            reply_each(cx.reply, log.range_rev(start, end).take(count), reply_entry)
        }
        Some(log) => reply_each(cx.reply, log.range(start, end).take(count), reply_entry),
    }
    Ok(())
}

command!("xsetid", arity -3, STREAM, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], xsetid,
    "key last-id [ENTRIESADDED count] [MAXDELETEDID id]",
    "Sets what a stream remembers of its past.");

fn xsetid(cx: &mut Context, args: Args) -> Result {
    let too_small = |what, than| {
        Err(Error::other(format!(
            "The {what} specified in XSETID is smaller than {than}"
        )))
    };
    let last_id = ids::exact(args[2])?;
    let (mut entries_added, mut max_deleted_id, mut options) =
        (None, StreamId::MIN, Options(&args[3..]));
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"ENTRIESADDED" => {
                let count = u64::try_from(options.value()?.integer()?);
                entries_added =
                    Some(count.or(Err(Error::other("entries_added must be positive")))?);
            }
            b"MAXDELETEDID" => max_deleted_id = ids::exact(options.value()?)?,
            _ => return Err(Error::Syntax),
        }
        if last_id < max_deleted_id {
            return too_small("ID", "the provided max_deleted_entry_id");
        }
    }

    let mut stream = cx.db.edit::<Stream>(args[1])?.ok_or(Error::NoSuchKey)?;
    let log = stream.log_mut();
    if last_id < log.history.max_deleted_id {
        return too_small("ID", "current max_deleted_entry_id");
    }
    if log.first_after(last_id).is_some() {
        return too_small("ID", "the target stream top item");
    }
    if entries_added.is_some_and(|count| count < log.len() as u64) {
        return too_small("entries_added", "the target stream length");
    }
    log.history.last_id = last_id;
    log.history.entries_added = entries_added.unwrap_or(log.history.entries_added);
    if max_deleted_id != StreamId::MIN {
        log.history.max_deleted_id = max_deleted_id;
    }
    stream.record(annotation("xsetid"));
    cx.reply.ok();
    Ok(())
}
