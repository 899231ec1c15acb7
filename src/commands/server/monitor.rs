//! MONITOR.

use crate::commands::prelude::*;

command!("monitor", arity 1, SERVER, ADMIN | NOSCRIPT | ANYTIME | EXCLUSIVE, keys [], monitor,
    "", "Streams every command that the server runs, without passwords.");

fn monitor(cx: &mut Context, _: Args) -> Result {
    if cx.is_nested() {
        return Err(Error::other(
            "MONITOR isn't allowed for DENY BLOCKING client",
        ));
    }
    if !std::mem::replace(&mut cx.session.modes.is_monitor, true) {
        cx.instance.monitors.add(&cx.session.client);
        cx.review_modes();
        cx.reply.ok();
    }
    Ok(())
}
