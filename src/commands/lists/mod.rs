//! Lists: reading them, and changes in the middle.

mod ends;

use super::elements::{index_range, reply_elements, signed_count, unlimited_if_zero};
use super::prelude::*;
use crate::values::list::{End, List};

command!("llen", arity 2, LIST, READONLY | FAST, keys [at(1) INSPECT], llen,
    "key", "Returns the length of a list.");

fn llen(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(cx.db.read(args[1])?.map_or(0, List::len));
    Ok(())
}

command!("lindex", arity 3, LIST, READONLY, keys [at(1) READ], lindex,
    "key index", "Returns the element at an index.");

fn lindex(cx: &mut Context, args: Args) -> Result {
    let element = match cx.db.read::<List>(args[1])? {
        Some(list) => index_in(list, args[2])?.and_then(|at| list.range(at..at + 1).next()),
        None => None,
    };
    cx.reply.optional_bulk(element);
    Ok(())
}

command!("lset", arity 4, LIST, WRITE | DENYOOM, keys [at(1) UPDATE], lset,
    "key index element", "Overwrites the element at an index.");

fn lset(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.list;
    let mut list = cx.db.edit::<List>(args[1])?.ok_or(Error::NoSuchKey)?;
    let index = index_in(&list, args[2])?.ok_or(Error::other("index out of range"))?;
    list.set(index, args[3], limit);
    list.record(Event::list("lset"));
    cx.reply.ok();
    Ok(())
}

fn index_in(list: &List, arg: &[u8]) -> Result<Option<usize>> {
    let index = arg.integer()?;
    Ok(index_range(index, index, list.len()).next())
}

command!("lrange", arity 4, LIST, READONLY, keys [at(1) READ], lrange,
    "key start stop", "Returns the elements between two indexes.");

fn lrange(cx: &mut Context, args: Args) -> Result {
    let (start, stop) = (args[2].integer()?, args[3].integer()?);
    let list = cx.db.read(args[1])?;
    let indexes = index_range(start, stop, list.map_or(0, List::len));
    let elements = list
        .into_iter()
        .flat_map(|list| list.range(indexes.clone()));
    reply_elements(cx.reply, indexes.len(), elements);
    Ok(())
}

command!("ltrim", arity 4, LIST, WRITE, keys [at(1) DELETE], ltrim,
    "key start stop", "Keeps only the elements between two indexes.");

fn ltrim(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.list;
    let (start, stop) = (args[2].integer()?, args[3].integer()?);
    if let Some(mut list) = cx.db.edit::<List>(args[1])? {
        let len = list.len();
        let kept = index_range(start, stop, len);
        list.discard(End::Back, len - kept.end, limit);
        list.discard(End::Front, kept.start, limit);
        list.record(Event::list("ltrim"));
    }
    cx.reply.ok();
    Ok(())
}

command!("linsert", arity 5, LIST, WRITE | DENYOOM, keys [at(1) INSERT], linsert,
    "key (BEFORE | AFTER) pivot element", "Inserts an element beside another.");

fn linsert(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.list;
    let offset = match &*args[2].keyword() {
        b"BEFORE" => 0,
        b"AFTER" => 1,
        _ => return Err(Error::Syntax),
    };
    let Some(mut list) = cx.db.edit::<List>(args[1])? else {
        cx.reply.integer(0);
        return Ok(());
    };
    let Some(pivot) = list.find(End::Front, args[3], usize::MAX).next() else {
        cx.reply.integer(-1);
        return Ok(());
    };
    list.insert(pivot + offset, args[4], limit);
    list.record(Event::list("linsert"));
    cx.reply.integer(list.len());
    Ok(())
}

command!("lrem", arity 4, LIST, WRITE, keys [at(1) DELETE], lrem,
    "key count element",
    "Removes copies of an element: all for a count of 0, from the tail for a negative one.");

fn lrem(cx: &mut Context, args: Args) -> Result {
    let packing = cx.db.config().packing.list;
    let (end, limit) = direction(signed_count(args[2])?);
    let mut removed = 0;
    if let Some(mut list) = cx.db.edit::<List>(args[1])? {
        removed = list.remove(end, args[3], unlimited_if_zero(limit), packing);
        if removed > 0 {
            list.record(Event::list("lrem"));
        }
    }
    cx.reply.integer(removed);
    Ok(())
}

command!("lpos", arity -3, LIST, READONLY, keys [at(1) READ], lpos,
    "key element [RANK rank] [COUNT num-matches] [MAXLEN len]", "Finds the indexes of an element.");

fn lpos(cx: &mut Context, args: Args) -> Result {
    const ZERO_RANK: &str = "RANK can't be zero: use 1 to start from the first match, 2 from the \
        second ... or use negative to start from the end of the list";
    let (mut rank, mut count, mut reach, mut options) = (1, None, 0, Options(&args[3..]));
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"RANK" => rank = signed_count(options.value()?)?,
            b"COUNT" => count = Some(options.value()?.at_least(0, "COUNT can't be negative")?),
            b"MAXLEN" => reach = options.value()?.at_least(0, "MAXLEN can't be negative")?,
            _ => return Err(Error::Syntax),
        }
        if rank == 0 {
            return Err(Error::other(ZERO_RANK));
        }
    }
    let (end, rank) = direction(rank);
    let list = cx.db.read::<List>(args[1])?;
    let found = list
        .into_iter()
        .flat_map(|list| list.find(end, args[2], unlimited_if_zero(reach)));
    let found: Vec<_> = found
        .skip(rank - 1)
        .take(count.map_or(1, unlimited_if_zero))
        .collect();
    if count.is_some() {
        cx.reply.array(found.len());
    } else if found.is_empty() {
        cx.reply.null();
    }
    found.into_iter().for_each(|index| cx.reply.integer(index));
    Ok(())
}

/// The end that a signed count starts from, and its size.
fn direction(count: i64) -> (End, usize) {
    (
        if count < 0 { End::Back } else { End::Front },
        count.unsigned_abs() as usize,
    )
}
