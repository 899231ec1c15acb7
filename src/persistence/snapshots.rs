//! When snapshots are saved, and what follows when one is not.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tracing::{info, warn};

use super::draft::Draft;
use crate::clock::Millis;
use crate::config::{Config, StopOptions};
use crate::engine::{Db, Engine, Exclusive};
use crate::error::{Error, Result};
use crate::rdb;

const RETRY_DELAY: Millis = 5000;
const MISCONF: &str = "MISCONF Redis is configured to save RDB snapshots, but it's currently \
    unable to persist to disk. Commands that may modify the data set are disabled, because this \
    instance is configured to report errors during writes if RDB snapshotting fails \
    (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB \
    error.";

/// The code of the function libraries, which a snapshot holds beside the keys.
type LibrarySources = Vec<Arc<[u8]>>;

/// Writes a snapshot somewhere else than the file, and stops when the flag is set.
pub type Export = Box<dyn FnOnce(&Engine, &AtomicBool) + Send>;

#[derive(Default)]
pub struct Snapshots {
    status: Mutex<Status>,
    /// The snapshot that has begun. Whoever writes it holds the lock until it has ended.
    job: Mutex<Option<Job>>,
    /// The same for a replica's, under the lock of `job`.
    export: Mutex<Option<Export>>,
    cancel: AtomicBool,
    /// Whether [`Self::admit_write`] has anything to look at.
    may_refuse: AtomicBool,
    /// Wakes the task that keeps the schedule.
    pub changed: Notify,
}

#[derive(Default)]
pub struct Status {
    /// False for an embedded server that keeps off the disk.
    pub has_file: bool,
    pub saved_at: Millis,
    /// What [`Db::writes`] was at the moment of the last snapshot.
    pub saved_writes: u64,
    pub saves: u64,
    pub running_since: Option<Instant>,
    pub last_duration: Option<Duration>,
    /// When a save that reports to no client failed, if no save has succeeded since.
    pub failed_at: Option<Millis>,
    /// The saves that have failed since the last that succeeded.
    pub failed_saves: u64,
    pub keys_loaded: u64,
    pub keys_expired_at_load: u64,
    /// Whether the snapshot that precedes a stop has begun, and has not failed.
    pub is_saving_to_stop: bool,
    /// What the signal that is stopping the server asks for.
    pub stop_options: StopOptions,
    last_error: Option<String>,
    is_requested: bool,
    /// The server is stopping, and no further snapshot will be saved.
    is_closed: bool,
    /// It was closed without the snapshot that it should have saved.
    is_abandoned: bool,
}

struct Job {
    config: Arc<Config>,
    now: Millis,
    writes: u64,
    libraries: LibrarySources,
    is_background: bool,
    keeps_expired: bool,
}

/// What the schedule asks for.
pub enum Next {
    Nothing,
    /// A snapshot has begun, for [`Snapshots::write`].
    Write,
    /// A snapshot, if there have been this many changes.
    SaveAfter(u64),
}

impl Snapshots {
    pub fn new(now: Millis) -> Self {
        let snapshots = Self::default();
        snapshots.status().saved_at = now;
        snapshots
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    pub fn has_file(&self) -> bool {
        self.status().has_file
    }

    /// Whether a snapshot is being taken, for the file or for anything else.
    pub fn is_busy(&self) -> bool {
        self.status().running_since.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.status().is_closed
    }

    /// Asks for a background save as soon as one can begin.
    pub fn request(&self) {
        self.status().is_requested = true;
        self.changed.notify_one();
    }

    pub fn next(&self, config: &Config, now: Millis) -> Next {
        let status = self.status();
        let age = u64::try_from(now - status.saved_at).unwrap_or(0) / 1000;
        let ripe = config.save.iter().filter(|point| point.seconds <= age);
        if status.running_since.is_some() {
            Next::Write
        } else if !status.has_file || status.is_closed {
            Next::Nothing
        } else if status.is_requested {
            Next::SaveAfter(0)
        } else if status.failed_at.is_some_and(|at| now < at + RETRY_DELAY) {
            Next::Nothing
        } else if status.failed_at.is_some() && !config.save.is_empty() {
            Next::SaveAfter(0)
        } else {
            let fewest = ripe.map(|point| point.changes).min();
            fewest.map_or(Next::Nothing, Next::SaveAfter)
        }
    }

    /// Writes the snapshot that has begun, or waits for whoever is writing it.
    pub fn write(&self, engine: &Engine) {
        let mut slot = self.job.lock();
        let export = self.export.lock().take();
        if let Some(export) = export {
            _ = catch_unwind(AssertUnwindSafe(|| export(engine, &self.cancel)));
            engine.end_snapshot();
            self.status().running_since = None;
            self.changed.notify_one();
        }
        let Some(job) = slot.take() else { return };
        let outcome = catch_unwind(AssertUnwindSafe(|| job.write(engine, &self.cancel)));
        let outcome = outcome.unwrap_or_else(|_| Err(io::Error::other("an internal error")));
        engine.end_snapshot();

        let path = job.config.snapshot_path();
        let (mut status, now) = (self.status(), engine.clock.now());
        let took = status.running_since.take().map(|since| since.elapsed());
        if job.is_background {
            status.last_duration = took;
        }
        status.last_error = outcome.err().map(|error| error.to_string());
        if status.last_error.is_some() && self.cancel.load(Relaxed) {
            info!("Gave up the save that was running");
        } else if let Some(cause) = &status.last_error {
            warn!("Could not save {}: {cause}", path.display());
            status.failed_saves += 1;
            if job.is_background {
                status.failed_at = Some(now);
            }
        } else {
            info!(
                "Saved {} in {:.1?}",
                path.display(),
                took.unwrap_or_default()
            );
            (status.saved_at, status.saved_writes) = (now, job.writes);
            (status.failed_at, status.failed_saves) = (None, 0);
        }
        let may_refuse = status.is_closed || status.failed_at.is_some();
        self.may_refuse.store(may_refuse, Relaxed);
        self.changed.notify_one();
    }

    /// Gives up any snapshot that is being saved, and all later ones. Writes are refused from now
    /// on, as they would be lost.
    pub fn close(&self) {
        let mut status = self.status();
        status.is_closed = true;
        self.cancel.store(true, Relaxed);
        self.may_refuse.store(true, Relaxed);
    }

    /// Closes, although a snapshot is due.
    pub fn abandon(&self) {
        self.status().is_abandoned = true;
        self.close();
    }

    /// Whether there is a schedule, and neither SHUTDOWN nor a stop has settled the matter.
    pub fn is_scheduled(&self, config: &Config) -> bool {
        let status = self.status();
        let is_wanted = !config.save.is_empty() || status.stop_options.contains(StopOptions::SAVE);
        let is_waived = status.stop_options.contains(StopOptions::NOSAVE);
        status.has_file && !status.is_closed && is_wanted && !is_waived
    }

    /// Whether the snapshot of a stop is still to be saved, or never will be.
    pub fn is_outstanding(&self, config: &Config) -> bool {
        self.is_scheduled(config) || self.status().is_abandoned
    }

    #[inline]
    pub fn may_refuse_writes(&self) -> bool {
        self.may_refuse.load(Relaxed)
    }

    #[cold]
    pub fn admit_write(&self, config: &Config) -> Result {
        let status = self.status();
        let is_strict = config.stop_writes_on_bgsave_error && !config.save.is_empty();
        if status.is_closed {
            Err(Error::other("The server is stopping"))
        } else if status.failed_at.is_some() && is_strict {
            Err(Error::coded(MISCONF))
        } else {
            Ok(())
        }
    }
}

/// Beginning a snapshot, which a transaction or script must not do halfway through.
impl Snapshots {
    /// No snapshot may be running.
    pub fn save_in_background(&self, db: &mut Db, libraries: LibrarySources, exclusive: Exclusive) {
        self.begin(db, libraries, true, exclusive);
        self.changed.notify_one();
    }

    /// Begins a snapshot for [`Self::write`] to hand to `export`, unless one is running.
    pub fn begin_export(&self, db: &mut Db, export: Export, exclusive: Exclusive) -> bool {
        if self.status().running_since.is_some() {
            return false;
        }
        let _slot = self.job.lock();
        db.begin_snapshot(exclusive);
        *self.export.lock() = Some(export);
        let mut status = self.status();
        self.cancel.store(status.is_closed, Relaxed);
        status.running_since = Some(Instant::now());
        true
    }

    /// Saves on this thread, in place of any background save.
    pub fn save(
        &self,
        db: &mut Db,
        libraries: LibrarySources,
        exclusive: Exclusive,
    ) -> Result<(), String> {
        self.cancel.store(true, Relaxed);
        self.write(db.engine);
        self.begin(db, libraries, false, exclusive);
        self.write(db.engine);
        self.status().last_error.clone().map_or(Ok(()), Err)
    }

    /// Saves what FLUSHALL has left, if there is a schedule. As in Redis, a failure is only logged:
    /// the flush can't be taken back, and stays among the changes that the schedule will save.
    pub fn save_after_flush(&self, db: &mut Db, libraries: LibrarySources, exclusive: Exclusive) {
        if self.is_scheduled(db.config()) {
            _ = self.save(db, libraries, exclusive);
        }
    }

    /// The number of changes since the moment of the last snapshot.
    pub fn unsaved_changes(&self, db: &mut Db, exclusive: Exclusive) -> u64 {
        db.writes(exclusive) - self.status().saved_writes
    }

    fn begin(
        &self,
        db: &mut Db,
        libraries: LibrarySources,
        is_background: bool,
        exclusive: Exclusive,
    ) {
        let mut slot = self.job.lock();
        db.begin_snapshot(exclusive);
        *slot = Some(Job {
            config: db.config().clone(),
            now: db.now(),
            writes: db.writes(exclusive),
            libraries,
            is_background,
            keeps_expired: db.is_replaying(),
        });
        let mut status = self.status();
        self.cancel.store(status.is_closed, Relaxed);
        status.is_requested = false;
        status.running_since = Some(Instant::now());
        status.saves += 1;
    }
}

impl Job {
    fn write(&self, engine: &Engine, cancel: &AtomicBool) -> io::Result<()> {
        let draft = Draft::create(&self.config.dir)?;
        let mut writer = rdb::Writer::with_oldest_version(draft, &self.config, self.now);
        if self.keeps_expired {
            writer.keep_expired_keys();
        }
        for source in &self.libraries {
            writer.add_library(source);
        }
        engine.write_snapshot(&mut writer, cancel)?;
        writer.finish()?.commit(&self.config.snapshot_path())
    }
}
