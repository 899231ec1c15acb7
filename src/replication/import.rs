//! Replacing a replica's data with its primary's snapshot.
//!
//! The old data are served until the snapshot has arrived whole and has been read through once, so
//! a primary that dies halfway, or has a type that this server lacks, costs none of them.

use std::io::{BufReader, Seek};
use std::sync::Arc;
use std::time::Duration;

use tempfile::SpooledTempFile;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::dispatch::Instance;
use crate::dispatch::roles::{Position, Upstream};
use crate::engine::{Db, Exclusive};
use crate::keyspace::{Effect, Event};
use crate::lua::OnConflict;
use crate::packing::Packing;
use crate::persistence::{LoadError, check_writable};
use crate::rdb::{self, Fault, Record, SavedKey};

const SPOOLED_IN_MEMORY: usize = 4 << 20;
const BUFFER: usize = 64 * 1024;
/// The bytes of snapshot that are loaded under one hold of a worker's lock.
const BATCH: u64 = 16 * 1024;

/// A snapshot that is not loaded yet: a nameless file in `dir`, or memory where there can be none.
pub struct Spool(pub SpooledTempFile);

impl Spool {
    pub fn new(instance: &Instance) -> Self {
        let dir = &instance.engine.config().dir;
        let has_disk = instance.snapshots.has_file() && check_writable(dir).is_ok();
        let in_memory = if has_disk {
            SPOOLED_IN_MEMORY
        } else {
            usize::MAX
        };
        Self(SpooledTempFile::new_in(in_memory, dir))
    }

    /// Decodes on a thread of its own, which stops if the batches are no longer wanted.
    fn read(mut self, packing: Packing) -> Reading {
        let (sender, batches) = mpsc::channel(4);
        let send = move |batch| {
            let sent = sender.blocking_send(batch);
            sent.map_err(|_| Fault::Io(std::io::ErrorKind::Interrupted.into()))
        };
        let reader = spawn_blocking(move || {
            let len = self.0.seek(std::io::SeekFrom::End(0))?;
            self.0.rewind()?;
            let (mut batch, mut sent_to) = (Vec::new(), 0);
            let mut input = BufReader::with_capacity(BUFFER, &mut self.0);
            rdb::read::<Fault>(&mut input, Some(len), true, packing, |record, position| {
                batch.push(record);
                if position - sent_to >= BATCH {
                    sent_to = position;
                    send(std::mem::take(&mut batch))?;
                }
                Ok(())
            })?;
            rdb::ensure_end(input)?;
            send(batch).map(|()| self)
        });
        Reading { batches, reader }
    }
}

struct Reading {
    batches: mpsc::Receiver<Vec<Record>>,
    reader: JoinHandle<Result<Spool, Fault>>,
}

impl Reading {
    async fn finish(self) -> Result<Spool, Fault> {
        self.reader.await.map_err(std::io::Error::other)?
    }
}

/// Returns how many keys there are now.
pub async fn replace_data(
    instance: &Arc<Instance>,
    upstream: &Upstream,
    mut spool: Spool,
    mut position: Position,
) -> Result<usize, LoadError> {
    let (engine, roles) = (&instance.engine, &instance.roles);
    let has_keys =
        |db: &mut Db, _: Exclusive| (0..db.config().databases).any(|it| db.key_count(it) > 0);
    if engine.exclusively(has_keys).await {
        spool = verify(spool, engine.config().databases).await?;
    }
    let has_file = instance.snapshots.has_file();
    let is_wanted = engine.exclusively(|db, exclusive| {
        let mut status = upstream.status();
        if !status.has_ended {
            status.position = None;
            instance.loading.set(true);
        }
        let is_wanted = !status.has_ended;
        drop(status);
        if is_wanted {
            // Neither the schedule nor a stop may save a part of the data.
            instance.snapshots.status().has_file = false;
            roles.replicas().dismiss(&engine.feed);
            instance.log.suspend(&engine.feed);
            db.flush(None, exclusive);
        }
        is_wanted
    });
    if !is_wanted.await {
        // The task is about to be dropped for the new role's.
        return std::future::pending().await;
    }

    // REPLICAOF is refused while loading, so this is not dropped before the end.
    let loaded = load(instance, spool, &mut position).await;
    let finish = engine.exclusively(|db, exclusive| {
        let outcome = loaded.and_then(|(keys, libraries)| {
            replace_libraries(instance, db, &libraries)?;
            upstream.status().position = Some(position);
            Ok(keys)
        });
        if outcome.is_err() {
            db.flush(None, exclusive);
        }
        instance.snapshots.status().has_file = has_file;
        instance.log.end_suspension();
        instance.loading.set(false);
        outcome
    });
    let keys = finish.await?;
    await_log(instance).await;
    Ok(keys)
}

/// Whoever sees the link up may promote this server, and count on its log from then on.
async fn await_log(instance: &Instance) {
    let log = &instance.log;
    let failures = log.status().failed_rewrites;
    let has_failed = || log.status().failed_rewrites > failures;
    while instance.engine.config().log.is_on && !log.is_complete() && !has_failed() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

async fn verify(spool: Spool, databases: usize) -> Result<Spool, LoadError> {
    let mut reading = spool.read(Packing::DEFAULT);
    while let Some(batch) = reading.batches.recv().await {
        for record in batch {
            if let Record::Key(key) = record {
                database_of(&key, databases)?;
            }
        }
    }
    Ok(reading.finish().await?)
}

/// Returns the number of keys, and the code of the function libraries.
async fn load(
    instance: &Instance,
    spool: Spool,
    position: &mut Position,
) -> Result<(usize, Vec<Vec<u8>>), LoadError> {
    let (mut reading, mut keys, mut libraries) =
        (spool.read(instance.engine.config().packing), 0, Vec::new());
    while let Some(batch) = reading.batches.recv().await {
        let mut guard = instance.engine.workers.lock_own().await;
        let mut db = Db::new(&instance.engine, &mut guard);
        db.begin_replay();
        for record in batch {
            match record {
                Record::Key(key) => keys += usize::from(add_key(&mut db, key)?),
                Record::Library(source) => libraries.push(source),
                Record::StreamDatabase(selected) => position.db = selected,
                Record::ModuleData(module) => {
                    tracing::warn!("Left out what the module {module} saved of itself");
                }
            }
        }
    }
    reading.finish().await?;
    if position.db >= instance.engine.config().databases {
        return Err(LoadError::Database(position.db as u64));
    }
    Ok((keys, libraries))
}

fn database_of(key: &SavedKey, databases: usize) -> Result<usize, LoadError> {
    let db = usize::try_from(key.db).ok().filter(|db| *db < databases);
    db.ok_or(LoadError::Database(key.db))
}

/// Keeps a key that has expired by this clock, since the primary's decides.
fn add_key(db: &mut Db, key: SavedKey) -> Result<bool, LoadError> {
    db.select(database_of(&key, db.config().databases)?);
    if key.value.must_be_deleted() {
        return Ok(false);
    }
    let usage = db.meter().restored(key.idle_time, key.frequency);
    db.lock([&key.name[..]].into_iter());
    let event = Event::silent(Effect::Written);
    db.restore(&key.name, key.value, key.deadline, usage, event);
    db.release();
    db.compress_loaded();
    Ok(true)
}

fn replace_libraries(
    instance: &Instance,
    db: &mut Db,
    sources: &[Vec<u8>],
) -> Result<(), LoadError> {
    let outcome = (instance.scripts).load_libraries(sources, OnConflict::Flush, db.config());
    outcome.map_err(LoadError::Library)?;
    db.record_keyless_change();
    Ok(())
}
