//! Parts of strings.

use crate::commands::prelude::*;
use crate::keyspace::Expiry;

/// Lengthens a string with zero bytes. Spare room is capped, since it counts as used memory.
pub fn grow(text: &mut Vec<u8>, len: usize) {
    const MOST_SPARE: usize = 1 << 20;
    if len > text.capacity() {
        text.reserve_exact(len + text.len().min(MOST_SPARE) - text.len());
    }
    text.resize(len.max(text.len()), 0);
}

fn check_length(db: &Db, offset: usize, added: &[u8]) -> Result<usize> {
    let len = offset.saturating_add(added.len());
    if len <= db.config().proto_max_bulk_len {
        Ok(len)
    } else {
        Err(Error::StringTooLong)
    }
}

command!("strlen", arity 2, STRING, READONLY | FAST, keys [at(1) INSPECT], strlen,
    "key", "Returns the length of a string.");

fn strlen(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(cx.db.string_len(args[1])?.unwrap_or(0));
    Ok(())
}

command!("append", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) INSERT], append,
    "key value", "Adds to the end of a string.");

fn append(cx: &mut Context, args: Args) -> Result {
    let (key, tail, event) = (args[1], args[2], Event::string("append"));
    match cx.db.peek_string(key)?.map(<[u8]>::len) {
        Some(len) => write_at(cx, key, len, tail, event),
        None => {
            cx.db.set_string(key, tail, Expiry::Keep, event);
            cx.reply.integer(tail.len());
            Ok(())
        }
    }
}

command!("setrange", arity 4, STRING, WRITE | DENYOOM, keys [at(1) UPDATE], setrange,
    "key offset value", "Overwrites part of a string, padding it with zero bytes.");

fn setrange(cx: &mut Context, args: Args) -> Result {
    let offset = args[2]
        .integer()?
        .try_into()
        .or(Err(Error::other("offset is out of range")))?;
    let len = cx.db.peek_string(args[1])?.map_or(0, <[u8]>::len);
    if args[3].is_empty() {
        cx.reply.integer(len);
        return Ok(());
    }
    write_at(cx, args[1], offset, args[3], Event::string("setrange"))
}

fn write_at(cx: &mut Context, key: &[u8], offset: usize, part: &[u8], event: Event) -> Result {
    let end = check_length(&cx.db, offset, part)?;
    let mut text = cx.db.edit_or_create::<Vec<u8>>(key)?;
    grow(&mut text, end);
    text[offset..end].copy_from_slice(part);
    text.record(event);
    cx.reply.integer(text.len());
    Ok(())
}

command!("getrange", arity 4, STRING, READONLY, keys [at(1) READ], getrange,
    "key start end", "Returns part of a string. Negative offsets count from its end.");
command!("substr", arity 4, STRING, READONLY, keys [at(1) READ], getrange,
    "key start end", "The old name of GETRANGE.");

fn getrange(cx: &mut Context, args: Args) -> Result {
    let (start, end) = (args[2].integer()?, args[3].integer()?);
    let text = cx.db.string(args[1])?.unwrap_or_default();
    let resolve = |at: i64| if at < 0 { (text.len() as i64 + at).max(0) } else { at } as usize;
    let range = resolve(start)..resolve(end).saturating_add(1).min(text.len());
    let is_backwards = end < start && start < 0;
    cx.reply.bulk(
        text.get(range)
            .filter(|_| !is_backwards)
            .unwrap_or_default(),
    );
    Ok(())
}
