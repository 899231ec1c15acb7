//! The server itself: what it is, what it can do, and how it is doing.

mod acl;
mod command;
mod info;
mod memory;
mod monitor;
mod slow_log;
mod standalone;
mod syntax;
mod test_clock;

use super::Urgency;
use super::prelude::*;
pub use info::statistics;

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
    let (clock, now) = (&db.engine.clock, db.now());
    let spare = clock.spare_micros();
    // A command's millisecond is fixed. Once it is over, the spare ones belong to another.
    i128::from(now) * 1000 + i128::from(if clock.now() > now { 999 } else { spare })
}

command!("lolwut", arity -1, FAST, keys none, lolwut,
    "[VERSION version]", "Returns the server's version, without the art.");

fn lolwut(cx: &mut Context, args: Args) -> Result {
    if let [_, option, version, ..] = args
        && option.is("version")
    {
        version.integer()?;
    }
    let version = env!("CARGO_PKG_VERSION");
    cx.reply.verbatim(format!(
        "cachesrv ver. {version}, speaking as Redis ver. {REDIS_VERSION}\n"
    ));
    Ok(())
}

command!("shutdown", arity -1, ADMIN | NOSCRIPT | NO_MULTI | ALLOW_BUSY | ALONE, keys none,
    shutdown, "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Stops the server, after a snapshot if `save` is set.");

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
    let wants_save = has("save") || !(has("nosave") || cx.db.config().save.is_empty());
    if wants_save && cx.instance.snapshots.has_file() {
        let is_saved = cx.instance.save(&mut cx.db).is_ok();
        if !is_saved && !has("force") {
            return Err(Error::other("Errors trying to SHUTDOWN. Check logs."));
        }
    }
    cx.instance.snapshots.close();
    // Success has no reply: the connection just ends.
    cx.session.is_closing = true;
    cx.instance.stop(Urgency::Immediate);
    Ok(())
}
