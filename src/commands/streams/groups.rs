//! Creating and removing groups and their consumers.

use super::{CONSUMER_CREATED, annotation, ids, no_group};
use crate::commands::prelude::*;
use crate::keyspace::{Edit, Effect};
use crate::values::stream::{Group, Log, Stream};

/// Opens the stream that an XGROUP subcommand names.
fn open<'a>(db: &'a mut Db, key: &'a [u8]) -> Result<Edit<'a, Stream>> {
    db.edit(key)?.ok_or(Error::other(
        "The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use \
         the MKSTREAM option to create an empty stream automatically.",
    ))
}

/// Changes the group that an XGROUP subcommand names.
fn edit<T>(stream: &mut Stream, args: Args, edit: impl FnOnce(&mut Group, &Log) -> T) -> Result<T> {
    stream
        .edit_group(args[3], edit)
        .ok_or_else(|| no_group(args[2], args[3]))
}

/// The options of CREATE and SETID.
#[derive(Default)]
struct Start {
    creates_stream: bool,
    entries_read: Option<u64>,
}

impl Start {
    fn parse(args: Args, may_create: bool) -> Result<Self> {
        let (mut start, mut options) = (Self::default(), Options(&args[5..]));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"MKSTREAM" if may_create => start.creates_stream = true,
                b"ENTRIESREAD" if !options.0.is_empty() => match options.value()?.integer()? {
                    ..-1 => {
                        return Err(Error::other("value for ENTRIESREAD must be positive or -1"));
                    }
                    count => start.entries_read = count.try_into().ok(),
                },
                _ => return Err(Error::subcommand_syntax(args)),
            }
        }
        Ok(start)
    }

    fn entries_read(&self, log: &Log) -> Option<u64> {
        self.entries_read
            .map(|count| count.min(log.history.entries_added))
    }
}

command!("xgroup|create", arity -5, STREAM, WRITE | DENYOOM, keys [at(2) INSERT], create,
    "key group (id | $) [MKSTREAM] [ENTRIESREAD count]",
    "Creates a consumer group that reads the entries after an ID.");

fn create(cx: &mut Context, args: Args) -> Result {
    let (key, start) = (args[2], Start::parse(args, true)?);
    let is_new = start.creates_stream && !cx.db.contains(key);
    let mut stream = if is_new {
        super::idempotence::edit_or_create(&mut cx.db, key)?
    } else {
        open(&mut cx.db, key)?
    };
    let log = stream.log();
    let last_delivered = match args[4] {
        _ if args.len() > 8 => return Err(Error::subcommand_syntax(args)),
        b"$" => log.history.last_id,
        id => ids::exact(id)?,
    };
    let group = Group::new(last_delivered, start.entries_read(log));
    if !stream.add_group(args[3], group) {
        return Err(Error::coded("BUSYGROUP Consumer Group name already exists"));
    }
    let effect = if is_new {
        Effect::Written
    } else {
        Effect::Annotated
    };
    stream.record(Event::stream("xgroup-create").with_effect(effect));
    cx.reply.ok();
    Ok(())
}

command!("xgroup|setid", arity -5, STREAM, WRITE, keys [at(2) UPDATE], setid,
    "key group (id | $) [ENTRIESREAD count]", "Sets the ID after which a group reads on.");

fn setid(cx: &mut Context, args: Args) -> Result {
    let start = Start::parse(args, false)?;
    let mut stream = open(&mut cx.db, args[2])?;
    edit(&mut stream, args, |group, log| {
        group.last_delivered = match args[4] {
            _ if args.len() > 7 => return Err(Error::subcommand_syntax(args)),
            b"$" => log.history.last_id,
            id => ids::or_extreme(id, 0)?,
        };
        group.entries_read = start.entries_read(log);
        Ok(())
    })??;
    stream.record(Event::stream("xgroup-setid").with_effect(Effect::Regrouped));
    cx.reply.ok();
    Ok(())
}

command!("xgroup|destroy", arity 4, STREAM, WRITE, keys [at(2) DELETE], destroy,
    "key group", "Removes a group with its consumers and pending entries.");

fn destroy(cx: &mut Context, args: Args) -> Result {
    let mut stream = open(&mut cx.db, args[2])?;
    let existed = stream.remove_group(args[3]);
    if existed {
        stream.record(Event::stream("xgroup-destroy").with_effect(Effect::Regrouped));
    }
    cx.reply.integer(existed);
    Ok(())
}

command!("xgroup|createconsumer", arity 5, STREAM, WRITE | DENYOOM, keys [at(2) INSERT],
    create_consumer,
    "key group consumer", "Adds a consumer to a group.");

fn create_consumer(cx: &mut Context, args: Args) -> Result {
    let now = cx.db.now();
    let mut stream = open(&mut cx.db, args[2])?;
    let is_new = edit(&mut stream, args, |group, _| {
        group.add_consumer(args[4], now, None)
    })?;
    if is_new {
        stream.record(CONSUMER_CREATED);
    }
    cx.reply.integer(is_new);
    Ok(())
}

command!("xgroup|delconsumer", arity 5, STREAM, WRITE, keys [at(2) DELETE], delete_consumer,
    "key group consumer", "Removes a consumer, and returns how many pending entries went with it.");

fn delete_consumer(cx: &mut Context, args: Args) -> Result {
    let mut stream = open(&mut cx.db, args[2])?;
    let pending = edit(&mut stream, args, |group, _| group.remove_consumer(args[4]))?;
    if pending.is_some() {
        stream.record(annotation("xgroup-delconsumer"));
    }
    cx.reply.integer(pending.unwrap_or(0));
    Ok(())
}
