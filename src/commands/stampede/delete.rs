//! CACHE.DELETE.

use crate::acl::Keys;
use crate::commands::prelude::*;
use crate::dispatch::key_specs::Access;
use crate::engine::Purge;

command!("cache.delete", arity 2, STAMPEDE, WRITE | WALKS_SHARDS, keys [], delete,
    "pattern", "Deletes the keys that match a pattern, and voids the loads of such keys.",
    categories: categories!(KEYSPACE | DANGEROUS), routing: &["all_shards", "agg_sum"]);

fn delete(cx: &mut Context, args: Args) -> Result {
    let (command, pattern) = (args[0].to_vec(), args[1].to_vec());
    let (mut purge, mut deleted) = (Purge::default(), 0);
    cx.in_slices(move |cx| {
        if cx.db.engine.is_following() && !cx.is_nested() {
            cx.reply_error(&Error::coded("READONLY The server has become a replica."));
            return false;
        }
        let Some(mut names) = cx.db.next_to_purge(&mut purge, &pattern) else {
            cx.reply.integer(deleted);
            return false;
        };
        let request = [&command[..], &pattern];
        names.retain(|name| cx.may_touch(&request, Keys::One(name), Access::DELETE));
        deleted += cx.db.purge(&names);
        true
    });
    Ok(())
}
