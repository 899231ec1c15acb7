//! MEMORY.

use std::sync::atomic::Ordering::Relaxed;

use super::info::Buffers;
use crate::commands::prelude::*;
use crate::insight::process::recent_resident_bytes;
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
    /// What Redis keeps and cachesrv has no need of.
    const NEVER_HELD: [&str; 6] = [
        "replica.fullsync.buffer",
        "clients.normal.shared",
        "clients.normal.unshared",
        "cluster.links",
        "overhead.db.hashtable.rehashing",
        "db.dict.rehashing.count",
    ];
    let (engine, databases) = (cx.db.engine, cx.db.databases());
    let (used, peak) = (engine.used_memory(), engine.peak_memory());
    let all = databases
        .iter()
        .map(|it| it.1.totals)
        .fold(Totals::default(), Totals::plus);
    let (buffers, scripts) = (Buffers::of(cx.instance), cx.instance.scripts.counts());
    let resident = recent_resident_bytes();
    let reply = &mut *cx.reply;
    reply.map(14 + NEVER_HELD.len() + databases.len() + 2 * usize::from(resident.is_some()));
    reply.field("peak.allocated").integer(peak);
    reply.field("total.allocated").integer(used);
    reply
        .field("startup.allocated")
        .integer(cx.instance.startup_memory);
    reply.field("replication.backlog").integer(buffers.backlog);
    reply.field("clients.slaves").integer(buffers.replicas);
    reply.field("clients.normal").integer(buffers.clients);
    NEVER_HELD
        .iter()
        .for_each(|name| reply.field(name).integer(0));
    reply.field("aof.buffer").integer(buffers.log);
    reply
        .field("script.VMs")
        .integer(scripts.script_memory + scripts.function_memory);
    for (db, contents) in databases {
        reply.field(&format!("db.{db}")).map(2);
        reply
            .field("overhead.hashtable.main")
            .integer(contents.totals.table_bytes);
        // A deadline is part of its entry.
        reply.field("overhead.hashtable.expires").integer(0);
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
    if let Some(resident) = resident {
        reply
            .field("fragmentation")
            .double(resident as f64 / used as f64);
        reply
            .field("fragmentation.bytes")
            .integer(resident as i64 - used as i64);
    }
    Ok(())
}

command!("memory|purge", arity 2, SERVER, NONE, keys [], purge,
    "", "Returns free pages to the system now.",
    routing: &["all_shards", "all_succeeded"]);

fn purge(cx: &mut Context, _: Args) -> Result {
    if cx.instance.uses_mimalloc.load(Relaxed) {
        mimalloc::collect(true);
    }
    cx.reply.ok();
    Ok(())
}

command!("memory|malloc-stats", arity 2, SERVER, RANDOM, keys [], malloc_stats,
    "", "Returns the statistics of the allocator, mimalloc, as JSON.",
    routing: &["all_shards", "special"]);

fn malloc_stats(cx: &mut Context, _: Args) -> Result {
    let is_in_use = cx.instance.uses_mimalloc.load(Relaxed);
    match is_in_use.then(mimalloc::stats_json).flatten() {
        Some(json) => cx.reply.verbatim(json.as_str()),
        None => cx.reply.verbatim("The allocator gives no statistics.\n"),
    }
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
