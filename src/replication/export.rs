//! A snapshot for a replica, made on a thread of its own as fast as the replica takes it.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::mpsc::{self, error::TrySendError};
use tokio::sync::oneshot;

use crate::dispatch::Instance;
use crate::dispatch::roles::Handshake;
use crate::engine::{Db, Engine, Exclusive};
use crate::rdb;

const CHUNKS_AHEAD: usize = 16;

/// Dropping it gives the snapshot up.
pub struct Export {
    chunks: mpsc::Receiver<Vec<u8>>,
    outcome: oneshot::Receiver<io::Result<()>>,
}

impl Export {
    /// Begins a snapshot of this moment, unless another is under way.
    pub fn begin(
        instance: &Arc<Instance>,
        handshake: &Handshake,
        db: &mut Db,
        exclusive: Exclusive,
    ) -> Option<Self> {
        let (sender, chunks) = mpsc::channel(CHUNKS_AHEAD);
        let (report, outcome) = oneshot::channel();
        let (config, now, has_keys) = (db.config().clone(), db.now(), !handshake.leaves_out_keys);
        let libraries = match handshake.leaves_out_functions {
            true => Vec::new(),
            false => instance.scripts.library_sources(),
        };
        let (is_for_valkey, is_backup) = (handshake.is_valkey, handshake.wants_snapshot_only);
        let feature = db.latest_feature(exclusive).filter(|_| has_keys);
        let export = move |engine: &Engine, cancel: &AtomicBool| {
            let mut writer = rdb::Writer::new(Pipe { sender, cancel }, &config, now);
            if !is_backup {
                writer.keep_expired_keys();
            }
            if is_for_valkey {
                writer.address_to_valkey();
            } else if let Some(feature) = feature {
                writer.announce(feature);
            }
            libraries.iter().for_each(|it| writer.add_library(it));
            let written = match has_keys {
                true => engine.write_snapshot(&mut writer, cancel),
                false => Ok(()),
            };
            _ = report.send(written.and_then(|()| writer.finish().map(drop)));
        };
        if !(instance.snapshots).begin_export(db, Box::new(export), exclusive) {
            return None;
        }
        let instance = instance.clone();
        tokio::task::spawn_blocking(move || instance.snapshots.write(&instance.engine));
        Some(Self { chunks, outcome })
    }

    /// The next piece, or `None` after the last.
    pub async fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        match self.chunks.recv().await {
            None => (&mut self.outcome)
                .await
                .map_err(io::Error::other)?
                .map(|()| None),
            chunk => Ok(chunk),
        }
    }
}

struct Pipe<'a> {
    sender: mpsc::Sender<Vec<u8>>,
    cancel: &'a AtomicBool,
}

impl Write for Pipe<'_> {
    /// It polls, since a SAVE that cancels it holds up the workers that would make room.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        while !self.cancel.load(Relaxed) {
            match self.sender.try_reserve() {
                Ok(room) => {
                    room.send(bytes.into());
                    return Ok(bytes.len());
                }
                Err(TrySendError::Full(())) => std::thread::sleep(Duration::from_millis(1)),
                Err(TrySendError::Closed(())) => break,
            }
        }
        Err(io::Error::other("its snapshot was cancelled"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
