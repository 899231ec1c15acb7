//! Holding requests back during CLIENT PAUSE.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Command, Context, Flags};
use crate::engine::{Exclusive, Wait};

/// It begins and ends exclusively, so that no batch is under way with the old answer.
#[derive(Default)]
pub struct Pause {
    /// Stays true after the end, until a request notices.
    may_be_on: AtomicBool,
    terms: Mutex<Option<Terms>>,
}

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
}

impl Context<'_> {
    /// Blocks the client if a pause holds this command back, and returns whether it did. The
    /// request is run afresh when the wait ends.
    pub(super) fn wait_out_pause(&mut self, command: &Command) -> bool {
        let pause = &self.instance.pause;
        if !pause.may_be_on() {
            return false;
        }
        let (terms, now) = (pause.terms.lock(), Instant::now());
        let Some(terms) = terms.as_ref().filter(|terms| now < terms.until) else {
            pause.may_be_on.store(false, Relaxed);
            return false;
        };
        let is_held = terms.holds_reads || self.flags_of(command).contains(Flags::MAY_WRITE);
        if is_held {
            self.wait(Wait::for_unpause(), Some(terms.until - now));
        }
        is_held
    }
}
