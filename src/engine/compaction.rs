//! Moving every small entry to a fresh allocation.
//!
//! An allocator fills one page before it starts on the next, so entries that were scattered end
//! up together, and the pages that they pinned become free.

use super::Db;
use crate::keyspace::SHARDS;

/// One pass over all keys.
#[derive(Default)]
pub struct Compaction {
    shard: usize,
    db: usize,
    position: u32,
}

impl Compaction {
    /// Moves a few entries, and returns whether the pass goes on.
    pub fn step(&mut self, db: &mut Db) -> bool {
        db.lock_shard(self.shard);
        let keyspace = &mut db.open(self.shard).0.keyspace;
        *self = match keyspace.relocate(self.db, self.position) {
            Some(position) => Self { position, ..*self },
            None if self.db + 1 < keyspace.databases() => Self {
                db: self.db + 1,
                position: 0,
                ..*self
            },
            None => Self {
                shard: self.shard + 1,
                ..Self::default()
            },
        };
        db.release();
        self.shard < SHARDS
    }
}
