//! CACHE.GET, CACHE.SET and CACHE.RELEASE.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::clock::{Millis, NEVER};
use crate::commands::expiry::TtlOption;
use crate::commands::prelude::*;
use crate::config::{LONGEST_LEASE, percentage};
use crate::engine::lease_memory_cap;
use crate::keyspace::Expiry;
use crate::stampede::{History, Purpose, Token, is_stale, jittered};

#[derive(Default)]
struct GetOptions {
    lease: Option<Millis>,
    wait: Millis,
    stale: Millis,
}

impl GetOptions {
    fn parse(args: Args) -> Result<Self> {
        let (mut get, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"LEASE" => get.lease = Some(millis("LEASE", options.value()?, 1..=LONGEST_LEASE)?),
                b"WAIT" => get.wait = millis("WAIT", options.value()?, 0..=NEVER)?,
                b"STALE" => get.stale = millis("STALE", options.value()?, 0..=NEVER)?,
                _ => return Err(Error::Syntax),
            }
        }
        Ok(get)
    }

    fn lease_time(&self, db: &Db, key: &[u8]) -> Millis {
        self.lease
            .unwrap_or_else(|| db.protection(key).lease_time())
    }
}

fn millis(option: &str, arg: &[u8], range: RangeInclusive<Millis>) -> Result<Millis> {
    arg.integer_in(range.clone()).map_err(|_| {
        let bounds = match range.into_inner() {
            (least, NEVER) => format!("{least} or more"),
            (least, most) => format!("from {least} to {most}"),
        };
        Error::other(format!("{option} takes whole milliseconds, {bounds}"))
    })
}

fn reply_state(reply: &mut Reply, state: &str, value: Option<&[u8]>, token: Option<Token>) {
    reply.array(3);
    reply.bulk(state);
    reply.optional_bulk(value);
    reply.optional_bulk(token.map(|token| token.to_string()));
}

command!("cache.get", arity -2, STAMPEDE, FAST | BLOCKING | MAY_WRITE | TRACKED | MAY_MISS,
    keys [at(1) READ | UPDATE], get,
    "key [LEASE milliseconds] [WAIT milliseconds] [STALE milliseconds]",
    "Returns a state, a string and a token, which goes to the one caller that should load the key.",
    categories: categories!(WRITE | STRING));

fn get(cx: &mut Context, args: Args) -> Result {
    let (key, options, now) = (args[1], GetOptions::parse(&args[2..])?, cx.db.now());
    let Some(entry) = cx.db.entry(key) else {
        return get_missing(cx, key, &options);
    };
    let value = entry.string().ok_or(Error::WrongType)?;
    if is_stale(entry, options.stale, now) {
        return get_stale(cx, key, &options);
    }
    reply_state(cx.reply, "hit", Some(&value), None);
    Ok(())
}

fn get_stale(cx: &mut Context, key: &[u8], options: &GetOptions) -> Result {
    let (holder, length) = (cx.holder(), options.lease_time(&cx.db, key));
    let (state, token) = if cx.db.live_lease(key).is_some() {
        ("stale", None)
    } else {
        let token = cx.db.grant_lease(key, Purpose::Asked, length, &holder);
        // At the cap, a value that has not expired is a better answer than an error.
        (if token.is_some() { "refresh" } else { "hit" }, token)
    };
    cx.db.counters().stampede.stale_served += u64::from(state != "hit");
    reply_state(cx.reply, state, cx.db.peek_string(key)?, token);
    Ok(())
}

fn get_missing(cx: &mut Context, key: &[u8], options: &GetOptions) -> Result {
    let (holder, length) = (cx.holder(), options.lease_time(&cx.db, key));
    let answer = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
        // A plain write that may be older than a deletion is no answer to wait for.
        let is_in_doubt = db.is_in_doubt(key);
        if let Some(value) = db.peek_string(key)?.filter(|_| !is_in_doubt) {
            reply_state(reply, "hit", Some(value), None);
            db.excuse_miss(key);
        } else if db.live_lease(key).is_none() {
            let token = db.grant_lease(key, Purpose::Asked, length, &holder);
            reply_state(reply, "miss", None, Some(token.ok_or_else(|| at_cap(db))?));
        } else {
            return Ok(false);
        }
        Ok(true)
    };
    let patience = Duration::from_millis(options.wait.unsigned_abs());
    cx.answer_miss(key, patience, answer, |reply| {
        reply_state(reply, "busy", None, None)
    })
}

fn at_cap(db: &Db) -> Error {
    Error::other(format!(
        "too many leases: they may take {} bytes. Fill or release each one",
        lease_memory_cap(db.config())
    ))
}

command!("cache.set", arity -4, STAMPEDE, WRITE | DENYOOM | FAST, keys [at(1) UPDATE | WHOLE], set,
    "key value token [EX seconds | PX milliseconds] [JITTER percent]",
    "Writes a string that was loaded under a lease, unless the key has been changed or deleted since.",
    categories: categories!(STRING), on_oom: abandon_fill);

fn set(cx: &mut Context, args: Args) -> Result {
    let (key, mut options, now) = (args[1], Options(&args[4..]), cx.db.now());
    let rule = cx.db.use_rule(key);
    let (mut ttl, mut jitter) = (TtlOption::default(), rule.jitter.unwrap_or(0));
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"EX" | b"PX" => ttl.read(&option, &mut options)?,
            b"JITTER" => {
                let complaint = Error::other("JITTER takes a whole percentage, from 0 to 100");
                jitter = percentage(options.value()?).ok_or(complaint)?;
            }
            _ => return Err(Error::Syntax),
        }
    }
    let deadline = ttl.deadline(cx)?.or(rule.default_ttl.map(|ttl| now + ttl));
    let expiry = deadline.map_or(Expiry::Never, |it| Expiry::At(jittered(it, jitter, now)));
    if Token::parse(args[3]).is_some_and(|token| cx.db.accepts_token(key, token)) {
        cx.db.amend_history(key, History::vouch_for_write);
        // Like any write, this voids the key's tokens, so the first fill wins.
        cx.db.set_string(key, args[2], expiry, Event::SET);
        cx.db.feed_set(key, args[2], expiry);
        cx.reply.ok();
    } else {
        cx.db.counters().stampede.fills_refused += 1;
        cx.reply.null();
    }
    Ok(())
}

/// Releases the lease of a CACHE.SET that is refused, or its waiters would wait for nothing.
fn abandon_fill(db: &mut Db, args: Args) {
    if let Some(token) = Token::parse(args[3]) {
        db.release_lease(args[1], token);
    }
}

command!("cache.release", arity 3, STAMPEDE, FAST | MAY_WRITE, keys [at(1) UPDATE], release,
    "key token", "Gives up a lease, so that the next caller loads the key.",
    categories: categories!(WRITE | STRING));

fn release(cx: &mut Context, args: Args) -> Result {
    let token = Token::parse(args[2]);
    cx.reply
        .integer(token.is_some_and(|token| cx.db.release_lease(args[1], token)));
    Ok(())
}
