//! Holding clients back, and letting them go.

use std::collections::HashSet;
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
    held: HashSet<ClientId>,
}

impl Pause {
    #[inline]
    pub fn may_be_on(&self) -> bool {
        self.may_be_on.load(Relaxed)
    }

    fn holds(&self, client: ClientId) -> bool {
        let terms = self.terms.lock();
        terms
            .as_ref()
            .is_some_and(|it| Instant::now() < it.until && it.held.contains(&client))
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
        let (mut terms, now) = (pause.terms.lock(), Instant::now());
        let Some(terms) = terms.as_mut().filter(|terms| now < terms.until) else {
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
        terms.held.insert(self.session.client.id);
        self.wait(Wait::idly(|_| {}), Some(terms.until - now));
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
        held: HashSet::new(),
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
    let terms = cx.instance.pause.terms.lock().take();
    // After the end, those who were held may be waiting for something else.
    if let Some(terms) = terms.filter(|terms| Instant::now() < terms.until) {
        for client in terms.held {
            cx.db.engine.blocked.interrupt(client, None);
        }
    }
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
    let was_blocked =
        !cx.instance.pause.holds(client) && cx.db.engine.blocked.interrupt(client, error);
    if let Some(error) = error.filter(|_| was_blocked) {
        cx.db.worker.counters.count_error(error);
    }
    cx.reply.integer(was_blocked);
    Ok(())
}
