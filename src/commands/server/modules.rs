//! Modules, as a server answers that has none.

use crate::commands::prelude::*;

command!("module|list", arity 2, SERVER, ADMIN | NOSCRIPT | UNORDERED, keys [], modules,
    "", "Returns nothing: there are no modules.");

fn modules(cx: &mut Context, _: Args) -> Result {
    cx.reply.array(0);
    Ok(())
}
