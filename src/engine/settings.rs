//! Putting new settings into force.

use std::sync::Arc;

use super::{Db, Exclusive};
use crate::config::Config;

impl Db<'_> {
    /// Replaces the settings, for all workers at once.
    pub fn set_config(&mut self, config: Config, exclusive: Exclusive) {
        let has_new_limit = config.maxmemory != self.config().maxmemory;
        self.carry_rule_counts(&config.cache_rules, exclusive);
        for other in self.workers_mut(exclusive).skip(1) {
            other.config = Arc::new(config.clone());
        }
        self.worker.config = Arc::new(config);
        *self.engine.config.write() = self.config().clone();
        self.engine.clients.follow(self.config());
        self.review_standstill();
        self.read_meter();
        self.decide_following();
        if has_new_limit {
            // Releasing the shards fits their reservations to it.
            self.lock_all(exclusive);
        }
        self.engine.alarm.ring();
        self.engine.compression.note_settings();
    }
}
