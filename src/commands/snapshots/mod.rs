//! Saving snapshots, and one key's value in the same format.

mod dump;

use super::prelude::*;

/// Why no snapshot can begin now, if none can.
pub fn check_can_save(cx: &Context) -> Result {
    let snapshots = &cx.instance.snapshots;
    if !snapshots.has_file() {
        return Err(Error::other(
            "this embedded server has no snapshot file: start it with 'dir' to give it one",
        ));
    }
    if snapshots.is_busy() && cx.instance.log.status().rewriting_since.is_none() {
        return Err(Error::other("Background save already in progress"));
    }
    Ok(())
}

command!("save", arity 1, SERVER, ADMIN | NOSCRIPT | NO_MULTI | NO_ASYNC_LOADING, keys [],
    exclusive save,
    "", "Saves a snapshot, while every client waits.");

fn save(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    check_can_save(cx)?;
    let outcome = cx.instance.save(&mut cx.db, exclusive);
    outcome.map_err(|cause| Error::other(format!("The snapshot was not saved: {cause}")))?;
    cx.reply.ok();
    Ok(())
}

command!("bgsave", arity -1, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING, keys [], exclusive bgsave,
    "[SCHEDULE]", "Starts to save a snapshot of this moment, while clients carry on.");

fn bgsave(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    match args {
        [_] => {}
        [_, option] if option.is("schedule") => {}
        _ => return Err(Error::Syntax),
    }
    check_can_save(cx)?;
    if cx.is_nested() || cx.instance.snapshots.is_busy() {
        // This moment is the middle of a transaction, or the log is being rewritten.
        cx.instance.snapshots.request();
        cx.reply.status("Background saving scheduled");
    } else {
        cx.instance.save_in_background(&mut cx.db, exclusive);
        cx.reply.status("Background saving started");
    }
    Ok(())
}

command!("lastsave", arity 1, SERVER, FAST | ANYTIME | RANDOM, keys [], lastsave,
    "", "Returns when the last snapshot was saved, or else the start, in Unix seconds.",
    categories: categories!(ADMIN | DANGEROUS));

fn lastsave(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .integer(cx.instance.snapshots.status().saved_at / 1000);
    Ok(())
}
