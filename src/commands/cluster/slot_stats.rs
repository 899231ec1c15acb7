//! CLUSTER SLOT-STATS, with the one figure that Redis gives by default.

use std::cmp::Reverse;

use super::require_cluster;
use super::setup::slot_number;
use crate::commands::prelude::*;
use crate::slot::Slot;

const SLOTS: usize = Slot::LAST as usize + 1;

command!("cluster|slot-stats", arity -4, CLUSTER, ANYTIME | RANDOM | WALKS_SHARDS, keys [],
    slot_stats,
    "(SLOTSRANGE start-slot end-slot | ORDERBY KEY-COUNT [LIMIT limit] [ASC | DESC])",
    "Counts the keys of each slot, by looking at all keys.",
    routing: &["all_shards"]);

fn slot_stats(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    let slots = match (&*args[2].keyword(), &args[3..]) {
        (b"SLOTSRANGE", [start, end]) => {
            let (start, end) = (slot_number(start)?, slot_number(end)?);
            if start > end {
                return Err(Error::other(format!(
                    "Start slot number {start} is greater than end slot number {end}"
                )));
            }
            key_counts(&mut cx.db)[start.into()..=end.into()].to_vec()
        }
        (b"ORDERBY", [metric, options @ ..]) if metric.is("key-count") => {
            let (limit, is_ascending) = order(options)?;
            let mut slots = key_counts(&mut cx.db);
            match is_ascending {
                true => slots.sort_by_key(|(_, keys)| *keys),
                false => slots.sort_by_key(|(_, keys)| Reverse(*keys)),
            }
            slots[..limit].to_vec()
        }
        (b"ORDERBY", _) => return Err(Error::other("Unrecognized sort metric for ORDERBY.")),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    cx.reply.array(slots.len());
    for (slot, keys) in slots {
        cx.reply.array(2);
        cx.reply.integer(slot);
        cx.reply.map(1);
        cx.reply.field("key-count").integer(keys);
    }
    Ok(())
}

/// Every slot in order, with its number of keys.
fn key_counts(db: &mut Db) -> Vec<(usize, usize)> {
    let mut slots = Vec::from_iter((0..SLOTS).map(|slot| (slot, 0)));
    for entry in db.all_entries() {
        slots[usize::from(Slot::of(entry.key()).number())].1 += 1;
    }
    slots
}

/// How many slots are wanted, and whether the emptiest come first.
fn order(args: Args) -> Result<(usize, bool)> {
    const BAD_LIMIT: &str = "Limit has to lie in between 1 and 16384 (maximum number of slots).";
    let (mut limit, mut is_ascending, mut options) = (None, None, Options(args));
    while let Some(option) = options.next_keyword() {
        let is_repeat = match &*option {
            b"LIMIT" => {
                let value = options.value()?.integer_in(1..=SLOTS as i64);
                let value = value.or(Err(Error::other(BAD_LIMIT)))?;
                limit.replace(value as usize).is_some()
            }
            b"ASC" | b"DESC" => is_ascending.replace(&*option == b"ASC").is_some(),
            _ => return Err(Error::Syntax),
        };
        if is_repeat {
            return Err(Error::other(
                "Multiple filters of the same type are disallowed.",
            ));
        }
    }
    Ok((limit.unwrap_or(SLOTS), is_ascending == Some(true)))
}
