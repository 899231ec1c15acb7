//! Holding clients back, and letting them go.

use crate::clients::ClientId;
use crate::commands::prelude::*;

command!("client|pause", arity -3, CONNECTION, ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    exclusive pause,
    "timeout [WRITE | ALL]", "Holds back all commands, or only writes, for some milliseconds.");

fn pause(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let holds_reads = match &args[3..] {
        [] => true,
        [mode] if mode.is("all") || mode.is("write") => mode.is("all"),
        [_] => return Err(Error::other("CLIENT PAUSE mode must be WRITE or ALL")),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let length = args[2].timeout_in_millis()?.unwrap_or_default();
    let until = cx.instance.pause.extend(length, holds_reads, exclusive);
    cx.db.pause_removals(Some(until), exclusive);
    cx.review_modes();
    cx.reply.ok();
    Ok(())
}

command!("client|unpause", arity 2, CONNECTION, ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    exclusive unpause,
    "", "Ends a pause of writes early.");

fn unpause(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    cx.instance.pause.end(exclusive);
    cx.db.pause_removals(None, exclusive);
    cx.db.engine.blocked.resume_paused();
    cx.reply.ok();
    Ok(())
}

command!("client|unblock", arity -3, CONNECTION,
    ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING | EXCLUSIVE, keys [], unblock,
    "client-id [TIMEOUT | ERROR]", "Ends another connection's blocking command.");

fn unblock(cx: &mut Context, args: Args) -> Result {
    let error = match &args[3..] {
        [] => None,
        [reason] if reason.is("timeout") => None,
        [reason] if reason.is("error") => Some("UNBLOCKED client unblocked via CLIENT UNBLOCK"),
        [_] => {
            return Err(Error::other(
                "CLIENT UNBLOCK reason should be TIMEOUT or ERROR",
            ));
        }
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let client = args[2].integer()? as ClientId;
    let was_blocked = cx.db.engine.blocked.unblock(client, error);
    cx.reply.integer(was_blocked);
    Ok(())
}
