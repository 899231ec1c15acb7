//! What the append-only log means for a request: when it is refused, and when its reply may go.

use std::time::Instant;

use super::admission::Origin;
use super::session::Session;
use super::{Context, Flags, Instance};
use crate::engine::Offset;
use crate::error::{Error, Result};

/// What must happen before a connection's output is sent.
pub enum Hold {
    /// The system has the feed up to here, so that it outlives the process.
    Written(Offset),
    /// The disk has it.
    Synced(Offset),
    /// The disk has the changes of all commands under way, which send messages before they end.
    Settled,
}

impl Session {
    /// `is_refused` is whether the last batch began while the log was failing. It then saw no data.
    pub(super) fn hold(&self, instance: &Instance, is_refused: bool) -> Option<Hold> {
        let (log, own) = (&instance.log, self.last_write());
        if !log.is_strict() {
            // As in Redis, the write that meets a full disk is still answered.
            return (log.written() < own && !log.is_failing()).then_some(Hold::Written(own));
        }
        let seen = match log.is_failing() {
            true if is_refused && !self.is_subscribed() => own,
            _ if self.is_subscribed() => return Some(Hold::Settled),
            _ => instance.engine.feed.end(),
        };
        (!log.is_synced(seen)).then_some(Hold::Synced(seen))
    }
}

impl Hold {
    pub async fn wait(self, instance: &Instance) {
        let (log, engine) = (&instance.log, &instance.engine);
        // The clients that are ready run first, and share the write or the sync.
        tokio::task::yield_now().await;
        let started = Instant::now();
        match self {
            Self::Written(offset) => log.write_through(offset, &engine.feed),
            Self::Synced(offset) => log.wait_for_sync(offset).await,
            Self::Settled => {
                drop(engine.workers.lock_all().await);
                log.wait_for_sync(engine.feed.end()).await;
            }
        }
        let event = match self {
            Self::Written(_) => "aof-write",
            Self::Synced(_) | Self::Settled => "aof-fsync-always",
        };
        instance.note_latency(event, started.elapsed());
    }
}

impl Context<'_> {
    /// Refuses what needs data that is still loading, or a log that can't be written.
    #[cold]
    pub(super) fn check_readiness(&self, own: Flags, all: Flags, origin: Origin) -> Result {
        let log = &self.instance.log;
        match origin {
            Origin::Client => {}
            // One that has written must finish.
            Origin::Script(script) if own.contains(Flags::WRITE) && !script.has_written => {
                return self.check_log();
            }
            Origin::Script(_) | Origin::Exec | Origin::Replay => return Ok(()),
        }
        // A replica may have begun to load since the transaction was queued.
        let queued = (self.session.transaction.iter()).filter(|_| own.contains(Flags::RUNS_QUEUE));
        let needs_data = !own.contains(Flags::LOADING)
            || queued
                .flat_map(|it| it.commands())
                .any(|it| !it.is(Flags::LOADING));
        if self.instance.loading.is_on() && needs_data {
            return Err(Error::coded(
                "LOADING Redis is loading the dataset in memory",
            ));
        }
        let mut refused = Flags::WRITE | Flags::HEALTH_CHECK;
        if log.is_strict() {
            // A read could show a write that the disk lacks.
            refused |= Flags::READONLY | Flags::MAY_WRITE;
        }
        match all.intersects(refused) {
            true => self.check_log(),
            false => Ok(()),
        }
    }

    /// Fails while the log can't be written.
    pub(super) fn check_log(&self) -> Result {
        let log = &self.instance.log;
        match log.is_failing() {
            true => log.refusal().map_or(Ok(()), Err),
            false => Ok(()),
        }
    }

    /// Has the log synced now, and ends the wait that this command has begun once `is_over`.
    pub fn end_wait_after_sync(&self, is_over: impl Fn() -> bool + Send + 'static) {
        if let Some(waiting) = &self.session.waiting {
            self.instance.log.demand(self.last_write());
            (self.instance.log).add_waiter(waiting.waiter.clone(), Box::new(is_over));
        }
    }
}
