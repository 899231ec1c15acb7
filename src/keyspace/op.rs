//! What a worker brings to each operation on a keyspace, and what the operation leaves behind.

use super::hiding::Hidden;
use super::journal::Journal;
use super::{Entry, Meter, PrefetchHint};
use crate::clock::Millis;

/// Each worker has one, and lends it to every keyspace that it works on.
#[derive(Default)]
pub struct OpContext {
    /// Fixed for the length of a command, transaction or script.
    pub now: Millis,
    /// Whether the commands come from a log or a primary, so that nothing expires on their way.
    pub is_replaying: bool,
    /// Whether a read must leave what has expired in place, and only hide it.
    pub keeps_keys: bool,
    pub meter: Meter,
    /// Where to look first for the key of the request that is running.
    pub hint: PrefetchHint,
    pub journal: Journal,
    /// Removed entries that are too large to free without a pause.
    pub garbage: Vec<Entry>,
    /// The strings that were deleted or expired since the last commit, each with its database.
    pub removed: Vec<(usize, Entry)>,
    pub counts: KeyCounts,
    /// The bytes of new keys since the adaptive clock last ticked.
    pub inserted_bytes: usize,
    /// The compressed string that was read last.
    pub(super) plain: Vec<u8>,
    /// The keys that the running command reads as absent, under a MISS fault.
    pub hidden: Vec<Hidden>,
}

#[derive(Clone, Copy, Default)]
pub struct KeyCounts {
    pub hits: u64,
    pub misses: u64,
    pub expired: u64,
    pub expired_fields: u64,
    pub evicted: u64,
}

impl OpContext {
    /// Discards an entry whose deletion or expiry has been recorded. The commit may keep a string.
    #[inline]
    pub fn retire(&mut self, db: usize, entry: Entry) {
        if self.journal.is_followed && entry.is_string() {
            self.removed.push((db, entry));
        } else {
            self.discard(entry);
        }
    }

    #[inline]
    pub fn discard(&mut self, entry: Entry) {
        if entry.is_slow_to_free() {
            self.garbage.push(entry);
        }
    }
}

impl Entry {
    #[inline]
    pub fn is_slow_to_free(&self) -> bool {
        const LARGE: usize = 128 * 1024;
        // A string is one block, however long.
        !self.is_string() && self.size() > LARGE
    }
}
