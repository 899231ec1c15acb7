//! Snapshots: saving them, loading them, and one key's value in the same format.

mod dump;
mod loading;
mod saver;

pub use loading::{load, load_file};
pub use saver::{Next, Snapshots};

use super::prelude::*;

impl Context<'_> {
    /// Comes after a request that ran FLUSHALL, and before its reply, or a crash could bring the
    /// keys back. A transaction or script has ended by then, so the snapshot holds all of it.
    #[cold]
    pub(super) fn save_flush(&mut self) {
        self.has_unsaved_flush = false;
        assert!(self.db.go_alone(), "FLUSHALL runs alone");
        self.instance.save_after_flush(&mut self.db);
        self.db.release();
    }
}

/// Why no snapshot can begin now, if none can.
fn check_can_save(cx: &Context) -> Result {
    let snapshots = &cx.instance.snapshots;
    if !snapshots.has_file() {
        return Err(Error::other(
            "this embedded server has no snapshot file: start it with 'dir' to give it one",
        ));
    }
    if snapshots.status().running_since.is_some() {
        return Err(Error::other("Background save already in progress"));
    }
    Ok(())
}

command!("save", arity 1, ADMIN | NOSCRIPT | NO_MULTI | ALONE, keys none, save,
    "", "Saves a snapshot, while every client waits.");

fn save(cx: &mut Context, _: Args) -> Result {
    check_can_save(cx)?;
    let outcome = cx.instance.save(&mut cx.db);
    outcome.map_err(|cause| Error::other(format!("The snapshot was not saved: {cause}")))?;
    cx.reply.ok();
    Ok(())
}

command!("bgsave", arity -1, ADMIN | NOSCRIPT | ALONE, keys none, bgsave,
    "[SCHEDULE]", "Starts to save a snapshot of this moment, while clients carry on.");

fn bgsave(cx: &mut Context, args: Args) -> Result {
    match args {
        [_] => {}
        [_, option] if option.is("schedule") => {}
        _ => return Err(Error::Syntax),
    }
    check_can_save(cx)?;
    if cx.is_nested {
        // This moment is the middle of a transaction.
        cx.instance.snapshots.request();
        cx.reply.status("Background saving scheduled");
    } else {
        cx.instance.start_background_save(&mut cx.db);
        cx.reply.status("Background saving started");
    }
    Ok(())
}

command!("lastsave", arity 1, FAST, keys none, lastsave,
    "", "Returns when the last snapshot was saved, or else the start, in Unix seconds.");

fn lastsave(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .integer(cx.instance.snapshots.status().saved_at / 1000);
    Ok(())
}
