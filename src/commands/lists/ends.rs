//! Pushes, pops and moves, with their blocking forms.

use std::time::Duration;

use crate::commands::elements::{MultiPop, pop_first, reply_elements};
use crate::commands::prelude::*;
use crate::engine::{Awaited, Wait};
use crate::keyspace::Edit;
use crate::packing::ListLimit;
use crate::values::list::End::{self, Back, Front};
use crate::values::list::List;

command!("lpush", arity -3, LIST, WRITE | DENYOOM | FAST, keys [at(1) INSERT],
    |cx, args| push(cx, args, Front),
    "key element...", "Adds elements at the head of a list.");
command!("rpush", arity -3, LIST, WRITE | DENYOOM | FAST, keys [at(1) INSERT],
    |cx, args| push(cx, args, Back),
    "key element...", "Adds elements at the tail of a list.");
command!("lpushx", arity -3, LIST, WRITE | DENYOOM | FAST, keys [at(1) INSERT],
    |cx, args| push_if_exists(cx, args, Front),
    "key element...", "Adds elements at the head of a list that exists.");
command!("rpushx", arity -3, LIST, WRITE | DENYOOM | FAST, keys [at(1) INSERT],
    |cx, args| push_if_exists(cx, args, Back),
    "key element...", "Adds elements at the tail of a list that exists.");

fn push(cx: &mut Context, args: Args, end: End) -> Result {
    let limit = cx.db.config().packing.list;
    cx.reply
        .integer(add(cx.db.edit_or_create(args[1])?, end, &args[2..], limit));
    Ok(())
}

fn push_if_exists(cx: &mut Context, args: Args, end: End) -> Result {
    let limit = cx.db.config().packing.list;
    cx.reply.integer(
        cx.db
            .edit(args[1])?
            .map_or(0, |list| add(list, end, &args[2..], limit)),
    );
    Ok(())
}

/// Returns the new length.
fn add(mut list: Edit<List>, end: End, elements: Args, limit: ListLimit) -> usize {
    elements
        .iter()
        .for_each(|element| list.push(end, element, limit));
    list.record(Event::list(if end == Front { "lpush" } else { "rpush" }));
    list.len()
}

command!("lpop", arity -2, LIST, WRITE | FAST, keys [at(1) READ | DELETE],
    |cx, args| pop(cx, args, Front),
    "key [count]", "Takes elements from the head of a list.");
command!("rpop", arity -2, LIST, WRITE | FAST, keys [at(1) READ | DELETE],
    |cx, args| pop(cx, args, Back),
    "key [count]", "Takes elements from the tail of a list.");

fn pop(cx: &mut Context, args: Args, end: End) -> Result {
    let count = match args {
        [_, _] => None,
        [_, _, count] => Some(count.count()?),
        _ => return Err(Error::Arity(cx.command.name)),
    };
    let limit = cx.db.config().packing.list;
    match cx.db.edit(args[1])? {
        Some(list) => take(list, end, count, limit, cx.reply),
        None if count.is_some() => cx.reply.null_array(),
        None => cx.reply.null(),
    }
    Ok(())
}

/// Pops one element into the reply, or an array of up to `count`.
fn take(list: Edit<List>, end: End, count: Option<usize>, limit: ListLimit, reply: &mut Reply) {
    let count = count.map(|count| count.min(list.len()));
    match count {
        Some(count) => reply_elements(reply, count, list.iter_from(end)),
        None => reply.optional_bulk(list.peek(end)),
    }
    discard(list, end, count.unwrap_or(1), limit);
}

fn discard(mut list: Edit<List>, end: End, count: usize, limit: ListLimit) {
    if count > 0 {
        list.discard(end, count, limit);
        list.record(Event::list(if end == Front { "lpop" } else { "rpop" }));
    }
}

command!("blpop", arity -3, LIST, WRITE | BLOCKING, keys [range(1, -2) READ | DELETE],
    |cx, args| blocking_pop(cx, args, Front),
    "key... timeout", "Takes the head of the first list that has one, or waits for it.");
command!("brpop", arity -3, LIST, WRITE | BLOCKING, keys [range(1, -2) READ | DELETE],
    |cx, args| blocking_pop(cx, args, Back),
    "key... timeout", "Takes the tail of the first list that has one, or waits for it.");

fn blocking_pop(cx: &mut Context, args: Args, end: End) -> Result {
    let last = args.len() - 1;
    cx.pop_or_wait(&args[1..last], args[last].timeout()?, named_pop(end, None))
}

command!("lmpop", arity -4, LIST, WRITE, keys [counted(1) READ | DELETE], lmpop,
    "numkeys key... (LEFT | RIGHT) [COUNT count]",
    "Takes elements from the first list that has any.");

fn lmpop(cx: &mut Context, args: Args) -> Result {
    let MultiPop { keys, side, count } = MultiPop::parse(&args[1..], end)?;
    pop_first(cx, keys, named_pop(side, Some(count)))
}

command!("blmpop", arity -5, LIST, WRITE | BLOCKING, keys [counted(2) READ | DELETE], blmpop,
    "timeout numkeys key... (LEFT | RIGHT) [COUNT count]",
    "Takes elements from the first list that has any, or waits for them.");

fn blmpop(cx: &mut Context, args: Args) -> Result {
    let MultiPop { keys, side, count } = MultiPop::parse(&args[2..], end)?;
    cx.pop_or_wait(keys, args[1].timeout()?, named_pop(side, Some(count)))
}

/// A pop whose reply starts with the key.
fn named_pop(
    end: End,
    count: Option<usize>,
) -> impl Fn(&mut Db, &[u8], &mut Reply) -> Result<bool> {
    move |db, key, reply| {
        let limit = db.config().packing.list;
        let Some(list) = db.edit(key)? else {
            return Ok(false);
        };
        reply.array(2);
        reply.bulk(key);
        take(list, end, count, limit, reply);
        let (name, mut digits) = (
            if end == Front { b"LPOP" } else { b"RPOP" },
            itoa::Buffer::new(),
        );
        db.feed_with(&[name, key], count.map(|it| digits.format(it)).as_slice());
        Ok(true)
    }
}

command!("lmove", arity 5, LIST, WRITE | DENYOOM, keys [at(1) READ | DELETE, at(2) INSERT],
    |cx, args| move_now(cx, args, (end(args[3])?, end(args[4])?)),
    "source destination (LEFT | RIGHT) (LEFT | RIGHT)",
    "Moves an element from one list to another.");
command!("rpoplpush", arity 3, LIST, WRITE | DENYOOM, keys [at(1) READ | DELETE, at(2) INSERT],
    |cx, args| move_now(cx, args, (Back, Front)),
    "source destination", "Moves a list's tail to another's head. An older form of LMOVE.");
command!("blmove", arity 6, LIST, WRITE | DENYOOM | BLOCKING,
    keys [at(1) READ | DELETE, at(2) INSERT],
    |cx, args| move_or_wait(cx, args, (end(args[3])?, end(args[4])?), args[5].timeout()?),
    "source destination (LEFT | RIGHT) (LEFT | RIGHT) timeout",
    "Moves an element from one list to another, or waits for one.");
command!("brpoplpush", arity 4, LIST, WRITE | DENYOOM | BLOCKING,
    keys [at(1) READ | DELETE, at(2) INSERT],
    |cx, args| move_or_wait(cx, args, (Back, Front), args[3].timeout()?),
    "source destination timeout",
    "Moves a list's tail to another's head, or waits for one. An older form of BLMOVE.");

fn move_now(cx: &mut Context, args: Args, ends: (End, End)) -> Result {
    cx.reply
        .optional_bulk(move_element(&mut cx.db, args[1], args[2], ends)?);
    Ok(())
}

fn move_or_wait(
    cx: &mut Context,
    args: Args,
    ends: (End, End),
    timeout: Option<Duration>,
) -> Result {
    if cx.is_nested() || cx.db.contains(args[1]) {
        return move_now(cx, args, ends);
    }
    let destination = args[2].to_vec();
    let serve = move |db: &mut Db, source: &[u8], reply: &mut Reply| {
        let is_list = matches!(db.peek_as::<List>(source), Ok(Some(_)));
        if is_list {
            match move_element(db, source, &destination, ends) {
                Ok(element) => reply.optional_bulk(element),
                Err(error) => reply.error(error.to_string()),
            }
        }
        is_list
    };
    let wait = Wait {
        needs_exclusive: true,
        ..Wait::new(
            vec![args[1].into()],
            Awaited::Value,
            serve,
            Reply::null_array,
        )
    };
    cx.wait(wait, timeout);
    Ok(())
}

/// Pushes before it pops, so that a destination of the wrong type loses nothing and a list of one
/// that is rotated keeps its TTL.
fn move_element(
    db: &mut Db,
    source: &[u8],
    destination: &[u8],
    (from, to): (End, End),
) -> Result<Option<Vec<u8>>> {
    let element = db.peek_as::<List>(source)?.and_then(|list| list.peek(from));
    let Some(element) = element.map(|element| element.to_vec()) else {
        return Ok(None);
    };
    let limit = db.config().packing.list;
    add(db.edit_or_create(destination)?, to, &[&element], limit);
    if let Some(list) = db.edit(source)? {
        discard(list, from, 1, limit);
    }
    let sides = [from, to].map(|end| if end == Front { "LEFT" } else { "RIGHT" });
    db.feed_with(&[b"LMOVE", source, destination], &sides);
    Ok(Some(element))
}

fn end(arg: &[u8]) -> Result<End> {
    match &*arg.keyword() {
        b"LEFT" => Ok(Front),
        b"RIGHT" => Ok(Back),
        _ => Err(Error::Syntax),
    }
}
