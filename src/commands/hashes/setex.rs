//! HSETEX, which is also how Redis 8 and Valkey pass on HINCRBYFLOAT.

use super::deadlines::LATEST_DEADLINE;
use crate::commands::prelude::*;
use crate::keyspace::Expiry;
use crate::values::hash::Hash;

struct SetOptions<'a> {
    /// Whether all the fields must exist, or none.
    must_exist: Option<bool>,
    expiry: Expiry,
    pairs: &'a [[&'a [u8]; 2]],
}

impl<'a> SetOptions<'a> {
    fn parse(args: Args<'a>, now: i64) -> Result<Self> {
        let (mut must_exist, mut expiry, mut pairs) = (None, None, None);
        let mut options = Options(&args[2..]);
        while let Some(option) = options.0.split_off_first() {
            let keyword = option.keyword();
            let complaint = match &*keyword {
                b"FIELDS" if pairs.is_some() => "FIELDS keyword specified multiple times",
                b"FIELDS" => {
                    pairs = Some(take_pairs(&mut options)?);
                    continue;
                }
                b"FNX" | b"FXX" if must_exist.is_some() => {
                    "Only one of FXX or FNX arguments can be specified"
                }
                b"FNX" | b"FXX" => {
                    must_exist = Some(option.is("fxx"));
                    continue;
                }
                b"EX" | b"PX" | b"EXAT" | b"PXAT" | b"KEEPTTL" if expiry.is_some() => {
                    "Only one of EX, PX, EXAT, PXAT or KEEPTTL arguments can be specified"
                }
                b"KEEPTTL" => {
                    expiry = Some(Expiry::Keep);
                    continue;
                }
                form @ (b"EX" | b"PX" | b"EXAT" | b"PXAT") => {
                    let time = options
                        .value()
                        .or(Err(Error::other("missing expire time")))?;
                    expiry = Some(Expiry::At(deadline(form, time, now)?));
                    continue;
                }
                _ => {
                    return Err(Error::other(format!(
                        "unknown argument: {}",
                        option.shown()
                    )));
                }
            };
            return Err(Error::other(complaint));
        }
        Ok(Self {
            must_exist,
            expiry: expiry.unwrap_or(Expiry::Never),
            pairs: pairs.ok_or(Error::other("missing FIELDS argument"))?,
        })
    }
}

fn take_pairs<'a>(options: &mut Options<'a>) -> Result<&'a [[&'a [u8]; 2]]> {
    let count = options.value()?.at_least(1, "invalid number of fields")?;
    let words = options.0.split_off(..count.saturating_mul(2));
    Ok((words.ok_or(Error::other("wrong number of arguments"))?)
        .as_chunks()
        .0)
}

fn deadline(form: &[u8], time: &[u8], now: i64) -> Result<i64> {
    let unit = if form.starts_with(b"E") { 1000 } else { 1 };
    let origin = if form.ends_with(b"AT") { 0 } else { now };
    match time.integer()? {
        ..0 => Err(Error::other("invalid expire time, must be >= 0")),
        time => Some(time.saturating_mul(unit).saturating_add(origin))
            .filter(|it| *it <= LATEST_DEADLINE)
            .ok_or(Error::ExpireTime("hsetex")),
    }
}

command!("hsetex", arity -6, HASH, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], hsetex,
    "key [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | \
     PXAT unix-time-milliseconds | KEEPTTL] FIELDS numfields (field value)...",
    "Sets fields of a hash, and their TTL.");

fn hsetex(cx: &mut Context, args: Args) -> Result {
    let (key, options) = (args[1], SetOptions::parse(args, cx.db.now())?);
    let fields = || options.pairs.iter().map(|[field, _]| *field);
    let hash = cx.db.peek_as::<Hash>(key)?;
    let exists = |field| hash.is_some_and(|hash| hash.get(field).is_some());
    if (options.must_exist).is_some_and(|must| fields().any(|it| exists(it) != must)) {
        cx.reply.integer(0);
        return Ok(());
    }
    let has_passed = matches!(options.expiry, Expiry::At(time) if cx.db.has_passed(time));
    let mut hash = cx.db.edit_or_create::<Hash>(key)?;
    for [field, value] in options.pairs {
        match options.expiry {
            _ if has_passed => _ = hash.remove(field),
            Expiry::Never => _ = hash.insert(field, value),
            Expiry::Keep => _ = hash.insert_keeping_deadline(field, value),
            Expiry::At(time) => {
                hash.insert(field, value);
                hash.set_deadline(field, Some(time));
            }
        }
    }
    hash.record(Event::hash("hset"));
    if let Expiry::At(_) = options.expiry {
        hash.record(Event::hash(if has_passed { "hdel" } else { "hexpire" }));
    }
    let deadlines = Vec::from_iter(fields().filter_map(|it| Some((it, hash.deadline(it)?))));
    drop(hash);
    if has_passed {
        cx.db.feed_with(&[b"HDEL", key], &Vec::from_iter(fields()));
    } else {
        (cx.db).feed_with(&[b"HSET", key], options.pairs.as_flattened());
    }
    for (field, deadline) in deadlines {
        cx.db.feed_field_deadline(key, &[field], deadline);
    }
    cx.reply.integer(1);
    Ok(())
}
