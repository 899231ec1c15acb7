//! Carrying the data of one moment to a file or a socket, while commands go on changing it.
//!
//! The writer goes round the shards and holds one lock at a time, only to copy a batch.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Db, Engine, Exclusive, shard::Shard};
use crate::keyspace::{Batch, Entry, SHARDS, Table};
use crate::rdb;
use crate::values::Feature;

/// How far the running snapshot has come. Both are 0 while there is none.
#[derive(Default)]
pub struct Progress {
    pub taken_keys: AtomicUsize,
    pub all_keys: AtomicUsize,
}

impl Db<'_> {
    /// The latest that any value uses. No shard may be held.
    pub fn latest_feature(&self, _: Exclusive) -> Option<Feature> {
        let latest_in =
            |table: &mut Table| Feature::ALL.into_iter().rfind(|it| table.users_of(*it) > 0);
        let shards = self.engine.shards.iter().map(|cell| cell.shard.lock());
        (shards.filter_map(|mut it| it.keyspace.tables_to_capture().filter_map(latest_in).max()))
            .max()
    }

    /// How many changes have been made since the start.
    pub fn writes(&mut self, exclusive: Exclusive) -> u64 {
        self.workers_mut(exclusive)
            .map(|it| it.op.journal.count())
            .sum()
    }

    /// Makes this the moment that [`Engine::write_snapshot`] saves. No shard may be held, and any
    /// earlier snapshot has ended.
    pub fn begin_snapshot(&mut self, _: Exclusive) {
        let shards = self.engine.shards.iter().map(|cell| cell.shard.lock());
        let keys = shards.map(|mut it| it.keyspace.begin_capture()).sum();
        self.engine.snapshot.all_keys.store(keys, Relaxed);
    }
}

impl Engine {
    /// Writes every key of the snapshot that has begun. It needs no worker's lock.
    pub fn write_snapshot(
        &self,
        writer: &mut rdb::Writer<impl Write>,
        cancel: &AtomicBool,
    ) -> io::Result<()> {
        let mut run = Run {
            engine: self,
            writer,
            cancel,
            started: Instant::now(),
            yielded: Duration::ZERO,
        };
        let mut unfinished: Vec<usize> = (0..SHARDS).collect();
        while !unfinished.is_empty() {
            for index in std::mem::take(&mut unfinished) {
                if run.visit(index)? {
                    unfinished.push(index);
                }
            }
        }
        Ok(())
    }

    /// Lets go of whatever the snapshot still holds, whether or not it was written.
    pub fn end_snapshot(&self) {
        for cell in self.shards.iter() {
            let mut shard = cell.shard.lock();
            let captures: Vec<_> = shard.tables().filter_map(Table::end_capture).collect();
            self.free_flushed(&mut shard);
            // Copies are freed outside the lock.
            drop(shard);
            drop(captures);
        }
        self.snapshot.all_keys.store(0, Relaxed);
        self.snapshot.taken_keys.store(0, Relaxed);
    }

    fn free_flushed(&self, shard: &mut Shard) {
        for table in (shard.flushed).extract_if(.., |table| table.captured_db().is_none()) {
            self.garbage.add_table(table);
            self.alarm.ring();
        }
    }
}

impl Shard {
    fn tables(&mut self) -> impl Iterator<Item = &mut Table> {
        self.flushed
            .iter_mut()
            .chain(self.keyspace.tables_to_capture())
    }

    /// The table that was database `db` when the snapshot began, unless all of it has been taken.
    fn captured(&mut self, db: usize) -> Option<&mut Table> {
        self.tables().find(|table| table.captured_db() == Some(db))
    }
}

struct Run<'a, W> {
    engine: &'a Engine,
    writer: &'a mut rdb::Writer<W>,
    cancel: &'a AtomicBool,
    started: Instant,
    yielded: Duration,
}

impl<W: Write> Run<'_, W> {
    /// Writes a batch from each of a shard's tables, and returns whether any had one.
    fn visit(&mut self, index: usize) -> io::Result<bool> {
        let shard = &self.engine.shards[index].shard;
        let databases: Vec<_> = (shard.lock().tables().filter_map(|it| it.captured_db())).collect();
        for &db in &databases {
            let batch = shard.lock().captured(db).and_then(Table::take_batch);
            let Some(Batch { entries, large }) = batch else {
                self.engine.free_flushed(&mut shard.lock());
                continue;
            };
            let taken = entries.len() + usize::from(large.is_some());
            self.engine.snapshot.taken_keys.fetch_add(taken, Relaxed);
            for entry in entries {
                self.write(db, &entry, 0)?;
            }
            if let Some(key) = large {
                self.write_in_place(index, db, &key)?;
            }
            self.pause()?;
        }
        Ok(!databases.is_empty())
    }

    /// Writes a copy, from a position in its value on.
    fn write(&mut self, db: usize, entry: &Entry, mut position: usize) -> io::Result<()> {
        while let Some(next) = self.writer.add(db, entry, position) {
            self.pause()?;
            position = next;
        }
        self.writer.write_if_full()
    }

    /// Writes a large value a part at a time, without a copy. If it changes meanwhile, the rest
    /// comes from the copy that the change has left.
    fn write_in_place(&mut self, index: usize, db: usize, key: &[u8]) -> io::Result<()> {
        let mut position = 0;
        loop {
            let mut shard = self.engine.shards[index].shard.lock();
            let table = shard.captured(db).expect("the key is still pending");
            let Some(slot) = table.find_pending(key) else {
                let copy = table.take_kept(key).expect("a change leaves a copy");
                drop(shard);
                return self.write(db, &copy, position);
            };
            let Some(next) = self.writer.add(db, table.get(slot), position) else {
                table.mark_done(slot);
                return Ok(());
            };
            drop(shard);
            self.pause()?;
            position = next;
        }
    }

    /// Comes between steps, with no lock held.
    fn pause(&mut self) -> io::Result<()> {
        if self.cancel.load(Relaxed) {
            return Err(io::Error::other("it was cancelled"));
        }
        self.writer.write_if_full()?;
        // A worker on this core should not wait out a whole time slice. One that is never idle
        // would starve the snapshot, though, so it is offered three quarters of the time at most.
        let now = Instant::now();
        if self.yielded < (now - self.started) * 3 / 4 {
            std::thread::yield_now();
            self.yielded += now.elapsed();
        }
        Ok(())
    }
}
