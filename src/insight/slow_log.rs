//! The latest commands that took long.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::Excerpt;
use crate::clock::Millis;

pub struct SlowCommand {
    pub finished_at: Millis,
    pub duration: Duration,
    pub request: Excerpt,
    pub client_address: String,
    pub client_name: String,
}

/// What has entered the log, whether or not it is still there.
#[derive(Clone, Copy, Default)]
pub struct SlowTotals {
    pub count: u64,
    pub time: Duration,
    pub longest: Duration,
}

impl SlowTotals {
    fn add(&mut self, duration: Duration) {
        self.count += 1;
        self.time += duration;
        self.longest = self.longest.max(duration);
    }
}

#[derive(Default)]
pub struct SlowLog {
    next_id: u64,
    /// With their numbers, newest first.
    pub entries: VecDeque<(u64, SlowCommand)>,
    pub totals: SlowTotals,
    /// By the command's place in the table.
    pub totals_by_command: HashMap<usize, SlowTotals>,
}

impl SlowLog {
    pub fn reset_statistics(&mut self) {
        (self.totals, self.totals_by_command) = Default::default();
    }

    pub fn add(&mut self, id: usize, command: SlowCommand, capacity: usize) {
        self.totals.add(command.duration);
        self.totals_by_command
            .entry(id)
            .or_default()
            .add(command.duration);
        self.entries.push_front((self.next_id, command));
        self.entries.truncate(capacity);
        self.next_id += 1;
    }
}
