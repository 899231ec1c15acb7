//! Replacing the log with a snapshot and what follows it. Turning the log on is the same.
//!
//! The old files stay the log, and get every change, until one rename of the manifest. So a crash
//! or a failure at any point loses nothing, and no client waits for any step.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::manifest::{Generation, Manifest};
use super::{Increment, Log, open_for_append};
use crate::config::Config;
use crate::engine::{Db, Engine, Exclusive};
use crate::persistence::Snapshots;
use crate::persistence::draft::{Draft, remove_abandoned_drafts, sync_folder};
use crate::rdb;

/// The pause after a failed rewrite doubles from the first of these to the second.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(64);

/// Dropped before its manifest is written, it leaves nothing behind.
pub struct Rewrite {
    generation: Generation,
    increment: Option<File>,
    is_kept: bool,
}

impl Rewrite {
    /// Does the part that needs the disk and can come before the snapshot's moment.
    pub fn prepare(log: &Log, config: &Config) -> io::Result<Self> {
        fs::create_dir_all(config.log_folder())?;
        ensure_unshared(log, config)?;
        sync_folder(&config.dir)?;
        remove_abandoned_drafts(&config.log_folder());
        let generation = Generation::next(config)?;
        Ok(Self {
            increment: Some(open_for_append(&generation.increment)?),
            generation,
            is_kept: false,
        })
    }

    /// Takes the snapshot, for [`Snapshots::write`] to do the rest, unless another is running. A save
    /// or a stop cancels it, unless the stop came first.
    pub fn begin(
        mut self,
        (log, snapshots): (&Arc<Log>, &Snapshots),
        db: &mut Db,
        libraries: Vec<Arc<[u8]>>,
        exclusive: Exclusive,
    ) {
        let config = db.config().clone();
        // Until the log has been turned off, it must not lose its files.
        let is_turning_off = log.is_open() && !config.log.is_on;
        let has_moved = !self.generation.base.starts_with(config.log_folder());
        if snapshots.is_busy() || is_turning_off || has_moved || !log.status().may_rewrite() {
            return;
        }
        if let Some(file) = self.increment.take().filter(|_| config.log.is_on) {
            let next = Increment::new(file, 0, db.follow_feed(exclusive));
            log.change_files(|files| files.next = Some(next));
        }
        let mut status = log.status();
        (status.is_rewrite_requested, status.rewriting_since) = (false, Some(Instant::now()));
        status.rewrites += 1;
        drop(status);

        let (log, may_yield) = (log.clone(), !snapshots.is_closed());
        let export = move |engine: &Engine, cancel: &AtomicBool| {
            let never = AtomicBool::new(false);
            let cancel = if may_yield { cancel } else { &never };
            let outcome = write_base(engine, &config, &libraries, cancel)
                .and_then(|base| self.finish(&log, engine, &config, base));
            drop(log.change_files(|files| files.next.take()));
            drop(self);
            match outcome {
                Err(_) if cancel.load(Relaxed) => log.request_rewrite(),
                outcome => log.note_rewrite(outcome),
            }
            log.status().rewriting_since = None;
            log.changed.notify_one();
        };
        snapshots.begin_export(db, Box::new(export), exclusive);
        snapshots.changed.notify_one();
    }

    fn finish(
        &mut self,
        log: &Log,
        engine: &Engine,
        config: &Config,
        mut base: Draft,
    ) -> io::Result<()> {
        let base_size = base.seek(SeekFrom::End(0))?;
        base.commit(&self.generation.base)?;
        if config.log.is_on {
            // Whatever the old files have made durable must be so in the new.
            log.sync(&engine.feed)?;
        }

        let replaced = Manifest::read(config).ok().flatten();
        let outcome = self.generation.commit(config);
        // The rename may have happened although the folder could not be synced.
        let is_named = |it: Manifest| it.base.as_deref() == self.generation.base.file_name();
        self.is_kept =
            outcome.is_ok() || Manifest::read(config).ok().flatten().is_some_and(is_named);
        if !self.is_kept {
            return outcome;
        }
        // Closing a large file is slow, so it happens outside the lock.
        let _old = log.change_files(|files| {
            let mut next = files.next.take()?;
            next.log_size += base_size;
            files.current.replace(next)
        });
        let size = log.size().max(base_size);
        log.status().base_size = size;
        log.status().folder = config.log_folder();
        if let (Some(replaced), Ok(())) = (replaced, &outcome) {
            self.generation.remove_others(config, &replaced);
        }
        outcome
    }
}

/// A rewrite deletes the log that it replaces, which must not be another running server's.
fn ensure_unshared(log: &Log, config: &Config) -> io::Result<()> {
    let (folder, own) = (config.log_folder(), log.status().folder.clone());
    if log.is_complete() && fs::canonicalize(own).ok() == fs::canonicalize(&folder).ok() {
        return Ok(());
    }
    let manifest = Manifest::read(config).ok().flatten().unwrap_or_default();
    match manifest.increments.last().map(|name| folder.join(name)) {
        Some(path) if path.exists() => open_for_append(&path).map(drop),
        _ => Ok(()),
    }
}

fn write_base(
    engine: &Engine,
    config: &Config,
    libraries: &[Arc<[u8]>],
    cancel: &AtomicBool,
) -> io::Result<Draft> {
    let draft = Draft::create(&config.log_folder())?;
    let mut writer = rdb::Writer::with_oldest_version(draft, config, engine.clock.now());
    writer.keep_expired_keys();
    libraries.iter().for_each(|it| writer.add_library(it));
    engine.write_snapshot(&mut writer, cancel)?;
    writer.finish()
}

impl Drop for Rewrite {
    fn drop(&mut self) {
        if !self.is_kept {
            _ = fs::remove_file(&self.generation.base);
            _ = fs::remove_file(&self.generation.increment);
        }
    }
}

impl Log {
    pub fn request_rewrite(&self) {
        self.status().is_rewrite_requested = true;
        self.changed.notify_one();
    }

    /// How long until a rewrite should begin, if one is wanted and none is running.
    pub fn rewrite_due_in(&self, config: &Config) -> Option<Duration> {
        let status = self.status();
        if status.rewriting_since.is_some() || status.is_closed || status.is_suspended {
            None
        } else if status.is_rewrite_requested {
            Some(Duration::ZERO)
        } else {
            let is_in_place = self.is_complete() && status.folder == config.log_folder();
            (config.log.is_on && !is_in_place).then(|| status.rest_left())
        }
    }

    pub fn note_rewrite(&self, outcome: io::Result<()>) {
        let mut status = self.status();
        let took = status.rewriting_since.map(|since| since.elapsed());
        status.last_rewrite_duration = took;
        status.rewrite_failed_at = outcome.is_err().then(Instant::now);
        status.rewrite_error = outcome.err().map(|error| error.to_string());
        if let Some(cause) = &status.rewrite_error {
            warn!("Could not rewrite the append-only log: {cause}");
            status.failed_rewrites += 1;
            status.is_rewrite_requested = false;
        } else {
            info!(
                "Rewrote the append-only log in {:.1?}",
                took.unwrap_or_default()
            );
            status.failed_rewrites = 0;
        }
    }

    pub(super) fn rewrite_if_grown(&self, config: &Config) {
        let (size, percentage) = (self.size(), u64::from(config.log.rewrite_percentage));
        let status = self.status();
        let has_grown = percentage > 0
            && size > config.log.rewrite_min_size as u64
            && size.saturating_sub(status.base_size) * 100 / status.base_size.max(1) >= percentage;
        if has_grown && status.rewriting_since.is_none() && status.rest_left().is_zero() {
            drop(status);
            self.request_rewrite();
        }
    }
}

impl super::Status {
    fn may_rewrite(&self) -> bool {
        !self.is_tainted && !self.is_suspended
    }

    fn rest_left(&self) -> Duration {
        let doublings = self.failed_rewrites.saturating_sub(1).min(16);
        let rest = (FIRST_RETRY * (1 << doublings)).min(LONGEST_RETRY);
        (self.rewrite_failed_at).map_or(Duration::ZERO, |at| rest.saturating_sub(at.elapsed()))
    }
}
