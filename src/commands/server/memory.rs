//! MEMORY.

use crate::commands::prelude::*;
use crate::keyspace::Entry;

command!("memory|usage", arity -3, READONLY, keys 2..=2, usage,
    "key [SAMPLES count]", "Returns the bytes allocated for a key and its value, exactly.");

fn usage(cx: &mut Context, args: Args) -> Result {
    /// The entry's address in its table, and the table's tag for it.
    const SLOT: usize = size_of::<Entry>() + 1;
    let mut options = Options(&args[3..]);
    while let Some(option) = options.next_keyword() {
        if &*option != b"SAMPLES" || options.value()?.integer()? < 0 {
            return Err(Error::Syntax);
        }
    }
    match cx.db.peek(args[2]) {
        Some(entry) => cx.reply.integer(entry.size() + SLOT),
        None => cx.reply.null(),
    }
    Ok(())
}
