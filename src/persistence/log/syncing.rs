//! Getting the log onto the disk, and waiting for that.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use super::{IsOver, Log};
use crate::config::Fsync;
use crate::engine::{Engine, Feed, Offset, Waiter};

const SYNC_EVERY: Duration = Duration::from_secs(1);
/// How long changes that no reply waits for, such as expiry, stay in memory while they keep coming.
const SHORT_NAP: Duration = Duration::from_millis(20);
/// The same after a lull, and the pause before a failed write is tried again.
const LONG_NAP: Duration = Duration::from_millis(250);

impl Log {
    #[inline]
    pub fn is_synced(&self, offset: Offset) -> bool {
        self.synced.load(SeqCst) >= offset
    }

    pub fn is_syncing(&self) -> bool {
        self.syncing.is_locked()
    }

    /// Whether the changes up to `offset` would outlive a power cut.
    pub fn is_durable(&self, offset: Offset) -> bool {
        self.is_complete() && self.is_synced(offset)
    }

    /// Waits for the disk to have `offset`, or for the log to be turned off. All who wait share the
    /// next sync.
    pub async fn wait_for_sync(&self, offset: Offset) {
        loop {
            let has_synced = self.has_synced.notified();
            if self.is_synced(offset) || !self.is_open() {
                return;
            }
            self.demand(offset);
            has_synced.await;
        }
    }

    /// Ends a client's wait once `is_over`, which is asked after each sync.
    pub fn add_waiter(&self, waiter: Arc<Waiter>, is_over: IsOver) {
        self.waiters.lock().push((waiter, is_over));
        self.wake_syncer();
    }

    /// Asks for a sync now, whatever `appendfsync` is.
    pub fn demand(&self, offset: Offset) {
        if self.demanded.fetch_max(offset, SeqCst) < offset {
            self.wake_syncer();
        }
    }

    /// The log's own thread, which ends when the log is closed.
    pub fn keep_syncing(&self, engine: &Engine) {
        _ = self.syncer.set(thread::current());
        let (feed, mut synced_at, mut last_end) = (&*engine.feed, Instant::now(), 0);
        while !self.status().is_closed {
            let (config, end) = (engine.config(), feed.end());
            let is_due = !self.is_synced(self.demanded.load(SeqCst))
                || match config.log.fsync {
                    Fsync::Always => true,
                    Fsync::EverySecond => synced_at.elapsed() >= SYNC_EVERY,
                    Fsync::Never => false,
                };
            if self.is_failing() || (is_due && !self.is_synced(end)) {
                synced_at = Instant::now();
                match self.sync(feed) {
                    Ok(()) if self.has_gap() => {}
                    Ok(()) => self.recover(),
                    Err(error) => {
                        self.fail(&error);
                        self.give_up_if_far_behind(feed);
                    }
                }
            } else {
                self.write_through(end, feed);
            }
            self.waiters.lock().retain(|(waiter, is_over)| {
                if is_over() || !config.log.is_on {
                    engine.blocked.end_all(std::slice::from_ref(waiter));
                }
                !waiter.is_finished()
            });
            self.rewrite_if_grown(&config);
            let is_busy = std::mem::replace(&mut last_end, end) != end;
            match self.is_open() {
                true if self.is_failing() => thread::sleep(LONG_NAP),
                true => thread::park_timeout(if is_busy { SHORT_NAP } else { LONG_NAP }),
                false => thread::park(),
            }
        }
    }

    /// Writes and syncs all of the feed. Others may write more meanwhile.
    pub fn sync(&self, feed: &Feed) -> io::Result<()> {
        let _syncing = self.syncing.lock();
        let mut files = self.files.lock();
        let end = self.write(&mut files, feed)?;
        let handles = Vec::from_iter(files.all().map(|it| it.file.clone()));
        let has_gap = files.has_gap;
        drop(files);
        // The system may drop the pages that it could not write, and then only a rewrite has them.
        (handles.iter().try_for_each(|file| file.sync_data()))
            .inspect_err(|_| self.request_rewrite())?;
        if !has_gap {
            self.synced.fetch_max(end, SeqCst);
            self.has_synced.notify_waiters();
        }
        Ok(())
    }

    pub(super) fn wake_syncer(&self) {
        if let Some(thread) = self.syncer.get() {
            thread.unpark();
        }
    }
}
