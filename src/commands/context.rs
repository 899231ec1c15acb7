//! What a handler works with.

use std::time::{Duration, Instant};

use super::session::{Session, Waiting};
use super::table::Command;
use super::{Args, Error, Instance, Result};
use crate::engine::{Awaited, Db, Pass, Wait};
use crate::resp::Reply;

/// The fields are borrowed apart, so a value can go from `db` to `reply` without a copy.
pub struct Context<'a> {
    pub db: Db<'a>,
    pub reply: &'a mut Reply,
    pub session: &'a mut Session,
    pub instance: &'a Instance,
    /// The row of the command that is running.
    pub command: &'static Command,
    /// Whether a transaction or script is running the command. Nothing waits there.
    pub is_nested: bool,
    /// Whether requests take the long way, through `modes.rs`.
    pub(super) has_modes: bool,
    /// Whether eviction could not make room before the command, for a script to go by.
    pub is_memory_full: bool,
    /// Whether a script that has run too long holds the gates. No shard may be touched.
    pub is_kept_out: bool,
    /// Whether the request has run FLUSHALL, so that a snapshot must come before its reply.
    pub(super) has_unsaved_flush: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        instance: &'a Instance,
        pass: &'a mut Pass,
        session: &'a mut Session,
        reply: &'a mut Reply,
    ) -> Self {
        let is_kept_out = pass.is_outside;
        let mut db = Db::new(&instance.engine, pass);
        db.select(session.db);
        db.client = session.client.id;
        Self {
            db,
            reply,
            session,
            instance,
            command: &Command::all()[0],
            is_nested: false,
            has_modes: false,
            is_memory_full: false,
            is_kept_out,
            has_unsaved_flush: false,
        }
    }

    /// Blocks the client until `wait` is served or `timeout` passes. Where nothing may wait, it
    /// times out at once.
    pub fn wait(&mut self, wait: Wait, timeout: Option<Duration>) {
        if self.is_nested {
            return (wait.on_timeout)(self.reply);
        }
        let wait = self.fit_to_modes(wait);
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
        let message = error.to_string();
        self.db.worker.counters.count_error(&message);
        self.reply.error(message);
    }
}
