//! Holding clients back, and letting them go.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::clients::ClientId;
use crate::commands::prelude::*;
use crate::commands::table::{Command, Flags};
use crate::engine::Wait;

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
}

impl Context<'_> {
    /// Blocks the client if a pause holds this command back, and returns whether it did. The
    /// request is run afresh when the wait ends.
    pub(in crate::commands) fn wait_out_pause(&mut self, command: &Command) -> bool {
        let pause = &self.instance.pause;
        if !pause.may_be_on() {
            return false;
        }
        let (terms, now) = (pause.terms.lock(), Instant::now());
        let Some(terms) = terms.as_ref().filter(|terms| now < terms.until) else {
            pause.may_be_on.store(false, Relaxed);
            return false;
        };
        let may_write = match &self.session.transaction {
            Some(transaction) if command.is(Flags::RUNS_QUEUE) => transaction.may_write(),
            _ => command.may_write(),
        };
        if !may_write && !terms.holds_reads {
            return false;
        }
        self.wait(Wait::for_unpause(), Some(terms.until - now));
        true
    }
}

command!("client|pause", arity -3, ADMIN | NOSCRIPT | ALONE, keys none, pause,
    "timeout [WRITE | ALL]", "Holds back all commands, or only writes, for some milliseconds.");

fn pause(cx: &mut Context, args: Args) -> Result {
    const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
    let holds_reads = match &args[3..] {
        [] => true,
        [mode] if mode.is("all") || mode.is("write") => mode.is("all"),
        [_] => return Err(Error::other("CLIENT PAUSE mode must be WRITE or ALL")),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let (length, now) = (
        args[2].timeout_in_millis()?.unwrap_or_default(),
        Instant::now(),
    );
    let pause = &cx.instance.pause;
    let mut terms = pause.terms.lock();
    terms.take_if(|terms| terms.until <= now);
    // A second pause can only lengthen and widen the first.
    let terms = terms.get_or_insert(Terms {
        until: now,
        holds_reads,
    });
    terms.until = terms.until.max(now + length.min(LONGEST));
    terms.holds_reads |= holds_reads;
    pause.may_be_on.store(true, Relaxed);
    cx.review_modes();
    cx.reply.ok();
    Ok(())
}

command!("client|unpause", arity 2, ADMIN | NOSCRIPT | ALONE, keys none, unpause,
    "", "Ends a pause of writes early.");

fn unpause(cx: &mut Context, _: Args) -> Result {
    *cx.instance.pause.terms.lock() = None;
    cx.db.engine.blocked.resume_paused();
    cx.reply.ok();
    Ok(())
}

command!("client|unblock", arity -3, ADMIN | NOSCRIPT | ALONE, keys none, unblock,
    "client-id [TIMEOUT | ERROR]", "Ends another connection's blocking command.");

fn unblock(cx: &mut Context, args: Args) -> Result {
    let error = match &args[3..] {
        [] => None,
        [reason] if reason.is("timeout") => None,
        [reason] if reason.is("error") => Some("UNBLOCKED client unblocked via CLIENT UNBLOCK"),
        [_] => {
            return Err(Error::other(
                "CLIENT UNBLOCK reason should be TIMEOUT or ERROR",
            ));
        }
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let client = args[2].integer()? as ClientId;
    let was_blocked = cx.db.engine.blocked.unblock(client, error);
    if let Some(error) = error.filter(|_| was_blocked) {
        cx.db.worker.counters.count_error(error);
    }
    cx.reply.integer(was_blocked);
    Ok(())
}
