//! MULTI, EXEC and WATCH.

use super::prelude::*;
use super::table::{Command, Flags};
use crate::engine::Watch;

/// The commands queued since MULTI.
pub struct Transaction {
    queued: Vec<(&'static Command, Vec<Box<[u8]>>)>,
    /// The flags of all of them together.
    flags: Flags,
    /// The memory that they take.
    size: usize,
    /// Whether a command was refused, which makes EXEC refuse them all.
    is_doomed: bool,
}

impl Transaction {
    pub fn len(&self) -> usize {
        self.queued.len()
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    pub fn may_write(&self) -> bool {
        self.queued.iter().any(|(command, _)| command.may_write())
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn queue(&mut self, command: &'static Command, args: Args) {
        self.flags |= command.flags;
        self.flags.set(
            Flags::ALONE,
            self.flags.contains(Flags::ALONE) || command.runs_alone(args),
        );
        self.size += size_of_val(args) + args.iter().map(|arg| arg.len()).sum::<usize>();
        self.queued
            .push((command, args.iter().map(|arg| Box::from(*arg)).collect()));
    }

    pub fn is_doomed(&self) -> bool {
        self.is_doomed
    }

    pub fn doom(&mut self) {
        self.is_doomed = true;
    }

    /// Locks the keys of all the commands and the watched ones. Returns whether EXEC must run
    /// alone all the same.
    pub fn lock(&self, db: &mut Db, watch: &Watch) -> bool {
        if self.flags.contains(Flags::ALONE) {
            return true;
        }
        let requests: Vec<_> = self.requests().collect();
        let keys = || {
            requests
                .iter()
                .flat_map(|(command, args)| command.keys(args))
        };
        db.lock(keys().chain(watch.names()));
        db.may_wake_far_waiter(keys())
    }

    pub fn requests(&self) -> impl Iterator<Item = (&'static Command, Vec<&[u8]>)> {
        self.queued
            .iter()
            .map(|(command, args)| (*command, args.iter().map(|arg| &**arg).collect()))
    }
}

impl Context<'_> {
    /// No shard may be held, except by the EXEC that has already forgotten them.
    pub(super) fn forget_watched_keys(&mut self) {
        self.session.is_watch_stale = self.is_kept_out;
        if self.session.watch.names().len() > 0 && !self.is_kept_out {
            self.db.lock(self.session.watch.names());
            self.db.unwatch(&mut self.session.watch);
            self.db.release();
        }
    }
}

command!("multi", arity 1, FAST | NOSCRIPT | ALLOW_BUSY | UNQUEUED, keys none, multi,
    "", "Starts queueing commands for EXEC.");

fn multi(cx: &mut Context, _: Args) -> Result {
    if cx.session.transaction.is_some() {
        return Err(Error::other("MULTI calls can not be nested"));
    }
    let empty = Transaction {
        queued: Vec::new(),
        flags: Flags::NONE,
        size: 0,
        is_doomed: false,
    };
    cx.session.transaction = Some(empty);
    cx.reply.ok();
    Ok(())
}

command!("exec", arity 1, NOSCRIPT | UNQUEUED | RUNS_QUEUE, keys none, exec,
    "", "Runs the queued commands as one, unless a watched key has changed.");

fn exec(cx: &mut Context, _: Args) -> Result {
    let transaction = cx
        .session
        .transaction
        .take()
        .ok_or(Error::other("EXEC without MULTI"))?;
    let has_changed = cx.db.unwatch(&mut cx.session.watch);
    if transaction.is_doomed {
        return Err(Error::coded(
            "EXECABORT Transaction discarded because of previous errors.",
        ));
    }
    if has_changed {
        cx.reply.null_array();
        return Ok(());
    }
    cx.reply.array(transaction.len());
    cx.is_nested = true;
    transaction
        .requests()
        .for_each(|(command, args)| cx.call_timed(command, &args));
    cx.is_nested = false;
    Ok(())
}

command!("discard", arity 1, FAST | NOSCRIPT | ALLOW_BUSY | UNQUEUED, keys none, discard,
    "", "Drops the queued commands and stops watching.");

fn discard(cx: &mut Context, args: Args) -> Result {
    cx.session
        .transaction
        .take()
        .ok_or(Error::other("DISCARD without MULTI"))?;
    unwatch(cx, args)
}

command!("watch", arity -2, FAST | NOSCRIPT | UNQUEUED, keys 1..=-1, watch,
    "key...", "Makes the next EXEC fail if any of these keys changes first.");

fn watch(cx: &mut Context, args: Args) -> Result {
    if cx.session.transaction.is_some() {
        return Err(Error::other("WATCH inside MULTI is not allowed"));
    }
    for key in &args[1..] {
        cx.db.watch(&mut cx.session.watch, key);
        if !cx.session.charge_registrations() {
            break;
        }
    }
    cx.reply.ok();
    Ok(())
}

command!("unwatch", arity 1, FAST | NOSCRIPT, keys none, unwatch,
    "", "Stops watching all keys.");

fn unwatch(cx: &mut Context, _: Args) -> Result {
    cx.forget_watched_keys();
    cx.reply.ok();
    Ok(())
}
