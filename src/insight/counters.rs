//! One worker's counters. No two workers share one; INFO adds them up.

use std::collections::BTreeMap;
use std::time::Duration;

/// Scripts can make up error codes, so only this many are told apart.
const MAX_ERROR_CODES: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct CommandCounts {
    pub calls: u64,
    pub time: Duration,
    /// Refused before it ran.
    pub rejected: u64,
    pub failed: u64,
}

#[derive(Default)]
pub struct Counters {
    /// By the command's place in the table.
    pub commands: Vec<CommandCounts>,
    pub errors: u64,
    pub errors_by_code: BTreeMap<String, u64>,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

impl Counters {
    #[inline]
    pub fn command(&mut self, id: usize) -> &mut CommandCounts {
        if id >= self.commands.len() {
            self.commands.resize_with(id + 1, CommandCounts::default);
        }
        &mut self.commands[id]
    }

    pub fn count_error(&mut self, message: &str) {
        self.errors += 1;
        let code = message.split(' ').next().unwrap_or_default();
        if let Some(count) = self.errors_by_code.get_mut(code) {
            *count += 1;
        } else if self.errors_by_code.len() < MAX_ERROR_CODES {
            self.errors_by_code.insert(code.into(), 1);
        }
    }
}
