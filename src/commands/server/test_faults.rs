//! CACHE.FAULT, which lets a test in any language make the cache slow, failing or gone.

use std::time::Duration;

use crate::commands::prelude::*;
use crate::config::percentage;
use crate::dispatch::Faults;
use crate::fault::{Fault, FaultId, FaultStatus, InvalidFault};

command!("cache.fault|add", arity -3, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | ANYTIME,
    keys [], exclusive add,
    "(DELAY milliseconds | ERROR text | MISS | DISCONNECT (BEFORE | AFTER)) [COMMAND name] [KEY pattern] [RATE percent] [TIMES count]",
    "Makes the requests that match go wrong, and returns an id. Needs `test-faults yes`.");

fn add(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let faults = faults(cx)?;
    let added = parse(Options(&args[2..])).and_then(|fault| faults.add(fault, exclusive));
    let FaultId(id) = added.map_err(|cause| Error::other(cause.to_string()))?;
    cx.reply.integer(id);
    cx.review_modes();
    Ok(())
}

fn parse(mut words: Options) -> Result<Fault, InvalidFault> {
    let invalid = |cause: &str| InvalidFault(cause.into());
    let mut fault = match words.next_keyword().as_deref() {
        Some(b"DELAY") => {
            let millis = words.value().and_then(Arg::count);
            let millis = millis.or(Err(invalid("DELAY takes whole milliseconds, 0 or more")))?;
            Fault::delay(Duration::from_millis(millis as u64))
        }
        Some(b"ERROR") => Fault::error(&String::from_utf8_lossy(words.value().unwrap_or_default())),
        Some(b"MISS") => Fault::miss(),
        Some(b"DISCONNECT") => match words.next_keyword().as_deref() {
            Some(b"BEFORE") => Fault::disconnect_before(),
            Some(b"AFTER") => Fault::disconnect_after(),
            _ => return Err(invalid("DISCONNECT takes BEFORE or AFTER")),
        },
        _ => return Err(invalid("it must be DELAY, ERROR, MISS or DISCONNECT")),
    };
    while let Ok(option) = words.value() {
        let complain = |cause: &str| InvalidFault(format!("'{}' {cause}", option.shown()));
        let value = words.value().map_err(|_| complain("needs a value"));
        fault = match &*option.keyword() {
            b"COMMAND" if fault.command.is_none() => fault.command(&value?.shown()),
            b"KEY" if fault.key.is_none() => fault.key(value?),
            // A value that can't be read is refused like one that is out of range.
            b"RATE" if fault.rate.is_none() => fault.rate(percentage(value?).unwrap_or(u8::MAX)),
            b"TIMES" if fault.times.is_none() => fault.times(value?.count().unwrap_or(0) as u64),
            b"COMMAND" | b"KEY" | b"RATE" | b"TIMES" => return Err(complain("is given twice")),
            _ => {
                let cause = "is not COMMAND, KEY, RATE or TIMES. A text with spaces needs quotes";
                return Err(complain(cause));
            }
        };
    }
    Ok(fault)
}

command!("cache.fault|list", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | ANYTIME,
    keys [], list,
    "", "Returns the faults in the order in which they are tried, with how often each has fired.");

fn list(cx: &mut Context, _: Args) -> Result {
    let (faults, reply) = (faults(cx)?.list(), &mut *cx.reply);
    reply.array(faults.len());
    for FaultStatus { id, fault, fired } in faults {
        reply.map(7);
        reply.field("id").integer(id.0);
        reply.field("fault").bulk(fault.effect.to_string());
        reply.field("command").optional_bulk(fault.command);
        reply.field("key").optional_bulk(fault.key);
        for (name, number) in [("rate", fault.rate.map(u64::from)), ("times", fault.times)] {
            match number {
                Some(number) => reply.field(name).integer(number),
                None => reply.field(name).null(),
            }
        }
        reply.field("fired").integer(fired);
    }
    Ok(())
}

command!("cache.fault|del", arity 3, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | ANYTIME,
    keys [], exclusive del,
    "id", "Removes a fault.");

fn del(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let (faults, id) = (faults(cx)?, args[2].integer()?);
    let was_there = faults.remove(|it| it.0.cast_signed() == id, &cx.db, exclusive);
    cx.reply.integer(was_there);
    Ok(())
}

command!("cache.fault|clear", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | ANYTIME,
    keys [], exclusive clear,
    "", "Removes all faults.");

fn clear(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    faults(cx)?.remove(|_| true, &cx.db, exclusive);
    cx.reply.ok();
    Ok(())
}

command!("cache.fault|seed", arity 3, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | ANYTIME,
    keys [], seed,
    "seed", "Starts the random numbers of RATE afresh, so that the same requests are hit again.");

fn seed(cx: &mut Context, args: Args) -> Result {
    faults(cx)?.seed(args[2].integer()?.cast_unsigned());
    cx.reply.ok();
    Ok(())
}

fn faults<'a>(cx: &Context<'a>) -> Result<&'a Faults> {
    let advice = "CACHE.FAULT is for tests: start the server with --test-faults yes to allow it";
    let is_allowed = cx.db.config().test_faults;
    (is_allowed.then_some(&cx.instance.faults)).ok_or(Error::other(advice))
}
