//! DEBUG: the subcommands that apps' tests and key browsers use.
//!
//! As in Redis it is one row, so that it is turned off, listed and permitted as a whole.

mod digest;

use std::time::Duration;

use super::keys::encoding_of;
use super::prelude::*;
use crate::config::Config;
use crate::lua::OnConflict;
use crate::number::parse_float;
use crate::persistence;
use crate::rdb::payload;

const NOT_ALLOWED: &str = "DEBUG command not allowed. If the enable-debug-command option is set to \
    \"local\", you can run it from a local connection, otherwise you need to set this option in the \
    configuration file, and then restart the server.";

const HELP: [&str; 13] = [
    "DEBUG has these subcommands:",
    "DIGEST",
    "    Returns a hash of all the data, which is the same as in Redis.",
    "DIGEST-VALUE key...",
    "    Returns such a hash of each key's value.",
    "OBJECT key",
    "    Describes how a key is stored.",
    "RELOAD [NOSAVE]",
    "    Saves a snapshot, and replaces all data with what the snapshot file holds.",
    "SET-ACTIVE-EXPIRE (0 | 1)",
    "    With 0, an expired key is removed only when a command names it.",
    "SLEEP seconds",
    "    Makes every client wait.",
];

command!("debug", arity -2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], exclusive debug,
    "subcommand [arg...]",
    "DIGEST, DIGEST-VALUE, OBJECT, RELOAD, SET-ACTIVE-EXPIRE and SLEEP. Needs `enable-debug-command`.");

fn debug(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let is_local = cx.session.client.endpoints.is_local();
    if !cx.db.config().enable_debug_command.admits(is_local) {
        return Err(Error::other(NOT_ALLOWED));
    }
    match (&*args[1].to_ascii_uppercase(), &args[2..]) {
        (b"DIGEST", []) => cx.reply.status(digest::of_all(&mut cx.db).to_string()),
        (b"DIGEST-VALUE", keys) => {
            cx.reply.array(keys.len());
            for key in keys {
                let digest = digest::of_value(cx.db.peek(key));
                cx.reply.status(digest.to_string());
            }
        }
        (b"HELP", []) => {
            cx.reply.array(HELP.len());
            HELP.iter().for_each(|line| cx.reply.status(line));
        }
        (b"OBJECT", [key]) => object(cx, key)?,
        (b"RELOAD", options) => reload(cx, options, exclusive)?,
        (b"SET-ACTIVE-EXPIRE", [is_on]) => {
            let mut config = Config::clone(cx.db.config());
            config.expires_actively = is_on.integer()? != 0;
            cx.db.set_config(config, exclusive);
            cx.reply.ok();
        }
        (b"SLEEP", [seconds]) => {
            let time = Duration::try_from_secs_f64(parse_float(seconds).unwrap_or(0.0));
            std::thread::sleep(time.unwrap_or_default());
            cx.reply.ok();
        }
        _ => return Err(Error::subcommand_syntax(args)),
    }
    Ok(())
}

fn object(cx: &mut Context, key: &[u8]) -> Result {
    /// A payload's type, version and checksum.
    const FRAME: usize = 11;
    /// Redis's LRU clock counts seconds in 24 bits.
    const LRU_PERIOD: i64 = 1 << 24;
    let (meter, now, compresses) = (cx.db.meter(), cx.db.now(), cx.db.config().rdbcompression);
    let entry = cx.db.peek(key).ok_or(Error::other("no such key"))?;
    let (encoding, length) = (
        encoding_of(entry),
        payload::of_value(entry, compresses).len(),
    );
    let idle = meter.idle_time(entry.usage()).unwrap_or(0) / 1000;
    // Parsers expect an address, but a real one would help an attacker.
    cx.reply.status(format!(
        "Value at:0x0 refcount:1 encoding:{encoding} serializedlength:{} lru:{} \
         lru_seconds_idle:{idle}",
        length - FRAME,
        (now / 1000 - idle) % LRU_PERIOD,
    ));
    Ok(())
}

fn reload(cx: &mut Context, options: Args, exclusive: Exclusive) -> Result {
    if !options.iter().all(|it| it.is("nosave")) {
        return Err(Error::other(
            "DEBUG RELOAD only supports the NOSAVE option.",
        ));
    }
    if cx.is_nested() {
        return Err(Error::other("Command not allowed inside a transaction"));
    }
    let has_copies = cx.db.is_feeding() || cx.db.config().replication.is_replica();
    if !options.is_empty() && has_copies {
        return Err(Error::other(
            "NOSAVE would leave the append-only log or another server with other data",
        ));
    }
    super::snapshots::check_can_save(cx)?;
    if has_copies {
        // What has expired must stay until it goes from every copy.
        cx.db.begin_replay();
    }
    let outcome = replace_data(cx, options.is_empty(), exclusive);
    cx.db.end_replay();
    outcome.map(|()| cx.reply.ok())
}

fn replace_data(cx: &mut Context, saves: bool, exclusive: Exclusive) -> Result {
    let instance = cx.instance;
    if saves {
        let outcome = instance.save(&mut cx.db, exclusive);
        outcome.map_err(|cause| Error::other(format!("The snapshot was not saved: {cause}")))?;
    }
    let failed = |cause| Error::other(format!("Error trying to load the RDB dump: {cause}"));
    // A file that is missing or damaged must not cost the data in memory.
    persistence::verify_file(cx.db.config()).map_err(failed)?;

    let selected = cx.db.selected();
    cx.db.flush(None, exclusive);
    cx.db.release();
    let libraries = persistence::load_file(&instance.snapshots, &mut cx.db, exclusive);
    cx.db.select(selected);
    cx.db.feed_nothing();
    let libraries = libraries.map_err(failed)?;
    (instance.scripts).load_libraries(&libraries, OnConflict::Flush, cx.db.config())?;
    Ok(())
}
