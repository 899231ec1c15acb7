//! Snapshots over a server's life: at its start, on schedule, and at its stop.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tracing::{info, warn};

use super::StartError;
use crate::config::{Config, SavePoints, StopOptions};
use crate::dispatch::Instance;
use crate::persistence::{Next, check_writable};

/// No write tells the schedule of itself, so changes are counted this often, and ever less often
/// while there are none.
const SHORTEST_NAP: Duration = Duration::from_secs(1);
const LONGEST_NAP: Duration = Duration::from_secs(16);

/// Finds out now, rather than at the first save, whether the schedule can be kept. One that nobody
/// asked for is dropped if not.
pub fn check_schedule(config: &mut Config) -> Result<(), StartError> {
    if !config.save.is_empty()
        && let Err(cause) = check_writable(&config.dir)
    {
        if !config.save.is_built_in {
            return Err(StartError::Unwritable(config.dir.clone(), cause));
        }
        let dir = config.dir.display();
        warn!("Nothing will be saved: can't write to {dir}: {cause}. To keep data, set 'dir'");
        config.save = SavePoints::default();
    }
    Ok(())
}

pub async fn keep_schedule(instance: Arc<Instance>) {
    let (engine, snapshots) = (&instance.engine, &instance.snapshots);
    let (mut nap, mut changes_before) = (SHORTEST_NAP, 0);
    loop {
        let config = engine.config();
        let shortest_wait = config.save.iter().map(|point| point.seconds).min();
        let longest_nap = shortest_wait.map_or(LONGEST_NAP, Duration::from_secs);
        nap = (2 * nap).min(longest_nap).min(LONGEST_NAP);
        match snapshots.next(&config, engine.clock.now()) {
            Next::Nothing if snapshots.may_refuse_writes() => nap = SHORTEST_NAP,
            Next::Nothing => {}
            Next::Write => {
                let instance = instance.clone();
                let write = move || instance.snapshots.write(&instance.engine);
                _ = tokio::task::spawn_blocking(write).await;
                continue;
            }
            Next::SaveAfter(_) => {
                let changes = save_if_due(&instance).await;
                if std::mem::replace(&mut changes_before, changes) != changes {
                    nap = SHORTEST_NAP;
                }
            }
        }
        _ = timeout(nap, snapshots.changed.notified()).await;
    }
}

/// Returns the number of unsaved changes.
async fn save_if_due(instance: &Instance) -> u64 {
    let snapshots = &instance.snapshots;
    instance
        .engine
        .exclusively(|db, exclusive| {
            let changes = snapshots.unsaved_changes(db, exclusive);
            // A client may have begun one during the wait for the workers.
            if let Next::SaveAfter(enough) = snapshots.next(db.config(), db.now())
                && changes >= enough
            {
                info!("Saving, after {changes} changes");
                instance.save_in_background(db, exclusive);
            }
            changes
        })
        .await
}

/// Waits until the server may stop, and returns whether it saved all that it should have.
pub async fn stop(instance: &Instance) -> bool {
    let snapshots = &instance.snapshots;
    loop {
        instance.stop_requested().await;
        let is_forced = snapshots.status().stop_options.contains(StopOptions::FORCE);
        if save_before_stop(instance).await || is_forced {
            snapshots.close();
        } else if instance.scripts.watchdog.resume() {
            snapshots.status().stop_options = StopOptions::empty();
            warn!("Not stopping, as data would be lost. Another signal stops it regardless");
            continue;
        } else {
            snapshots.abandon();
        }
        return !snapshots.is_outstanding(&instance.engine.config());
    }
}

/// Saves if there is a schedule, once any script has ended. Returns false if the save fails.
async fn save_before_stop(instance: &Instance) -> bool {
    let snapshots = &instance.snapshots;
    let is_wanted = || snapshots.is_scheduled(&instance.engine.config());
    if !is_wanted() {
        return true;
    }
    instance
        .engine
        .exclusively(|db, exclusive| {
            snapshots.status().is_saving_to_stop = true;
            if is_wanted() && instance.save(db, exclusive).is_err() {
                snapshots.status().is_saving_to_stop = false;
                return false;
            }
            // Before the workers go on, so that no write comes after the snapshot.
            snapshots.close();
            true
        })
        .await
}
