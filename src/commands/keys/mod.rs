//! Keys of any type.

mod databases;
mod moving;
mod object;

use super::prelude::*;
use crate::keyspace::Entry;

command!("del", arity -2, WRITE, keys 1..=-1, del,
    "key...", "Deletes keys. Large values are freed in the background.");
command!("unlink", arity -2, WRITE | FAST, keys 1..=-1, del,
    "key...", "The same as DEL.");

fn del(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(args[1..].iter().filter(|key| cx.db.remove(key)).count());
    Ok(())
}

command!("exists", arity -2, READONLY | FAST, keys 1..=-1, exists,
    "key...", "Counts how many of these keys exist.");

fn exists(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        args[1..]
            .iter()
            .filter(|key| cx.db.inspect(key).is_some())
            .count(),
    );
    Ok(())
}

command!("touch", arity -2, READONLY | FAST, keys 1..=-1, touch,
    "key...", "Marks keys as used, and counts those that exist.");

fn touch(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        args[1..]
            .iter()
            .filter(|key| cx.db.entry(key).is_some())
            .count(),
    );
    Ok(())
}

command!("type", arity 2, READONLY | FAST, keys 1..=1, type_of,
    "key", "Returns the type of a key's value.");

fn type_of(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .status(cx.db.inspect(args[1]).map_or("none", Entry::type_name));
    Ok(())
}
