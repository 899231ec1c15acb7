//! EVAL and SCRIPT.

use crate::commands::prelude::*;
use crate::dispatch::{ScriptCall, ScriptMode};
use crate::lua::{ProgramType, ScriptFlags, Scripts, Sha, read_script};

command!("eval", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | STALE | MAY_WRITE | EXCLUSIVE,
    keys [counted(2) READ | UPDATE], |cx, args| eval(cx, args, ScriptMode::ReadWrite),
    "script numkeys [key...] [arg...]", "Runs a Lua script as one atomic step.",
    script_flags_by: flags_of_source);
command!("eval_ro", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | READONLY | STALE | EXCLUSIVE,
    keys [counted(2) READ], |cx, args| eval(cx, args, ScriptMode::ReadOnly),
    "script numkeys [key...] [arg...]", "Runs a Lua script that may not write.",
    script_flags_by: flags_of_source);

fn flags_of_source(_: &Scripts, source: &[u8]) -> Option<ScriptFlags> {
    read_script(source).ok()?.0
}

fn eval(cx: &mut Context, args: Args, mode: ScriptMode) -> Result {
    let request = ScriptCall::new(args, args[2].integer()?, mode)?;
    let limit = cx.db.config().script_memory_limit;
    let program = cx.instance.scripts.cache.lock().remember(args[1], limit)?;
    cx.run_script(&program, request)
}

command!("evalsha", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | STALE | MAY_WRITE | EXCLUSIVE,
    keys [counted(2) READ | UPDATE], |cx, args| evalsha(cx, args, ScriptMode::ReadWrite),
    "sha1 numkeys [key...] [arg...]", "Runs a cached Lua script, named by its SHA-1.",
    script_flags_by: flags_of_cached);
command!("evalsha_ro", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | READONLY | STALE | EXCLUSIVE,
    keys [counted(2) READ], |cx, args| evalsha(cx, args, ScriptMode::ReadOnly),
    "sha1 numkeys [key...] [arg...]", "Runs a cached Lua script that may not write.",
    script_flags_by: flags_of_cached);

fn flags_of_cached(scripts: &Scripts, name: &[u8]) -> Option<ScriptFlags> {
    scripts.cache.lock().get(&sha(name)?)?.flags
}

fn evalsha(cx: &mut Context, args: Args, mode: ScriptMode) -> Result {
    let unknown = || Error::coded("NOSCRIPT No matching script. Please use EVAL.");
    let sha = sha(args[1]).ok_or_else(unknown)?;
    let request = ScriptCall::new(args, args[2].integer()?, mode)?;
    let program = cx.instance.scripts.cache.lock().get(&sha);
    let program = program.ok_or_else(unknown)?;
    cx.run_script(&program, request)
}

fn sha(arg: &[u8]) -> Option<Sha> {
    Some(Sha::try_from(arg).ok()?.map(|it| it.to_ascii_lowercase()))
}

command!("script|load", arity 3, SCRIPTING, NOSCRIPT | STALE, keys [], load,
    "script", "Caches a script without running it, and returns its SHA-1.",
    routing: &["all_nodes", "all_succeeded"]);

fn load(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().script_memory_limit;
    let sha = cx.instance.scripts.cache.lock().load(args[2], limit)?;
    cx.reply.bulk(sha);
    Ok(())
}

command!("script|exists", arity -3, SCRIPTING, NOSCRIPT, keys [], exists,
    "sha1...", "Tells which of these scripts are cached.",
    routing: &["all_shards", "agg_logical_and"]);

fn exists(cx: &mut Context, args: Args) -> Result {
    let cache = cx.instance.scripts.cache.lock();
    cx.reply.array(args.len() - 2);
    for arg in &args[2..] {
        let is_cached = sha(arg).is_some_and(|sha| cache.contains(&sha));
        cx.reply.integer(is_cached);
    }
    Ok(())
}

command!("script|flush", arity -2, SCRIPTING, NOSCRIPT, keys [], flush,
    "[ASYNC | SYNC]", "Forgets all cached scripts.",
    routing: &["all_nodes", "all_succeeded"]);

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

command!("script|kill", arity 2, SCRIPTING, NOSCRIPT | ALLOW_BUSY, keys [], kill,
    "", "Ends a script that has run too long, unless it has written.",
    routing: &["all_shards", "one_succeeded"]);

fn kill(cx: &mut Context, _: Args) -> Result {
    cx.instance.scripts.watchdog.kill(ProgramType::Script)?;
    cx.reply.ok();
    Ok(())
}

command!("script|debug", arity 3, SCRIPTING, NOSCRIPT, keys [], debug,
    "NO", "Confirms that the Lua debugger is off. cachesrv has none.");

fn debug(cx: &mut Context, args: Args) -> Result {
    match &*args[2].keyword() {
        b"NO" => cx.reply.ok(),
        b"YES" | b"SYNC" => return Err(Error::other("cachesrv has no Lua debugger")),
        _ => return Err(Error::other("Use SCRIPT DEBUG YES/SYNC/NO")),
    }
    Ok(())
}
