//! Reading whole strings, and the commands that delete one on the way.

use super::comparison::Comparison;
use crate::commands::expiry::TtlOption;
use crate::commands::prelude::*;
use crate::dispatch::key_specs::Access;
use crate::keyspace::Entry;

command!("get", arity 2, STRING, READONLY | FAST, keys [at(1) READ], get,
    "key", "Returns a string.");

fn get(cx: &mut Context, args: Args) -> Result {
    if cx.db.has_rules() {
        return cx.get_by_rule(args[1]);
    }
    cx.reply.optional_bulk(cx.db.string(args[1])?);
    Ok(())
}

command!("mget", arity -2, STRING, READONLY | FAST, keys [range(1, -1) READ], mget,
    "key...", "Returns several strings, with null for a key that holds none.",
    routing: &["multi_shard"]);

fn mget(cx: &mut Context, args: Args) -> Result {
    if cx.db.has_rules() {
        cx.mget_by_rule(&args[1..]);
        return Ok(());
    }
    cx.reply.array(args.len() - 1);
    for key in &args[1..] {
        cx.reply.optional_bulk(cx.db.string(key).unwrap_or(None));
    }
    Ok(())
}

command!("getex", arity -2, STRING, WRITE | FAST | MAY_MISS, keys [at(1) READ | UPDATE], getex,
    "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | PERSIST]",
    "Returns a string and changes its TTL.");

fn getex(cx: &mut Context, args: Args) -> Result {
    let (key, mut options) = (args[1], Options(&args[2..]));
    let (mut ttl, mut persist) = (TtlOption::default(), false);
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"PERSIST" if !ttl.is_given() => persist = true,
            option if !persist => ttl.read(option, &mut options)?,
            _ => return Err(Error::Syntax),
        }
    }
    // As in Redis, a bad TTL is an error only if the key exists.
    let deadline = ttl.deadline_of(cx, key);
    if deadline.is_ok() && cx.is_getex_answered_by_rule(key) {
        return Ok(());
    }
    let value = cx.db.string(key)?;
    cx.reply.optional_bulk(value);
    if value.is_some() {
        let deadline = deadline?;
        if deadline.is_some() || persist && cx.db.peek(key).and_then(Entry::deadline).is_some() {
            cx.db.set_deadline(key, deadline);
            cx.db.feed_deadline(key, deadline);
        }
    }
    Ok(())
}

command!("getdel", arity 2, STRING, WRITE | FAST | MAY_MISS, keys [at(1) READ | DELETE], getdel,
    "key", "Returns a string and deletes its key.");

fn getdel(cx: &mut Context, args: Args) -> Result {
    cx.reply.optional_bulk(cx.db.string(args[1])?);
    if !cx.db.is_hidden(args[1]) {
        cx.db.remove(args[1]);
    }
    Ok(())
}

command!("delifeq", arity 3, STRING, WRITE | FAST, keys [at(1) READ | DELETE],
    |cx, args| delete_if(cx, args[1], Comparison::Equal, args[2]),
    "key value", "Deletes a string if it has this value, as releasing a lock needs.");

fn delete_if(cx: &mut Context, key: &[u8], comparison: Comparison, operand: &[u8]) -> Result {
    let value = cx.db.peek_string(key)?;
    let is_kept = value.is_some() && !comparison.holds(value, operand)?;
    cx.reply.integer(!is_kept && cx.db.remove(key));
    cx.db.feed_if_changed(&[b"DEL", key]);
    Ok(())
}

command!("delex", arity -2, STRING, WRITE | FAST, keys [at(1) DELETE], delex,
    "key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]",
    "Deletes a key, or a string that has or lacks this value or digest.",
    access_by: access_of_delex);

fn access_of_delex(args: Args) -> Access {
    match args {
        [_, _] => Access::DELETE | Access::WHOLE,
        _ => Access::DELETE,
    }
}

fn delex(cx: &mut Context, args: Args) -> Result {
    let (key, condition, expected) = match *args {
        [_, key] => {
            cx.reply.integer(cx.db.remove(key));
            cx.db.feed_if_changed(&[b"DEL", key]);
            return Ok(());
        }
        [_, key, condition, expected] => (key, condition.keyword(), expected),
        _ => return Err(Error::Arity("delex")),
    };
    let not_a_string = Error::other("Key should be of string type if conditions are specified");
    let exists = cx.db.string(key).or(Err(not_a_string))?.is_some();
    match Comparison::named(&condition) {
        Some(comparison) => delete_if(cx, key, comparison, expected),
        None if !exists => delete_if(cx, key, Comparison::Equal, expected),
        None => Err(Error::other(
            "Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE",
        )),
    }
}
