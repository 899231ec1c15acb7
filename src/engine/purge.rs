//! Deleting by pattern, a few keys at a time.

use super::Db;
use crate::glob;
use crate::keyspace::{Key, SHARDS};

/// About how many keys a step looks at.
const STEP: usize = 64;

/// How far a deletion has come.
#[derive(Default)]
pub struct Purge {
    shard: usize,
    stage: Stage,
    /// Found in `shard`, and still to be deleted.
    found: Vec<Box<[u8]>>,
}

/// What is looked at next in a shard. Loads come first, so that none ends unseen behind the walk.
/// Old values come last, since a key that expires meanwhile leaves one.
#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Loads,
    KeysFrom(u32),
    OldValues,
    Done,
}

impl Db<'_> {
    /// Locks a shard and returns some of its names that match, whether their keys exist, are being
    /// loaded, or are in their grace. Returns `None` at the end of the selected database.
    pub fn next_to_purge(&mut self, purge: &mut Purge, pattern: &[u8]) -> Option<Vec<Box<[u8]>>> {
        if purge.found.is_empty() && matches!(purge.stage, Stage::Done) {
            (purge.shard, purge.stage) = (purge.shard + 1, Stage::Loads);
        }
        if purge.shard >= SHARDS {
            return None;
        }
        let db = self.selected;
        let shard = self.walk_to(purge.shard);
        if purge.found.is_empty() {
            let mut consider = |name: &[u8]| {
                if glob::matches(pattern, name) {
                    purge.found.push(name.into());
                }
            };
            let (observers, is_here) = (shard.observers.iter(), |key: &Key| key.db == db);
            purge.stage = match purge.stage {
                Stage::Loads => {
                    let keys = observers.flat_map(|it| it.leases.keys().chain(it.histories.keys()));
                    keys.filter(is_here).for_each(|key| consider(key.name));
                    // A key that is named twice would lose the lease of its next loader too.
                    purge.found.sort_unstable();
                    purge.found.dedup();
                    Stage::KeysFrom(0)
                }
                Stage::KeysFrom(position) => (shard.keyspace.table(db))
                    .and_then(|table| table.scan(position, STEP, |entry| consider(entry.key())))
                    .map_or(Stage::OldValues, Stage::KeysFrom),
                Stage::OldValues | Stage::Done => {
                    let keys = observers.flat_map(|it| it.old_values.keys());
                    keys.filter(is_here).for_each(|key| consider(key.name));
                    Stage::Done
                }
            };
        }
        Some(
            purge
                .found
                .split_off(purge.found.len().saturating_sub(STEP)),
        )
    }

    /// Deletes keys and leaves them no grace. Returns how many existed.
    pub fn purge(&mut self, names: &[Box<[u8]>]) -> usize {
        let deleted = Vec::from_iter(names.iter().filter(|name| self.remove(name)));
        if !deleted.is_empty() {
            self.feed_with(&[b"DEL"], &deleted);
        }
        self.worker.op.removed.clear();
        self.commit();
        names.iter().for_each(|name| self.end_grace(self.key(name)));
        deleted.len()
    }
}
