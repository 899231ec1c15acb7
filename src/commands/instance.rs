//! One running server, as commands see it.

use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::client::Pause;
use super::scripting::Scripts;
use super::snapshots::Snapshots;
use crate::clients::Monitors;
use crate::config::Config;
use crate::engine::Engine;
use crate::insight::SlowLog;

type ConfigObserver = Box<dyn Fn(&Config) + Send + Sync>;

/// How long a stop waits for a script, and whether a failed save calls it off.
#[derive(Clone, Copy)]
pub enum Urgency {
    /// A script that has written runs to its end if a snapshot is to follow. If that snapshot
    /// fails, the server goes on.
    Patient = 1,
    /// Any script ends once it has run too long.
    Bounded,
    /// Any script ends now.
    Immediate,
}

pub struct Instance {
    pub engine: Engine,
    pub scripts: Scripts,
    pub snapshots: Snapshots,
    pub started: Instant,
    /// Differs from one start to the next.
    pub run_id: String,
    /// Follows the settings that belong to the process, such as `loglevel`.
    pub config_observer: OnceLock<ConfigObserver>,
    pub monitors: Monitors,
    pub pause: Pause,
    pub slow_log: Mutex<SlowLog>,
    stop: Notify,
}

impl Instance {
    pub fn new(config: Config, workers: usize) -> Self {
        let engine = Engine::new(config, workers);
        Self {
            snapshots: Snapshots::new(engine.clock.now()),
            engine,
            scripts: Scripts::default(),
            started: Instant::now(),
            run_id: sha1_smol::Sha1::from(rand::random::<[u8; 20]>())
                .digest()
                .to_string(),
            config_observer: OnceLock::new(),
            monitors: Monitors::default(),
            pause: Pause::default(),
            slow_log: Mutex::default(),
            stop: Notify::new(),
        }
    }

    /// Asks the server to stop.
    pub fn stop(&self, urgency: Urgency) {
        self.scripts.watchdog.stop(urgency);
        self.stop.notify_one();
    }

    /// Waits until it is asked to stop. One task does this.
    pub async fn stop_requested(&self) {
        self.stop.notified().await;
    }
}
