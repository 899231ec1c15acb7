//! Keys of any type.

mod databases;
mod moving;
mod object;

pub use object::encoding_of;

use super::prelude::*;
use crate::keyspace::Entry;

command!("del", arity -2, GENERIC, WRITE, keys [range(1, -1) DELETE | WHOLE], del,
    "key...", "Deletes keys. Large values are freed in the background.",
    routing: &["multi_shard", "agg_sum"]);
command!("unlink", arity -2, GENERIC, WRITE | FAST, keys [range(1, -1) DELETE | WHOLE], del,
    "key...", "The same as DEL.",
    routing: &["multi_shard", "agg_sum"]);

fn del(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(args[1..].iter().filter(|key| cx.db.remove(key)).count());
    Ok(())
}

command!("exists", arity -2, GENERIC, READONLY | FAST, keys [range(1, -1) INSPECT], exists,
    "key...", "Counts how many of these keys exist.",
    routing: &["multi_shard", "agg_sum"]);

fn exists(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        args[1..]
            .iter()
            .filter(|key| cx.db.inspect(key).is_some())
            .count(),
    );
    Ok(())
}

command!("touch", arity -2, GENERIC, READONLY | FAST | TOUCHES, keys [range(1, -1) INSPECT], touch,
    "key...", "Marks keys as used, and counts those that exist.",
    routing: &["multi_shard", "agg_sum"]);

fn touch(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        args[1..]
            .iter()
            .filter(|key| cx.db.entry(key).is_some())
            .count(),
    );
    Ok(())
}

command!("type", arity 2, GENERIC, READONLY | FAST, keys [at(1) INSPECT], type_of,
    "key", "Returns the type of a key's value.");

fn type_of(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .status(cx.db.inspect(args[1]).map_or("none", Entry::type_name));
    Ok(())
}
