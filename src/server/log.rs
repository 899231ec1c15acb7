//! The append-only log over a server's life: turning it on and off, rewriting it, and the stop.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::config::Config;
use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::persistence::{Rewrite, newer_than_snapshot};

/// How often a rewrite looks whether the snapshot that holds it up has ended.
const RETRY: Duration = Duration::from_millis(50);

/// Notes a log that has later data than the server is about to load.
pub fn check_ignored(config: &mut Config) {
    config.log.ignored = newer_than_snapshot(config).filter(|_| !config.log.is_on);
    if let Some(path) = &config.log.ignored {
        warn!(
            "{} is newer than the snapshot, but is not loaded. To load it, start with 'appendonly yes'",
            path.display()
        );
    }
}

pub async fn keep(instance: Arc<Instance>) {
    let (log, mut has_syncer) = (&instance.log, false);
    loop {
        let config = instance.engine.config();
        if config.log.is_on && !std::mem::replace(&mut has_syncer, true) {
            let instance = instance.clone();
            thread::spawn(move || instance.log.keep_syncing(&instance.engine));
        }
        // A rewrite that is running counts on its files.
        if !config.log.is_on && log.is_open() && log.status().rewriting_since.is_none() {
            turn_off(&instance).await;
            continue;
        }
        // A stop waits only for the rewrite that turns the log on.
        let is_needless =
            instance.snapshots.is_closed() && (log.is_complete() || !config.log.is_on);
        match log.rewrite_due_in(&config).filter(|_| !is_needless) {
            None => log.changed.notified().await,
            Some(Duration::ZERO) if instance.snapshots.is_busy() => sleep(RETRY).await,
            Some(Duration::ZERO) => begin_rewrite(&instance).await,
            Some(rest) => _ = timeout(rest, log.changed.notified()).await,
        }
    }
}

async fn turn_off(instance: &Instance) {
    let (log, feed) = (instance.log.clone(), instance.engine.feed.clone());
    // Most of the wait for the disk comes before clients are held up.
    _ = spawn_blocking(move || log.sync(&feed)).await;
    // Whoever has turned it on again meanwhile has been told that it is whole.
    let unless_on = |db: &mut Db, _: Exclusive| {
        if !db.config().log.is_on {
            instance.log.turn_off(&instance.engine.feed);
            info!("The append-only log is off");
        }
    };
    instance.engine.exclusively(unless_on).await;
}

/// Does nothing if a snapshot gets in first.
async fn begin_rewrite(instance: &Instance) {
    let (log, snapshots, config) = (&instance.log, &instance.snapshots, instance.engine.config());
    let own = log.clone();
    let prepared = spawn_blocking(move || Rewrite::prepare(&own, &config)).await;
    let rewrite = match prepared.unwrap_or_else(|error| Err(error.into())) {
        Ok(rewrite) => rewrite,
        Err(error) => return log.note_rewrite(Err(error)),
    };
    let begin = |db: &mut Db, exclusive: Exclusive| {
        let libraries = instance.scripts.library_sources();
        rewrite.begin((log, snapshots), db, libraries, exclusive);
    };
    instance.engine.exclusively(begin).await;
}

/// Writes a new log on this thread, at the start.
pub async fn rewrite_now(instance: &Instance) -> io::Result<()> {
    begin_rewrite(instance).await;
    instance.snapshots.write(&instance.engine);
    let error = instance.log.status().rewrite_error.clone();
    error.map_or(Ok(()), |cause| Err(io::Error::other(cause)))
}

/// Gives a log that was turned on a moment ago its first files. Writes are refused by now.
pub async fn complete(instance: &Instance) {
    let log = &instance.log;
    let failures = log.status().failed_rewrites;
    let is_hopeless = || {
        let status = log.status();
        status.is_tainted || status.failed_rewrites > failures
    };
    while is_wanted(instance) && !log.is_complete() && !is_hopeless() {
        log.request_rewrite();
        sleep(RETRY).await;
    }
}

/// Ends the log once no command can run, and returns whether it has all that it should.
pub fn close(instance: &Instance) -> bool {
    let is_complete = instance.log.is_complete();
    (instance.log.close(&instance.engine.feed) && is_complete) || !is_wanted(instance)
}

fn is_wanted(instance: &Instance) -> bool {
    instance.engine.config().log.is_on && instance.snapshots.has_file()
}
