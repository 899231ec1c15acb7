//! Filling a server that has not opened yet from a snapshot.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::Snapshots;
use super::draft::remove_abandoned_drafts;
use crate::config::{Config, Policy};
use crate::engine::{Db, Exclusive};
use crate::error::Error;
use crate::keyspace::{Effect, Event};
use crate::rdb::{self, Fault, Record, SavedKey};

const BUFFER: usize = 64 * 1024;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("it has keys in database {0}, so 'databases' must be more than that")]
    Database(u64),
    #[error("it has keys in database {0}, and with 'cluster-enabled' there is only database 0")]
    DatabaseInCluster(u64),
    #[error("one of its function libraries fails to load: {0}")]
    Library(Error),
}

/// Loads the snapshot that the settings name, if there is one, and saves there from now on.
/// Returns the code of its function libraries.
pub fn load_file(
    snapshots: &Snapshots,
    db: &mut Db,
    exclusive: Exclusive,
) -> Result<Vec<Vec<u8>>, LoadError> {
    let mut libraries = Vec::new();
    let config = db.config().clone();
    let path = config.snapshot_path();
    match File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && config.dir.is_dir() => {}
        Err(error) => return Err(Fault::from(error).into()),
        Ok((len, file)) => {
            let started = Instant::now();
            libraries = load(snapshots, db, file, len, exclusive)?;
            let (keys, took) = (snapshots.status().keys_loaded, started.elapsed());
            info!("Loaded {keys} keys from {} in {took:.1?}", path.display());
            warn_if_over_limit(db);
        }
    }
    remove_abandoned_drafts(&config.dir);
    snapshots.status().has_file = true;
    Ok(libraries)
}

/// Reads the snapshot that the settings name to its end, and keeps nothing.
pub fn verify_file(config: &Config) -> Result<(), LoadError> {
    let file = File::open(config.snapshot_path()).map_err(Fault::from)?;
    let len = file.metadata().map_err(Fault::from)?.len();
    let mut input = BufReader::with_capacity(BUFFER, file);
    rdb::read(
        &mut input,
        Some(len),
        config.rdbchecksum,
        |record, _| match record {
            Record::Key(key) if key.db >= config.databases as u64 => {
                Err(LoadError::Database(key.db))
            }
            _ => Ok(()),
        },
    )?;
    Ok(rdb::ensure_end(input)?)
}

/// Loads `len` bytes of snapshot, whatever `maxmemory` is. Returns the code of its function
/// libraries, none of which may run before the checksum has been verified.
pub fn load(
    snapshots: &Snapshots,
    db: &mut Db,
    input: impl Read,
    len: u64,
    exclusive: Exclusive,
) -> Result<Vec<Vec<u8>>, LoadError> {
    let (mut loaded, mut expired, mut libraries) = (0, 0, Vec::new());
    let (mut reported, mut clock_read_at) = (Instant::now(), 0);
    let mut left_out = BTreeSet::new();
    let verifies = db.config().rdbchecksum;
    let mut input = BufReader::with_capacity(BUFFER, input.take(len));
    rdb::read::<LoadError>(&mut input, Some(len), verifies, |record, position| {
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
        if position - clock_read_at > 1 << 20 {
            clock_read_at = position;
            if reported.elapsed() > PROGRESS_EVERY {
                reported = Instant::now();
                info!("Loading: {}%, {loaded} keys", position * 100 / len);
            }
        }
        Ok(())
    })?;
    rdb::ensure_end(input)?;
    for class in left_out {
        warn!("Left out the metadata {class} that a module had put on keys: there are no modules");
    }
    let mut status = snapshots.status();
    (status.keys_loaded, status.keys_expired_at_load) = (loaded, expired);
    status.saved_writes = db.writes(exclusive);
    Ok(libraries)
}

/// Returns whether the key is still alive.
fn add_key(db: &mut Db, mut key: SavedKey) -> Result<bool, LoadError> {
    let now = db.now();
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
    let twice = || Fault::Damaged("a key comes twice").in_key(&key.name).into();
    is_new.then_some(true).ok_or_else(twice)
}

fn warn_if_over_limit(db: &Db) {
    let (used, limit) = (db.engine.used_memory(), db.config().maxmemory);
    if limit != 0 && used > limit {
        let outcome = match db.config().maxmemory_policy {
            Policy::NoEviction => "writes will be refused",
            _ => "keys will be evicted",
        };
        warn!("The snapshot takes {used} bytes and 'maxmemory' is {limit}, so {outcome}");
    }
}
