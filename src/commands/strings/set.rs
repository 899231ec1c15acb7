//! Writing whole strings.

use super::comparison::Comparison;
use crate::commands::expiry::{TimeForm, TtlOption};
use crate::commands::prelude::*;
use crate::dispatch::key_specs::Access;
use crate::keyspace::Expiry;

#[derive(Clone, Copy, PartialEq)]
enum Condition<'a> {
    Absent,
    Present,
    Compares(Comparison, &'a [u8]),
}

#[derive(Default)]
struct SetOptions<'a> {
    condition: Option<Condition<'a>>,
    ttl: TtlOption<'a>,
    keeps_ttl: bool,
    returns_old: bool,
}

impl<'a> SetOptions<'a> {
    #[inline]
    fn parse(args: Args<'a>) -> Result<Self> {
        let (mut set, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"NX" => set.require(Condition::Absent)?,
                b"XX" => set.require(Condition::Present)?,
                b"GET" => set.returns_old = true,
                b"KEEPTTL" if !set.ttl.is_given() => set.keeps_ttl = true,
                option => match Comparison::named(option) {
                    Some(it) => set.require(Condition::Compares(it, options.value()?))?,
                    None if set.keeps_ttl => return Err(Error::Syntax),
                    None => set.ttl.read(option, &mut options)?,
                },
            }
        }
        Ok(set)
    }

    /// A condition may be repeated, but not mixed with another.
    fn require(&mut self, condition: Condition<'a>) -> Result {
        match (self.condition.replace(condition), condition) {
            (Some(Condition::Compares(earlier, _)), Condition::Compares(it, _))
                if earlier == it =>
            {
                Ok(())
            }
            (Some(earlier), _) if earlier != condition => Err(Error::Syntax),
            _ => Ok(()),
        }
    }

    /// `deadline` is that of the TTL option.
    #[inline]
    fn expiry(&self, deadline: Option<i64>) -> Expiry {
        match deadline {
            Some(deadline) => Expiry::At(deadline),
            None if self.keeps_ttl => Expiry::Keep,
            None => Expiry::Never,
        }
    }
}

impl Condition<'_> {
    fn holds(self, db: &mut Db, key: &[u8]) -> Result<bool> {
        Ok(match self {
            Self::Absent => !db.contains(key),
            Self::Present => db.contains(key),
            Self::Compares(comparison, operand) => {
                comparison.holds(db.peek_string(key)?, operand)?
            }
        })
    }
}

command!("set", arity -3, STRING, WRITE | DENYOOM | CHEAP, keys [at(1) READ | UPDATE], set,
    "key value [NX | XX | IFEQ old | IFNE old | IFDEQ digest | IFDNE digest] [GET] \
     [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
    "Writes a string, perhaps with a TTL or only under a condition.",
    access_by: access_of_set);

fn access_of_set(args: Args) -> Access {
    let has = |option| args[3..].iter().any(|arg| arg.is(option));
    match (
        has("get"),
        ["ifeq", "ifne", "ifdeq", "ifdne"].into_iter().any(has),
    ) {
        (true, _) => Access::READ | Access::UPDATE,
        (_, true) => Access::UPDATE,
        _ => Access::UPDATE | Access::WHOLE,
    }
}

fn set(cx: &mut Context, args: Args) -> Result {
    let (key, options) = (args[1], SetOptions::parse(&args[3..])?);
    let expiry = options.expiry(options.ttl.deadline_of(cx, key)?);
    let is_refill = options.condition == Some(Condition::Absent) && cx.is_said_to_be_absent(key);
    if options.returns_old {
        cx.reply
            .optional_bulk(cx.db.string(key)?.filter(|_| !is_refill));
    }
    let goes_ahead = is_refill
        || options
            .condition
            .map_or(Ok(true), |it| it.holds(&mut cx.db, key))?;
    if goes_ahead {
        cx.db.set_string(key, args[2], expiry, Event::SET);
        cx.db.feed_set(key, args[2], expiry);
    } else if options.condition == Some(Condition::Absent) {
        cx.db.trace_refused_fill(key);
    }
    if options.condition == Some(Condition::Absent) && !options.ttl.is_given() {
        cx.db.trace_claim(key, goes_ahead.then_some(args[2]));
    }
    match (options.returns_old, goes_ahead) {
        (true, _) => {}
        (false, true) => cx.reply.ok(),
        (false, false) => cx.reply.null(),
    }
    Ok(())
}

command!("setnx", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) INSERT | WHOLE], msetnx,
    "key value", "Writes a string if the key does not exist.");
command!("msetnx", arity -3, STRING, WRITE | DENYOOM, keys [pairs(1) INSERT | WHOLE], msetnx,
    "(key value)...", "Writes several strings if none of the keys exists.");

fn msetnx(cx: &mut Context, args: Args) -> Result {
    let pairs = pairs(cx, args)?;
    let are_all_absent = pairs
        .iter()
        .all(|[key, _]| !cx.db.contains(key) || cx.is_said_to_be_absent(key));
    if are_all_absent {
        set_all(&mut cx.db, pairs);
        // A rule may have let it write over a key.
        cx.db.feed_with(&[b"MSET"], &args[1..]);
    }
    if let [[key, value]] = pairs {
        cx.db.trace_claim(key, are_all_absent.then_some(value));
        if !are_all_absent {
            cx.db.trace_refused_fill(key);
        }
    }
    cx.reply.integer(are_all_absent);
    Ok(())
}

command!("mset", arity -3, STRING, WRITE | DENYOOM, keys [pairs(1) UPDATE | WHOLE], mset,
    "(key value)...", "Writes several strings at once.",
    routing: &["multi_shard", "all_succeeded"]);

fn mset(cx: &mut Context, args: Args) -> Result {
    let pairs = pairs(cx, args)?;
    set_all(&mut cx.db, pairs);
    cx.reply.ok();
    Ok(())
}

command!("msetex", arity -4, STRING, WRITE | DENYOOM, keys [counted_pairs(1) UPDATE | WHOLE],
    msetex,
    "numkeys (key value)... [NX | XX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | \
     PXAT unix-time-milliseconds | KEEPTTL]",
    "Writes several strings with one TTL, perhaps only if none or all of the keys exist.",
    routing: &["multi_shard", "all_succeeded"]);

fn msetex(cx: &mut Context, args: Args) -> Result {
    let count = args[1].integer_in(1..=i32::MAX.into());
    let count = count.or(Err(Error::other("invalid numkeys value")))? as usize;
    let (pairs, options) = (args[2..].split_at_checked(2 * count))
        .ok_or(Error::other("wrong number of key-value pairs"))?;
    let (pairs, options) = (pairs.as_chunks().0, SetOptions::parse(options)?);
    if options.returns_old || matches!(options.condition, Some(Condition::Compares(..))) {
        return Err(Error::Syntax);
    }
    options.ttl.deadline(cx)?;
    let goes_ahead = pairs.iter().all(|[key, _]| match options.condition {
        Some(Condition::Absent) => !cx.db.contains(key) || cx.is_said_to_be_absent(key),
        Some(_) => cx.db.contains(key),
        None => true,
    });
    for [key, value] in pairs.iter().filter(|_| goes_ahead) {
        // Each key has its own jitter.
        let expiry = options.expiry(options.ttl.deadline_of(cx, key)?);
        cx.db.set_string(key, value, expiry, Event::SET);
        cx.db.announce_expiry_first();
        cx.db.feed_set(key, value, expiry);
    }
    cx.reply.integer(goes_ahead);
    Ok(())
}

fn pairs<'a>(cx: &Context, args: Args<'a>) -> Result<&'a [[&'a [u8]; 2]]> {
    match args[1..].as_chunks() {
        (pairs, []) => Ok(pairs),
        _ => Err(Error::Arity(cx.command.name)),
    }
}

fn set_all(db: &mut Db, pairs: &[[&[u8]; 2]]) {
    pairs
        .iter()
        .for_each(|[key, value]| db.set_string(key, value, Expiry::Never, Event::SET));
}

command!("setex", arity 4, STRING, WRITE | DENYOOM | CHEAP, keys [at(1) UPDATE | WHOLE],
    |cx, args| set_with_ttl(cx, args, TimeForm::SECONDS),
    "key seconds value", "Writes a string with a TTL in seconds.");
command!("psetex", arity 4, STRING, WRITE | DENYOOM | CHEAP, keys [at(1) UPDATE | WHOLE],
    |cx, args| set_with_ttl(cx, args, TimeForm::MILLIS),
    "key milliseconds value", "Writes a string with a TTL in milliseconds.");

fn set_with_ttl(cx: &mut Context, args: Args, form: TimeForm) -> Result {
    let deadline = form.with_jitter(cx, args[1], form.positive_deadline(cx, args[2])?);
    cx.db
        .set_string(args[1], args[3], Expiry::At(deadline), Event::SET);
    cx.db.feed_set(args[1], args[3], Expiry::At(deadline));
    cx.reply.ok();
    Ok(())
}

command!("getset", arity 3, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE], getset,
    "key value", "Writes a string and returns the old one.");

fn getset(cx: &mut Context, args: Args) -> Result {
    cx.reply.optional_bulk(cx.db.string(args[1])?);
    cx.db
        .set_string(args[1], args[2], Expiry::Never, Event::SET);
    Ok(())
}
