//! What a primary does by the clock: ping its replicas, and free a backlog that none has used.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::dispatch::Instance;

pub async fn run(instance: Arc<Instance>) {
    loop {
        instance.roles.backlog_begun.notified().await;
        tend_backlog(&instance).await;
    }
}

async fn tend_backlog(instance: &Instance) {
    let engine = &instance.engine;
    let (mut pinged_at, mut used_at) = (Instant::now(), Instant::now());
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let (config, mut replicas) = (engine.config(), instance.roles.replicas());
        let settings = &config.replication;
        if !replicas.history.has_backlog() {
            return;
        }
        engine.feed.retain(settings.backlog_size as u64);
        if !replicas.all.is_empty() {
            used_at = Instant::now();
            // A failover waits for the offset to stand still.
            if pinged_at.elapsed().as_secs() >= settings.ping_period && !engine.is_paused() {
                pinged_at = Instant::now();
                engine.feed.announce(&["PING"]);
            }
        } else if (1..=used_at.elapsed().as_secs()).contains(&settings.backlog_ttl) {
            tracing::info!("Freed the backlog, as no replica came within 'repl-backlog-ttl'");
            return replicas.history.end(&engine.feed);
        }
    }
}
