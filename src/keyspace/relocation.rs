//! A shard's part in compaction.

use super::{KeyHash, Keyspace};

const ENTRIES_PER_STEP: usize = 256;
/// A larger value fills much of a page by itself, and is slow to copy.
const LARGEST_MOVED: usize = 12 * 1024;

impl Keyspace {
    /// Copies the next few entries from `position` on to new allocations. Returns the position to
    /// go on from, if there is one.
    pub fn relocate(&mut self, db: usize, position: u32) -> Option<u32> {
        let mut movers = Vec::with_capacity(ENTRIES_PER_STEP);
        let next = self.table(db)?.scan(position, ENTRIES_PER_STEP, |entry| {
            if entry.size() <= LARGEST_MOVED {
                movers.push((KeyHash::of(entry.key()), entry.address()));
            }
        });
        for (hash, address) in movers {
            let slot = self.tables[db].find(hash, |entry| entry.address() == address)?;
            self.change_entry(db, slot, |entry| *entry = entry.copied());
        }
        next
    }
}
