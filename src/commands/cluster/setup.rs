//! The commands that shape a cluster. Those that ask for what the node already is succeed, so that
//! set-up scripts run. Those that need a second node say so.

use std::sync::atomic::Ordering::Relaxed;

use super::node::Node;
use super::{agree, require_cluster};
use crate::commands::prelude::*;
use crate::slot::Slot;

command!("cluster|addslots", arity -3, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    |cx, args| add_slots(cx, args[2..].iter().map(|slot| [*slot, *slot])),
    "slot...", "Answers OK for valid slots, which the node already owns.");
command!("cluster|addslotsrange", arity -4, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    add_ranges,
    "(start-slot end-slot)...", "The same, for ranges of slots.");

fn add_ranges(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    match args[2..].as_chunks() {
        (ranges, []) => add_slots(cx, ranges.iter().copied()),
        _ => Err(Error::Arity(cx.command.name)),
    }
}

fn add_slots<'a>(cx: &mut Context, ranges: impl Iterator<Item = [&'a [u8]; 2]>) -> Result {
    require_cluster(&cx.db)?;
    let mut is_named = vec![false; usize::from(Slot::LAST) + 1];
    for [start, end] in ranges {
        let (start, end) = (slot_number(start)?, slot_number(end)?);
        if start > end {
            return Err(Error::other(format!(
                "start slot number {start} is greater than end slot number {end}"
            )));
        }
        for slot in start..=end {
            if std::mem::replace(&mut is_named[usize::from(slot)], true) {
                return Err(Error::other(format!(
                    "Slot {slot} specified multiple times"
                )));
            }
        }
    }
    cx.reply.ok();
    Ok(())
}

pub fn slot_number(arg: &[u8]) -> Result<u16> {
    let slot = arg.integer().ok().and_then(Slot::numbered);
    (slot.map(Slot::number)).ok_or(Error::other("Invalid or out of range slot"))
}

command!("cluster|setslot", arity -4, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [], set_slot,
    "slot (IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE)",
    "Accepts only what leaves the slot with the one node.");

fn set_slot(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    slot_number(args[2])?;
    match (&*args[3].keyword(), &args[4..]) {
        (b"STABLE", []) => {}
        (b"NODE", [id]) => _ = Node::named(cx, id)?,
        (b"IMPORTING" | b"MIGRATING", [_]) => return needs_more_nodes(cx, args),
        _ => {
            return Err(Error::other(
                "Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP",
            ));
        }
    }
    cx.reply.ok();
    Ok(())
}

command!("cluster|set-config-epoch", arity 3, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    set_epoch,
    "config-epoch", "Sets the node's epoch, if it is still 0.");

fn set_epoch(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    let epoch = args[2].integer()?;
    let epoch = u64::try_from(epoch)
        .map_err(|_| Error::other(format!("Invalid config epoch specified: {epoch}")))?;
    (cx.instance.cluster_epoch)
        .compare_exchange(0, epoch, Relaxed, Relaxed)
        .or(Err(Error::other("Node config epoch is already non-zero")))?;
    cx.reply.ok();
    Ok(())
}

command!("cluster|bumpepoch", arity 2, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING | RANDOM, keys [],
    bump_epoch,
    "", "Raises the node's epoch to 1, if it is still 0.");

fn bump_epoch(cx: &mut Context, _: Args) -> Result {
    require_cluster(&cx.db)?;
    match cx.instance.cluster_epoch.fetch_max(1, Relaxed) {
        0 => cx.reply.status("BUMPED 1"),
        epoch => cx.reply.status(format!("STILL {epoch}")),
    }
    Ok(())
}

command!("cluster|reset", arity -2, CLUSTER, ADMIN | NOSCRIPT | STALE | WALKS_SHARDS, keys [], reset,
    "[HARD | SOFT]", "Fails if there are keys. HARD sets the epoch to 0. The node keeps its slots.");

fn reset(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    let is_hard = match &args[2..] {
        [] => false,
        [mode] if mode.is("HARD") || mode.is("SOFT") => mode.is("HARD"),
        [_] => return Err(Error::Syntax),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    if cx.db.key_count(0) > 0 {
        return Err(Error::other(
            "CLUSTER RESET can't be called with master nodes containing keys",
        ));
    }
    if is_hard {
        cx.instance.cluster_epoch.store(0, Relaxed);
    }
    cx.reply.ok();
    Ok(())
}

command!("cluster|saveconfig", arity 2, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [], agree,
    "", "Answers OK. The node needs no file to come back with its id and its slots.");

command!("cluster|meet", arity -4, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "ip port [cluster-bus-port]", "Always fails: there is one node.");
command!("cluster|forget", arity 3, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "node-id", "Always fails: there is one node.");
command!("cluster|replicate", arity 3, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "node-id", "Always fails: there is one node.");
command!("cluster|failover", arity -2, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "[FORCE | TAKEOVER]", "Always fails: there is one node.");
command!("cluster|delslots", arity -3, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "slot...", "Always fails: there is one node.");
command!("cluster|delslotsrange", arity -4, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "(start-slot end-slot)...", "Always fails: there is one node.");
command!("cluster|flushslots", arity 2, CLUSTER, ADMIN | STALE | NO_ASYNC_LOADING, keys [],
    needs_more_nodes,
    "", "Always fails: there is one node.");

fn needs_more_nodes(cx: &mut Context, _: Args) -> Result {
    require_cluster(&cx.db)?;
    Err(Error::other(
        "cachesrv is a cluster of one node, which always owns all slots",
    ))
}
