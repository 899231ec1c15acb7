//! MEMORY.

use super::info::databases;
use crate::commands::prelude::*;
use crate::keyspace::{Entry, Totals};

command!("memory|usage", arity -3, SERVER, READONLY, keys [at(2) INSPECT], usage,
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

command!("memory|stats", arity 2, SERVER, RANDOM | EXCLUSIVE, keys [], stats,
    "", "Says where the memory goes.",
    routing: &["all_shards", "special"]);

fn stats(cx: &mut Context, _: Args) -> Result {
    let (engine, databases) = (cx.db.engine, databases(&mut cx.db));
    let (used, peak) = (engine.used_memory(), engine.peak_memory());
    let all = databases
        .iter()
        .map(|it| it.1)
        .fold(Totals::default(), Totals::plus);
    let clients: usize = engine.clients.all().iter().map(|it| it.memory()).sum();
    let reply = &mut *cx.reply;
    reply.map(9 + databases.len());
    reply.field("peak.allocated").integer(peak);
    reply.field("total.allocated").integer(used);
    reply.field("clients.normal").integer(clients);
    for (db, totals) in databases {
        reply.field(&format!("db.{db}")).map(1);
        reply
            .field("overhead.hashtable.main")
            .integer(totals.table_bytes);
    }
    reply
        .field("overhead.total")
        .integer(used.saturating_sub(all.entry_bytes));
    reply.field("keys.count").integer(all.keys);
    let per_key = (all.entry_bytes + all.table_bytes).checked_div(all.keys);
    reply
        .field("keys.bytes-per-key")
        .integer(per_key.unwrap_or(0));
    reply.field("dataset.bytes").integer(all.entry_bytes);
    reply
        .field("dataset.percentage")
        .double(100.0 * all.entry_bytes as f64 / used as f64);
    reply
        .field("peak.percentage")
        .double(100.0 * used as f64 / peak as f64);
    Ok(())
}

command!("memory|doctor", arity 2, SERVER, RANDOM, keys [], doctor,
    "", "Says where else to look.",
    routing: &["all_shards", "special"]);

fn doctor(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .verbatim("Run `cachesrv doctor` for a report on this server, its memory included.\n");
    Ok(())
}
