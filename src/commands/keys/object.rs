//! How a key is stored and used.

use crate::commands::prelude::*;
use crate::keyspace::{Entry, Meter};
use crate::number::parse_integer;

/// Replies with what `describe` writes about a key, or with null if there is none.
fn describe(
    cx: &mut Context,
    key: &[u8],
    describe: impl FnOnce(&Entry, Meter, &mut Reply) -> Result,
) -> Result {
    let meter = cx.db.meter();
    match cx.db.peek(key) {
        Some(entry) => return describe(entry, meter, cx.reply),
        None => cx.reply.null(),
    }
    Ok(())
}

fn untracked(reason: &str) -> Error {
    Error::other(format!(
        "{reason} Please note that when switching between policies at runtime LRU and LFU data \
         will take some time to adjust."
    ))
}

command!("object|encoding", arity 3, GENERIC, READONLY | RANDOM, keys [at(2) INSPECT], encoding,
    "key", "Returns the name that Redis has for the nearest of its storage forms.");

fn encoding(cx: &mut Context, args: Args) -> Result {
    describe(cx, args[2], |entry, _, reply| {
        reply.bulk(encoding_of(entry));
        Ok(())
    })
}

pub fn encoding_of(entry: &Entry) -> &'static str {
    const LONGEST_EMBEDDED: usize = 44;
    match (entry.value(), entry.string()) {
        (Some(value), _) => value.encoding(),
        (_, Some(text)) if parse_integer(&text).is_some() => "int",
        (_, Some(text)) if text.len() <= LONGEST_EMBEDDED => "embstr",
        _ => "raw",
    }
}

command!("object|refcount", arity 3, GENERIC, READONLY | RANDOM, keys [at(2) INSPECT], refcount,
    "key", "Returns 1 for a key that exists: no two keys share a value.");

fn refcount(cx: &mut Context, args: Args) -> Result {
    describe(cx, args[2], |_, _, reply| {
        reply.integer(1);
        Ok(())
    })
}

command!("object|idletime", arity 3, GENERIC, READONLY | RANDOM, keys [at(2) INSPECT], idletime,
    "key", "Returns the seconds since a key was used, unless the policy is LFU or adaptive.");

fn idletime(cx: &mut Context, args: Args) -> Result {
    let reason = "An LFU maxmemory policy is selected, idle time not tracked.";
    describe(cx, args[2], |entry, meter, reply| {
        reply.integer(
            meter
                .idle_time(entry.usage())
                .ok_or_else(|| untracked(reason))?
                / 1000,
        );
        Ok(())
    })
}

command!("object|freq", arity 3, GENERIC, READONLY | RANDOM, keys [at(2) INSPECT], freq,
    "key", "Returns how often a key is used, if the policy is LFU or adaptive.");

fn freq(cx: &mut Context, args: Args) -> Result {
    let reason = "An LFU maxmemory policy is not selected, access frequency not tracked.";
    describe(cx, args[2], |entry, meter, reply| {
        reply.integer(
            meter
                .frequency(entry.usage())
                .ok_or_else(|| untracked(reason))?,
        );
        Ok(())
    })
}
