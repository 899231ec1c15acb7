//! FCALL and FUNCTION.

use crate::commands::prelude::*;
use crate::dispatch::{ScriptCall, ScriptMode};
use crate::lua::{Library, OnConflict, ProgramType, ScriptFlags, Scripts};
use crate::rdb::payload::{self, Payload};

command!("fcall", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | STALE | MAY_WRITE | EXCLUSIVE,
    keys [counted(2) READ | UPDATE], |cx, args| fcall(cx, args, ScriptMode::ReadWrite),
    "function numkeys [key...] [arg...]", "Runs a library's function as one atomic step.",
    script_flags_by: flags_of_function);
command!("fcall_ro", arity -3, SCRIPTING, NOSCRIPT | RUNS_SCRIPT | READONLY | STALE | EXCLUSIVE,
    keys [counted(2) READ], |cx, args| fcall(cx, args, ScriptMode::ReadOnly),
    "function numkeys [key...] [arg...]", "Runs a function that has the no-writes flag.",
    script_flags_by: flags_of_function);

fn flags_of_function(scripts: &Scripts, name: &[u8]) -> Option<ScriptFlags> {
    scripts.libraries.lock().function(name)?.flags
}

fn fcall(cx: &mut Context, args: Args, mode: ScriptMode) -> Result {
    let program = cx.instance.scripts.libraries.lock().function(args[1]);
    let program = program.ok_or(Error::other("Function not found"))?;
    let key_count = (args[2].integer()).or(Err(Error::other("Bad number of keys provided")))?;
    cx.run_script(&program, ScriptCall::new(args, key_count, mode)?)
}

command!("function|load", arity -3, SCRIPTING, WRITE | DENYOOM | NOSCRIPT | EXCLUSIVE, keys [],
    load,
    "[REPLACE] code", "Adds a library of Lua functions, and returns its name.",
    routing: &["all_shards", "all_succeeded"]);

fn load(cx: &mut Context, args: Args) -> Result {
    let (options, source) = args[2..].split_at(args.len() - 3);
    let mut on_conflict = OnConflict::Refuse;
    for option in options {
        if !option.is("replace") {
            let option = option.shown();
            return Err(Error::other(format!("Unknown option given: {option}")));
        }
        on_conflict = OnConflict::Replace;
    }
    let limit = cx.db.config().script_memory_limit;
    let mut libraries = cx.instance.scripts.libraries.lock();
    let names = libraries.load(source, on_conflict, limit)?;
    cx.db.record_keyless_change();
    cx.reply.bulk(&names[0]);
    Ok(())
}

command!("function|delete", arity 3, SCRIPTING, WRITE | NOSCRIPT | EXCLUSIVE, keys [], delete,
    "library", "Removes a library and its functions.",
    routing: &["all_shards", "all_succeeded"]);

fn delete(cx: &mut Context, args: Args) -> Result {
    if !cx.instance.scripts.libraries.lock().delete(args[2]) {
        return Err(Error::other("Library not found"));
    }
    cx.db.record_keyless_change();
    cx.reply.ok();
    Ok(())
}

command!("function|flush", arity -2, SCRIPTING, WRITE | NOSCRIPT | EXCLUSIVE, keys [], flush,
    "[ASYNC | SYNC]", "Removes all libraries.",
    routing: &["all_shards", "all_succeeded"]);

fn flush(cx: &mut Context, args: Args) -> Result {
    const BAD_MODE: &str = "FUNCTION FLUSH only supports SYNC|ASYNC option";
    match &args[2..] {
        [] => {}
        [mode] if mode.is("sync") || mode.is("async") => {}
        [_] => return Err(Error::other(BAD_MODE)),
        _ => return Err(Error::subcommand_syntax(args)),
    }
    *cx.instance.scripts.libraries.lock() = Default::default();
    cx.db.record_keyless_change();
    cx.reply.ok();
    Ok(())
}

command!("function|dump", arity 2, SCRIPTING, NOSCRIPT, keys [], dump,
    "", "Returns all libraries in the form that FUNCTION RESTORE takes.");

fn dump(cx: &mut Context, _: Args) -> Result {
    let sources = cx.instance.scripts.library_sources();
    (cx.reply).bulk(payload::of_libraries(
        sources,
        cx.db.config().rdbcompression,
    ));
    Ok(())
}

command!("function|restore", arity -3, SCRIPTING, WRITE | DENYOOM | NOSCRIPT | EXCLUSIVE, keys [],
    restore,
    "payload [FLUSH | APPEND | REPLACE]", "Loads all the libraries of a FUNCTION DUMP, or none.",
    routing: &["all_shards", "all_succeeded"]);

fn restore(cx: &mut Context, args: Args) -> Result {
    const BAD_POLICY: &str =
        "Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.";
    let on_conflict = match &args[3..] {
        [] => OnConflict::Append,
        [policy] if policy.is("append") => OnConflict::Append,
        [policy] if policy.is("replace") => OnConflict::Replace,
        [policy] if policy.is("flush") => OnConflict::Flush,
        [_] => return Err(Error::other(BAD_POLICY)),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let unsealed = Error::other("DUMP payload version or checksum are wrong");
    let sources = Payload::open(args[2]).or(Err(unsealed))?.libraries();
    let sources = sources.map_err(|fault| Error::other(format!("Bad payload: {fault}")))?;
    (cx.instance.scripts).load_libraries(&sources, on_conflict, cx.db.config())?;
    cx.db.record_keyless_change();
    cx.reply.ok();
    Ok(())
}

command!("function|list", arity -2, SCRIPTING, NOSCRIPT | UNORDERED, keys [], list,
    "[LIBRARYNAME pattern] [WITHCODE]", "Describes the libraries and their functions.");

fn list(cx: &mut Context, args: Args) -> Result {
    let (mut pattern, mut with_code, mut options) = (None, false, Options(&args[2..]));
    while let Ok(option) = options.value() {
        match &*option.keyword() {
            b"WITHCODE" if !with_code => with_code = true,
            b"LIBRARYNAME" if pattern.is_none() => {
                let missing = Error::other("library name argument was not given");
                pattern = Some(options.value().or(Err(missing))?.to_ascii_lowercase());
            }
            _ => return Err(Error::other(format!("Unknown argument {}", option.shown()))),
        }
    }
    let is_wanted = |library: &&Library| {
        let name = library.name.to_ascii_lowercase();
        (pattern.as_ref()).is_none_or(|pattern| crate::glob::matches(pattern, name.as_bytes()))
    };
    let libraries = cx.instance.scripts.libraries.lock();
    cx.reply.array(libraries.iter().filter(is_wanted).count());
    for library in libraries.iter().filter(is_wanted) {
        describe(cx.reply, library, with_code);
    }
    Ok(())
}

fn describe(reply: &mut Reply, library: &Library, with_code: bool) {
    reply.map(3 + usize::from(with_code));
    for word in ["library_name", &library.name, "engine", "LUA", "functions"] {
        reply.bulk(word);
    }
    reply.array(library.functions.len());
    for function in &library.functions {
        reply.map(3);
        reply.bulk("name");
        reply.bulk(&function.program.name);
        reply.bulk("description");
        reply.optional_bulk(function.description.as_ref());
        reply.bulk("flags");
        let flags = function.program.flags.unwrap_or_default();
        reply.set(flags.names().count());
        flags.names().for_each(|name| reply.status(name));
    }
    if with_code {
        reply.bulk("library_code");
        reply.bulk(&library.source);
    }
}

command!("function|stats", arity 2, SCRIPTING, NOSCRIPT | ALLOW_BUSY | RANDOM, keys [], stats,
    "", "Shows the function that has run too long, and counts the libraries.",
    routing: &["all_shards", "special"]);

fn stats(cx: &mut Context, _: Args) -> Result {
    let (scripts, reply) = (&cx.instance.scripts, &mut *cx.reply);
    reply.map(2);
    reply.bulk("running_script");
    match &*scripts.watchdog.overdue() {
        None => reply.null(),
        Some(overdue) if overdue.kind == ProgramType::Script => {
            return Err(overdue.kind.busy_error());
        }
        Some(overdue) => {
            reply.map(3);
            reply.bulk("name");
            reply.bulk(&overdue.name);
            reply.bulk("command");
            reply.bulks(&overdue.command);
            reply.bulk("duration_ms");
            reply.integer(overdue.started.elapsed().as_millis());
        }
    }
    let counts = scripts.counts();
    reply.bulk("engines");
    reply.map(1);
    reply.bulk("LUA");
    reply.map(2);
    reply.bulk("libraries_count");
    reply.integer(counts.libraries);
    reply.bulk("functions_count");
    reply.integer(counts.functions);
    Ok(())
}

command!("function|kill", arity 2, SCRIPTING, NOSCRIPT | ALLOW_BUSY, keys [], kill,
    "", "Ends a function that has run too long, unless it has written.",
    routing: &["all_shards", "one_succeeded"]);

fn kill(cx: &mut Context, _: Args) -> Result {
    cx.instance.scripts.watchdog.kill(ProgramType::Function)?;
    cx.reply.ok();
    Ok(())
}
