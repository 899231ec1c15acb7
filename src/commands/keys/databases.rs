//! Commands on a whole database.

use crate::args::ScanOptions;
use crate::commands::cluster::refuse_in_cluster;
use crate::commands::connection::database_index;
use crate::commands::prelude::*;
use crate::glob;

command!("keys", arity 2, GENERIC, READONLY | UNORDERED | WALKS_SHARDS, keys [], keys,
    "pattern", "Lists all the keys that match a pattern.",
    categories: categories!(KEYSPACE | DANGEROUS), routing: &["all_shards"]);

fn keys(cx: &mut Context, args: Args) -> Result {
    let array = cx.reply.open_array();
    let matching = cx
        .db
        .all_entries()
        .filter(|entry| glob::matches(args[1], entry.key()));
    let len = matching.map(|entry| cx.reply.bulk(entry.key())).count();
    cx.reply.close_array(array, len);
    Ok(())
}

command!("scan", arity -2, GENERIC, READONLY | RANDOM | WALKS_SHARDS, keys [], scan,
    "cursor [MATCH pattern] [COUNT count] [TYPE type]", "Lists keys, a few at a time.",
    routing: &["special", "special"]);

fn scan(cx: &mut Context, args: Args) -> Result {
    let (cursor, mut wanted_type) = (ScanOptions::cursor(args[1])?, None);
    let options = ScanOptions::parse(&args[2..], |option, options| {
        match option {
            b"TYPE" => wanted_type = Some(options.value()?),
            b"NOVALUES" => return Err(Error::other("NOVALUES option can only be used in HSCAN")),
            _ => return Err(Error::Syntax),
        }
        Ok(())
    })?;
    let (keys, mut found) = (cx.reply.open_array(), 0);
    let next = cx.db.scan(cursor, options.count, |entry| {
        if options.matches(entry.key()) && wanted_type.is_none_or(|it| it.is(entry.type_name())) {
            cx.reply.bulk(entry.key());
            found += 1;
        }
    });
    cx.reply.close(keys, |reply| {
        reply.array(2);
        reply.bulk_integer(next);
        reply.array(found);
    });
    Ok(())
}

command!("randomkey", arity 1, GENERIC, READONLY | RANDOM | WALKS_SHARDS, keys [], randomkey,
    "", "Returns a key at random.",
    routing: &["all_shards", "special"]);

fn randomkey(cx: &mut Context, _: Args) -> Result {
    cx.reply.optional_bulk(cx.db.random_key());
    Ok(())
}

command!("dbsize", arity 1, SERVER, READONLY | FAST | WALKS_SHARDS, keys [], dbsize,
    "", "Counts the keys of the database.",
    categories: categories!(KEYSPACE), routing: &["all_shards", "agg_sum"]);

fn dbsize(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(cx.db.key_count(cx.db.selected()));
    Ok(())
}

command!("flushdb", arity -1, SERVER, WRITE, keys [],
    exclusive |cx, args, exclusive| flush(cx, args, exclusive, Some(cx.db.selected())),
    "[ASYNC | SYNC]", "Empties the database. Memory is freed in the background.",
    categories: categories!(KEYSPACE | DANGEROUS), routing: &["all_shards", "all_succeeded"]);
command!("flushall", arity -1, SERVER, WRITE, keys [], exclusive |cx, args, exclusive| flush(cx, args, exclusive, None),
    "[ASYNC | SYNC]", "Empties all databases. Memory is freed in the background.",
    categories: categories!(KEYSPACE | DANGEROUS), routing: &["all_shards", "all_succeeded"]);

fn flush(cx: &mut Context, args: Args, exclusive: Exclusive, only: Option<usize>) -> Result {
    match args {
        [_] => {}
        [_, mode] if mode.is("ASYNC") || mode.is("SYNC") => {}
        _ => return Err(Error::Syntax),
    }
    cx.db.flush(only, exclusive);
    cx.db.feed_as(&cx.unrenamed(args));
    if only.is_none() {
        // Or a crash could bring the keys back.
        cx.save_before_reply(exclusive);
    }
    cx.reply.ok();
    Ok(())
}

command!("swapdb", arity 3, SERVER, WRITE | FAST, keys [], exclusive swapdb,
    "index1 index2", "Swaps the contents of two databases.",
    categories: categories!(KEYSPACE | DANGEROUS));

fn swapdb(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    refuse_in_cluster(&cx.db, "SWAPDB")?;
    for (arg, complaint) in [
        (args[1], "invalid first DB index"),
        (args[2], "invalid second DB index"),
    ] {
        arg.integer_in(i32::MIN.into()..=i32::MAX.into())
            .or(Err(Error::other(complaint)))?;
    }
    cx.db.swap(
        database_index(&cx.db, args[1])?,
        database_index(&cx.db, args[2])?,
        exclusive,
    );
    cx.reply.ok();
    Ok(())
}
