//! Keys by slot. There is no index of them, so that no write has to keep one.

use super::require_cluster;
use crate::commands::prelude::*;
use crate::slot::Slot;

command!("cluster|keyslot", arity 3, CLUSTER, ANYTIME, keys [], key_slot,
    "key", "Returns the hash slot of a key.");

fn key_slot(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    cx.reply.integer(Slot::of(args[2]).number());
    Ok(())
}

command!("cluster|countkeysinslot", arity 3, CLUSTER, STALE | WALKS_SHARDS, keys [], count,
    "slot", "Counts the keys of a slot, by looking at all keys.");

fn count(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    let slot = Slot::numbered(args[2].integer()?).ok_or(Error::other("Invalid slot"))?;
    let entries = cx.db.all_entries();
    (cx.reply).integer(entries.filter(|it| Slot::of(it.key()) == slot).count());
    Ok(())
}

command!("cluster|getkeysinslot", arity 4, CLUSTER, STALE | RANDOM | WALKS_SHARDS, keys [], list,
    "slot count", "Lists keys of a slot, by looking at all keys.");

fn list(cx: &mut Context, args: Args) -> Result {
    require_cluster(&cx.db)?;
    let (slot, most) = (args[2].integer()?, args[3].integer()?);
    let (slot, most) = (Slot::numbered(slot).zip(usize::try_from(most).ok()))
        .ok_or(Error::other("Invalid slot or number of keys"))?;
    let array = cx.reply.open_array();
    let found = cx.db.all_entries().filter(|it| Slot::of(it.key()) == slot);
    let len = found.take(most).map(|it| cx.reply.bulk(it.key())).count();
    cx.reply.close_array(array, len);
    Ok(())
}
