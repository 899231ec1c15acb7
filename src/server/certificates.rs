//! `tls-auto-reload-interval`: picking up renewed certificates.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::dispatch::Instance;

/// How soon a changed interval is noticed.
const NAP: Duration = Duration::from_secs(1);

pub async fn keep_fresh(instance: Arc<Instance>) {
    let (engine, mut loaded_at) = (&instance.engine, Instant::now());
    loop {
        tokio::time::sleep(NAP).await;
        let seconds = engine.config().tls.reload_interval;
        if seconds == 0 || loaded_at.elapsed().as_secs() < seconds.into() {
            continue;
        }
        loaded_at = Instant::now();
        let reload = engine.exclusively(|db, exclusive| {
            let mut config = Config::clone(db.config());
            config.tls.load().map(|()| db.set_config(config, exclusive))
        });
        if let Err(cause) = reload.await {
            tracing::warn!("Keeping the certificates in use: {cause}");
        }
    }
}
