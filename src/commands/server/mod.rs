//! The server itself: what it is, what it can do, and how it is doing.

mod acl;
mod command;
mod command_docs;
mod hot_keys;
mod info;
mod latency;
mod memory;
mod modules;
mod monitor;
mod slow_log;
mod syntax;
mod test_clock;
mod test_faults;

use super::prelude::*;
use crate::lua::Urgency;
use crate::version::REDIS_VERSION;
pub use info::statistics;

command!("time", arity 1, SERVER, FAST | ANYTIME | RANDOM, keys [], time,
    "", "Returns the server's clock, as Unix seconds and microseconds.");

fn time(cx: &mut Context, _: Args) -> Result {
    let micros = cx.now_micros();
    cx.reply.array(2);
    cx.reply.bulk_integer(micros / 1_000_000);
    cx.reply.bulk_integer(micros % 1_000_000);
    Ok(())
}

command!("lolwut", arity -1, SERVER, FAST | READONLY, keys [], lolwut,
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

command!("shutdown", arity -1, SERVER,
    ADMIN | NOSCRIPT | NO_MULTI | ALLOW_BUSY | ANYTIME | EXCLUSIVE, keys [], shutdown,
    "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Stops the server, after a snapshot if `save` is set.");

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
    // A snapshot taken beside a running script would hold half of its work.
    let exclusive = (!has("nosave"))
        .then(|| cx.exclusive_unless_busy())
        .transpose()?;
    if has("abort") {
        return Err(Error::other("No shutdown in progress."));
    }
    tracing::info!("Stopping, as {} asked", cx.session.client.endpoints.remote);
    let wants_save = has("save") || !cx.db.config().save.is_empty();
    if let Some(exclusive) = exclusive.filter(|_| wants_save && cx.instance.snapshots.has_file()) {
        let is_saved = cx.instance.save(&mut cx.db, exclusive).is_ok();
        if !is_saved && !has("force") {
            return Err(Error::other("Errors trying to SHUTDOWN. Check logs."));
        }
    }
    if has("now") {
        cx.instance.snapshots.status().stop_options |= crate::config::StopOptions::NOW;
    }
    cx.instance.snapshots.close();
    // Success has no reply: the connection just ends.
    cx.session.is_closing = true;
    cx.instance.stop(Urgency::Immediate);
    Ok(())
}
