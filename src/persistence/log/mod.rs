//! The append-only log: the feed, kept in files as Redis 7 keeps its AOF.
//!
//! A connection writes the feed out itself before it replies to a write, so that one system call
//! serves all the clients that ran meanwhile. A thread of the log's own syncs, and writes what no
//! reply waits for. docs/append-only-log.md has the promises.

mod failure;
mod increment;
mod manifest;
mod rewrite;
mod syncing;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use crate::config::{Config, Fsync};
use crate::engine::{Cursor, Feed, Offset, Waiter};
use increment::Increment;
pub use increment::open_for_append;
pub use manifest::{Manifest, newer_than_snapshot};
pub use rewrite::Rewrite;

type IsOver = Box<dyn Fn() -> bool + Send>;

#[derive(Default)]
pub struct Log {
    /// Whether there is a file to write to, or was until it was given up.
    is_open: AtomicBool,
    /// Whether a manifest names it, so that a restart would load what is written.
    is_complete: AtomicBool,
    /// `appendfsync always`
    is_strict: AtomicBool,
    is_failing: AtomicBool,
    /// How far all the files have the feed, and how far the disk has them.
    written: AtomicU64,
    synced: AtomicU64,
    /// The offset that somebody waits to see synced.
    demanded: AtomicU64,
    syncer: OnceLock<Thread>,
    has_synced: Notify,
    /// Held for the length of a sync, and taken before `files`.
    syncing: Mutex<()>,
    files: Mutex<Files>,
    /// The clients in WAITAOF.
    waiters: Mutex<Vec<(Arc<Waiter>, IsOver)>>,
    status: Mutex<Status>,
    /// Wakes the task that begins rewrites and turns the log off.
    pub changed: Notify,
}

/// During a rewrite the feed goes to both, so the log is whole whichever the manifest names.
#[derive(Default)]
struct Files {
    current: Option<Increment>,
    next: Option<Increment>,
    /// `current` was given up, so only a rewrite can make the log whole.
    has_gap: bool,
}

#[derive(Default)]
pub struct Status {
    /// The log's size after the last rewrite or the start.
    pub base_size: u64,
    pub rewrites: u64,
    pub is_rewrite_requested: bool,
    pub rewriting_since: Option<Instant>,
    pub last_rewrite_duration: Option<Duration>,
    /// How many rewrites in a row have failed.
    pub failed_rewrites: u32,
    pub rewrite_error: Option<String>,
    /// The data has half of a script, which no rewrite may save.
    pub is_tainted: bool,
    /// Where the files are. It differs from the settings after `dir` has changed.
    pub folder: PathBuf,
    is_suspended: bool,
    rewrite_failed_at: Option<Instant>,
    write_error: Option<String>,
    is_closed: bool,
}

impl Files {
    fn all(&mut self) -> impl Iterator<Item = &mut Increment> {
        self.current.iter_mut().chain(&mut self.next)
    }
}

impl Log {
    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete.load(SeqCst)
    }

    #[inline]
    pub fn is_strict(&self) -> bool {
        self.is_strict.load(Relaxed)
    }

    pub fn size(&self) -> u64 {
        (self.files.lock().current.as_ref()).map_or(0, |it| it.log_size)
    }

    #[inline]
    pub fn written(&self) -> Offset {
        self.written.load(SeqCst)
    }

    /// Takes on new settings.
    pub fn follow(&self, config: &Config) {
        (self.is_strict).store(config.log.fsync == Fsync::Always, Relaxed);
        self.changed.notify_one();
    }

    /// Goes on with a log that has been loaded. `file` is its last increment.
    pub fn resume(&self, file: File, folder: PathBuf, log_size: u64, cursor: Cursor) {
        self.status().folder = folder;
        self.status().base_size = log_size;
        self.change_files(|files| files.current = Some(Increment::new(file, log_size, cursor)));
    }

    /// Hands all of the feed to the operating system, unless `offset` is there already.
    pub fn write_through(&self, offset: Offset, feed: &Feed) {
        if self.written() < offset && !self.is_failing() {
            let mut files = self.files.lock();
            // Whoever held the lock has probably done it.
            if self.written() < offset {
                _ = self.write(&mut files, feed).inspect_err(|it| self.fail(it));
            }
        }
    }

    /// Whether whoever wrote up to `offset` must wait for the file before writing more. One that
    /// waits for no reply could otherwise outrun a slow disk.
    #[inline]
    pub fn is_outrun_by(&self, offset: Offset) -> bool {
        const LONGEST_LEAD: Offset = 1 << 20;
        self.is_open() && self.written() + LONGEST_LEAD < offset && !self.is_failing()
    }

    /// Syncs and lets go of the files. Returns whether they have everything.
    pub fn turn_off(&self, feed: &Feed) -> bool {
        let is_whole = self.sync(feed).inspect_err(|it| self.fail(it)).is_ok() && !self.has_gap();
        let _syncing = self.syncing.lock();
        self.change_files(|files| *files = Files::default());
        self.status().write_error = None;
        self.is_failing.store(false, Relaxed);
        self.has_synced.notify_waiters();
        is_whole
    }

    /// Leaves the files with the data as they are now, while other data replace them. A crash then
    /// brings back the old or the new, and never a part.
    pub fn suspend(&self, feed: &Feed) {
        self.status().is_suspended = true;
        self.turn_off(feed);
    }

    /// Lets a rewrite begin the log anew.
    pub fn end_suspension(&self) {
        let mut status = self.status();
        (status.is_suspended, status.rewrite_failed_at) = (false, None);
        self.changed.notify_one();
    }

    /// Turns it off for good.
    pub fn close(&self, feed: &Feed) -> bool {
        self.status().is_closed = true;
        self.wake_syncer();
        self.turn_off(feed)
    }

    fn write(&self, files: &mut Files, feed: &Feed) -> io::Result<Offset> {
        let end = feed.end();
        files.all().try_for_each(|it| it.write_up_to(end))?;
        self.written.store(end, SeqCst);
        Ok(end)
    }

    fn change_files<R>(&self, change: impl FnOnce(&mut Files) -> R) -> R {
        let mut files = self.files.lock();
        let outcome = change(&mut files);
        let written = files.all().map(|it| it.written()).min();
        if let (Some(written), false) = (written, self.is_open()) {
            self.written.store(written, SeqCst);
            self.synced.store(written, SeqCst);
        }
        files.has_gap &= files.current.is_none();
        (self.is_open).store(written.is_some() || files.has_gap, SeqCst);
        self.is_complete.store(files.current.is_some(), SeqCst);
        self.wake_syncer();
        outcome
    }
}
