//! Holding requests back during CLIENT PAUSE.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Command, Context, Flags};
use crate::args::Args;
use crate::engine::{Exclusive, Wait};
use crate::error::Result;
use crate::lua::ScriptFlags;

/// It begins and ends exclusively, so that no batch is under way with the old answer.
#[derive(Default)]
pub struct Pause {
    /// Stays true after the end, until a request notices.
    may_be_on: AtomicBool,
    terms: Mutex<Option<Terms>>,
}

#[derive(Clone, Copy)]
struct Terms {
    /// By the real clock, as for a blocking command.
    until: Instant,
    holds_reads: bool,
}

impl Pause {
    #[inline]
    pub fn may_be_on(&self) -> bool {
        self.may_be_on.load(Relaxed)
    }

    /// Begins a pause, and returns its end. One that is on can only be lengthened and widened.
    pub fn extend(&self, length: Duration, holds_reads: bool, _: Exclusive) -> Instant {
        const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
        let (mut terms, now) = (self.terms.lock(), Instant::now());
        terms.take_if(|terms| terms.until <= now);
        let terms = terms.get_or_insert(Terms {
            until: now,
            holds_reads,
        });
        terms.until = terms.until.max(now + length.min(LONGEST));
        terms.holds_reads |= holds_reads;
        self.may_be_on.store(true, Relaxed);
        terms.until
    }

    pub fn end(&self, _: Exclusive) {
        *self.terms.lock() = None;
    }

    /// How much longer it lasts, if it holds back a request. `may_write` is asked only if need be.
    pub(super) fn delay(&self, may_write: impl FnOnce() -> bool) -> Option<Duration> {
        if !self.may_be_on() {
            return None;
        }
        let (guard, now) = (self.terms.lock(), Instant::now());
        let Some(terms) = guard.filter(|terms| now < terms.until) else {
            self.may_be_on.store(false, Relaxed);
            return None;
        };
        drop(guard);
        (terms.holds_reads || may_write()).then(|| terms.until - now)
    }
}

impl Context<'_> {
    /// Blocks the client if a pause holds this request back, and returns whether it did. The
    /// request is run afresh when the wait ends. One that is refused anyway does not wait.
    pub(super) fn wait_out_pause(&mut self, command: &Command, args: Args) -> Result<bool> {
        let Some(delay) = self.instance.pause.delay(|| self.may_write(command, args)) else {
            return Ok(false);
        };
        self.admit_to_wait(command, args)?;
        self.wait(Wait::for_unpause(), Some(delay));
        Ok(true)
    }

    /// EXEC answers for its queue, and a script that declares flags is judged by them.
    fn may_write(&self, command: &Command, args: Args) -> bool {
        if let Some(transaction) = &self.session.transaction
            && command.is(Flags::RUNS_QUEUE)
        {
            return (transaction.requests()).any(|(command, args)| self.may_write(command, &args));
        }
        match self.declared_flags(command, args) {
            Some(flags) => !flags.contains(ScriptFlags::NO_WRITES),
            None => command.is(Flags::MAY_WRITE),
        }
    }
}
