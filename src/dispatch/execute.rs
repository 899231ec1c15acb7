//! One request's way from its row to its reply: admission, locks, handler, commit.

use super::admission::Origin;
use super::window::Request;
use super::{Command, Context, Flags};
use crate::args::{Arg, Args};
use crate::error::{Error, Result};

/// The request has changed nothing, and must start again with exclusive access.
pub struct NeedsExclusive;

impl Context<'_> {
    /// Runs a request from a client, and returns whether it was admitted.
    #[inline(never)]
    pub(super) fn execute(&mut self, request: &Request) -> Result<bool, NeedsExclusive> {
        let Request { command, args, .. } = *request;
        let Some(command) = command else {
            self.refuse_unknown(args);
            return Ok(false);
        };
        self.session.last_command = Some(command.name);
        if let Err(error) = self.admit(command, args, Origin::Client) {
            self.refuse(command, error);
            return Ok(false);
        }
        if let Some(transaction) = &mut self.session.transaction
            && !command.is(Flags::UNQUEUED)
        {
            transaction.queue(command, args);
            self.reply.status("QUEUED");
        } else {
            self.lock_for(command, request)?;
            // Whoever last held these locks may have sent mail that must come before this reply.
            self.session.client.mailbox.collect(self.reply);
            self.call(command, args);
            self.db.release();
            if self.must_save {
                self.save_now();
            }
        }
        Ok(true)
    }

    /// The short way for the rest of a pipeline of one cheap command: see [`Self::may_repeat`].
    #[inline(always)]
    pub(super) fn execute_repeat(
        &mut self,
        command: &'static Command,
        request: &Request,
    ) -> Result<bool, NeedsExclusive> {
        let args = request.args;
        if let Err(error) = self.admit_repeat(command, args) {
            self.refuse(command, error);
            return Ok(false);
        }
        self.db.lock_shards(request.shards);
        if self.db.may_have_waiters() && self.db.may_wake_exclusive_waiter(command.keys(args)) {
            self.db.release();
            return self.execute(request);
        }
        self.session.client.mailbox.collect(self.reply);
        self.call_handler(command, args);
        self.db.release();
        Ok(true)
    }

    #[cold]
    pub(super) fn save_now(&mut self) {
        self.must_save = false;
        let (libraries, exclusive) = (self.instance.scripts.library_sources(), self.exclusive());
        (self.instance.snapshots).save_after_flush(&mut self.db, libraries, exclusive);
        self.db.release();
    }

    /// Runs an admitted command of a transaction or script.
    pub(super) fn call_from(&mut self, origin: Origin, command: &'static Command, args: Args) {
        let outer = std::mem::replace(&mut self.origin, origin);
        self.call(command, args);
        self.origin = outer;
    }

    /// Runs a handler whose locks are held, and replies with its error if it fails.
    #[inline(always)]
    fn call(&mut self, command: &'static Command, args: Args) {
        if self.has_modes {
            self.call_in_modes(command, args);
        } else {
            self.call_handler(command, args);
        }
    }

    #[inline(always)]
    pub(super) fn call_handler(&mut self, command: &'static Command, args: Args) {
        let caller = std::mem::replace(&mut self.command, command);
        let start = self.reply.bytes.len();
        let mut outcome = (command.handler)(self, args);
        if self.reply.has_overflowed() {
            outcome = Err(self.give_up_reply());
        }
        if self.db.is_feeding() {
            self.db.feed_if_changed(&self.unrenamed(args));
        }
        self.db.commit();
        self.command = caller;
        let counts = self.db.counters().command(command.id);
        counts.calls += 1;
        if let Err(error) = outcome {
            counts.failed += 1;
            self.reply.bytes.truncate(start);
            self.reply_error(&error);
        }
    }

    /// The command has taken effect, and a transaction goes on to its end, but the connection
    /// closes, as it would have with the reply built.
    #[cold]
    fn give_up_reply(&mut self) -> Error {
        self.reply.limit = 0;
        if self.is_nested() {
            // Only a script sees this: EXEC's whole reply is given up in turn.
            return Error::other("not enough memory: Lua has reached script-memory-limit");
        }
        self.session.is_closing = true;
        let (client, budget) = (&self.session.client, &self.db.engine.clients.budget);
        let limit = client.report_large_reply(self.db.config(), budget);
        Error::other(format!("closing the connection: the reply is over {limit}"))
    }

    #[inline(always)]
    pub(super) fn lock_for(
        &mut self,
        command: &Command,
        request: &Request,
    ) -> Result<(), NeedsExclusive> {
        let (db, args) = (&mut self.db, request.args);
        let needs_exclusive = match &self.session.transaction {
            _ if self.is_busy => false,
            Some(transaction) if command.is(Flags::RUNS_QUEUE) => {
                transaction.lock(db, &self.session.watch)
            }
            _ if command.needs_exclusive(args) => true,
            _ => {
                db.lock_shards(request.shards);
                command.is(Flags::WRITE) && db.may_wake_exclusive_waiter(command.keys(args))
            }
        };
        if needs_exclusive && db.exclusive().is_none() {
            db.release();
            return Err(NeedsExclusive);
        }
        Ok(())
    }

    #[cold]
    pub(super) fn refuse(&mut self, command: &Command, error: Error) {
        self.db.counters().command(command.id).rejected += 1;
        if !command.is(Flags::RUNS_QUEUE) {
            return self.refuse_request(&error);
        }
        self.session.transaction = None;
        self.forget_watched_keys();
        let cause = error.to_string();
        let cause = cause.strip_prefix("ERR ").unwrap_or(&cause);
        self.reply_error(&Error::coded(format!(
            "EXECABORT Transaction discarded because of: {cause}"
        )));
    }

    #[cold]
    fn refuse_unknown(&mut self, args: Args) {
        if args[0].is("post") || args[0].is("host:") {
            // A web page can make a browser send this, with commands in the body.
            let client = &self.session.client.endpoints.remote;
            tracing::warn!("Closed the connection from {client}, which speaks HTTP");
            self.session.is_closing = true;
        } else {
            self.refuse_request(&Command::unknown(args, &self.instance.names));
        }
    }

    fn refuse_request(&mut self, error: &Error) {
        if let Some(transaction) = &mut self.session.transaction {
            transaction.doom();
        }
        self.reply_error(error);
    }
}
