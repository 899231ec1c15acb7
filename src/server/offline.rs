//! The server without its sockets, for benchmarks and fuzzing.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use super::loading::Loader;
use super::{StartError, private_config};
use crate::clients::{Endpoints, Peer};
use crate::config::{Config, Setting};
use crate::dispatch::{Connection, Instance};
use crate::engine::{Db, Exclusive, WorkerLocks};
use crate::persistence;
pub use crate::rdb::payload::with_checksum;
pub use crate::resp::{Limits, Reader};

/// Reads a config file but for `include` and `bind`, and gives each setting as CONFIG GET would.
pub fn read_settings(file: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>, String> {
    let config = Config::load_offline(file).map_err(|cause| cause.to_string())?;
    let printed = |setting: &Setting| Some((setting.name, setting.get(&config)?));
    Ok(Setting::all().filter_map(printed).collect())
}

/// Counts the files that an append-only log's manifest names.
pub fn read_manifest(text: &[u8]) -> Result<usize, String> {
    Ok(persistence::Manifest::parse(text)?.files().count())
}

/// Nothing runs in its background, and a blocked client times out when it sends its next request.
pub struct OfflineServer(Arc<Instance>);

#[cfg(test)]
mod feed_tests;

pub struct OfflineClient {
    instance: Arc<Instance>,
    runtime: Runtime,
    connection: Connection,
}

impl Peer for Instance {
    fn has_hung_up(&self) -> bool {
        false
    }
}

impl OfflineServer {
    pub fn new(settings: &[(&str, &str)]) -> Result<Self, StartError> {
        let config = private_config(settings)?;
        let workers = config.threads.max(1);
        Ok(Self(Arc::new(Instance::new(config, workers))))
    }

    /// Makes the calling thread the given worker, with one client.
    pub fn connect(&self, worker: usize) -> Result<OfflineClient, StartError> {
        WorkerLocks::assign_to_this_thread(worker);
        let peer = Arc::downgrade(&self.0);
        Ok(OfflineClient {
            instance: self.0.clone(),
            runtime: Builder::new_current_thread().build()?,
            connection: Connection::new(self.0.clone(), Endpoints::default(), peer),
        })
    }
}

impl OfflineClient {
    /// Loads a snapshot file that lacks its checksum, as a start would. For RESTORE, see
    /// [`with_checksum`].
    pub fn load_snapshot(&mut self, unchecked: &[u8]) -> Result<(), String> {
        let (instance, file) = (&*self.instance, [unchecked, &[0; 8]].concat());
        let (mut input, len) = (&file[..], file.len() as u64);
        let load = |db: &mut Db, _: Exclusive| {
            persistence::load_keys(&instance.snapshots, db, &mut input, len)
        };
        let libraries = self.runtime.block_on(instance.engine.exclusively(load));
        let libraries = libraries.and_then(|it| Ok(crate::rdb::ensure_end(input).map(|()| it)?));
        let outcome = libraries.and_then(|libraries| instance.load_libraries(&libraries));
        outcome.map_err(|cause| cause.to_string())
    }

    /// Replays one file of an append-only log, and returns how many of its bytes took effect.
    pub fn load_log(&mut self, file: &[u8]) -> Result<u64, String> {
        let (instance, must_stop) = (&self.instance, &|| false);
        (self.runtime).block_on(
            Loader {
                instance,
                must_stop,
            }
            .replay(file, file.len() as u64),
        )
    }

    /// Runs the requests in `input` and returns their replies.
    pub fn send(&mut self, input: &[u8]) -> &[u8] {
        let connection = &mut self.connection;
        connection.mark_sent(connection.output().len());
        connection.receive(|buffer| buffer.extend_from_slice(input));
        while connection.has_requests() && !connection.is_closing() {
            self.runtime.block_on(connection.run());
            if connection.is_blocked() && !connection.has_input() {
                break;
            }
        }
        connection.give_up_parked_reads();
        connection.output()
    }
}
