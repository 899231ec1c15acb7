//! The server itself: what it is, what it can do, and how it is doing.

mod command;
mod info;
mod memory;
mod syntax;

use super::prelude::*;

/// The Redis whose commands we have. Clients choose features by it.
pub const REDIS_VERSION: &str = "7.4.0";

command!("time", arity 1, FAST, keys none, time,
    "", "Returns the server's clock, as Unix seconds and microseconds.");

fn time(cx: &mut Context, _: Args) -> Result {
    let micros = unix_micros(&cx.db);
    cx.reply.array(2);
    cx.reply.bulk_integer(micros / 1_000_000);
    cx.reply.bulk_integer(micros % 1_000_000);
    Ok(())
}

fn unix_micros(db: &Db) -> i128 {
    i128::from(db.now()) * 1000 + i128::from(db.engine.clock.spare_micros())
}

command!("shutdown", arity -1, ADMIN | NOSCRIPT | NO_MULTI | ALLOW_BUSY | ALONE, keys none,
    shutdown, "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Stops the server.");

fn shutdown(cx: &mut Context, args: Args) -> Result {
    let has = |option| args[1..].iter().any(|arg| arg.is(option));
    let is_known = |arg: &&[u8]| {
        ["nosave", "save", "now", "force", "abort"]
            .iter()
            .any(|it| arg.is(it))
    };
    if !args[1..].iter().all(is_known)
        || (has("save") && has("nosave"))
        || (has("abort") && !args[1..].iter().all(|arg| arg.is("abort")))
    {
        return Err(Error::Syntax);
    }
    if has("abort") {
        return Err(Error::other("No shutdown in progress."));
    }
    tracing::info!("Stopping, as {} asked", cx.session.client.endpoints.remote);
    // Success has no reply: the connection just ends.
    cx.session.is_closing = true;
    cx.instance.stop();
    Ok(())
}

impl Reply {
    /// Writes the name of a map's entry, whose value comes next.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.bulk(name);
        self
    }
}
