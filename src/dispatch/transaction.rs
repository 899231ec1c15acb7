//! The commands that MULTI queues and the keys that WATCH guards them with.

use super::admission::Origin;
use super::faults::QueuedFaults;
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::engine::{Db, Watch};
use crate::keyspace::ShardSet;
use crate::slot::Spread;

/// The commands queued since MULTI.
#[derive(Default)]
pub struct Transaction {
    queued: Vec<(&'static Command, Vec<Box<[u8]>>)>,
    /// The flags of all of them together.
    flags: Flags,
    /// The memory that they take.
    size: usize,
    /// Whether a command was refused, which makes EXEC refuse them all.
    is_doomed: bool,
    /// The slots of their keys, in cluster mode.
    pub(super) spread: Spread,
    pub(super) faults: QueuedFaults,
}

impl Transaction {
    pub fn len(&self) -> usize {
        self.queued.len()
    }

    pub fn is_doomed(&self) -> bool {
        self.is_doomed
    }

    pub fn crosses_slots(&self) -> bool {
        self.spread == Spread::Several
    }

    pub(super) fn flags(&self) -> Flags {
        self.flags
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn queue(&mut self, command: &'static Command, args: Args) {
        if self.is_doomed {
            return;
        }
        self.flags |= command.flags - Flags::HEALTH_CHECK;
        if command.needs_exclusive(args) {
            self.flags |= Flags::EXCLUSIVE;
        }
        self.size += size_of_val(args) + args.iter().map(|arg| arg.len()).sum::<usize>();
        self.queued
            .push((command, args.iter().map(|arg| Box::from(*arg)).collect()));
    }

    pub(super) fn doom(&mut self) {
        self.is_doomed = true;
    }

    /// Locks the keys of all the commands and the watched ones. Returns whether EXEC needs
    /// exclusive access all the same.
    pub(super) fn lock(&self, db: &mut Db, watch: &Watch) -> bool {
        let uses_channels = self.flags.contains(Flags::PUBSUB);
        let is_slow = || self.queued.iter().any(|(it, _)| !it.is(Flags::CHEAP));
        if self.flags.contains(Flags::EXCLUSIVE) || (uses_channels && is_slow()) {
            return true;
        }
        let requests: Vec<_> = self.requests().collect();
        let keys = || {
            requests
                .iter()
                .flat_map(|(command, args)| command.keys(args))
        };
        if self.flags.contains(Flags::WALKS_SHARDS) {
            db.lock_shards(ShardSet::ALL);
        } else {
            db.lock(keys().chain(watch.names()));
        }
        if uses_channels {
            db.lock_broker();
        }
        db.may_wake_exclusive_waiter(keys())
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = &'static Command> {
        self.queued.iter().map(|it| it.0)
    }

    pub(super) fn requests(&self) -> impl Iterator<Item = (&'static Command, Vec<&[u8]>)> {
        self.queued
            .iter()
            .map(|(command, args)| (*command, args.iter().map(|arg| &**arg).collect()))
    }
}

impl Context<'_> {
    /// Runs the queued commands, each of which is timed and logged in place of EXEC.
    pub fn run_transaction(&mut self, transaction: &Transaction) {
        self.told_micros = None;
        self.reply.array(transaction.len());
        for (place, (command, args)) in transaction.requests().enumerate() {
            if let Err(error) = self.admit(command, &args, Origin::Exec) {
                self.refuse(command, error);
                continue;
            }
            let call = |cx: &mut Self| _ = cx.call_timed(Origin::Exec, command, &args);
            match transaction.faults.miss_at(place) {
                Some(miss) => self.with_miss(miss, (command, &args), call),
                None => call(self),
            }
        }
    }

    pub fn watch(&mut self, names: Args) {
        if self.is_busy {
            // The script has the shards, and may be changing any of these keys.
            self.session.has_watched_while_busy = true;
            return;
        }
        for name in names {
            self.db.watch(&mut self.session.watch, name);
            if !self.session.charge_registrations() {
                break;
            }
        }
    }

    /// Stops watching, under EXEC's locks. Returns whether a watched key may have changed.
    pub fn end_watch(&mut self) -> bool {
        self.db.unwatch(&mut self.session.watch)
            | std::mem::take(&mut self.session.has_watched_while_busy)
    }

    /// No shard may be held, except by the EXEC that has already forgotten them.
    pub fn forget_watched_keys(&mut self) {
        self.session.has_watched_while_busy = false;
        self.unwatch_in_shards();
    }

    pub(super) fn unwatch_in_shards(&mut self) {
        self.session.is_watch_stale = self.is_busy;
        if self.session.watch.names().len() > 0 && !self.is_busy {
            self.db.lock(self.session.watch.names());
            self.db.unwatch(&mut self.session.watch);
            self.db.release();
        }
    }
}
