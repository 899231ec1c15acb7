//! The append-only log.

use super::prelude::*;

command!("bgrewriteaof", arity 1, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING, keys [],
    exclusive rewrite,
    "", "Starts to replace the append-only log with a shorter one, while clients carry on.");

fn rewrite(cx: &mut Context, _: Args, _: Exclusive) -> Result {
    let (log, snapshots) = (&cx.instance.log, &cx.instance.snapshots);
    if !snapshots.has_file() {
        return Err(Error::other(
            "this embedded server keeps no files: start it with 'dir' to let it",
        ));
    }
    if log.status().rewriting_since.is_some() {
        return Err(Error::other(
            "Background append only file rewriting already in progress",
        ));
    }
    log.request_rewrite();
    cx.reply
        .status(match cx.is_nested() || snapshots.is_busy() {
            true => "Background append only file rewriting scheduled",
            false => "Background append only file rewriting started",
        });
    Ok(())
}
