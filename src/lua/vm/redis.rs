//! The `redis` table.

use mlua::{Lua, Result, Table, Value};

use super::errors::{
    CommandError, error_table, plain, raise, refuse, until_zero, without_final_line_breaks,
};
use super::memory::uncapped;
use super::params::{Params, define};
use super::request::{Request, with_args};
use super::{HOST, ProgramType, check_with_host, replies, spend, with_locals};
use crate::resp::Protocol;
use crate::version::{REDIS_VERSION, REDIS_VERSION_NUMBER};

pub fn library(lua: &Lua, kind: ProgramType) -> Result<Table> {
    let redis = common(lua)?;
    let call = |lua: &Lua, request| try_call(lua, request)?;
    redis.set("call", lua.create_function(call)?)?;
    redis.set("pcall", lua.create_function(pcall)?)?;
    define(lua, &redis, "error_reply", error_reply)?;
    define(lua, &redis, "status_reply", status_reply)?;
    define(lua, &redis, "sha1hex", sha1hex)?;
    define(lua, &redis, "setresp", setresp)?;
    redis.set("acl_check_cmd", lua.create_function(acl_check_cmd)?)?;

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

/// The inner error is the command's, which `redis.call` raises and `redis.pcall` returns.
fn try_call(lua: &Lua, request: Request) -> Result<Result<Value>> {
    let failed = |message| Ok(Err(mlua::Error::external(CommandError(message))));
    with_args(&request, |args| match args {
        Ok(args) => HOST.with(|host| match host.call(args) {
            Ok([b'-', message @ .., b'\r', b'\n']) => {
                failed(String::from_utf8_lossy(message).into())
            }
            Ok(reply) => replies::to_lua(lua, reply).map(Ok),
            Err(error) => {
                let message = error.to_string();
                host.count_error(&message);
                failed(message)
            }
        }),
        Err(error) => Ok(Err(raise(error))),
    })
}

fn pcall(lua: &Lua, request: Request) -> Result<Value> {
    try_call(lua, request)?.or_else(|error| {
        check_with_host()?;
        uncapped(lua, |_| plain(lua, Value::Error(error.into())))
    })
}

const WRONG_ARGUMENTS: &str = "ERR wrong number or type of arguments";

fn error_reply(params: Params) -> Result<Table> {
    let (1, Some(Value::String(text))) = (params.len(), params.get(1)) else {
        return error_table(params.lua, WRONG_ARGUMENTS);
    };
    let text = text.as_bytes();
    let text = until_zero(text.strip_prefix(b"-").unwrap_or(&text));
    // A single word is a message, not a code.
    let (code, message) = match memchr::memchr(b' ', text) {
        Some(space) => text.split_at(space + 1),
        None => (&b"ERR "[..], text),
    };
    let line_breaks = message.iter().take_while(|it| b"\r\n".contains(it));
    let message = without_final_line_breaks(&message[line_breaks.count()..]);
    error_table(params.lua, [code, message].concat())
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

fn acl_check_cmd(_: &Lua, request: Request) -> Result<bool> {
    with_args(&request, |args| {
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
