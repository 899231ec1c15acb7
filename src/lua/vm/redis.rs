//! The `redis` table.

use mlua::{BString, BorrowedBytes, Either, Lua, MultiValue, Result, Table, Value};
use smallvec::SmallVec;

use super::errors::{error_table, raise, refuse};
use super::memory::uncapped;
use super::params::{Params, as_number, define};
use super::{HOST, ProgramType, check_with_host, replies, spend, with_locals};
use crate::error::{self, Error};
use crate::number::format_float;
use crate::resp::Protocol;
use crate::version::{REDIS_VERSION, REDIS_VERSION_NUMBER};

pub fn library(lua: &Lua, kind: ProgramType) -> Result<Table> {
    let redis = common(lua)?;
    let call = |lua: &Lua, request| try_call(lua, request)?.map_err(raise);
    redis.set("call", lua.create_function(call)?)?;
    redis.set("pcall", lua.create_function(pcall)?)?;
    define(lua, &redis, "error_reply", error_reply)?;
    define(lua, &redis, "status_reply", status_reply)?;
    define(lua, &redis, "sha1hex", sha1hex)?;
    define(lua, &redis, "setresp", setresp)?;
    define(lua, &redis, "acl_check_cmd", acl_check_cmd)?;

    define(lua, &redis, "set_repl", set_repl)?;
    for (name, targets) in [
        ("NONE", 0),
        ("AOF", 1),
        ("SLAVE", 2),
        ("REPLICA", 2),
        ("ALL", 3),
    ] {
        redis.set(format!("REPL_{name}"), targets)?;
    }
    if kind == ProgramType::Script {
        define(lua, &redis, "replicate_commands", |_| Ok(true))?;
        // There is no debugger.
        define(lua, &redis, "breakpoint", |_| Ok(false))?;
        define(lua, &redis, "debug", |_| Ok(()))?;
    }
    Ok(redis)
}

/// The part that a library also has while it loads.
pub fn common(lua: &Lua) -> Result<Table> {
    let redis = lua.create_table()?;
    define(lua, &redis, "log", log)?;
    for (level, name) in ["DEBUG", "VERBOSE", "NOTICE", "WARNING"].iter().enumerate() {
        redis.set(format!("LOG_{name}"), level)?;
    }
    redis.set("REDIS_VERSION", REDIS_VERSION)?;
    redis.set("REDIS_VERSION_NUM", REDIS_VERSION_NUMBER)?;
    Ok(redis)
}

/// A command's name and its arguments. mlua reads a `BString` without making a handle, which is
/// faster, but it would round a number to 14 digits.
type Request = (Option<Either<BString, Value>>, MultiValue);

/// The inner error is the command's, which `redis.call` raises and `redis.pcall` returns.
fn try_call(lua: &Lua, request: Request) -> Result<error::Result<Value>> {
    with_args(request, |args| {
        HOST.with(|host| match args.and_then(|args| host.call(args)) {
            Ok([b'-', message @ .., b'\r', b'\n']) => Ok(Err(Error::coded(
                String::from_utf8_lossy(message).into_owned(),
            ))),
            Ok(reply) => replies::to_lua(lua, reply).map(Ok),
            Err(error) => Ok(Err(error)),
        })
    })
}

fn pcall(lua: &Lua, request: Request) -> Result<Value> {
    try_call(lua, request)?.or_else(|error| {
        check_with_host()?;
        uncapped(lua, |_| error_table(lua, error.to_string())).map(Value::Table)
    })
}

/// Shows Lua's arguments as a command's. Numbers keep all their digits.
fn with_args<R>((name, values): Request, act: impl FnOnce(error::Result<&[&[u8]]>) -> R) -> R {
    const NONE: &str = "Please specify at least one argument for this redis lib call";
    const WRONG_TYPE: &str = "Lua redis lib command arguments must be strings or integers";
    let name = match name {
        Some(Either::Left(name)) => name,
        None if values.is_empty() => return act(Err(Error::other(NONE))),
        _ => return act(Err(Error::other(WRONG_TYPE))),
    };
    let mut words = SmallVec::<[Either<BorrowedBytes, String>; 8]>::new();
    for value in values {
        words.push(match value {
            Value::String(text) => Either::Left(text.as_bytes()),
            other => match as_number(&other) {
                // Adding zero takes the sign off a negative zero.
                Some(number) => Either::Right(format_float(number + 0.0)),
                None => return act(Err(Error::other(WRONG_TYPE))),
            },
        });
    }
    let args = words.iter().map(|word| match word {
        Either::Left(bytes) => &**bytes,
        Either::Right(number) => number.as_bytes(),
    });
    let args: SmallVec<[_; 8]> = std::iter::once(&name[..]).chain(args).collect();
    act(Ok(&args))
}

const WRONG_ARGUMENTS: &str = "ERR wrong number or type of arguments";

fn error_reply(params: Params) -> Result<Table> {
    let (1, Some(Value::String(text))) = (params.len(), params.get(1)) else {
        return error_table(params.lua, WRONG_ARGUMENTS);
    };
    let text = text.as_bytes();
    let text = text.strip_prefix(b"-").unwrap_or(&text);
    // A single word is a message, not a code.
    let code: &[u8] = if text.contains(&b' ') { b"" } else { b"ERR " };
    let line_breaks = text.iter().rev().take_while(|it| b"\r\n".contains(it));
    let text = &text[..text.len() - line_breaks.count()];
    error_table(params.lua, [code, text].concat())
}

fn status_reply(params: Params) -> Result<Table> {
    match (params.len(), params.get(1)) {
        (1, Some(Value::String(text))) => params.lua.create_table_from([("ok", text)]),
        _ => error_table(params.lua, WRONG_ARGUMENTS),
    }
}

pub fn sha1_hex(bytes: &[u8]) -> [u8; 40] {
    let digest = sha1_smol::Sha1::from(bytes).digest().bytes();
    std::array::from_fn(|index| {
        let nibble = digest[index / 2] >> (4 - index % 2 * 4) & 0xf;
        b"0123456789abcdef"[usize::from(nibble)]
    })
}

fn sha1hex(params: Params) -> Result<mlua::LuaString> {
    if params.len() != 1 {
        return refuse("wrong number of arguments");
    }
    let text = params.bytes(1).ok();
    spend(text.as_ref().map_or(0, |text| text.len()))?;
    (params.lua).create_string(sha1_hex(text.as_deref().unwrap_or_default()))
}

fn setresp(params: Params) -> Result<()> {
    let protocol = match (params.len(), params.integer(1)) {
        (1, Ok(2)) => Protocol::Resp2,
        (1, Ok(3)) => Protocol::Resp3,
        (1, _) => return refuse("RESP version must be 2 or 3."),
        _ => return refuse("redis.setresp() requires one argument."),
    };
    with_locals(|locals| locals.protocol = protocol);
    Ok(())
}

fn acl_check_cmd(params: Params) -> Result<bool> {
    with_args(params.lua.unpack_multi(params.values)?, |args| {
        let args = args.map_err(raise)?;
        HOST.with(|host| host.is_permitted(args)).map_err(raise)
    })
}

fn set_repl(params: Params) -> Result<()> {
    match (params.len(), params.integer(1).unwrap_or(0)) {
        (1, targets @ 0..=3) => {
            with_locals(|it| {
                (it.skips_log, it.skips_replicas) = (targets & 1 == 0, targets & 2 == 0)
            });
            Ok(())
        }
        (1, _) => {
            refuse("Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
        }
        _ => refuse("redis.set_repl() requires one argument."),
    }
}

fn log(params: Params) -> Result<()> {
    const LONGEST: usize = 1024;
    if params.len() < 2 {
        return refuse("redis.log() requires two arguments or more.");
    }
    let words: Vec<_> = (2..=params.len()).flat_map(|it| params.bytes(it)).collect();
    let bytes = words.iter().flat_map(|word| b" ".iter().chain(&**word));
    let line: Vec<u8> = bytes.skip(1).take(LONGEST).copied().collect();
    // A script's text must not forge a line of the log.
    let line = String::from_utf8_lossy(&line).replace(char::is_control, " ");
    match params.integer(1) {
        Ok(0) => tracing::trace!("{line}"),
        Ok(1) => tracing::debug!("{line}"),
        Ok(2) => tracing::info!("{line}"),
        Ok(3) => tracing::warn!("{line}"),
        Ok(_) => return refuse("Invalid log level."),
        Err(_) => return refuse("First argument must be a number (log level)."),
    }
    Ok(())
}
