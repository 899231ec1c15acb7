//! XNACK: handing entries back to their group, unhandled.

use super::{ids, no_key_or_group};
use crate::commands::prelude::*;
use crate::keyspace::Effect;
use crate::values::stream::Stream;

/// It sends no notification, but a consumer that waits with CLAIM can now be served.
const RELEASED: Event = Event::silent(Effect::Regrouped);

command!("xnack", arity -7, STREAM, WRITE | FAST, keys [at(1) UPDATE], xnack,
    "key group (SILENT | FAIL | FATAL) IDS numids id... [RETRYCOUNT count] [FORCE]",
    "Gives pending entries back to their group, for any consumer to claim at once.");

fn xnack(cx: &mut Context, args: Args) -> Result {
    let missing = || no_key_or_group(args[1], args[2]);
    let mut stream = cx.db.edit::<Stream>(args[1])?.ok_or_else(missing)?;
    stream.group(args[2]).ok_or_else(missing)?;
    let recount: fn(u64) -> u64 = match &*args[3].keyword() {
        b"SILENT" => |deliveries| deliveries.saturating_sub(1),
        b"FAIL" => |deliveries| deliveries,
        b"FATAL" => |_| u64::MAX,
        _ => return Err(Error::other("mode must be SILENT, FAIL, or FATAL")),
    };
    let (mut listed, mut deliveries, mut is_forced) = (None, None, false);
    let mut options = Options(&args[4..]);
    while let Ok(option) = options.value() {
        match &*option.keyword() {
            b"FORCE" => is_forced = true,
            b"IDS" if !options.0.is_empty() => {
                let count = options
                    .value()?
                    .at_least(1, "numids must be a positive integer")?;
                let too_few = Error::other("number of IDs doesn't match numids");
                listed = Some(options.0.split_off(..count).ok_or(too_few)?);
            }
            b"RETRYCOUNT" if !options.0.is_empty() => {
                let count = u64::try_from(options.value()?.integer()?);
                let negative = Error::other("Invalid RETRYCOUNT value, must be >= 0");
                deliveries = Some(count.or(Err(negative))?);
            }
            _ => {
                let option = option.shown();
                return Err(Error::other(format!(
                    "Unrecognized XNACK option '{option}'"
                )));
            }
        }
    }
    let ids = ids::all_exact(listed.ok_or(Error::other("syntax error, expected IDS keyword"))?)?;

    let mut released = 0;
    stream.edit_group(args[2], |group, log| {
        for id in ids {
            let so_far = match group.pending().get(&id) {
                Some(pending) => pending.deliveries,
                None if is_forced && log.get(id).is_some() => 0,
                None => continue,
            };
            group.release(id, deliveries.unwrap_or(recount(so_far)));
            released += 1;
        }
    });
    if released > 0 {
        stream.record(RELEASED);
    }
    cx.reply.integer(released);
    Ok(())
}
