//! MULTI, EXEC and WATCH.

use super::prelude::*;
use crate::dispatch::Transaction;

command!("multi", arity 1, TRANSACTIONS,
    FAST | NOSCRIPT | ALLOW_BUSY | UNQUEUED | OPENS_QUEUE | ANYTIME, keys [], multi,
    "", "Starts queueing commands for EXEC.");

fn multi(cx: &mut Context, _: Args) -> Result {
    if cx.session.transaction.is_some() {
        return Err(Error::other("MULTI calls can not be nested"));
    }
    cx.session.transaction = Some(Transaction::default());
    cx.reply.ok();
    Ok(())
}

command!("exec", arity 1, TRANSACTIONS, NOSCRIPT | UNQUEUED | RUNS_QUEUE | ANYTIME, keys [], exec,
    "", "Runs the queued commands as one, unless a watched key has changed.");

fn exec(cx: &mut Context, _: Args) -> Result {
    let transaction = cx
        .session
        .transaction
        .take()
        .ok_or(Error::other("EXEC without MULTI"))?;
    let has_changed = cx.end_watch();
    if transaction.crosses_slots() && !has_changed {
        return Err(Error::CrossSlot);
    }
    if transaction.is_doomed() {
        return Err(Error::coded(
            "EXECABORT Transaction discarded because of previous errors.",
        ));
    }
    if has_changed {
        cx.reply.null_array();
        return Ok(());
    }
    cx.run_transaction(&transaction);
    Ok(())
}

command!("discard", arity 1, TRANSACTIONS, FAST | NOSCRIPT | ALLOW_BUSY | UNQUEUED | ANYTIME,
    keys [], discard,
    "", "Drops the queued commands and stops watching.");

fn discard(cx: &mut Context, args: Args) -> Result {
    cx.session
        .transaction
        .take()
        .ok_or(Error::other("DISCARD without MULTI"))?;
    unwatch(cx, args)
}

command!("watch", arity -2, TRANSACTIONS, FAST | NOSCRIPT | UNQUEUED | ALLOW_BUSY | ANYTIME,
    keys [range(1, -1) INSPECT], watch,
    "key...", "Makes the next EXEC fail if any of these keys changes first.");

fn watch(cx: &mut Context, args: Args) -> Result {
    if cx.session.transaction.is_some() {
        return Err(Error::other("WATCH inside MULTI is not allowed"));
    }
    cx.watch(&args[1..]);
    cx.reply.ok();
    Ok(())
}

command!("unwatch", arity 1, TRANSACTIONS, FAST | NOSCRIPT | ALLOW_BUSY | ANYTIME, keys [], unwatch,
    "", "Stops watching all keys.");

fn unwatch(cx: &mut Context, _: Args) -> Result {
    cx.forget_watched_keys();
    cx.reply.ok();
    Ok(())
}
