//! EVAL and SCRIPT.

use super::cache::Sha;
use super::lua::Kind;
use super::run::{Access, Request, declared_keys};
use crate::commands::prelude::*;

command!("eval", arity -3, ALONE | NOSCRIPT | RUNS_SCRIPT, keys by declared_keys,
    |cx, args| eval(cx, args, Access::ReadWrite),
    "script numkeys [key...] [arg...]", "Runs a Lua script as one atomic step.");
command!("eval_ro", arity -3, ALONE | NOSCRIPT | RUNS_SCRIPT | READONLY, keys by declared_keys,
    |cx, args| eval(cx, args, Access::ReadOnly),
    "script numkeys [key...] [arg...]", "Runs a Lua script that may not write.");

fn eval(cx: &mut Context, args: Args, access: Access) -> Result {
    let request = Request::new(args, args[2].integer()?, access)?;
    let limit = cx.db.config().script_memory_limit;
    let program = cx.instance.scripts.cache.lock().remember(args[1], limit)?;
    program.run(cx, request)
}

command!("evalsha", arity -3, ALONE | NOSCRIPT | RUNS_SCRIPT, keys by declared_keys,
    |cx, args| evalsha(cx, args, Access::ReadWrite),
    "sha1 numkeys [key...] [arg...]", "Runs a cached Lua script, named by its SHA-1.");
command!("evalsha_ro", arity -3, ALONE | NOSCRIPT | RUNS_SCRIPT | READONLY, keys by declared_keys,
    |cx, args| evalsha(cx, args, Access::ReadOnly),
    "sha1 numkeys [key...] [arg...]", "Runs a cached Lua script that may not write.");

fn evalsha(cx: &mut Context, args: Args, access: Access) -> Result {
    let unknown = || Error::coded("NOSCRIPT No matching script. Please use EVAL.");
    let sha = sha(args[1]).ok_or_else(unknown)?;
    let request = Request::new(args, args[2].integer()?, access)?;
    let program = cx.instance.scripts.cache.lock().get(&sha);
    program.ok_or_else(unknown)?.run(cx, request)
}

fn sha(arg: &[u8]) -> Option<Sha> {
    Some(Sha::try_from(arg).ok()?.map(|it| it.to_ascii_lowercase()))
}

command!("script|load", arity 3, NOSCRIPT, keys none, load,
    "script", "Caches a script without running it, and returns its SHA-1.");

fn load(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().script_memory_limit;
    let sha = cx.instance.scripts.cache.lock().load(args[2], limit)?;
    cx.reply.bulk(sha);
    Ok(())
}

command!("script|exists", arity -3, NOSCRIPT, keys none, exists,
    "sha1...", "Tells which of these scripts are cached.");

fn exists(cx: &mut Context, args: Args) -> Result {
    let cache = cx.instance.scripts.cache.lock();
    cx.reply.array(args.len() - 2);
    for arg in &args[2..] {
        let is_cached = sha(arg).is_some_and(|sha| cache.contains(&sha));
        cx.reply.integer(is_cached);
    }
    Ok(())
}

command!("script|flush", arity -2, NOSCRIPT, keys none, flush,
    "[ASYNC | SYNC]", "Forgets all cached scripts.");

fn flush(cx: &mut Context, args: Args) -> Result {
    match &args[2..] {
        [] => {}
        [mode] if mode.is("sync") || mode.is("async") => {}
        _ => return Err(Error::other("SCRIPT FLUSH only support SYNC|ASYNC option")),
    }
    cx.instance.scripts.cache.lock().flush();
    cx.reply.ok();
    Ok(())
}

command!("script|kill", arity 2, NOSCRIPT | ALLOW_BUSY, keys none, kill,
    "", "Ends a script that has run too long, unless it has written.");

fn kill(cx: &mut Context, _: Args) -> Result {
    cx.instance.scripts.watchdog.kill(Kind::Script)?;
    cx.reply.ok();
    Ok(())
}

command!("script|debug", arity 3, NOSCRIPT, keys none, debug,
    "NO", "Confirms that the Lua debugger is off. cachesrv has none.");

fn debug(cx: &mut Context, args: Args) -> Result {
    match &*args[2].keyword() {
        b"NO" => cx.reply.ok(),
        b"YES" | b"SYNC" => return Err(Error::other("cachesrv has no Lua debugger")),
        _ => return Err(Error::other("Use SCRIPT DEBUG YES/SYNC/NO")),
    }
    Ok(())
}
