//! Renaming, moving and copying keys.

use crate::commands::cluster::require_databases;
use crate::commands::connection::database_index;
use crate::commands::prelude::*;
use crate::keyspace::Effect;

/// Stands in for an event that is recorded once both ends have changed, as Redis orders them.
const LATER: Event = Event::silent(Effect::None);

fn same_object() -> Error {
    Error::other("source and destination objects are the same")
}

command!("rename", arity 3, GENERIC, WRITE, keys [at(1) READ | DELETE, at(2) UPDATE | WHOLE],
    rename,
    "key newkey", "Renames a key, replacing any that has the new name.");

fn rename(cx: &mut Context, args: Args) -> Result {
    rename_key(&mut cx.db, args[1], args[2])?;
    cx.reply.ok();
    Ok(())
}

command!("renamenx", arity 3, GENERIC, WRITE | FAST,
    keys [at(1) READ | DELETE, at(2) INSERT | WHOLE], renamenx,
    "key newkey", "Renames a key if the new name is free.");

fn renamenx(cx: &mut Context, args: Args) -> Result {
    cx.db.peek(args[1]).ok_or(Error::NoSuchKey)?;
    let is_free = !cx.db.contains(args[2]);
    if is_free {
        rename_key(&mut cx.db, args[1], args[2])?;
    }
    cx.reply.integer(is_free);
    Ok(())
}

fn rename_key(db: &mut Db, from: &[u8], to: &[u8]) -> Result {
    if from == to {
        return db.peek(from).map(|_| ()).ok_or(Error::NoSuchKey);
    }
    let entry = db.take(from, LATER).ok_or(Error::NoSuchKey)?;
    let overwrite = db.overwrite_events(to, entry.type_name());
    db.put(to, entry, LATER);
    db.record(from, Event::generic("rename_from"));
    db.record(to, Event::generic("rename_to"));
    overwrite.iter().for_each(|it| db.record(to, *it));
    Ok(())
}

command!("move", arity 3, GENERIC, WRITE | FAST, keys [at(1) READ | UPDATE], move_key,
    "key db", "Moves a key to another database, if the name is free there.");

fn move_key(cx: &mut Context, args: Args) -> Result {
    require_databases(&cx.db, "MOVE")?;
    let (key, target) = (args[1], database_index(&cx.db, args[2])?);
    if target == cx.db.selected() {
        return Err(same_object());
    }
    let is_free = !cx.db.within(target, |db| db.contains(key));
    let entry = is_free.then(|| cx.db.take(key, LATER)).flatten();
    cx.reply.integer(entry.is_some());
    if let Some(entry) = entry {
        cx.db.within(target, |db| db.put(key, entry, LATER));
        cx.db.record(key, Event::generic("move_from"));
        cx.db
            .within(target, |db| db.record(key, Event::generic("move_to")));
    }
    Ok(())
}

command!("copy", arity -3, GENERIC, WRITE | DENYOOM, keys [at(1) READ, at(2) UPDATE | WHOLE], copy,
    "source destination [DB index] [REPLACE]", "Copies a key's value and TTL.");

fn copy(cx: &mut Context, args: Args) -> Result {
    let (from, to, mut options) = (args[1], args[2], Options(&args[3..]));
    let (mut target, mut replaces) = (cx.db.selected(), false);
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"DB" => target = database_index(&cx.db, options.value()?)?,
            b"REPLACE" => replaces = true,
            _ => return Err(Error::Syntax),
        }
    }
    if from == to && target == cx.db.selected() {
        return Err(same_object());
    }
    let is_free = replaces || !cx.db.within(target, |db| db.contains(to));
    let is_possible = cx.db.entry(from).is_some() && is_free;
    let copy = is_possible.then(|| cx.db.copy(from)).flatten();
    cx.reply.integer(copy.is_some());
    if let Some(copy) = copy {
        cx.db.within(target, |db| {
            let overwrite = db.overwrite_events(to, copy.type_name());
            db.put(to, copy, Event::generic("copy_to"));
            overwrite.iter().for_each(|it| db.record(to, *it));
        });
    }
    Ok(())
}
