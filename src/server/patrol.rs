//! The task that closes clients for what takes time: `timeout`, and the soft output limits.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use crate::dispatch::Instance;

const INTERVAL: Duration = Duration::from_millis(250);

/// Sleeps for good while there is no timeout and no client is over a soft limit.
pub async fn run(instance: Arc<Instance>) {
    let engine = &instance.engine;
    loop {
        engine.clients.needs_patrol.notified().await;
        while (engine.clients).patrol(engine.clock.now(), engine.config().timeout) {
            sleep(INTERVAL).await;
        }
    }
}
