//! XREAD and XREADGROUP, which follow several streams and can wait for new entries.

use std::time::Duration;

use super::reader::Reader;
use crate::commands::prelude::*;

command!("xread", arity -4, STREAM, READONLY | BLOCKING, keys [streams(1) READ],
    |cx, args| read(cx, args, false),
    "[COUNT count] [BLOCK milliseconds] STREAMS key... id...",
    "Returns the entries after the given IDs, and can wait for some.");
command!("xreadgroup", arity -7, STREAM, WRITE | BLOCKING, keys [streams(4) READ],
    |cx, args| read(cx, args, true),
    "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] \
     STREAMS key... id...",
    "Delivers a group's new entries to a consumer, with CLAIM idle ones too, or its own again.");

struct Request<'a> {
    reader: Reader<&'a [u8]>,
    /// Whether to wait, and if so for at most how long.
    block: Option<Option<Duration>>,
    keys: Args<'a>,
    ids: Args<'a>,
}

fn read(cx: &mut Context, args: Args, in_group: bool) -> Result {
    let Request {
        reader,
        block,
        keys,
        ids,
    } = Request::parse(args, in_group)?;
    let positions = keys
        .iter()
        .zip(ids)
        .map(|(key, id)| Ok((*key, reader.position(&mut cx.db, key, id)?)));
    let positions = positions.collect::<Result<Vec<_>>>()?;

    match block {
        _ if reader.serve_all(&mut cx.db, positions.iter().copied(), cx.reply)? => {}
        Some(timeout) => {
            let wait = reader.wait(&mut cx.db, &positions);
            cx.wait(wait, timeout);
        }
        None => cx.reply.null_array(),
    }
    Ok(())
}

impl<'a> Request<'a> {
    fn parse(args: Args<'a>, in_group: bool) -> Result<Self> {
        let only_in_group = |option| {
            Error::other(format!(
                "The {option} option is only supported by XREADGROUP. You called XREAD instead."
            ))
        };
        let mut reader = Reader {
            member: None,
            count: usize::MAX,
            needs_ack: true,
            min_idle: None,
        };
        let (mut block, mut options) = (None, Options(&args[1..]));
        loop {
            match &*options.value()?.keyword() {
                b"STREAMS" if !options.0.is_empty() => break,
                b"BLOCK" => block = Some(options.value()?.timeout_in_millis()?),
                b"COUNT" => match options.value()?.integer()? {
                    count @ 1.. => reader.count = count as usize,
                    _ => reader.count = usize::MAX,
                },
                b"GROUP" if in_group => reader.member = Some((options.value()?, options.value()?)),
                b"GROUP" if options.0.len() >= 2 => return Err(only_in_group("GROUP")),
                b"CLAIM" if options.0.is_empty() => return Err(Error::Syntax),
                b"CLAIM" if in_group => reader.min_idle = Some(min_idle(options.value()?)?),
                b"CLAIM" => return Err(only_in_group("CLAIM")),
                b"NOACK" if in_group => reader.needs_ack = false,
                b"NOACK" => return Err(only_in_group("NOACK")),
                _ => return Err(Error::Syntax),
            }
        }
        let (keys, ids) = options.0.split_at(options.0.len() / 2);
        if keys.len() != ids.len() {
            let (name, id) = if in_group {
                ("xreadgroup", "an ID or '>'")
            } else {
                ("xread", "an ID, '+', or '$'")
            };
            return Err(Error::other(format!(
                "Unbalanced '{name}' list of streams: for each stream key {id} must be specified."
            )));
        }
        if in_group && reader.member.is_none() {
            return Err(Error::other("Missing GROUP option for XREADGROUP"));
        }
        Ok(Self {
            reader,
            block,
            keys,
            ids,
        })
    }
}

fn min_idle(arg: &[u8]) -> Result<i64> {
    match arg.integer() {
        Ok(millis @ 0..) => Ok(millis),
        Ok(_) => Err(Error::other("min-idle-time must be a positive integer")),
        Err(_) => Err(Error::other(
            "min-idle-time is not an integer or out of range",
        )),
    }
}
