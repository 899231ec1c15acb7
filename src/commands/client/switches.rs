//! A connection's simple modes.

use std::sync::atomic::Ordering::Relaxed;

use crate::commands::prelude::*;
use crate::dispatch::Replies;

pub fn is_on(arg: &[u8]) -> Result<bool> {
    match &*arg.keyword() {
        b"ON" => Ok(true),
        b"OFF" => Ok(false),
        _ => Err(Error::Syntax),
    }
}

command!("client|reply", arity 3, CONNECTION, NOSCRIPT | ANYTIME | MUTES | KEEPS_CACHING, keys [],
    reply,
    "(ON | OFF | SKIP)", "Turns replies on or off, or skips the next.");

fn reply(cx: &mut Context, args: Args) -> Result {
    let modes = &mut cx.session.modes;
    match &*args[2].keyword() {
        b"ON" => {
            (modes.replies, modes.muted_from) = (Replies::On, None);
            cx.reply.ok();
        }
        b"OFF" => modes.replies = Replies::Off,
        b"SKIP" if modes.replies == Replies::Off => {}
        b"SKIP" => modes.replies = Replies::SkipNext,
        _ => return Err(Error::Syntax),
    }
    cx.review_modes();
    Ok(())
}

command!("client|no-evict", arity 3, CONNECTION, ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING,
    keys [], no_evict,
    "(ON | OFF)", "Spares this connection when `maxmemory-clients` is reached.");

fn no_evict(cx: &mut Context, args: Args) -> Result {
    let account = &cx.session.client.account;
    account.no_evict.store(is_on(args[2])?, Relaxed);
    cx.reply.ok();
    Ok(())
}

command!("client|no-touch", arity 3, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    no_touch,
    "(ON | OFF)", "Keeps this connection's commands, except TOUCH, from counting as uses of keys.");

fn no_touch(cx: &mut Context, args: Args) -> Result {
    let is_on = is_on(args[2])?;
    cx.session.modes.no_touch = is_on;
    cx.session.client.profile.lock().no_touch = is_on;
    cx.review_modes();
    cx.reply.ok();
    Ok(())
}
