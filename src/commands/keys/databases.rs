//! Commands on a whole database.

use crate::commands::args::ScanOptions;
use crate::commands::connection::database_index;
use crate::commands::prelude::*;
use crate::glob;

command!("keys", arity 2, READONLY | ALONE, keys none, keys,
    "pattern", "Lists all the keys that match a pattern.");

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

command!("scan", arity -2, READONLY | ALONE, keys none, scan,
    "cursor [MATCH pattern] [COUNT count] [TYPE type]", "Lists keys, a few at a time.");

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

command!("randomkey", arity 1, READONLY | ALONE, keys none, randomkey,
    "", "Returns a key at random.");

fn randomkey(cx: &mut Context, _: Args) -> Result {
    cx.reply.optional_bulk(cx.db.random_key());
    Ok(())
}

command!("dbsize", arity 1, READONLY | FAST | ALONE, keys none, dbsize,
    "", "Counts the keys of the database.");

fn dbsize(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(cx.db.totals(cx.db.selected()).keys);
    Ok(())
}

command!("flushdb", arity -1, WRITE | ALONE, keys none,
    |cx, args| flush(cx, args, Some(cx.db.selected())),
    "[ASYNC | SYNC]", "Empties the database. Memory is freed in the background.");
command!("flushall", arity -1, WRITE | ALONE, keys none,
    |cx, args| flush(cx, args, None),
    "[ASYNC | SYNC]", "Empties all databases. Memory is freed in the background.");

fn flush(cx: &mut Context, args: Args, only: Option<usize>) -> Result {
    match args {
        [_] => {}
        [_, mode] if mode.is("ASYNC") || mode.is("SYNC") => {}
        _ => return Err(Error::Syntax),
    }
    cx.db.flush(only);
    cx.has_unsaved_flush |= only.is_none();
    cx.reply.ok();
    Ok(())
}

command!("swapdb", arity 3, WRITE | FAST | ALONE, keys none, swapdb,
    "index1 index2", "Swaps the contents of two databases.");

fn swapdb(cx: &mut Context, args: Args) -> Result {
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
    );
    cx.reply.ok();
    Ok(())
}
