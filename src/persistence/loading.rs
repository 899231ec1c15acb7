//! Filling a server from a snapshot.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};

use tracing::warn;

use super::Snapshots;
use crate::clock::Millis;
use crate::config::{Config, Policy};
use crate::engine::{Db, Exclusive};
use crate::error::Error;
use crate::keyspace::{Effect, Event};
use crate::rdb::{self, Fault, Record, SavedKey};

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("it has keys in database {0}, so 'databases' must be more than that")]
    Database(u64),
    #[error(
        "it has keys in database {0}, and with 'cluster-enabled' there is only database 0, or as many as 'cluster-databases' says"
    )]
    DatabaseInCluster(u64),
    #[error("one of its function libraries fails to load: {0}")]
    Library(Error),
}

/// Reads the snapshot that the settings name to its end, and keeps nothing.
pub fn verify_file(config: &Config) -> Result<(), LoadError> {
    let file = File::open(config.snapshot_path()).map_err(Fault::from)?;
    let len = file.metadata().map_err(Fault::from)?.len();
    let mut input = BufReader::new(file);
    rdb::read(
        &mut input,
        Some(len),
        config.rdbchecksum,
        config.packing,
        |record, _| match record {
            Record::Key(key) if key.db >= config.databases as u64 => {
                Err(LoadError::Database(key.db))
            }
            _ => Ok(()),
        },
    )?;
    Ok(rdb::ensure_end(input)?)
}

/// Loads the snapshot that has just been verified, while all clients wait.
pub fn load_file(
    snapshots: &Snapshots,
    db: &mut Db,
    exclusive: Exclusive,
) -> Result<Vec<Vec<u8>>, LoadError> {
    let file = File::open(db.config().snapshot_path()).map_err(Fault::from)?;
    let len = file.metadata().map_err(Fault::from)?.len();
    let libraries = load_keys(snapshots, db, &mut BufReader::new(file), len)?;
    snapshots.status().saved_writes = db.writes(exclusive);
    Ok(libraries)
}

/// Loads the snapshot at the start of `len` bytes, whatever `maxmemory` is. Returns the code of its
/// function libraries, none of which may run before the checksum has been verified.
pub fn load_keys(
    snapshots: &Snapshots,
    db: &mut Db,
    input: &mut impl BufRead,
    len: u64,
) -> Result<Vec<Vec<u8>>, LoadError> {
    let (mut loaded, mut expired, mut libraries) = (0, 0, Vec::new());
    let mut left_out = BTreeSet::new();
    let (verifies, packing) = (db.config().rdbchecksum, db.config().packing);
    rdb::read::<LoadError>(input, Some(len), verifies, packing, |record, _| {
        match record {
            Record::Key(mut key) => {
                left_out.extend(key.left_out.drain(..));
                match add_key(db, key)? {
                    true => loaded += 1,
                    false => expired += 1,
                }
            }
            Record::Library(source) => libraries.push(source),
            Record::StreamDatabase(_) => {}
            Record::ModuleData(module) => {
                warn!("Left out what the module {module} saved of itself: there are no modules");
            }
        }
        Ok(())
    })?;
    for class in left_out {
        warn!("Left out the metadata {class} that a module had put on keys: there are no modules");
    }
    let mut status = snapshots.status();
    (status.keys_loaded, status.keys_expired_at_load) = (loaded, expired);
    Ok(libraries)
}

/// Returns whether the key is still alive.
fn add_key(db: &mut Db, mut key: SavedKey) -> Result<bool, LoadError> {
    let now = if db.is_replaying() {
        Millis::MIN
    } else {
        db.now()
    };
    key.value.remove_expired(now);
    if key.value.must_be_deleted() || key.deadline.is_some_and(|deadline| deadline < now) {
        return Ok(false);
    }
    if key.db >= db.config().databases as u64 {
        return Err(match db.config().cluster.is_enabled {
            true => LoadError::DatabaseInCluster(key.db),
            false => LoadError::Database(key.db),
        });
    }
    let usage = db.meter().restored(key.idle_time, key.frequency);

    db.select(key.db as usize);
    db.lock([&key.name[..]].into_iter());
    let is_new = !db.contains(&key.name);
    if is_new {
        let event = Event::silent(Effect::Written);
        db.restore(&key.name, key.value, key.deadline, usage, event);
    }
    db.release();
    db.compress_loaded();
    let twice = || Fault::Damaged("a key comes twice").in_key(&key.name).into();
    is_new.then_some(true).ok_or_else(twice)
}

pub fn warn_if_over_limit(db: &Db) {
    let (used, limit) = (db.engine.used_memory(), db.config().maxmemory);
    if limit != 0 && used > limit {
        let outcome = match db.config().maxmemory_policy {
            Policy::NoEviction => "writes will be refused",
            _ => "keys will be evicted",
        };
        warn!("The data takes {used} bytes and 'maxmemory' is {limit}, so {outcome}");
    }
}
