//! One running server, as commands see it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::roles::{Roles, random_id};
use super::{CommandNames, Faults, Pause};
use crate::acl;
use crate::clients::Monitors;
use crate::config::Config;
use crate::engine::{Db, Engine, Exclusive};
use crate::insight::{KeyCosts, LatencyMonitor, SlowLog, Spike};
use crate::lua::{OnConflict, Scripts, Urgency};
use crate::persistence::{LoadError, Loading, Log, Snapshots};

type ConfigObserver = Box<dyn Fn(&Config) + Send + Sync>;

pub struct Instance {
    pub engine: Engine,
    pub names: CommandNames,
    pub scripts: Scripts,
    pub snapshots: Snapshots,
    pub log: Arc<Log>,
    pub loading: Loading,
    pub started: Instant,
    /// The memory in use before any key was.
    pub startup_memory: usize,
    /// Set by the binary. A program that embeds the server has an allocator of its own.
    pub uses_mimalloc: AtomicBool,
    /// Differs from one start to the next.
    pub run_id: String,
    /// What CLUSTER SET-CONFIG-EPOCH has set.
    pub cluster_epoch: AtomicU64,
    /// Follows the settings that belong to the process, such as `loglevel`.
    pub config_observer: OnceLock<ConfigObserver>,
    pub monitors: Arc<Monitors>,
    pub pause: Pause,
    pub faults: Faults,
    pub roles: Arc<Roles>,
    pub key_costs: KeyCosts,
    pub slow_log: Mutex<SlowLog>,
    pub latency_monitor: Mutex<LatencyMonitor>,
    pub acl_log: Mutex<acl::Log>,
    /// How many clients had a certificate that names no user who is on.
    pub unknown_certificates: AtomicU64,
    stop: Notify,
}

impl Instance {
    pub fn new(config: Config, workers: usize) -> Self {
        let names = CommandNames::new(&config.renames, |_, _| {});
        let log = Arc::new(Log::default());
        log.follow(&config);
        let engine = Engine::new(config, workers);
        Self {
            roles: Arc::new(Roles::new(&engine.config())),
            snapshots: Snapshots::new(engine.clock.now()),
            startup_memory: engine.used_memory(),
            uses_mimalloc: AtomicBool::new(false),
            engine,
            names,
            log,
            loading: Loading::default(),
            scripts: Scripts::default(),
            started: Instant::now(),
            run_id: random_id(),
            cluster_epoch: AtomicU64::new(0),
            config_observer: OnceLock::new(),
            monitors: Arc::default(),
            pause: Pause::default(),
            faults: Faults::default(),
            key_costs: KeyCosts::default(),
            slow_log: Mutex::default(),
            latency_monitor: Mutex::default(),
            acl_log: Mutex::default(),
            unknown_certificates: AtomicU64::new(0),
            stop: Notify::new(),
        }
    }

    /// Sets the counters of INFO back to zero.
    pub fn reset_statistics(&self, db: &mut Db, exclusive: Exclusive) {
        db.reset_statistics(exclusive);
        self.slow_log.lock().reset_statistics();
        self.roles.reset_statistics(db.now());
        self.snapshots.status().saves = 0;
        self.log.status().rewrites = 0;
        self.unknown_certificates.store(0, Relaxed);
    }

    /// Tells the latency monitor of an event, if it has taken long enough.
    pub fn note_latency(&self, event: &'static str, time: Duration) {
        let millis = time.as_millis();
        if millis > 0
            && (1..=millis).contains(&self.engine.config().latency.monitor_threshold.into())
        {
            let at = self.engine.clock.now() / 1000;
            self.latency_monitor.lock().add(event, Spike { at, millis });
        }
    }

    /// Saves a snapshot on this thread.
    pub fn save(&self, db: &mut Db, exclusive: Exclusive) -> Result<(), String> {
        (self.snapshots).save(db, self.scripts.library_sources(), exclusive)
    }

    pub fn save_in_background(&self, db: &mut Db, exclusive: Exclusive) {
        (self.snapshots).save_in_background(db, self.scripts.library_sources(), exclusive);
    }

    /// Loads the function libraries that a snapshot has brought.
    pub fn load_libraries(&self, sources: &[Vec<u8>]) -> Result<(), LoadError> {
        let config = self.engine.config();
        let outcome = (self.scripts).load_libraries(sources, OnConflict::Refuse, &config);
        outcome.map_err(LoadError::Library)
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
