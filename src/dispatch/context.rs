//! What a handler works with.

use std::time::{Duration, Instant};

use super::admission::Origin;
use super::session::{Session, Waiting};
use super::{Command, Instance};
use crate::args::Args;
use crate::engine::{Awaited, Db, Exclusive, Wait, WorkerGuard};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::resp::Reply;
use crate::slot::Spread;

/// The fields are borrowed apart, so a value can go from `db` to `reply` without a copy.
pub struct Context<'a> {
    pub db: Db<'a>,
    pub reply: &'a mut Reply,
    pub session: &'a mut Session,
    pub instance: &'a Instance,
    /// The row of the command that is running.
    pub command: &'static Command,
    pub(super) origin: Origin,
    /// Whether requests take the slow path, through `modes.rs`.
    pub(super) has_modes: bool,
    /// Whether eviction could not make room before the request, for a script to go by.
    pub(super) is_memory_full: bool,
    /// Whether a script that has run too long holds every worker. No shard may be touched.
    pub(super) is_busy: bool,
    pub(super) must_save: bool,
    /// Why a replay can't go on.
    pub(super) replay_failure: Option<Error>,
    /// In cluster mode, the slot that the request's scripts must keep to.
    pub(super) spread: Spread,
    /// What TIME has told the transaction or script that is running.
    pub(super) told_micros: Option<i128>,
    /// Whether the latest script has called a command with a password.
    pub(super) has_script_used_secret: bool,
    /// The MISS that has hit the request, until its shards are locked.
    pub(super) miss: Option<Box<Fault>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        instance: &'a Instance,
        guard: &'a mut WorkerGuard,
        session: &'a mut Session,
        reply: &'a mut Reply,
    ) -> Self {
        let is_busy = guard.is_detached;
        let mut db = Db::new(&instance.engine, guard);
        db.select(session.db);
        db.set_client(session.client.id);
        Self {
            db,
            reply,
            session,
            instance,
            command: &Command::all()[0],
            origin: Origin::Client,
            has_modes: false,
            is_memory_full: false,
            is_busy,
            must_save: false,
            replay_failure: None,
            spread: Spread::NoKeys,
            told_micros: None,
            has_script_used_secret: false,
            miss: None,
        }
    }

    /// Whether a transaction or script is running the command. Nothing waits there.
    #[inline]
    pub fn is_nested(&self) -> bool {
        !matches!(self.origin, Origin::Client)
    }

    pub fn is_in_script(&self) -> bool {
        matches!(self.origin, Origin::Script(_))
    }

    /// The time, which stands still to the microsecond during a transaction or script.
    pub fn now_micros(&mut self) -> i128 {
        let told = self.told_micros.filter(|_| self.is_nested());
        *(self.told_micros).insert(told.unwrap_or_else(|| self.db.now_micros()))
    }

    /// The proof that a command gets when its row's `exclusive_if` holds for the request.
    pub fn exclusive(&mut self) -> Exclusive<'a> {
        (self.db.exclusive()).expect("the row asks for exclusive access")
    }

    /// The same for a row that also has ALLOW_BUSY: it fails while a script has every worker.
    pub fn exclusive_unless_busy(&mut self) -> Result<Exclusive<'a>> {
        let watchdog = &self.instance.scripts.watchdog;
        (!self.is_busy)
            .then(|| self.exclusive())
            .ok_or_else(|| watchdog.busy_error())
    }

    /// Saves any scheduled snapshot before the reply goes out. A transaction or script has ended
    /// by then, so the snapshot holds all of it.
    pub fn save_before_reply(&mut self, _: Exclusive) {
        self.must_save = true;
    }

    /// Blocks the client until `wait` is served or `timeout` passes. Where nothing may wait, it
    /// times out at once.
    pub fn wait(&mut self, wait: Wait, timeout: Option<Duration>) {
        if self.is_nested() {
            return (wait.on_timeout)(self.reply);
        }
        let mut wait = self.fit_to_modes(wait);
        wait.has_timeout = timeout.is_some();
        wait.command = (wait.awaited != Awaited::Unpause).then_some(self.command.id);
        let waiter = self.db.wait(&self.session.client, wait);
        let until = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.session.waiting = Some(Waiting { waiter, until });
    }

    /// Pops from the first key that `pop` replies for, now or when one is written. `pop` returns
    /// whether it replied. Once the client waits, a key of the wrong type is waited past.
    pub fn pop_or_wait(
        &mut self,
        names: Args,
        timeout: Option<Duration>,
        mut pop: impl FnMut(&mut Db, &[u8], &mut Reply) -> Result<bool> + Send + 'static,
    ) -> Result {
        for name in names {
            if pop(&mut self.db, name, self.reply)? {
                return Ok(());
            }
        }
        let names: Vec<_> = names.iter().map(|name| Box::<[u8]>::from(*name)).collect();
        let by_priority = names.clone();
        // A transaction may have fed several of the keys, and then their order decides.
        let serve = move |db: &mut Db, woken: &[u8], reply: &mut Reply| {
            by_priority.iter().any(|name| {
                (**name == *woken || db.is_ready(name)) && pop(db, name, reply).unwrap_or(false)
            })
        };
        let wait = Wait::new(names, Awaited::Value, serve, Reply::null_array);
        self.wait(wait, timeout);
        Ok(())
    }

    /// Sends an error that does not end the handler, and counts it.
    #[cold]
    pub fn reply_error(&mut self, error: &Error) {
        if self.db.is_replaying() {
            self.note_replay_error(error);
        }
        let message = error.to_string();
        self.db.counters().count_error(&message);
        self.reply.error(message);
    }
}
