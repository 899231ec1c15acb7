//! One request's way from its row to its reply: checks, locks, handler, commit.

use super::table::{Command, Flags};
use super::window::Request;
use super::{Arg, Args, Context, Error, Result};

/// The request has changed nothing, and must start again with no other worker running.
pub struct NeedsAlone;

impl Context<'_> {
    /// Runs a request from a client.
    #[inline(always)]
    pub(super) fn execute(&mut self, request: &Request) -> Result<(), NeedsAlone> {
        let Request { command, args, .. } = *request;
        let Some(command) = command else {
            self.refuse_unknown(args);
            return Ok(());
        };
        self.session.last_command = Some(command.name);
        if let Err(error) = self.admit(command, args) {
            self.refuse(command, error);
        } else if let Some(transaction) = &mut self.session.transaction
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
            if self.has_unsaved_flush {
                self.save_flush();
            }
        }
        Ok(())
    }

    /// Runs a handler whose locks are held, and replies with its error if it fails.
    #[inline(always)]
    pub(super) fn call(&mut self, command: &'static Command, args: Args) {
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
        self.db.commit();
        self.command = caller;
        let counts = self.db.worker.counters.command(command.id);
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
        if self.is_nested {
            // Only a script sees this: EXEC's whole reply is given up in turn.
            return Error::other("not enough memory: Lua has reached script-memory-limit");
        }
        self.session.is_closing = true;
        let (client, budget) = (&self.session.client, &self.db.engine.clients.budget);
        let limit = client.report_large_reply(self.db.config(), budget);
        Error::other(format!("closing the connection: the reply is over {limit}"))
    }

    #[inline(always)]
    fn admit(&mut self, command: &Command, args: Args) -> Result {
        command.check_arity(args)?;
        if !self.session.is_authenticated && !command.is(Flags::NO_AUTH) {
            return Err(Error::NoAuth);
        }
        if self.is_kept_out {
            return self.admit_while_busy(command, args);
        }
        let mut flags = command.flags;
        if let Some(transaction) = &self.session.transaction {
            if command.is(Flags::NO_MULTI) {
                return Err(Error::other("Command not allowed inside a transaction"));
            }
            if command.is(Flags::RUNS_QUEUE) {
                flags |= transaction.flags();
            }
        }
        // What runs alone evicts too, so that INFO shows the limit kept.
        if flags.intersects(Flags::DENYOOM | Flags::ALONE) {
            self.is_memory_full = !self.db.make_room();
            if self.is_memory_full && flags.contains(Flags::DENYOOM) {
                self.abandon_fills(command, args);
                return Err(Error::OutOfMemory);
            }
        }
        // PING fails too, so that health checks notice.
        if self.instance.snapshots.may_refuse_writes()
            && (flags.contains(Flags::WRITE) || command.name == "ping")
        {
            self.instance.snapshots.admit_write(self.db.config())?;
        }
        if self.is_listening_only() && !command.is(Flags::SUBSCRIBED) {
            return Err(Error::other(format!(
                "Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET \
                 are allowed in this context",
                command.name
            )));
        }
        Ok(())
    }

    #[cold]
    fn admit_while_busy(&self, command: &Command, args: Args) -> Result {
        // A snapshot taken now would hold half of the script's work.
        let would_save = command.name == "shutdown" && !args.iter().any(|arg| arg.is("nosave"));
        let is_misplaced = (self.session.transaction.is_some() && command.is(Flags::NO_MULTI))
            || (self.is_listening_only() && !command.is(Flags::SUBSCRIBED));
        if !command.is(Flags::ALLOW_BUSY) || would_save || is_misplaced {
            return Err(self.instance.scripts.watchdog.busy_error());
        }
        Ok(())
    }

    #[inline(always)]
    fn lock_for(&mut self, command: &Command, request: &Request) -> Result<(), NeedsAlone> {
        let (db, args) = (&mut self.db, request.args);
        let needs_alone = match &self.session.transaction {
            Some(transaction) if command.is(Flags::RUNS_QUEUE) => {
                transaction.lock(db, &self.session.watch)
            }
            _ if command.runs_alone(args) => !self.is_kept_out,
            _ => {
                db.lock_shards(request.shards);
                command.is(Flags::WRITE) && db.may_wake_far_waiter(command.keys(args))
            }
        };
        if needs_alone && !db.go_alone() {
            db.release();
            return Err(NeedsAlone);
        }
        Ok(())
    }

    #[cold]
    pub(super) fn refuse(&mut self, command: &Command, error: Error) {
        self.db.worker.counters.command(command.id).rejected += 1;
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
            self.refuse_request(&Command::unknown(args));
        }
    }

    fn refuse_request(&mut self, error: &Error) {
        if let Some(transaction) = &mut self.session.transaction {
            transaction.doom();
        }
        self.reply_error(error);
    }
}
