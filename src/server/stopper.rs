//! Stopping a server from another thread, whatever its workers are doing.

use std::sync::Arc;

use crate::config::{Config, StopOptions};
use crate::dispatch::Instance;
use crate::lua::Urgency;

/// None of its methods waits for a command or a script.
pub(crate) struct Stopper(pub(super) Arc<Instance>);

impl Stopper {
    /// Stops as the setting that `options` picks says.
    pub fn stop(&self, urgency: Urgency, options: fn(&Config) -> StopOptions) {
        self.0.snapshots.status().stop_options = options(&self.0.engine.config());
        self.0.stop(urgency);
    }

    /// False again once a failed save has called the stop off.
    pub fn is_stopping(&self) -> bool {
        self.0.scripts.watchdog.is_stopping()
    }

    pub fn is_saving_to_stop(&self) -> bool {
        self.0.snapshots.status().is_saving_to_stop
    }

    /// Whether the process could end now without losing what a stop should save.
    pub fn is_saved(&self) -> bool {
        !self.0.snapshots.is_outstanding(&self.0.engine.config())
    }
}
