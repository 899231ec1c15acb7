//! CACHE.CLOCK, which lets a test in any language skip its waits.

use crate::clock::{LATEST, Millis};
use crate::commands::prelude::*;

// Time stands still within a transaction or script, so they cannot move it.
command!("cache.clock|advance", arity 3, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT, keys [],
    exclusive advance,
    "milliseconds", "Moves the server's clock forward. Needs `test-clock yes`.");
command!("cache.clock|freeze", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | EXCLUSIVE,
    keys [], |cx, _| adjust(cx, |db| db.engine.clock.freeze()),
    "", "Stops the server's clock, so that only ADVANCE moves it. Needs `test-clock yes`.");
command!("cache.clock|resume", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_FAULT | EXCLUSIVE,
    keys [], |cx, _| adjust(cx, |db| db.engine.clock.resume()),
    "", "Lets the server's clock run on from where it stands. Needs `test-clock yes`.");

fn advance(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let by = args[2].count()? as Millis;
    if by > LATEST - cx.db.now() {
        return Err(Error::other("the clock cannot go past the year 9999"));
    }
    adjust(cx, |db| db.advance_clock(by, exclusive))
}

fn adjust(cx: &mut Context, change: impl FnOnce(&mut Db)) -> Result {
    if !cx.db.config().test_clock {
        return Err(Error::other(
            "CACHE.CLOCK is for tests: start the server with --test-clock yes to allow it",
        ));
    }
    change(&mut cx.db);
    cx.db.read_clock();
    cx.db.engine.alarm.ring();
    cx.instance.snapshots.changed.notify_one();
    cx.reply.ok();
    Ok(())
}
