//! The slow path of a request, which is taken for the connection's own modes, a monitor, a pause,
//! a fault, a tail or HOTKEYS.
//!
//! One flag, [`Context::has_modes`], stands for them all, so that they cost the same two branches
//! however many there are.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::batch::Stop;
use super::execute::NeedsExclusive;
use super::faults::FaultState;
use super::window::Request;
use super::{Command, Context, Flags, Tracking};
use crate::args::Args;
use crate::clients::Tracker;
use crate::engine::Wait;
use crate::error::Error;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Replies {
    #[default]
    On,
    Off,
    SkipNext,
}

#[derive(Default)]
pub struct Modes {
    pub replies: Replies,
    /// While a request runs whose reply is not wanted: where that reply starts.
    pub muted_from: Option<usize>,
    /// CLIENT NO-TOUCH: reads do not count as uses, for eviction.
    pub no_touch: bool,
    pub is_monitor: bool,
    /// It has asked to sync, and its replies are off for good.
    pub is_replica: bool,
    pub tracking: Option<Tracking>,
    pub(super) fault: FaultState,
}

impl Modes {
    fn tracker_of_reads(&self) -> Option<&Arc<Tracker>> {
        self.tracking.as_ref()?.tracker_of_reads()
    }

    pub fn has_any(&self) -> bool {
        self.replies != Replies::On
            || self.no_touch
            || self.is_monitor
            || self.tracking.is_some()
            || self.has_fault()
    }

    fn has_fault(&self) -> bool {
        !matches!(self.fault, FaultState::None)
    }
}

impl Command {
    /// Whether it is only the frame for other commands, which are dealt with one by one.
    pub(super) fn runs_others(&self) -> bool {
        self.is(Flags::RUNS_QUEUE | Flags::RUNS_SCRIPT)
    }
}

impl Context<'_> {
    /// Called before each batch, and by a command that turns a mode on. A mode that concerns
    /// other connections is turned on exclusively, so no batch of theirs is under way.
    #[inline]
    pub fn review_modes(&mut self) {
        self.has_modes = self.db.review_tails()
            || self.session.modes.has_any()
            || self.instance.monitors.has_any()
            || self.instance.loading.is_on()
            || self.instance.log.is_failing()
            || self.instance.key_costs.may_be_on()
            || self.instance.faults.has_any()
            || self.instance.pause.may_be_on();
    }

    pub(super) fn leave_all_modes(&mut self) {
        self.stop_tracking();
        if std::mem::take(&mut self.session.modes).is_monitor {
            self.instance.monitors.remove(self.session.client.id);
        }
        self.session.client.profile.lock().no_touch = false;
        self.session.client.profile.lock().reads_replicas = false;
        self.session.client.account.no_evict.store(false, Relaxed);
    }

    /// [`Self::execute`], on the slow path. If it breaks, the request has not run.
    #[cold]
    pub(super) fn execute_in_modes(&mut self, request: &Request) -> ControlFlow<Stop> {
        // A failover pauses clients until the replicas have acknowledged everything.
        let Some(command) = request.command.filter(|_| !self.session.modes.is_replica) else {
            return self.execute_or_refuse(request, None, false);
        };
        match self.wait_out_pause(command, request.args) {
            Ok(true) => ControlFlow::Break(Stop::Paused),
            Ok(false) if self.instance.faults.has_any() || self.session.modes.has_fault() => {
                self.execute_under_faults(command, request)
            }
            Ok(false) => self.execute_or_refuse(request, None, false),
            Err(error) => {
                self.session.modes.fault = FaultState::None;
                self.execute_or_refuse(request, Some(error), false)
            }
        }
    }

    /// Takes the reply back if the connection's modes say so, or `is_muted` does.
    pub(super) fn execute_or_refuse(
        &mut self,
        request: &Request,
        refusal: Option<Error>,
        is_muted: bool,
    ) -> ControlFlow<Stop> {
        let (command, modes) = (request.command, &mut self.session.modes);
        let replies = modes.replies;
        modes.muted_from = (is_muted || replies != Replies::On).then_some(self.reply.bytes.len());
        if replies == Replies::SkipNext {
            modes.replies = Replies::On;
        }

        if let Some((command, error)) = command.zip(refusal) {
            self.refuse(command, error);
        } else if let Err(NeedsExclusive) = self.execute(request) {
            self.session.modes.replies = replies;
            self.session.modes.muted_from = None;
            return ControlFlow::Break(Stop::NeedsExclusive);
        }

        if let Some(start) = self.session.modes.muted_from.take() {
            self.reply.bytes.truncate(start);
        }
        self.end_tracked_request(command);
        ControlFlow::Continue(())
    }

    /// [`Self::call`], on the slow path.
    #[cold]
    pub(super) fn call_in_modes(&mut self, command: &'static Command, args: Args) {
        let is_script = command.is(Flags::RUNS_SCRIPT);
        if is_script {
            self.show_to_monitors(command, args);
        }
        if !self.is_nested()
            && let Some(start) = &mut self.session.modes.muted_from
        {
            // Mail has been collected since, and is no reply. Nor is a word on a subscription.
            *start = self.reply.bytes.len();
            if command.flags.contains(Flags::PUBSUB | Flags::SUBSCRIBED) {
                self.session.modes.muted_from = None;
            }
        }

        let tailed = self.begin_tailing(command, args);
        let is_measured = self.instance.key_costs.may_be_on() && !command.runs_others();
        let start = is_measured.then(|| (Instant::now(), self.reply.bytes.len()));
        let writer = self.db.set_writer(Some(self.session.client.id));
        let no_touch =
            self.session.modes.no_touch && !command.is(Flags::TOUCHES) && !command.runs_others();
        let call = |cx: &mut Self| match no_touch {
            true => cx.call_without_touch(command, args),
            false => cx.call_handler(command, args),
        };
        match self.miss.take() {
            Some(miss) => self.with_miss(&miss, (command, args), call),
            None => call(self),
        }
        self.db.set_writer(writer);
        if let Some(tailed) = tailed {
            self.end_tailing(command, args, tailed);
        }
        if let Some((time, reply_start)) = start {
            self.charge_keys(command, args, time.elapsed(), reply_start);
        }

        if let Some(tracker) = self.session.modes.tracker_of_reads()
            && command.is(Flags::TRACKED)
            && !command.runs_others()
        {
            command
                .keys(args)
                .for_each(|name| self.db.track(tracker, name));
        }
        if !is_script {
            self.show_to_monitors(command, args);
        }
    }

    /// Lets the connection's modes reach a reply that another client's command will write.
    pub(super) fn fit_to_modes(&self, mut wait: Wait) -> Wait {
        if let Some(tracker) = self.session.modes.tracker_of_reads()
            && self.command.is(Flags::TRACKED)
        {
            // The change that wakes the reader also ends the tracking of its first look.
            let (tracker, mut serve) = (tracker.clone(), wait.serve);
            let names = wait.names.clone();
            wait.serve = Box::new(move |db, name, reply| {
                for changed in &names {
                    if **changed == *name || db.is_ready(changed) {
                        db.track(&tracker, changed);
                    }
                }
                serve(db, name, reply)
            });
        }
        wait.is_muted = self.session.modes.muted_from.is_some();
        wait
    }

    fn call_without_touch(&mut self, command: &'static Command, args: Args) {
        let usage_of = |name| Some((name, self.db.peek(name)?.usage()));
        let before: Vec<_> = command.keys(args).filter_map(usage_of).collect();
        self.call_handler(command, args);
        for (name, usage) in before {
            if let Some(entry) = self.db.peek(name) {
                entry.set_usage(usage);
            }
        }
    }
}
