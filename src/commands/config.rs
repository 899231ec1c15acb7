//! CONFIG.

use either::Either::{Left, Right};
use indexmap::IndexMap;

use super::prelude::*;
use crate::config::{Change, Config, Setting};
use crate::glob;
use crate::persistence::check_writable;

command!("config|get", arity -3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], get,
    "parameter...", "Returns the settings that match any of some names or glob patterns.");

fn get(cx: &mut Context, args: Args) -> Result {
    let mut found = IndexMap::new();
    for &asked in &args[2..] {
        let pattern = asked.to_ascii_lowercase();
        let is_literal = !pattern.iter().any(|byte| b"*?[".contains(byte));
        let candidates = match is_literal && !pattern.contains(&b'\\') {
            true => Left(Setting::find(asked).into_iter()),
            false => Right(Setting::all()),
        };
        for setting in candidates.filter(|it| it.change != Change::Directive) {
            for name in setting.names().map(str::as_bytes) {
                if glob::matches(&pattern, name)
                    && let Some(value) = setting.get(cx.db.config())
                {
                    // Redis answers a plain name in the letter case that it was asked in.
                    let spelling = if is_literal { asked } else { name };
                    found.entry(name).or_insert((spelling, value));
                }
            }
        }
    }
    cx.reply.map(found.len());
    for (name, value) in found.values() {
        cx.reply.bulk(name);
        cx.reply.bulk(value);
    }
    Ok(())
}

command!("config|set", arity -4, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], exclusive set,
    "(parameter value)...", "Changes settings: all of them, or none.",
    routing: &["all_nodes", "all_succeeded"], secret_if: follows_secret_name);

fn follows_secret_name(args: Args, index: usize) -> bool {
    let is_secret_name = |name: &&[u8]| {
        let name = name.shown().to_lowercase();
        ["pass", "auth", "user"].iter().any(|it| name.contains(it))
    };
    // The rest of a password with unquoted spaces stands where further settings should.
    let is_stray = || Setting::find(args[index & !1]).is_none();
    index > 2
        && (is_secret_name(&args[index - 1])
            || is_stray() && args[2..index].iter().any(is_secret_name))
}

fn set(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let (pairs, []) = args[2..].as_chunks() else {
        return Err(Error::Syntax);
    };
    // As in Redis, a bad name is reported before any bad value.
    let settings = pairs.iter().enumerate().map(|(index, [name, _])| {
        let setting = changeable(cx, name)?;
        let is_new = !(pairs[..index].iter()).any(|[it, _]| it.eq_ignore_ascii_case(name));
        is_new
            .then_some(setting)
            .ok_or_else(|| failed(name, "duplicate parameter"))
    });
    let settings: Vec<_> = settings.collect::<Result<_>>()?;

    let mut config = Config::clone(cx.db.config());
    for (setting, [name, value]) in settings.iter().zip(pairs) {
        let outcome = setting.set(&mut config, value);
        outcome.map_err(|cause| failed(&name.to_ascii_lowercase(), &cause))?;
    }
    // Only now, as a new certificate and its key must be judged together.
    for setting in settings {
        let outcome = config.apply_change(setting);
        outcome.map_err(|cause| failed(setting.name.as_bytes(), &cause))?;
    }
    let is_rescheduled = !config.save.is_empty() && config.save != cx.db.config().save;
    if is_rescheduled && cx.instance.snapshots.has_file() {
        let complain = |cause| failed(b"save", &format!("can't write to 'dir': {cause}"));
        check_writable(&config.dir).map_err(complain)?;
    }
    if config.log.is_on && !cx.db.config().log.is_on {
        let complain = |cause: &str| failed(b"appendonly", cause);
        if !cx.instance.snapshots.has_file() {
            return Err(complain(
                "this server keeps no files, or is still loading them",
            ));
        }
        check_writable(&config.dir)
            .map_err(|it| complain(&format!("can't write to 'dir': {it}")))?;
        config.log.ignored = None;
    }
    if let Some(observer) = cx.instance.config_observer.get() {
        observer(&config);
    }
    cx.db.set_config(config, exclusive);
    cx.instance.log.follow(cx.db.config());
    cx.instance.snapshots.changed.notify_one();
    cx.reply.ok();
    Ok(())
}

fn changeable(cx: &Context, name: &[u8]) -> Result<&'static Setting> {
    let unknown = || {
        let name = name.shown();
        Error::other(format!(
            "Unknown option or number of arguments for CONFIG SET - '{name}'"
        ))
    };
    let setting = Setting::find(name).ok_or_else(unknown)?;
    let is_local = || cx.session.client.endpoints.is_local();
    match setting.change {
        Change::Protected if cx.db.config().enable_protected_configs.admits(is_local()) => {
            Ok(setting)
        }
        Change::Directive => Err(unknown()),
        Change::Live => Ok(setting),
        Change::StartOnly => Err(failed(name, "can't set immutable config")),
        Change::Protected => Err(failed(name, "can't set protected config")),
    }
}

fn failed(name: &[u8], cause: &str) -> Error {
    let name = name.shown();
    Error::other(format!(
        "CONFIG SET failed (possibly related to argument '{name}') - {cause}"
    ))
}

command!("config|resetstat", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [],
    exclusive resetstat,
    "", "Sets the counters of INFO back to zero.",
    routing: &["all_nodes", "all_succeeded"]);

fn resetstat(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    cx.instance.reset_statistics(&mut cx.db, exclusive);
    cx.reply.ok();
    Ok(())
}

command!("config|rewrite", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], rewrite,
    "", "Writes the settings in force to the config file, keeping its comments.",
    routing: &["all_nodes", "all_succeeded"]);

fn rewrite(cx: &mut Context, _: Args) -> Result {
    let config = cx.db.config();
    let no_file = Error::other("The server is running without a config file");
    let path = config.file.as_ref().ok_or(no_file)?;
    config.rewrite(path).map_err(|cause| {
        tracing::warn!("Could not rewrite {}: {cause}", path.display());
        Error::other(format!("Rewriting config file: {cause}"))
    })?;
    tracing::info!("Rewrote {}", path.display());
    cx.reply.ok();
    Ok(())
}
