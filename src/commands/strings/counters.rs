//! Strings that hold numbers.

use crate::commands::prelude::*;
use crate::keyspace::Expiry;
use crate::number::add_decimals;

command!("incr", arity 2, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    |cx, args| add(cx, args[1], 1),
    "key", "Adds one to an integer.");
command!("decr", arity 2, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    |cx, args| add(cx, args[1], -1),
    "key", "Takes one from an integer.");
command!("incrby", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    |cx, args| add(cx, args[1], args[2].integer()?),
    "key increment", "Adds to an integer.");
command!("decrby", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE], decrby,
    "key decrement", "Takes from an integer.");

fn decrby(cx: &mut Context, args: Args) -> Result {
    let amount = args[2].integer()?.checked_neg();
    add(
        cx,
        args[1],
        amount.ok_or(Error::other("decrement would overflow"))?,
    )
}

fn add(cx: &mut Context, key: &[u8], amount: i64) -> Result {
    let old = cx.db.peek_string(key)?.map_or(Ok(0), Arg::integer)?;
    let new = old.checked_add(amount).ok_or(Error::Overflow)?;
    let mut digits = itoa::Buffer::new();
    cx.db.set_string(
        key,
        digits.format(new).as_bytes(),
        Expiry::Keep,
        Event::string("incrby"),
    );
    cx.reply.integer(new);
    Ok(())
}

command!("incrbyfloat", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    incrbyfloat,
    "key increment", "Adds to a decimal number.");

fn incrbyfloat(cx: &mut Context, args: Args) -> Result {
    let old = cx.db.peek_string(args[1])?.unwrap_or(b"0");
    old.float().and(args[2].float())?;
    let new = add_decimals(old, args[2]).ok_or(Error::NotFinite)?;
    cx.db.set_string(
        args[1],
        new.as_bytes(),
        Expiry::Keep,
        Event::string("incrbyfloat"),
    );
    cx.db.feed_set(args[1], new.as_bytes(), Expiry::Keep);
    cx.reply.bulk(new);
    Ok(())
}
