//! The expiry of single fields.

use super::{Fields, record_if_any};
use crate::commands::expiry::TimeForm;
use crate::commands::prelude::*;
use crate::values::hash::Hash;

const NO_FIELD: i64 = -2;
const NO_DEADLINE: i64 = -1;
const REFUSED: i64 = 0;
const CHANGED: i64 = 1;
const DELETED: i64 = 2;

/// The latest that Redis accepts, and can load from a snapshot.
const LATEST_DEADLINE: i64 = (1 << 46) - 1;

command!("hexpire", arity -6, HASH, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::SECONDS),
    "key seconds [NX | XX | GT | LT] FIELDS numfields field...", "Gives fields a TTL in seconds.");
command!("hpexpire", arity -6, HASH, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::MILLIS),
    "key milliseconds [NX | XX | GT | LT] FIELDS numfields field...",
    "Gives fields a TTL in milliseconds.");
command!("hexpireat", arity -6, HASH, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::UNIX_SECONDS),
    "key unix-time-seconds [NX | XX | GT | LT] FIELDS numfields field...",
    "Makes fields expire at a Unix time in seconds.");
command!("hpexpireat", arity -6, HASH, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::UNIX_MILLIS),
    "key unix-time-milliseconds [NX | XX | GT | LT] FIELDS numfields field...",
    "Makes fields expire at a Unix time in milliseconds.");

/// Unlike a key's TTL, a field's may be zero.
pub fn field_deadline(cx: &Context, time: &[u8], form: TimeForm) -> Result<i64> {
    match time.integer()? {
        ..0 => Err(Error::other("invalid expire time, must be >= 0")),
        time => Some(form.deadline(cx, time)?)
            .filter(|deadline| *deadline <= LATEST_DEADLINE)
            .ok_or(Error::ExpireTime(cx.command.name)),
    }
}

fn expire(cx: &mut Context, args: Args, form: TimeForm) -> Result {
    cx.db.peek_as::<Hash>(args[1])?;
    let deadline = field_deadline(cx, args[2], form)?;
    let (condition, fields) = condition_and_fields(&args[3..])?;
    let has_passed = cx.db.has_passed(deadline);
    let (mut hash, mut changed) = (cx.db.edit::<Hash>(args[1])?, Fields::new());
    cx.reply.array(fields.len());
    for field in fields {
        let outcome = match &mut hash {
            Some(hash) if hash.get(field).is_some() => {
                if condition.is_some_and(|it| !it.allows(hash.deadline(field), deadline)) {
                    REFUSED
                } else if has_passed {
                    hash.remove(field);
                    DELETED
                } else {
                    hash.set_deadline(field, Some(deadline));
                    CHANGED
                }
            }
            _ => NO_FIELD,
        };
        changed.extend((outcome > REFUSED).then_some(*field));
        cx.reply.integer(outcome);
    }
    if let Some(mut hash) = hash.filter(|_| !changed.is_empty()) {
        let event = if has_passed { "hdel" } else { "hexpire" };
        hash.record_fields(Event::hash(event), &changed);
    }
    if has_passed && !changed.is_empty() {
        cx.db.feed_with(&[b"HDEL", args[1]], &changed);
    } else {
        cx.db.feed_field_deadline(args[1], &changed, deadline);
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    HasNone,
    HasOne,
    Later,
    Earlier,
}

impl Condition {
    fn allows(self, old: Option<i64>, new: i64) -> bool {
        match self {
            Self::HasNone => old.is_none(),
            Self::HasOne => old.is_some(),
            Self::Later => old.is_some_and(|old| new > old),
            Self::Earlier => old.is_none_or(|old| new < old),
        }
    }
}

/// Reads `[NX | XX | GT | LT]` and `FIELDS numfields field...`, in either order.
fn condition_and_fields(mut args: Args<'_>) -> Result<(Option<Condition>, Args<'_>)> {
    let (mut condition, mut fields, mut is_ambiguous) = (None, None, false);
    while let Some(option) = args.split_off_first() {
        let given = match &*option.keyword() {
            b"NX" => Condition::HasNone,
            b"XX" => Condition::HasOne,
            b"GT" => Condition::Later,
            b"LT" => Condition::Earlier,
            b"FIELDS" if fields.is_some() => {
                return Err(Error::other("FIELDS keyword specified multiple times"));
            }
            b"FIELDS" => {
                fields = Some(take_fields(&mut args)?);
                continue;
            }
            _ => {
                return Err(Error::other(format!(
                    "unknown argument: {}",
                    option.shown()
                )));
            }
        };
        is_ambiguous |= condition
            .replace(given)
            .is_some_and(|earlier| earlier != given);
    }
    let fields = fields.ok_or(Error::other("missing FIELDS argument"))?;
    if is_ambiguous {
        return Err(Error::other("Multiple condition flags specified"));
    }
    Ok((condition, fields))
}

fn take_fields<'a>(args: &mut Args<'a>) -> Result<Args<'a>> {
    let [count, _, ..] = args else {
        return Err(Error::other(
            "FIELDS requires at least numfields and one field argument",
        ));
    };
    let count = count.at_least(1, "Parameter `numFields` should be greater than 0")?;
    let taken = args
        .split_off(..=count)
        .ok_or(Error::other("wrong number of arguments"))?;
    Ok(&taken[1..])
}

command!("httl", arity -5, HASH, READONLY | FAST | RANDOM, keys [at(1) READ],
    |cx, args| report(cx, args, TimeForm::SECONDS),
    "key FIELDS numfields field...", "Returns the TTLs of fields in seconds.");
command!("hpttl", arity -5, HASH, READONLY | FAST | RANDOM, keys [at(1) READ],
    |cx, args| report(cx, args, TimeForm::MILLIS),
    "key FIELDS numfields field...", "Returns the TTLs of fields in milliseconds.");
command!("hexpiretime", arity -5, HASH, READONLY | FAST, keys [at(1) READ],
    |cx, args| report(cx, args, TimeForm::UNIX_SECONDS),
    "key FIELDS numfields field...", "Returns when fields expire, in Unix seconds.");
command!("hpexpiretime", arity -5, HASH, READONLY | FAST, keys [at(1) READ],
    |cx, args| report(cx, args, TimeForm::UNIX_MILLIS),
    "key FIELDS numfields field...", "Returns when fields expire, in Unix milliseconds.");

/// Replies with deadlines in this form, rounded up.
fn report(cx: &mut Context, args: Args, TimeForm { unit, is_relative }: TimeForm) -> Result {
    let origin = if is_relative { cx.db.now() } else { 0 };
    let hash = cx.db.read::<Hash>(args[1])?;
    let fields = listed_fields(args)?;
    cx.reply.array(fields.len());
    for field in fields {
        let deadline = deadline_of(hash, field);
        cx.reply
            .integer(deadline.map_or_else(|code| code, |at| (at - origin + unit - 1) / unit));
    }
    Ok(())
}

command!("hpersist", arity -5, HASH, WRITE | FAST, keys [at(1) UPDATE], hpersist,
    "key FIELDS numfields field...", "Takes the TTL off fields.");

fn hpersist(cx: &mut Context, args: Args) -> Result {
    let mut hash = cx.db.edit::<Hash>(args[1])?;
    let (fields, mut changed) = (listed_fields(args)?, Fields::new());
    cx.reply.array(fields.len());
    for field in fields {
        let deadline = deadline_of(hash.as_deref(), field);
        if let (Ok(_), Some(hash)) = (deadline, &mut hash) {
            hash.set_deadline(field, None);
            changed.push(field);
        }
        cx.reply.integer(deadline.err().unwrap_or(CHANGED));
    }
    if let Some(hash) = &mut hash {
        record_if_any(hash, "hpersist", &changed);
    }
    Ok(())
}

/// A field's deadline, or the code that says why it has none.
fn deadline_of(hash: Option<&Hash>, field: &[u8]) -> Result<i64, i64> {
    let hash = hash
        .filter(|hash| hash.get(field).is_some())
        .ok_or(NO_FIELD)?;
    hash.deadline(field).ok_or(NO_DEADLINE)
}

/// Reads `command key FIELDS numfields field...`.
pub fn listed_fields(args: Args<'_>) -> Result<Args<'_>> {
    if !args[2].is("FIELDS") {
        let complaint = "Mandatory argument FIELDS is missing or not at the right position";
        return Err(Error::other(complaint));
    }
    if args[3].at_least(1, "Number of fields must be a positive integer")? != args.len() - 4 {
        return Err(Error::other(
            "The `numfields` parameter must match the number of arguments",
        ));
    }
    Ok(&args[4..])
}
