//! A primary's last duty: a replica that takes over must have every write that was answered.

use std::time::{Duration, Instant};

use tracing::warn;

use crate::config::StopOptions;
use crate::dispatch::Instance;

const POLL: Duration = Duration::from_millis(2);

/// Waits for the replicas that are online, up to `shutdown-timeout`. Writes are refused by now.
pub async fn let_replicas_catch_up(instance: &Instance) {
    let (engine, roles) = (&instance.engine, &instance.roles);
    let is_hurried = (instance.snapshots.status().stop_options).contains(StopOptions::NOW);
    if is_hurried || roles.replicas().online().next().is_none() {
        return;
    }
    // Commands that were admitted before the stop end first.
    let end = engine.exclusively(|_, _| engine.feed.end()).await;
    roles.replicas().ask_for_acks(&engine.feed, end);
    let patience = Duration::from_secs(engine.config().replication.shutdown_timeout);
    let started = Instant::now();
    while roles.replicas().has_laggard(end) {
        if started.elapsed() >= patience {
            return warn!("Stopping, although a replica lags after 'shutdown-timeout'");
        }
        tokio::time::sleep(POLL).await;
    }
}
