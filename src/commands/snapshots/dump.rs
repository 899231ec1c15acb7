//! One key's value in RDB form.

use crate::commands::prelude::*;
use crate::rdb::payload::{self, Payload};

command!("dump", arity 2, GENERIC, READONLY | RANDOM, keys [at(1) READ], dump,
    "key", "Returns a key's value in the form that RESTORE takes.");

fn dump(cx: &mut Context, args: Args) -> Result {
    let compresses = cx.db.config().rdbcompression;
    let entry = cx.db.entry(args[1]);
    cx.reply
        .optional_bulk(entry.map(|entry| payload::of_value(entry, compresses)));
    Ok(())
}

#[derive(Default)]
struct RestoreOptions {
    replaces: bool,
    is_absolute: bool,
    idle_seconds: Option<i64>,
    frequency: Option<u8>,
}

impl RestoreOptions {
    fn parse(args: Args) -> Result<Self> {
        let (mut parsed, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"REPLACE" => parsed.replaces = true,
                b"ABSTTL" => parsed.is_absolute = true,
                b"IDLETIME" if parsed.frequency.is_none() => match options.value()?.integer()? {
                    seconds @ 0.. => parsed.idle_seconds = Some(seconds),
                    _ => return Err(Error::other("Invalid IDLETIME value, must be >= 0")),
                },
                b"FREQ" if parsed.idle_seconds.is_none() => {
                    let complaint = Error::other("Invalid FREQ value, must be >= 0 and <= 255");
                    let frequency = options.value()?.integer()?.try_into();
                    parsed.frequency = Some(frequency.or(Err(complaint))?);
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(parsed)
    }
}

command!("restore", arity -4, GENERIC, WRITE | DENYOOM, keys [at(1) UPDATE | WHOLE], restore,
    "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
    "Creates a key from what DUMP returned, here or in Redis or Valkey.",
    categories: categories!(KEYSPACE | DANGEROUS));
command!("restore-asking", arity -4, SERVER, WRITE | DENYOOM | ASKING, keys [at(1) UPDATE | WHOLE],
    restore,
    "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
    "RESTORE, as the MIGRATE of a Redis in cluster mode sends it.",
    categories: categories!(KEYSPACE | DANGEROUS));

fn restore(cx: &mut Context, args: Args) -> Result {
    let (key, options, now) = (args[1], RestoreOptions::parse(&args[4..])?, cx.db.now());
    if !options.replaces && cx.db.contains(key) {
        return Err(Error::coded("BUSYKEY Target key name already exists."));
    }
    let deadline = match args[2].integer()? {
        ..0 => return Err(Error::other("Invalid TTL value, must be >= 0")),
        0 => None,
        time if options.is_absolute => Some(time),
        ttl => Some(now.checked_add(ttl).ok_or(Error::ExpireTime("restore"))?),
    };
    let unsealed = Error::other("DUMP payload version or checksum are wrong");
    let payload = Payload::open(args[3]).or(Err(unsealed))?;
    let mut value = payload
        .value(&cx.db.config().packing)
        .or(Err(Error::other("Bad data format")))?;

    if !cx.db.is_replaying() {
        value.remove_expired(now);
    }
    if value.must_be_deleted() || deadline.is_some_and(|deadline| cx.db.has_passed(deadline)) {
        cx.db.remove(key);
        cx.db.feed_if_changed(&[b"DEL", key]);
    } else {
        let idle_time = options.idle_seconds.map(|it| it.saturating_mul(1000));
        let usage = cx.db.meter().restored(idle_time, options.frequency);
        cx.db
            .restore(key, value, deadline, usage, Event::generic("restore"));
        cx.db.feed_restored(key);
    }
    cx.reply.ok();
    Ok(())
}
