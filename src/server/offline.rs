//! The server without its sockets, for benchmarks and fuzzing.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use super::{StartError, private_config};
use crate::clients::{Endpoints, Peer};
use crate::commands::snapshots;
use crate::commands::{Context, Instance, Session, Stop};
use crate::config::{Config, Setting};
use crate::engine::{Db, Gates};
use crate::resp::Reply;
pub use crate::resp::{Limits, Reader};
pub use crate::snapshot::payload::with_checksum;

/// Reads a config file but for `include` and `bind`, and gives each setting as CONFIG GET would.
pub fn read_settings(file: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>, String> {
    let config = Config::load_offline(file).map_err(|cause| cause.to_string())?;
    let printed = |setting: &Setting| Some((setting.name, setting.get(&config)?));
    Ok(Setting::all().filter_map(printed).collect())
}

/// Nothing runs in its background, and a blocked client times out when it sends its next request.
pub struct OfflineServer(Arc<Instance>);

pub struct OfflineClient {
    instance: Arc<Instance>,
    runtime: Runtime,
    session: Session,
    reader: Reader,
    reply: Reply,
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
        Gates::assign_to_this_thread(worker);
        let (engine, peer) = (&self.0.engine, Arc::downgrade(&self.0));
        let client = engine
            .clients
            .register(Endpoints::default(), peer, engine.clock.now());
        Ok(OfflineClient {
            instance: self.0.clone(),
            runtime: Builder::new_current_thread().build()?,
            session: Session::new(client, true),
            reader: Reader::default(),
            reply: Reply::default(),
        })
    }
}

impl OfflineClient {
    /// Loads a snapshot file that lacks its checksum, as a start would. For RESTORE, see
    /// [`with_checksum`].
    pub fn load_snapshot(&mut self, unchecked: &[u8]) -> Result<(), String> {
        let (engine, file) = (&self.instance.engine, [unchecked, &[0; 8]].concat());
        let mut pass = self.runtime.block_on(engine.gates.enter_alone());
        let mut db = Db::new(engine, &mut pass);
        let outcome = snapshots::load(&self.instance, &mut db, &file[..], file.len() as u64);
        outcome.map_err(|cause| cause.to_string())
    }

    /// Runs the requests in `input` and returns their replies.
    pub fn send(&mut self, input: &[u8]) -> &[u8] {
        self.reply.bytes.clear();
        self.reader.buffer().extend_from_slice(input);
        let (gates, mut stop) = (&self.instance.engine.gates, Stop::Paused);
        while stop != Stop::Drained && !self.session.is_closing {
            let mut pass = match stop {
                Stop::NeedsAlone => self.runtime.block_on(gates.enter_alone()),
                _ => self.runtime.block_on(gates.enter()),
            };
            let mut cx = Context::new(
                &self.instance,
                &mut pass,
                &mut self.session,
                &mut self.reply,
            );
            stop = cx.run_batch(&mut self.reader);
            if cx.session.waiting.is_some() && self.reader.is_empty() {
                break;
            }
        }
        &self.reply.bytes
    }
}
