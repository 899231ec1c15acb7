//! Winning the workers' locks that a connection's batch needs, and running it under them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use super::Connection;
use crate::dispatch::batch::Stop;
use crate::dispatch::{Context, Flags, buffers};
use crate::engine::WorkerGuard;
use crate::resp::Limits;

impl Connection {
    /// Runs one batch of requests.
    pub async fn run(&mut self) {
        let follows_script = std::mem::take(&mut self.session.has_run_script);
        let has_peers = self.instance.engine.workers.len() > 1;
        let stop = match self.instance.engine.workers.try_lock_own() {
            // One script is often followed by another, which would only start again.
            Some(_) if follows_script && has_peers && self.starts_exclusively() => {
                Stop::NeedsExclusive
            }
            Some(guard) => self.run_batch(guard),
            // Waiting for one worker first would put a script in the queue of other requests.
            None if self.starts_exclusively() => Stop::NeedsExclusive,
            None => {
                let workers = &self.instance.engine.workers;
                let guard = self.unless_busy(workers.lock_own()).await;
                self.run_batch(guard)
            }
        };
        if stop == Stop::NeedsExclusive {
            let workers = &self.instance.engine.workers;
            let guard = self.unless_busy(workers.lock_all()).await;
            self.run_batch(guard);
        }
    }

    /// Whether the next request is sure to need every worker.
    #[cold]
    fn starts_exclusively(&mut self) -> bool {
        let limits = Limits {
            max_bulk_len: self.instance.engine.config().proto_max_bulk_len,
            is_authenticated: true,
        };
        // An error comes up again when the request is parsed to be run.
        (self.session.login.is_authenticated && self.session.transaction.is_none())
            && self.reader.parse(1, limits).is_ok()
            && (self.reader.words().next())
                .and_then(|name| self.instance.names.named(name))
                .is_some_and(|command| command.is(Flags::EXCLUSIVE))
    }

    /// Waits for a lock, but not for a script that has run too long: then the batch gets BUSY.
    fn unless_busy(
        &self,
        locking: impl Future<Output = WorkerGuard>,
    ) -> impl Future<Output = WorkerGuard> {
        // A blocked client's batch starts by taking it off its keys.
        let (instance, needs_data) = (&self.instance, self.session.waiting.is_some());
        async move {
            tokio::select! {
                biased;
                guard = locking => guard,
                () = instance.scripts.watchdog.busy(), if !needs_data => {
                    WorkerGuard::detached(instance.engine.config())
                }
            }
        }
    }

    fn run_batch(&mut self, mut guard: WorkerGuard) -> Stop {
        buffers::borrow_output(&mut self.reply.bytes);
        let answered = self.reply.bytes.len();
        self.was_refused = self.instance.log.is_failing();
        let mut cx = Context::new(
            &self.instance,
            &mut guard,
            &mut self.session,
            &mut self.reply,
        );
        (cx.db.counters().traffic).add(std::mem::take(&mut self.traffic));
        let ceiling = cx.session.client.output_ceiling(cx.db.config());
        cx.reply.limit = ceiling.saturating_add(self.sent);
        let outcome = catch_unwind(AssertUnwindSafe(|| cx.run_batch(&mut self.reader)));
        let stop = outcome.unwrap_or_else(|_| {
            cx.recover_from_panic(answered);
            Stop::Drained
        });
        if cx.session.read_ahead.is_some() {
            cx.hold_replies_back(answered, !self.reader.is_empty());
        }
        self.input_limit = cx.db.config().client_query_buffer_limit;
        drop(cx);
        if guard.is_detached {
            self.instance.engine.workers.keep_counts(&guard);
        }
        let is_subscriber = &self.session.client.account.is_subscriber;
        is_subscriber.store(self.session.is_subscribed(), Relaxed);
        self.has_requests = stop != Stop::Drained;
        if self.reply.bytes.is_empty() {
            buffers::return_output(&mut self.reply.bytes);
        }
        stop
    }
}
