//! A tail: the commands that one worker has run since a dashboard last asked for them.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Excerpt, KeyFilter};
use crate::clock::Millis;

/// The most commands that are kept from one poll to the next. The rest are only counted.
const CAPACITY: usize = 500;

/// Whose tail it is, and what it shows.
#[derive(PartialEq)]
pub struct Follower {
    pub user: Box<[u8]>,
    /// Tells apart the pages that a user has open.
    pub page: u64,
    /// Only the empty one takes commands without keys.
    pub filter: KeyFilter,
}

impl Follower {
    pub fn wants<'k>(&self, mut keys: impl Iterator<Item = &'k [u8]>) -> bool {
        self.filter.typed().is_empty() || keys.any(|key| self.filter.matches(key))
    }
}

pub struct TailedCommand {
    /// Read under the command's locks, so it gives the true order of the commands on a key.
    pub started: Instant,
    pub at: Millis,
    pub db: usize,
    pub client_address: String,
    pub client_name: Box<[u8]>,
    pub is_in_script: bool,
    /// Set when it ends. A script takes its place before the commands that it runs.
    pub outcome: OnceLock<Outcome>,
}

pub struct Outcome {
    /// Only now is it known whether a script's words hold a password.
    pub request: Excerpt,
    pub duration: Duration,
    pub hits: u64,
    pub misses: u64,
    /// The reply is still to come, so `duration` is not all that the client has waited.
    pub is_waiting: bool,
    /// It is an EXEC that ran nothing, because a watched key had changed.
    pub is_aborted: bool,
    /// Such as WRONGTYPE. An error's text is left out, as it may quote a password.
    pub error_code: Option<String>,
}

pub struct Tail {
    pub follower: Arc<Follower>,
    /// By the real clock. A page that is gone or suspended never says so.
    pub lapses: Instant,
    pub commands: Vec<Arc<TailedCommand>>,
    pub dropped: u64,
}

impl Tail {
    pub fn new(follower: Arc<Follower>, lapses: Instant) -> Self {
        Self {
            follower,
            lapses,
            commands: Vec::new(),
            dropped: 0,
        }
    }

    /// Calls `describe` only if there is room.
    pub fn add(&mut self, describe: impl FnOnce() -> Arc<TailedCommand>) {
        if self.commands.len() < CAPACITY {
            self.commands.push(describe());
        } else {
            self.dropped += 1;
        }
    }

    /// Joins two workers' parts. Each has kept its first commands, so the result has no holes.
    pub fn merge(mut self, other: Self) -> Self {
        self.commands.extend(other.commands);
        self.commands.sort_by_key(|it| it.started);
        self.dropped += other.dropped + self.commands.len().saturating_sub(CAPACITY) as u64;
        self.commands.truncate(CAPACITY);
        self
    }
}
