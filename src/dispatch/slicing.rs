//! A command that takes too long for one turn goes on in the connection's next batches.

use std::time::Instant;

use super::admission::Origin;
use super::batch::TURN;
use super::{Command, Context, Flags};
use crate::engine::Wait;

/// Does a few microseconds of work, and returns whether more is left. The last step replies.
type Step = Box<dyn FnMut(&mut Context) -> bool + Send>;

pub struct Unfinished {
    command: &'static Command,
    step: Step,
    is_muted: bool,
}

impl Context<'_> {
    /// Calls `step` until it returns false. Its shards are released after each call, and other
    /// clients get their turns, except in a transaction or script.
    pub fn in_slices(&mut self, mut step: impl FnMut(&mut Context) -> bool + Send + 'static) {
        if self.is_nested() {
            while step(self) {}
            return;
        }
        self.run_slice(Box::new(Unfinished {
            command: self.command,
            step: Box::new(step),
            is_muted: self.session.modes.muted_from.is_some(),
        }));
    }

    /// Goes on with a command from an earlier batch. Returns whether it is still unfinished.
    #[cold]
    pub(super) fn resume(&mut self, work: Box<Unfinished>) -> bool {
        let may_write = || work.command.is(Flags::MAY_WRITE);
        if let Some(delay) = self.instance.pause.delay(may_write) {
            self.wait(Wait::for_unpause(), Some(delay));
            self.session.unfinished = Some(work);
            return true;
        }
        self.session.client.mailbox.collect(self.reply);
        let (start, is_muted) = (self.reply.bytes.len(), work.is_muted);
        self.command = work.command;
        let writer = self.db.set_writer(Some(self.session.client.id));
        // The server may have become a replica meanwhile.
        match self.check_role(work.command, Origin::Client) {
            Ok(()) => self.run_slice(work),
            Err(error) => self.reply_error(&error),
        }
        self.db.set_writer(writer);
        if is_muted {
            self.reply.bytes.truncate(start);
        }
        self.session.unfinished.is_some()
    }

    fn run_slice(&mut self, mut work: Box<Unfinished>) {
        let turn_ends = Instant::now() + TURN;
        while Instant::now() < turn_ends {
            let is_more_left = (work.step)(self);
            self.db.release();
            if !is_more_left {
                return;
            }
        }
        self.session.unfinished = Some(work);
        // A wait that is over at once ends the batch, and keeps later requests behind this one.
        self.wait(Wait::idly(|_| {}), None);
        if let Some(waiting) = &self.session.waiting {
            // A connection that had been woken would run again before other sockets were read.
            self.db.engine.blocked.dismiss(&waiting.waiter);
        }
    }
}
