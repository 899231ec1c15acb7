//! Logging in, choosing a protocol and a database, and leaving.

use super::prelude::*;

command!("ping", arity -1, FAST | SUBSCRIBED, keys none, ping,
    "[message]", "Answers PONG, or with the message.");

fn ping(cx: &mut Context, args: Args) -> Result {
    match args {
        [_, _, _, ..] => return Err(Error::Arity("ping")),
        _ if cx.is_listening_only() => cx.reply.bulks([b"pong", *args.get(1).unwrap_or(&&[][..])]),
        [_, message] => cx.reply.bulk(message),
        _ => cx.reply.status("PONG"),
    }
    Ok(())
}

command!("select", arity 2, FAST, keys none, select,
    "index", "Switches to another database.");

fn select(cx: &mut Context, args: Args) -> Result {
    let index = database_index(&cx.db, args[1])?;
    cx.db.select(index);
    cx.reply.ok();
    Ok(())
}

pub fn database_index(db: &Db, arg: &[u8]) -> Result<usize> {
    let index = arg.integer_in(i32::MIN.into()..=i32::MAX.into())?;
    let index = usize::try_from(index)
        .ok()
        .filter(|index| *index < db.config().databases);
    index.ok_or(Error::other("DB index is out of range"))
}
