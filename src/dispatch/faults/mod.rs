//! Faults on demand: what happens to a request that one of them hits.
//!
//! A request is matched once, as it arrives from a client, so nothing that a script, the log or a
//! primary asks for is ever hit. All of this is on the slow path.

mod registry;

use std::ops::ControlFlow;
use std::time::Instant;

use super::batch::Stop;
use super::window::Request;
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::engine::Wait;
use crate::error::Error;
use crate::fault::{Effect, Fault, FaultId};
pub use registry::Faults;

/// What a connection has to remember of a fault from one batch to the next.
#[derive(Default)]
pub enum FaultState {
    #[default]
    None,
    /// The next request has been matched, but has to start again.
    Drawn(Option<Fault>),
    Delayed {
        by: FaultId,
        until: Instant,
    },
    /// A DISCONNECT AFTER has hit a queued command, and waits for EXEC.
    Queued,
    /// The connection closes once the command that waits has ended.
    Closing,
}

/// The faults that have hit queued commands, and take effect when EXEC runs them.
#[derive(Default)]
pub struct QueuedFaults {
    /// By place in the queue.
    misses: Vec<(usize, Fault)>,
    loses_reply: bool,
}

impl QueuedFaults {
    #[inline]
    pub(super) fn miss_at(&self, place: usize) -> Option<&Fault> {
        let found = self.misses.binary_search_by_key(&place, |it| it.0);
        found.ok().map(|index| &self.misses[index].1)
    }
}

impl Context<'_> {
    /// [`Self::execute_or_refuse`], under the fault that hits the request, if any does.
    pub(super) fn execute_under_faults(
        &mut self,
        command: &'static Command,
        request: &Request,
    ) -> ControlFlow<Stop> {
        let fault = self.fault_for(command, request.args)?;
        let transaction = self.session.transaction.as_mut();
        let mut loses_reply = command.is(Flags::RUNS_QUEUE)
            && transaction.as_ref().is_some_and(|it| it.faults.loses_reply);
        let queue = transaction.filter(|_| !command.is(Flags::UNQUEUED));
        let mut refusal = None;
        match (fault.as_ref().map(|it| (it, &it.effect)), queue) {
            (None | Some((_, Effect::Delay(_))), _) => {}
            (Some((_, Effect::Error(text))), _) => refusal = Some(Error::coded(text.clone())),
            (Some((fault, Effect::Miss)), Some(queue)) => {
                let place = queue.len();
                queue.faults.misses.push((place, fault.clone()));
            }
            (Some((fault, Effect::Miss)), None) => self.miss = Some(Box::new(fault.clone())),
            (Some((_, Effect::DisconnectBefore)), _) => {
                self.session.is_closing = true;
                return ControlFlow::Continue(());
            }
            (Some((_, Effect::DisconnectAfter)), Some(queue)) => queue.faults.loses_reply = true,
            (Some((_, Effect::DisconnectAfter)), None) => loses_reply = true,
        }

        let start = self.reply.bytes.len();
        let flow = self.execute_or_refuse(request, refusal, loses_reply);
        self.miss = None;
        if flow.is_break() {
            self.session.modes.fault = FaultState::Drawn(fault);
        } else if loses_reply {
            // Some commands answer even when they are muted, as SUBSCRIBE does.
            self.reply.bytes.truncate(start);
            match self.session.waiting {
                Some(_) => self.session.modes.fault = FaultState::Closing,
                None => self.session.is_closing = true,
            }
        } else if (self.session.transaction.as_ref()).is_some_and(|it| it.faults.loses_reply) {
            self.session.modes.fault = FaultState::Queued;
        }
        flow
    }

    /// Runs `call` with the keys hidden that a MISS covers. Their shards must be locked.
    pub(super) fn with_miss(
        &mut self,
        miss: &Fault,
        (command, args): (&Command, Args),
        call: impl FnOnce(&mut Self),
    ) {
        let names = Vec::from_iter(command.keys(args).filter(|name| miss.covers_key(name)));
        names.iter().for_each(|name| self.db.hide(name));
        call(self);
        self.db.reveal_hidden();
        // A client-side cache would keep the miss long after the fault has gone.
        if let Some(tracking) = &self.session.modes.tracking {
            tracking.tracker.invalidate(&names);
        }
    }

    /// Closes the connection if a DISCONNECT AFTER has waited for its last command to end.
    #[cold]
    pub(super) fn close_if_reply_was_lost(&mut self) -> bool {
        let was_lost = matches!(self.session.modes.fault, FaultState::Closing);
        self.session.is_closing |= was_lost;
        was_lost
    }

    /// Breaks while the request is delayed. It is run afresh when the wait ends.
    fn fault_for(&mut self, command: &Command, args: Args) -> ControlFlow<Stop, Option<Fault>> {
        let (faults, now) = (&self.instance.faults, Instant::now());
        let (by, until) = match std::mem::take(&mut self.session.modes.fault) {
            FaultState::Drawn(fault) => return ControlFlow::Continue(fault),
            FaultState::Delayed { by, until } => (by, until),
            _ if self.is_spared(command, args) => return ControlFlow::Continue(None),
            _ => match faults.draw(command, args) {
                Some(hit) if let Effect::Delay(time) = hit.fault.effect => (hit.id, now + time),
                hit => return ControlFlow::Continue(hit.map(|it| it.fault)),
            },
        };
        if until <= now || !faults.contains(by) {
            return ControlFlow::Continue(None);
        }
        self.session.modes.fault = FaultState::Delayed { by, until };
        self.wait(Wait::for_unpause(), Some(until - now));
        ControlFlow::Break(Stop::Paused)
    }

    /// A request that is lost anyway does not use up a fault's TIMES.
    fn is_spared(&self, command: &Command, args: Args) -> bool {
        let session = &self.session;
        let is_link = session.modes.is_replica || session.handshake.is_some();
        let transaction = session.transaction.as_ref();
        is_link
            || command.is(Flags::NO_FAULT)
            || command.check_arity(args).is_err()
            || !(session.login.is_authenticated || command.is(Flags::NO_AUTH))
            || transaction.is_some_and(|it| it.is_doomed() || it.faults.loses_reply)
    }
}
