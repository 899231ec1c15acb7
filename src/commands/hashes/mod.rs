//! Hashes.

mod deadlines;
mod setex;

use smallvec::SmallVec;

use super::elements::{self, reply_elements};
use super::prelude::*;
use crate::keyspace::Edit;
use crate::number::add_decimals;
use crate::values::hash::Hash;

command!("hset", arity -4, HASH, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], hset,
    "key (field value)...", "Sets fields of a hash, and counts the new ones.",
    element_at: 2);
command!("hmset", arity -4, HASH, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], hmset,
    "key (field value)...", "Sets fields of a hash. An older form of HSET.",
    element_at: 2);

fn hset(cx: &mut Context, args: Args) -> Result {
    let added = set_fields(cx, args)?;
    cx.reply.integer(added);
    Ok(())
}

fn hmset(cx: &mut Context, args: Args) -> Result {
    set_fields(cx, args)?;
    cx.reply.ok();
    Ok(())
}

fn set_fields(cx: &mut Context, args: Args) -> Result<usize> {
    let limit = cx.db.config().packing.hash;
    let (pairs, []) = args[2..].as_chunks() else {
        return Err(Error::Arity(cx.command.name));
    };
    let mut hash = cx.db.edit_or_create::<Hash>(args[1])?;
    let added = pairs
        .iter()
        .filter(|[field, value]| hash.insert(field, value, limit))
        .count();
    hash.record_fields(Event::hash("hset"), pairs.iter().map(|[field, _]| field));
    Ok(added)
}

command!("hsetnx", arity 4, HASH, WRITE | DENYOOM | FAST, keys [at(1) INSERT], hsetnx,
    "key field value", "Sets a field that does not exist yet.",
    element_at: 2);

fn hsetnx(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.hash;
    let mut hash = cx.db.edit_or_create::<Hash>(args[1])?;
    let is_new = hash.get(args[2]).is_none();
    if is_new {
        hash.insert(args[2], args[3], limit);
        hash.record_fields(Event::hash("hset"), [args[2]]);
    }
    cx.reply.integer(is_new);
    Ok(())
}

command!("hdel", arity -3, HASH, WRITE | FAST, keys [at(1) DELETE], hdel,
    "key field...", "Deletes fields of a hash.",
    element_at: 2);

fn hdel(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.edit::<Hash>(args[1])?;
    cx.reply.integer(hash.map_or(0, |mut hash| {
        let removed = args[2..].iter().filter(|field| hash.remove(field));
        let removed = Fields::from_iter(removed.copied());
        record_if_any(&mut hash, "hdel", &removed);
        removed.len()
    }));
    Ok(())
}

/// The fields that a command has changed.
type Fields<'a> = SmallVec<[&'a [u8]; 8]>;

fn record_if_any(hash: &mut Edit<Hash>, event: &'static str, fields: &[&[u8]]) {
    if !fields.is_empty() {
        hash.record_fields(Event::hash(event), fields);
    }
}

command!("hincrby", arity 4, HASH, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE], hincrby,
    "key field increment", "Adds to the integer in a field.",
    element_at: 2);

fn hincrby(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.hash;
    let amount = args[3].integer()?;
    let mut hash = cx.db.edit_or_create::<Hash>(args[1])?;
    let old = hash.get(args[2]).map_or(Ok(0), |value| value.integer());
    let old = old.or(Err(Error::other("hash value is not an integer")))?;
    let new = old.checked_add(amount).ok_or(Error::Overflow)?;
    hash.insert_keeping_deadline(args[2], itoa::Buffer::new().format(new).as_bytes(), limit);
    hash.record_fields(Event::hash("hincrby"), [args[2]]);
    cx.reply.integer(new);
    Ok(())
}

command!("hincrbyfloat", arity 4, HASH, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    hincrbyfloat,
    "key field increment", "Adds to the decimal number in a field.",
    element_at: 2);

fn hincrbyfloat(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.hash;
    if args[3].float()?.is_infinite() {
        return Err(Error::other("value is NaN or Infinity"));
    }
    let mut hash = cx.db.edit_or_create::<Hash>(args[1])?;
    let old = hash.get(args[2]);
    let old = old.as_deref().unwrap_or(b"0");
    old.float()
        .or(Err(Error::other("hash value is not a float")))?;
    let new = add_decimals(old, args[3]).ok_or(Error::NotFinite)?;
    hash.insert_keeping_deadline(args[2], new.as_bytes(), limit);
    hash.record_fields(Event::hash("hincrbyfloat"), [args[2]]);
    let deadline = hash.deadline(args[2]);
    drop(hash);
    cx.db.feed_as(&[b"HSET", args[1], args[2], new.as_bytes()]);
    if let Some(deadline) = deadline {
        cx.db.feed_field_deadline(args[1], &args[2..3], deadline);
    }
    cx.reply.bulk(new);
    Ok(())
}

command!("hget", arity 3, HASH, READONLY | FAST, keys [at(1) READ], hget,
    "key field", "Returns the value of a field.",
    element_at: 2);

fn hget(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read::<Hash>(args[1])?;
    cx.reply
        .optional_bulk(hash.and_then(|hash| hash.get(args[2])));
    Ok(())
}

command!("hmget", arity -3, HASH, READONLY | FAST, keys [at(1) READ], hmget,
    "key field...", "Returns the values of several fields.");

fn hmget(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read::<Hash>(args[1])?;
    cx.reply.array(args.len() - 2);
    for field in &args[2..] {
        cx.reply
            .optional_bulk(hash.and_then(|hash| hash.get(field)));
    }
    Ok(())
}

command!("hexists", arity 3, HASH, READONLY | FAST, keys [at(1) INSPECT], hexists,
    "key field", "Tells whether a field exists.",
    element_at: 2);

fn hexists(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read::<Hash>(args[1])?;
    cx.reply
        .integer(hash.is_some_and(|hash| hash.get(args[2]).is_some()));
    Ok(())
}

command!("hstrlen", arity 3, HASH, READONLY | FAST, keys [at(1) INSPECT], hstrlen,
    "key field", "Returns the length of a field's value.",
    element_at: 2);

fn hstrlen(cx: &mut Context, args: Args) -> Result {
    let value = cx
        .db
        .read::<Hash>(args[1])?
        .and_then(|hash| hash.get(args[2]));
    cx.reply.integer(value.map_or(0, |value| value.len()));
    Ok(())
}

command!("hlen", arity 2, HASH, READONLY | FAST, keys [at(1) INSPECT], hlen,
    "key", "Counts the fields of a hash.");

fn hlen(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(cx.db.read(args[1])?.map_or(0, Hash::len));
    Ok(())
}

command!("hgetall", arity 2, HASH, READONLY | UNORDERED, keys [at(1) READ], hgetall,
    "key", "Returns all the fields of a hash with their values.");

fn hgetall(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read(args[1])?;
    cx.reply.map(hash.map_or(0, Hash::len));
    for (field, value) in hash.into_iter().flat_map(Hash::iter) {
        cx.reply.bulk(field);
        cx.reply.bulk(value);
    }
    Ok(())
}

command!("hkeys", arity 2, HASH, READONLY | UNORDERED, keys [at(1) READ], hkeys,
    "key", "Returns all the fields of a hash.");

fn hkeys(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read(args[1])?;
    let fields = hash
        .into_iter()
        .flat_map(Hash::iter)
        .map(|(field, _)| field);
    reply_elements(cx.reply, hash.map_or(0, Hash::len), fields);
    Ok(())
}

command!("hvals", arity 2, HASH, READONLY | UNORDERED, keys [at(1) READ], hvals,
    "key", "Returns all the values of a hash.");

fn hvals(cx: &mut Context, args: Args) -> Result {
    let hash = cx.db.read(args[1])?;
    let values = hash
        .into_iter()
        .flat_map(Hash::iter)
        .map(|(_, value)| value);
    reply_elements(cx.reply, hash.map_or(0, Hash::len), values);
    Ok(())
}

command!("hrandfield", arity -2, HASH, READONLY | RANDOM, keys [at(1) READ],
    elements::random::<Hash>,
    "key [count [WITHVALUES]]", "Returns fields at random. A negative count allows repeats.");
command!("hscan", arity -3, HASH, READONLY | RANDOM, keys [at(1) READ], elements::scan::<Hash>,
    "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
    "Lists the fields of a hash, a few at a time.");
