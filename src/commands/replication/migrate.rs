//! MIGRATE. The keys stay locked until the other server has answered, so no client sees them in
//! both places or in neither.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::commands::prelude::*;
use crate::config::Address;
use crate::dial::{self, Failure};
use crate::rdb::payload;

#[derive(Default)]
struct MigrateOptions<'a> {
    copies: bool,
    replaces: bool,
    /// The arguments of AUTH.
    login: Args<'a>,
    /// Where the names after KEYS start.
    keys_at: Option<usize>,
}

impl<'a> MigrateOptions<'a> {
    fn parse(args: Args<'a>) -> Result<Self> {
        let mut parsed = Self::default();
        let mut options = Options(args.get(6..).ok_or(Error::Syntax)?);
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"COPY" => parsed.copies = true,
                b"REPLACE" => parsed.replaces = true,
                b"AUTH" => parsed.login = options.0.split_off(..1).ok_or(Error::Syntax)?,
                b"AUTH2" => parsed.login = options.0.split_off(..2).ok_or(Error::Syntax)?,
                b"KEYS" if args[3].is_empty() => {
                    parsed.keys_at = Some(args.len() - options.0.len());
                    break;
                }
                b"KEYS" => {
                    return Err(Error::other(
                        "When using MIGRATE KEYS option, the key argument must be set to the \
                         empty string",
                    ));
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(parsed)
    }
}

fn listed_keys(args: Args) -> Vec<usize> {
    let keys_at = MigrateOptions::parse(args).ok().and_then(|it| it.keys_at);
    keys_at.map_or(vec![3], |first| (first..args.len()).collect())
}

fn is_login(args: Args, index: usize) -> bool {
    index > 6
        && (args[index - 1].is("auth") || args[index - 2..index].iter().any(|it| it.is("auth2")))
}

command!("migrate", arity -6, GENERIC, WRITE | RANDOM,
    keys [usually_at(3, "KEYS", listed_keys) READ | DELETE], migrate,
    "host port key destination-db timeout [COPY] [REPLACE] \
     [AUTH password | AUTH2 username password] [KEYS key...]",
    "Moves keys to another server.",
    categories: categories!(KEYSPACE | DANGEROUS), secret_if: is_login);

fn migrate(cx: &mut Context, args: Args) -> Result {
    let options = MigrateOptions::parse(args)?;
    let timeout = u64::try_from(args[5].integer()?).ok().filter(|it| *it > 0);
    args[4].integer()?;
    let names = options.keys_at.map_or(&args[3..4], |first| &args[first..]);

    let (mut requests, mut sent) = (Reply::default(), Vec::new());
    if !options.login.is_empty() {
        requests.bulks([&[&b"AUTH"[..]], options.login].concat());
    }
    requests.bulks([b"SELECT", args[4]]);
    let (now, config) = (cx.db.now(), cx.db.config().clone());
    for &name in names {
        let Some(entry) = cx.db.entry(name) else {
            continue;
        };
        let ttl = (entry.deadline().map_or(0, |it| (it - now).max(1))).to_string();
        let payload = payload::of_value(entry, config.rdbcompression);
        let words = [b"RESTORE", name, ttl.as_bytes(), &payload, b"REPLACE"];
        requests.bulks(&words[..4 + usize::from(options.replaces)]);
        sent.push(name);
    }
    if sent.is_empty() {
        cx.reply.status("NOKEY");
        return Ok(());
    }

    if !cx.instance.roles.may_connect.load(Relaxed) {
        return Err(io_error(Failure::Writing));
    }
    let address = Address::parse(args[1], args[2]).map_err(|_| io_error(Failure::Writing))?;
    let tls = config.tls.client.clone().filter(|_| config.tls.migrates);
    let timeout = Duration::from_millis(timeout.unwrap_or(1000));
    let target = (&*address.host, address.port);
    let mut replies = dial::send(target, tls, timeout, &requests.bytes).map_err(io_error)?;
    let mut next_reply = || match replies.next_line().map_err(io_error)?.strip_prefix('-') {
        Some(error) => Err(Error::other(format!(
            "Target instance replied with error: {error}"
        ))),
        None => Ok(()),
    };
    if !options.login.is_empty() {
        next_reply()?;
    }
    next_reply()?;
    let (mut outcome, mut moved) = (Ok(()), Vec::new());
    for name in sent {
        let restored = next_reply();
        if restored.is_ok() && !options.copies && cx.db.remove(name) {
            moved.push(name);
        }
        let is_broken = matches!(restored, Err(Error::Coded(_)));
        outcome = outcome.and(restored);
        if is_broken {
            break;
        }
    }
    if !moved.is_empty() {
        cx.db.feed_with(&[b"DEL"], &moved);
    }
    outcome.map(|()| cx.reply.ok())
}

fn io_error(failure: Failure) -> Error {
    Error::coded(match failure {
        Failure::Writing => "IOERR error or timeout writing to target instance",
        Failure::Reading => "IOERR error or timeout reading to target instance",
    })
}
